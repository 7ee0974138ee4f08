"""One replication of the privacy study: a row for each learner and budget."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from equipoise.arrays import Array
from equipoise.balancing.gram import row_blocks
from equipoise.balancing.program import OK
from equipoise.designs.base import Design
from equipoise.errors import InputError, suggest
from equipoise.privacy.calibration import RULE
from equipoise.privacy.erm import SQUARED, Objective
from equipoise.privacy.learner import Request, Trial
from equipoise.privacy.learners import LEARNERS
from equipoise.privacy.records import Domain
from equipoise.privacy.settings import Budget, Settings
from equipoise.study import plugins
from equipoise.study.replication import Replication, Row
from equipoise.study.schema import REFERENCE_RULES, PrivacyCell

NONPRIVATE = "nonprivate"
# The learners that perturb the weighted squared risk, whose excess the second paper bounds.
_SQUARED_RISK = ("dp2erm", "dp2erm_convexity", "composition")


class Fit(NamedTuple):
    learner: str
    weights: str
    mechanism: str
    epsilon: float

    def budget(self, cell: PrivacyCell) -> Budget:
        if self.mechanism == "none":
            return Budget(1.0)  # Nothing reads it.
        return Budget(self.epsilon, cell.delta if self.mechanism == "gaussian" else 0.0)


def fits_of(cell: PrivacyCell, learner: str, weights: str) -> list[Fit]:
    if learner in (NONPRIVATE, *REFERENCE_RULES):
        return [Fit(learner, weights, "none", np.inf)]
    return [Fit(learner, weights, budget.mechanism, budget.epsilon) for budget in cell.budgets]


def domain_of(cell: PrivacyCell, design: Design, columns: int) -> Domain:
    names = design.names or tuple(f"x{number + 1}" for number in range(columns))
    for name in cell.covariate_bounds.keys() - {*names, "default"}:
        raise InputError(f"covariate_bounds: unknown covariate {name!r}; {suggest(name, names)}")
    known = {**design.covariate_bounds, **cell.covariate_bounds}
    for name in names:
        if name not in known and "default" not in known:
            raise InputError(f"covariate_bounds: {name} needs a public [low, high]")
    bounds = [known.get(name) or known["default"] for name in names]
    return Domain.of(bounds, cell.outcome_bounds or design.outcome_bounds, cell.norm)


class Arena:
    """A replication's training records, and the test sample on which its rules are scored."""

    def __init__(self, cell: PrivacyCell, replication: Replication) -> None:
        self.cell, self.replication = cell, replication
        sample, design = replication.sample, replication.design
        self.domain = domain_of(cell, design, sample.covariates.shape[1])
        self.records = self.domain.records(
            sample.covariates, 1.0 * sample.treatment, sample.outcome
        )
        self.test = design.test(replication.stored, cell.test_size, replication.stream("test"))
        gain = self.test.mu1 - self.test.mu0
        decisive = int(np.count_nonzero(gain)) or 1
        # Accuracy and value are both affine in a rule's decisions.
        self._slopes = np.array([np.sign(gain) / decisive, gain / len(gain)])
        untreated = np.sum(gain < 0) / decisive if gain.any() else 1.0
        self._intercepts = np.array([[untreated], [self.test.mu0.mean()]])
        self.best = gain > 0

    def fit(self, fits: Sequence[Fit], settings: Sequence[Settings]) -> tuple[list[Trial], Array]:
        """Fits of one learner. Budgets and candidates share a stream, to steady comparisons."""
        learner, weights = fits[0][:2]
        seeds = {
            m: self.replication.seed("noise", learner, weights, m) for m in {f[2] for f in fits}
        }
        engine = LEARNERS[learner].learner
        trials = [
            engine.trial(
                self.records,
                Request(chosen, fit.budget(self.cell), np.random.default_rng(seeds[fit.mechanism])),
            )
            for fit, chosen in zip(fits, settings, strict=True)
        ]
        return trials, engine.release(trials)

    def utility(self, decisions: Any) -> Array:
        """Accuracy and value, for one column of decisions per rule."""
        return self._intercepts + self._slopes @ decisions

    def linear_utility(self, coefs: Array) -> Array:
        total = self._intercepts
        for block in row_blocks(len(self._rows), len(coefs)):
            scores = coefs @ self._rows[block].T
            total = total + self._slopes[:, block] @ np.greater(scores, 0, out=scores).T
        return total

    @cached_property
    def _rows(self) -> Array:
        return self.domain.rows(self.test.covariates)


