"""One replication of the balancing study: a row for each fit and estimator."""

from collections.abc import Mapping

import numpy as np

from equipoise.arrays import Array
from equipoise.balancing.program import OK
from equipoise.designs.base import Sample
from equipoise.effects import diagnostics
from equipoise.effects.arms import Arms
from equipoise.effects.intervals import Estimate, normal_interval
from equipoise.effects.problem import CV, EffectFit, EffectProblem
from equipoise.study import plugins
from equipoise.study.manifest import PARTS, WEIGHTS_ROW
from equipoise.study.replication import Replication, Row
from equipoise.study.schema import BalanceCell
from equipoise.study.seeds import seed_of


def replicate(cell: BalanceCell, replication: Replication) -> list[Row]:
    fits = {
        (scheme, level): {
            name: {
                "scheme": scheme,
                "selection": CV if level == CV else "fixed",
                "penalty": np.nan if level == CV else level,
                "estimator": name,
            }
            for name in (*cell.estimator, WEIGHTS_ROW)
        }
        for scheme in cell.scheme
        for level in cell.penalty
    }
    external = {
        name: {"scheme": name, "selection": "none", "penalty": np.nan, "estimator": name}
        for name in sorted(cell.methods)
    }
    rows: list[Row] = [*(row for fit in fits.values() for row in fit.values()), *external.values()]
    with replication.failing_into(rows):
        sample = replication.sample
        truths = {"sample": sample.effect(cell.estimand)}
        if cell.population:
            truths["population"] = replication.design.population_effects[cell.estimand]
        problem, means = _problem(cell, replication), np.array([sample.mu0, sample.mu1])
        for scheme in cell.scheme:
            path = problem.path(cell.balancing(scheme), cell.penalty)
            for level, fit in zip(cell.penalty, path, strict=True):
                _score(fit, fits[scheme, level], truths, means)
        for name, row in external.items():
            with replication.failing_into([row]):
                row |= _run_plugin(name, cell, replication, problem, truths)
    return rows


def _problem(cell: BalanceCell, replication: Replication) -> EffectProblem:
    sample: Sample = replication.sample
    x = (
        replication.design.features(sample.covariates)
        if cell.basis == "design"
        else sample.covariates
    )
    basis = cell.expansion(_integer(seed_of(replication.base_seed, "basis")))
    return EffectProblem(
        basis(x, cell.standardize),
        sample.treatment,
        sample.outcome,
        standardized=cell.standardize,
        folds=cell.folds,
        outcome_penalty=cell.outcome_penalty,
        outcome_model=plugins.outcome_model(cell.outcome_model) if cell.outcome_model else None,
        covariates=sample.covariates,
        seed=_integer(replication.seed("folds")),
    )


def _score(fit: EffectFit, rows: dict[str, Row], truths: dict[str, float], means: Array) -> None:
    by_target = {target: fit.estimates(target) for target in truths}
    parts = fit.error_parts(means)
    for name, row in rows.items():
        if name == WEIGHTS_ROW:
            row |= (
                _diagnose(fit.arms, fit.sorted_weights, fit.how.estimand)
                if fit.status == OK
                else {}
            )
            row["status"] = fit.status
            if row["selection"] == CV:
                row["chosen_penalty"] = fit.penalty
            continue
        estimates = {target: found[name] for target, found in by_target.items()}
        if np.isfinite(estimates["sample"].estimate):
            row |= _errors(estimates, truths) | dict(zip(PARTS, parts.get(name, ()), strict=False))
        else:
            row["status"] = "exploded" if fit.status == OK else fit.status


def _errors(estimates: Mapping[str, Estimate], truths: dict[str, float]) -> Row:
    row: Row = {"status": OK, "estimate": estimates["sample"].estimate}
    for target, (value, se, low, high) in estimates.items():
        truth, suffix = truths[target], "" if target == "sample" else f"_{target}"
        if np.isfinite(truth):
            row[f"error{suffix}"] = value - truth
            if np.isfinite(se):
                row[f"model_se{suffix}"], row[f"interval_width{suffix}"] = se, high - low
                row[f"coverage{suffix}"] = float(low <= truth <= high)
    return row


def _diagnose(arms: Arms, weights: Array, estimand: str) -> Row:
    gaps = diagnostics.imbalance(arms, weights, estimand)
    row: Row = diagnostics.summarise_weights(arms, weights)._asdict()
    for kind, values in (("covariate", gaps.covariate), ("regressor", gaps.regressor)):
        row[f"{kind}_imbalance"] = float(values @ values / len(values)) ** 0.5
        row[f"{kind}_imbalance_max"] = float(np.abs(values).max())
    return row


def _run_plugin(
    name: str,
    cell: BalanceCell,
    replication: Replication,
    problem: EffectProblem,
    truths: dict[str, float],
) -> Row:
    data, settings = plugins.Observed.of(replication.sample), replication.plugin_settings
    method = plugins.load(cell.methods[name])
    found = method(data, replication.stream("method", name), settings | {"estimand": cell.estimand})
    found = found if isinstance(found, Mapping) else {"estimate": found}
    value, se = float(found["estimate"]), np.nan if found.get("se") is None else float(found["se"])
    if not np.isfinite(value):
        return {"status": "not_finite"}
    if se < 0:
        raise ValueError("the standard error is negative")
    row = _errors(dict.fromkeys(truths, normal_interval(value, se)), truths)
    if found.get("weights") is not None:
        weights = np.asarray(found["weights"], dtype=float).reshape(problem.arms.n)
        row |= _diagnose(problem.arms, weights[problem.order], cell.estimand)
    return row


def _integer(seed: np.random.SeedSequence) -> int:
    return int(seed.generate_state(1)[0])
