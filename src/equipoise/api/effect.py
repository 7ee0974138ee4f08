"""Treatment effects on a user's table."""

import logging
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from equipoise.api.encoding import Roles, encode
from equipoise.api.overlap import require_overlap
from equipoise.arrays import Array, Indices, Mask
from equipoise.balancing.bases import Basis
from equipoise.balancing.losses import Loss
from equipoise.effects.intervals import TARGETS, Estimate
from equipoise.effects.outcome import Regressor
from equipoise.effects.problem import CV, ESTIMATORS, EffectFit, EffectProblem
from equipoise.effects.schemes import Balancing
from equipoise.errors import InputError, require_choice

_log = logging.getLogger(__name__)
_ROWS, _COLUMNS = pd.Index(ESTIMATORS, name="estimator"), pd.Index(Estimate._fields)


@dataclass(frozen=True)
class Effect:
    """An estimated effect. It is not private. Its tables are built when first read.

    Attributes:
        status: "ok", or with `strict=False` the reason why there are no weights.
        penalty: λ, as given or as cross-validation chose it.
    """

    status: str
    penalty: float
    _changes: list[str] = field(repr=False)
    _fit: EffectFit = field(repr=False)
    _target: str = field(repr=False)
    _features: list[str] = field(repr=False)
    _kept: Mask = field(repr=False)

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """Rows ra, rw, arw (the one to report) and tmle, with standard errors and 95% intervals."""
        values = np.array(list(self._fit.estimates(self._target).values()))
        return pd.DataFrame(values, _ROWS.view(), _COLUMNS.view(), copy=False)

    @cached_property
    def weights(self) -> Array:
        """One weight per row of the table, NaN if it was dropped. An arm's sum to about n."""
        weights = np.full(len(self._kept), np.nan)
        weights[self._kept] = self._fit.weights
        return weights

    @cached_property
    def balance(self) -> pd.DataFrame:
        """Both imbalances per feature, before and after weighting.

        Covariate imbalance is the gap between the arms. Regressor imbalance is the larger of the
        two gaps between an arm and the target, which the last four columns give.
        """
        stages = {"before": self._fit.imbalance(weighted=False), "after": self._fit.imbalance()}
        columns = {
            f"{kind}_{stage}": getattr(gaps, attribute)
            for kind, attribute in [
                ("covariate", "covariate"),
                ("regressor", "worse_arm"),
                ("treated", "treated"),
                ("control", "control"),
            ]
            for stage, gaps in stages.items()
        }
        return pd.DataFrame(columns, index=pd.Index(self._features, name="feature"))

    @cached_property
    def notes(self) -> list[str]:
        """What was done to the table, such as pooling levels, and what the intervals leave out."""
        left = self.balance["regressor_after"].abs()
        if not left.max() > 1e-6:
            return list(self._changes)
        return [
            *self._changes,
            "The intervals leave out any bias from the imbalance that remains, which is largest "
            f"in {left.idxmax()!r} ({left.max():.3g}).",
        ]

    @cached_property
    def diagnostics(self) -> dict[str, float]:
        """Each arm's rows and effective size, the weights' range, and the share below 0."""
        controls, treated = self._fit.arms.counts
        return {"n_control": controls, "n_treated": treated} | self._fit.weight_summary()._asdict()


