"""Intervals hold the truth about 95 times in 100."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from equipoise import estimate_effect
from equipoise.designs.rff import Rff
from equipoise.effects.problem import EffectProblem
from equipoise.effects.schemes import Balancing

REPLICATIONS = 1000


def covered(table, truth):
    arw = estimate_effect(table, "y", "d").estimates.loc["arw"]
    return arw["ci_low"] <= truth <= arw["ci_high"]


def test_exact_regressor_balancing_on_rff(rng, record_property):
    design, hits = Rff(), []
    for _ in range(REPLICATIONS):
        sample = design.draw(1200, rng)
        problem = EffectProblem(design.features(sample.covariates), *sample[1:3])
        (fit,) = problem.path(Balancing(), [0])
        truths = {"sample": sample.effect("ate"), "population": design.population_effects["ate"]}
        intervals = [(fit.estimates(target)["arw"], truth) for target, truth in truths.items()]
        hits.append([found.ci_low <= truth <= found.ci_high for found, truth in intervals])
    record_property("coverage", np.mean(hits, axis=0).tolist())
    np.testing.assert_allclose(np.mean(hits, axis=0), 0.95, atol=0.02)


@pytest.mark.parametrize(("intercept", "share"), [(0, 0.5), (-1.55, 0.2)])
def test_the_defaults_on_a_linear_design(rng, record_property, intercept, share):
    hits, treated = [], []
    for _ in range(REPLICATIONS):
        x = rng.normal(size=(1000, 5))
        d = rng.random(1000) < expit(intercept + x @ [0.5, -0.4, 0.3, 0, 0])
        y = x @ [1, 1, -1, 0.5, 0] + d * (1 + 0.5 * x[:, 0]) + rng.normal(size=1000)
        hits.append(covered(pd.DataFrame(x).assign(d=d, y=y), 1))
        treated.append(d.mean())
    record_property("coverage", float(np.mean(hits)))
    assert np.mean(treated) == pytest.approx(share, abs=0.01)
    assert np.mean(hits) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("kind", ["binary", "count", "cost"])
def test_a_rare_outcome_with_50_treated(rng, record_property, kind):
    hits = []
    for _ in range(REPLICATIONS):
        table = pd.DataFrame(rng.normal(size=(1000, 3)))
        y = rng.poisson(0.04, 1000) if kind == "count" else rng.random(1000) < 0.04
        y = y * rng.exponential(size=1000) if kind == "cost" else y
        hits.append(covered(table.assign(d=table.index < 50, y=y), 0))
    record_property("coverage", float(np.mean(hits)))
    assert np.mean(hits) >= 0.93


def test_the_att_of_the_fewest_records_allowed(rng):
    hits = []
    for _ in range(REPLICATIONS):
        table = pd.DataFrame({"d": np.arange(200) < 5, "y": rng.normal(size=200)})
        arw = estimate_effect(table, "y", "d", estimand="att").estimates.loc["arw"]
        hits.append(arw["ci_low"] <= 0 <= arw["ci_high"])
    assert np.mean(hits) >= 0.93
