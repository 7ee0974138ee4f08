import numpy as np
import pytest
from scipy import stats

from equipoise.designs.formula import Formulas
from equipoise.designs.ihdp import Ihdp
from equipoise.designs.rff import Rff
from equipoise.designs.rules import Rules
from equipoise.designs.twins import TRAINING_PAIRS, Twins


def test_rffs_population_effects_match_a_simulation(rng):
    design = Rff(effect_shift=1)
    sample = design.draw(300_000, rng)
    for estimand, effect in design.population_effects.items():
        assert sample.effect(estimand) == pytest.approx(effect, abs=0.005)
    noise = sample.outcome - np.where(sample.treatment, sample.mu1, sample.mu0)
    assert noise.std() == pytest.approx(0.05, rel=0.01)


def test_formulas_rebuild_a_built_in_design(rng):
    written = Formulas(
        covariates={f"x{number}": "uniform(-1, 1)" for number in range(1, 8)},
        propensity="expit(0.8 * (x1 + x5 - x6))",
        baseline="2 + 2*x5 - 2*x6 + 2*x1**2 + 2*x5*x7 - (2*x1 - 2*x2 + x3 + 2*x4)",
        effect="4*x1 - 4*x2 + 2*x3 + 4*x4",
    )
    first, second = (design.draw(50_000, rng) for design in (written, Rules("linear")))
    for arm in (False, True):
        outcomes = (each.outcome[each.treatment == arm] for each in (first, second))
        assert stats.ks_2samp(*outcomes).pvalue > 1e-3


def test_covariates_have_their_distributions_and_rank_correlation(rng):
    marginals = {
        "beta(2, 5)": stats.beta(2, 5),
        "exponential(4)": stats.expon(scale=4),
        "gamma(2, 3)": stats.gamma(2, scale=3),
        "lognormal(1, 0.5)": stats.lognorm(0.5, scale=np.e),
        "student(4)": stats.t(4),
    }
    covariates = dict(zip("abcef", marginals, strict=True))
    rest = {"propensity": "0.5", "baseline": "0", "effect": "1"}
    design = Formulas(covariates=covariates, correlation=0.3, correlations={"a b": -0.4}, **rest)
    x = design.draw(20_000, rng).covariates
    for column, marginal in zip(x.T, marginals.values(), strict=True):
        assert stats.kstest(column, marginal.cdf).pvalue > 1e-3
    copula = 2 * np.sin(np.pi * stats.spearmanr(x).statistic[0, 1:3] / 6)
    np.testing.assert_allclose(copula, [-0.4, 0.3], atol=0.02)


def test_twins_has_its_published_rates_and_keeps_pilot_pairs_apart(benchmark_data, rng):
    table = np.loadtxt(benchmark_data / "Twin_data.csv.gz", delimiter=",", skiprows=1)
    design = Twins(table, simulated=False)
    everyone = design.test({"test": np.arange(11_400)}, 0, rng)
    assert 1 - everyone.mu0.mean() == pytest.approx(0.1769, abs=5e-5)
    assert 1 - everyone.mu1.mean() == pytest.approx(0.1608, abs=5e-5)
    scored, pilot = (design.generate(TRAINING_PAIRS, rng, pilot) for pilot in (False, True))
    assert len(scored["train"]) == len(pilot["train"]) == TRAINING_PAIRS
    parts = [set(split[part]) for split in (scored, pilot) for part in ("train", "test")]
    assert sum(map(len, parts)) == len(set.union(*parts))


def test_ihdp_has_an_att_of_four(benchmark_data, rng):
    sample = Ihdp(np.loadtxt(benchmark_data / "ihdp_npci_1.csv", delimiter=",")).draw(747, rng)
    assert (sample.treatment.sum(), sample.effect("att")) == (139, pytest.approx(4))
    assert set(sample.covariates[:, 6:].ravel()) == {0, 1}