def effect_path(
    table: pd.DataFrame,
    outcome: Hashable,
    treatment: Hashable,
    covariates: Sequence[Hashable] | None = None,
    *,
    penalties: Sequence[float | str],
    estimand: str = "ate",
    scheme: str = "regressor",
    loss: str = "squared",
    basis: str = "linear",
    standardize: bool = True,
    folds: int | ArrayLike = 1,
    target: str = "population",
    treated: Any = None,
    categorical: Sequence[Hashable] = (),
    drop_missing: bool = False,
    decimal: str | None = None,
    outcome_model: Regressor | None = None,
    outcome_penalty: float = 0.01,
    degree: int = 2,
    features: int = 80,
    bandwidth: float | None = None,
    power: float = 0.5,
    base_weights: str = "inverse_share",
    seed: int = 0,
    strict: bool = True,
) -> list[Effect]:
    """One effect estimate per penalty, with the encoding, Gram matrices and outcome model shared.

    Args:
        table: A DataFrame, or a mapping of columns.
        outcome: A numeric column.
        treatment: A column coded 0/1, ±1, true/false or yes/no, or any two labels with `treated`.
        covariates: By default every other column. Text and categories become dummies.
        penalties: Values of λ ≥ 0, where 0 balances exactly and "cv" is cross-validated.
        estimand: `ate` or `att`.
        scheme: `regressor`, `covariate` or `covariate_normalized`.
        loss: `squared`, `entropy`, `calibrated` or `power`.
        basis: `linear`, `polynomial` (up to `degree`) or `fourier` (`features`, `bandwidth`).
        standardize: Scale covariates and features to standard deviation 1, so that the penalty
            and the imbalances do not depend on their units.
        folds: 1, a number of folds for cross-fitting, or a fold label for each row.
        target: Whether intervals are for the `population` effect or this `sample`'s.
        treated: The treated arm's label.
        categorical: Numeric covariates that are codes for categories.
        drop_missing: Drop rows with missing or infinite values instead of refusing them.
        decimal: "." or ",", for numbers held as text such as "1,234".
        outcome_model: A scikit-learn-style regressor, fitted per arm in place of the ridge.
            It is given the covariates in their own units.
        outcome_penalty: The ridge's penalty.
        power: The exponent ω of the `power` loss.
        base_weights: `inverse_share`, or `zero` for textbook Riesz regression.
        seed: Of the folds and the Fourier features.
        strict: Refuse when the arms overlap too little. If false, any weights found are used, and
            a fit without weights has a `status` and NaN estimates.

    Raises:
        InputError: The table or a setting cannot be used, or the arms overlap too little.

    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=500)
    >>> d = rng.random(500) < 1 / (1 + np.exp(-x))
    >>> table = pd.DataFrame({"x": x, "d": d, "y": x + 2 * d})
    >>> path = effect_path(table, "y", "d", penalties=[0, 0.1])
    >>> [round(float(fit.estimates.loc["rw", "estimate"]), 1) for fit in path]
    [2.0, 2.2]
    """
    how = Balancing(estimand, scheme, Loss(loss, power), base_weights)
    expand = Basis(basis, degree, features, bandwidth, seed)
    require_choice("target", target, TARGETS)
    _require_penalty("outcome_penalty", outcome_penalty)
    for penalty in penalties:
        if penalty != CV:
            _require_penalty("penalty", penalty)

    table = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
    roles = Roles(outcome, treatment, covariates, categorical, treated, decimal)
    data = encode(table, roles, estimand, drop_missing)
    width, rows = expand.width(len(data.names)), len(data.outcome)
    if 0 in list(penalties) and width >= rows:
        raise InputError(
            f"{width} columns cannot be balanced exactly with {rows} rows; "
            "use a penalty (--penalty 0.1) or fewer covariates"
        )
    _log.info("Balancing %d features over %d rows", width, rows)
    problem = EffectProblem(
        expand(data.covariates, standardize),
        data.treated,
        data.outcome,
        standardized=standardize,
        folds=_fold_labels(folds, data.kept),
        outcome_penalty=outcome_penalty,
        outcome_model=outcome_model,
        covariates=data.covariates,
        seed=seed,
    )
    names, notes, kept = expand.names(data.names), data.notes, data.kept
    del data  # The problem has its own copy, and a large table cannot afford both.
    fits = problem.path(how, penalties)
    if strict:
        for fit in fits:
            require_overlap(fit, names)
    return [Effect(fit.status, fit.penalty, notes, fit, target, names, kept) for fit in fits]


def estimate_effect(
    table: pd.DataFrame,
    outcome: Hashable,
    treatment: Hashable,
    covariates: Sequence[Hashable] | None = None,
    *,
    penalty: float | str = 0.0,
    **settings: Any,
) -> Effect:
    """Estimate the effect of a binary treatment by balancing weights. The result is not private.

    By default each arm is weighted to match the whole sample exactly on the standardised
    covariates, with the least squared distance from equal weights. The headline estimator is
    ARW = mean(γ̂(1, Z) − γ̂(0, Z)) + mean α(Y − γ̂), where α is the weight with its arm's sign.
    `effect_path` describes the settings, which are the same but for `penalty`.

    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=2000)
    >>> d = rng.random(2000) < 1 / (1 + np.exp(-x))
    >>> table = pd.DataFrame({"x": x, "d": d, "y": x + 2 * d + rng.normal(size=2000)})
    >>> fit = estimate_effect(table, outcome="y", treatment="d")
    >>> bool(fit.estimates.loc["arw", "ci_low"] < 2 < fit.estimates.loc["arw", "ci_high"])
    True
    >>> bool(abs(fit.balance.loc["x", "regressor_after"]) < 1e-9)
    True
    """
    return effect_path(table, outcome, treatment, covariates, penalties=[penalty], **settings)[0]


def _require_penalty(name: str, value: Any) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise InputError(f"{name} must be a number of at least 0, not {value!r}")


def _fold_labels(folds: Any, kept: Mask) -> int | Indices:
    if isinstance(folds, Integral):
        return int(folds)
    if np.shape(folds) != kept.shape:
        raise InputError("folds must be a whole number, or one label for each row")
    return pd.factorize(np.asarray(folds)[kept])[0]