def replicate(
    cell: PrivacyCell, replication: Replication, tuned: Mapping[Fit, Settings]
) -> list[Row]:
    methods = [*cell.pairs, *((name, "none") for name in (*REFERENCE_RULES, *sorted(cell.methods)))]
    rows = {fit: fit._asdict() for method in methods for fit in fits_of(cell, *method)}
    with replication.failing_into(list(rows.values())):
        arena = Arena(cell, replication)
        best_value = arena.utility(arena.best[:, None])[1, 0]

        def record(fits: Sequence[Fit], utility: Array) -> None:
            for fit, (accuracy, value) in zip(fits, utility.T.tolist(), strict=True):
                scores = {"accuracy": accuracy, "value": value, "regret": best_value - value}
                rows[fit] |= scores | {"status": OK}

        for learner, weights in methods:
            fits = fits_of(cell, learner, weights)
            if learner in LEARNERS:
                trials, coefs = arena.fit(fits, [tuned[fit] for fit in fits])
                record(fits, arena.linear_utility(coefs))
                for fit, details in zip(fits, _details(arena, learner, trials, coefs), strict=True):
                    rows[fit] |= details
                continue
            for fit in fits:
                with replication.failing_into([rows[fit]]):
                    record([fit], arena.utility(_decisions(arena, fit)[:, None]))
        arena.records.forget()
    return list(rows.values())


def _decisions(arena: Arena, fit: Fit) -> Any:
    if fit.learner in REFERENCE_RULES:
        constant = np.full(len(arena.best), fit.learner == "treat_all")
        return arena.best if fit.learner == "best_possible" else constant
    cell, replication, domain = arena.cell, arena.replication, arena.domain
    settings = replication.plugin_settings | {
        "epsilon": fit.epsilon,
        "delta": fit.budget(cell).delta,
        "covariate_bounds": domain.covariate_bounds.tolist(),
        "outcome_bounds": domain.outcome_bounds,
    }
    data, rng = plugins.Observed.of(replication.sample), replication.stream("method", fit.learner)
    rule = plugins.load(cell.methods[fit.learner])(data, rng, settings)
    decisions = np.asarray(
        getattr(rule, "predict", rule)(arena.test.covariates.copy()), dtype=float
    )
    if decisions.shape != arena.best.shape or np.isnan(decisions).any():
        raise InputError("a rule should give one decision for each row")
    return decisions > 0


def _details(arena: Arena, learner: str, trials: list[Trial], coefs: Array) -> list[Row]:
    rows: list[Row] = [{} for _ in trials]
    for row, trial in zip(rows, trials, strict=True):
        if noise := trial.calibration.get(RULE):
            row |= {"stability": noise.stability, "noise_scale": noise.scale, "ridge": noise.ridge}
    if learner in _SQUARED_RISK:
        # Few of the budgets differ in their weights or radius, and so in their minimum.
        keys = [(trial.settings.weighting, trial.settings.radius) for trial in trials]
        distinct = dict(zip(keys, trials, strict=True))
        clean = [Objective(t.prepared, t.settings, 0.0, 0 * coefs[0]) for t in distinct.values()]
        minima = dict(zip(distinct, SQUARED.solve(clean), strict=True))
        for row, key, trial, coef in zip(rows, keys, trials, coefs, strict=True):
            excess = trial.prepared.squared_risk(coef) - trial.prepared.squared_risk(minima[key])
            row["excess_risk"] = excess * arena.domain.half_range**2
            row["imbalance"] = trial.prepared.imbalance
    return rows
