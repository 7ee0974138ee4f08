"""One data set, fitted under any scheme, loss and penalty with the shared work done once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from equipoise.arrays import Array, Indices, Mask
from equipoise.balancing.program import OK
from equipoise.effects import diagnostics, intervals, outcome, representer
from equipoise.effects.arms import Arms, Folds, stratified_folds
from equipoise.effects.intervals import Estimate
from equipoise.effects.outcome import BalancedSpan, Regression, Regressor
from equipoise.effects.representer import Representer
from equipoise.effects.schemes import Balancing
from equipoise.errors import InputError

ESTIMATORS = ("ra", "rw", "arw", "tmle")
CV = "cv"
_CV_FOLDS = 5


class EffectProblem:
    """Features ψ (without a constant), a treatment and an outcome.

    `folds` is a count or one label per record. `outcome_model`, if given, replaces the ridge and
    is fitted per arm on `covariates`, which default to the features.
    """

    def __init__(
        self,
        features: Array,
        treated: Mask,
        response: Array,
        *,
        standardized: bool = False,
        folds: int | Indices = 1,
        outcome_penalty: float = 0.01,
        outcome_model: Regressor | None = None,
        covariates: Array | None = None,
        seed: int = 0,
    ) -> None:
        self._treated, self._seed = treated, seed
        self.arms, self.order = Arms.sort(features, treated, standardized)
        if min(self.arms.counts) < 2:
            controls, cases = self.arms.counts
            raise InputError(f"each arm needs 2 records; {cases} are treated and {controls} not")
        self.response = response[self.order]
        self.folds = None if np.ndim(folds) == 0 and folds == 1 else self._split(folds)
        self.outcome_model, self._outcome_penalty = outcome_model, outcome_penalty
        self._covariates = (
            None if outcome_model is None or covariates is None else covariates[self.order]
        )
        self._regressions: dict[tuple[str, bool], Regression] = {}

    def path(self, how: Balancing, penalties: Sequence[float | str]) -> list[EffectFit]:
        """One fit per penalty, where "cv" asks for the cross-validated one."""
        scheme = _Scheme(self, how)
        levels = [scheme.cv_penalty if level == CV else float(level) for level in penalties]
        if self.folds is None:
            fitted = representer.in_sample(self.arms, how, scheme.parts, levels)
        else:
            fitted = representer.cross_fitted(self.arms, how, self.folds, levels)
        return [EffectFit(scheme, *fit) for fit in zip(levels, fitted, strict=True)]

    def regression(self, scheme: _Scheme) -> Regression:
        key = scheme.how.estimand, scheme.how.textbook
        if key not in self._regressions:
            arms, model = self.arms, self.outcome_model
            if model is None:
                penalty, free = self._outcome_penalty, scheme.how.free_constant
                fit = outcome.ridge(arms, self.response, scheme.share, penalty, free, self.folds)
            else:
                given = self._covariates
                covariates = arms.basis[:, 1:] if given is None else given
                fit = outcome.external(arms, self.response, covariates, model, self.folds)
            self._regressions[key] = fit
        return self._regressions[key]

    @cached_property
    def cv_folds(self) -> Folds:
        return self._split(min(_CV_FOLDS, *self.arms.counts))

    @cached_property
    def event_size(self) -> float:
        return intervals.event_size(self.response)

    def _split(self, folds: int | Indices) -> Folds:
        if isinstance(folds, np.ndarray):
            labels = folds[self.order]
            if any(len(np.unique(labels[arm])) < 2 for arm in self.arms.slices):
                raise InputError("each arm must have records in at least 2 folds")
            return Folds(self.arms, labels)
        if not 2 <= folds <= min(self.arms.counts):
            smaller = min(self.arms.counts)
            raise InputError(f"folds must be from 1 to {smaller}, the smaller arm, not {folds}")
        rng = np.random.default_rng(self._seed)
        return Folds(self.arms, stratified_folds(self._treated, folds, rng)[self.order])


class _Scheme:
    """What the fits along one path share."""

    def __init__(self, problem: EffectProblem, how: Balancing) -> None:
        self.problem, self.how = problem, how
        arms = problem.arms
        self.parts = how.parts(arms)
        self.signs = arms.spread(-1.0, 1.0)
        att = how.estimand == "att"
        self.share = arms.spread(0.0, arms.n / arms.counts[1]) if att else np.ones(arms.n)
        self._plug_ins: dict[str, Estimate] = {}

    @cached_property
    def cv_penalty(self) -> float:
        problem = self.problem
        return representer.cross_validated_penalty(
            problem.arms, self.how, problem.cv_folds, self.share
        )

    @cached_property
    def model(self) -> Regression:
        return self.problem.regression(self)

    @cached_property
    def plug_in(self) -> float:
        return float(self.share @ self.model.contrast) / len(self.share)

    @cached_property
    def span(self) -> BalancedSpan:
        return BalancedSpan(self.problem.arms, self.problem.response, self.parts)

    @cached_property
    def refitted(self) -> Regression:
        return self.span.refit(self.model)

    def plug_in_estimate(self, target: str) -> Estimate:
        if self.model.implied is None:
            return Estimate(self.plug_in)
        if target not in self._plug_ins:
            estimate = self.interval(self.plug_in, self.model.implied, self.model, target)
            self._plug_ins[target] = estimate
        return self._plug_ins[target]

    def interval(self, value: float, alpha: Array, regression: Regression, target: str) -> Estimate:
        event = self.problem.event_size
        unseen = event and intervals.unseen_event_variance(alpha, self.problem.arms.slices, event)
        contributions = intervals.influence(alpha, regression, self.share, target)
        return intervals.interval(value, contributions, self.problem.arms.slices, unseen)


@dataclass(frozen=True)
class EffectFit:
    """The weights at one penalty. Unless `status` is "ok" they and their estimates are NaN."""

    _scheme: _Scheme
    penalty: float
    _representer: Representer

    @property
    def status(self) -> str:
        return self._representer.status

    @property
    def how(self) -> Balancing:
        return self._scheme.how

    @property
    def arms(self) -> Arms:
        return self._scheme.problem.arms

    @property
    def weights(self) -> Array:
        """w, in the order of the records as given."""
        weights = np.empty(len(self.sorted_weights))
        weights[self._scheme.problem.order] = self.sorted_weights
        return weights

    def estimates(self, target: str) -> dict[str, Estimate]:
        """Each estimator with its interval for the `sample` or the `population` effect."""
        scheme = self._scheme
        found = dict.fromkeys(ESTIMATORS, Estimate(np.nan))
        found["ra"] = scheme.plug_in_estimate(target)
        if self.status == OK:
            rw, arw, tmle = self._values
            found["rw"] = scheme.interval(rw, self._alpha, scheme.span.projection, target)
            augmented = found["arw"] = scheme.interval(arw, self._alpha, self._noise_model, target)
            if np.isfinite(tmle):
                half_width = augmented.ci_high - arw
                found["tmle"] = Estimate(tmle, augmented.se, tmle - half_width, tmle + half_width)
        return found

    def imbalance(self, weighted: bool = True) -> diagnostics.Imbalance:
        arms = self.arms
        weights = (
            self.sorted_weights if weighted else arms.spread(*(arms.n / np.array(arms.counts)))
        )
        return diagnostics.imbalance(arms, weights, self.how.estimand)

    def weight_summary(self) -> diagnostics.WeightSummary:
        return diagnostics.summarise_weights(self.arms, self.sorted_weights)

    def error_parts(self, means: Array) -> dict[str, tuple[float, float, float]]:
        """Split the errors of RW and ARW into noise, covariate and treatment parts.

        `means` holds the true E[Y | D = d, Z] for d = 0 and 1, one row each.
        """
        scheme, alpha = self._scheme, self._alpha
        arms = scheme.problem.arms
        truth = means[:, scheme.problem.order]
        noise = float(alpha @ (scheme.problem.response - arms.own(truth))) / arms.n
        uneven = alpha * arms.treatment - scheme.share
        return {
            name: (noise, float(alpha @ xi[0]) / arms.n, float(uneven @ (xi[1] - xi[0])) / arms.n)
            for name, xi in (("rw", truth), ("arw", truth - scheme.model.by_arm))
        }

    @cached_property
    def sorted_weights(self) -> Array:
        """w, in the order of `arms`."""
        weights = self._representer.weights
        return weights if self.status == OK else np.full_like(weights, np.nan)

    @cached_property
    def _alpha(self) -> Array:
        return self._scheme.signs * self.sorted_weights

    @cached_property
    def _values(self) -> tuple[float, float, float]:
        scheme, alpha = self._scheme, self._alpha
        response, n = scheme.problem.response, len(alpha)
        if scheme.problem.folds is None and not scheme.how.textbook:
            # Here Σ α = 0, so centring changes nothing but the rounding error.
            response = response - response[0]
        correction = float(alpha @ scheme.model.residuals)
        by_arm, tmle = self._representer.by_arm, np.nan
        if not representer.exploded(by_arm * scheme.share.astype(bool)):
            moved = float(scheme.share @ (by_arm[0] + by_arm[1])) / n
            tmle = scheme.plug_in + correction / float(alpha @ alpha) * moved
        return float(alpha @ response) / n, scheme.plug_in + correction / n, tmle

    @property
    def _noise_model(self) -> Regression:
        """The regression whose residuals stand for the noise in ARW."""
        scheme = self._scheme
        problem = scheme.problem
        # A flexible model's in-sample residuals are too small, and its leverage is unknown.
        if problem.folds is None and (self.penalty == 0 or problem.outcome_model is not None):
            return scheme.refitted
        return scheme.model
