"""Outcome regressions γ̂, with the residuals that standard errors need."""

from copy import deepcopy
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from equipoise.arrays import Array
from equipoise.balancing.program import column_penalties
from equipoise.effects.arms import TREATED, Arms, Folds
from equipoise.effects.schemes import Part

_FULL_LEVERAGE = 1 - 1e-4


class Regressor(Protocol):
    def fit(self, covariates: Any, outcome: Any, /) -> Any: ...

    def predict(self, covariates: Any, /) -> Any: ...


class Regression:
    """Predictions at both treatments, with each record's leverage on its own prediction.

    `implied` holds the representer α for which a linear smoother's plug-in estimate is mean αY.
    """

    def __init__(
        self,
        arms: Arms,
        outcome: Array,
        by_arm: Array,
        leverage: Array | None = None,
        implied: Array | None = None,
    ) -> None:
        self._arms, self._outcome = arms, outcome
        self.by_arm, self.leverage, self.implied = by_arm, leverage, implied
        self.contrast = by_arm[1] - by_arm[0]
        self.residuals = outcome - arms.own(by_arm)

    @cached_property
    def corrected(self) -> Array:
        """Residuals with the HC2 correction."""
        if self.leverage is None:
            return self.residuals
        corrected = self.residuals / np.sqrt(np.maximum(1 - self.leverage, 1 - _FULL_LEVERAGE))
        for arm in self._arms.slices:
            saturated = self.leverage[arm] > _FULL_LEVERAGE
            if saturated.any():
                informative = corrected[arm][~saturated]
                # With no residual left in the arm, the outcome's spread bounds the noise.
                variance = np.mean(informative**2) if len(informative) else self._outcome.var()
                corrected[arm][saturated] = np.sqrt(variance)
        return corrected


def ridge(
    arms: Arms, outcome: Array, share: Array, penalty: float, free: int, folds: Folds | None
) -> Regression:
    """A ridge per arm on h, with `free` leading columns unpenalised."""
    penalties = column_penalties(arms.basis.shape[1], free, penalty)
    by_arm, implied = np.empty((2, arms.n)), np.zeros(arms.n)
    for train, fitted, held_out in _splits(arms, folds):
        response, basis = outcome[fitted], arms.basis[held_out]
        coef = [
            gram.regress(penalties, response[rows])
            for gram, rows in zip(train.grams, train.slices, strict=True)
        ]
        by_arm[:, held_out] = np.array(coef) @ basis.T
        target = share[held_out] @ basis / train.n
        implied[fitted] += np.concatenate(
            [
                gram.rows @ gram.solve(penalties, sign * target)
                for sign, gram in zip((-1, 1), train.grams, strict=True)
            ]
        )
        del train
    leverage = None if folds else np.concatenate([gram.leverage(penalties) for gram in arms.grams])
    return Regression(arms, outcome, by_arm, leverage, implied)


def external(
    arms: Arms, outcome: Array, covariates: Array, model: Regressor, folds: Folds | None
) -> Regression:
    """A copy of a scikit-learn-style regressor per arm."""
    by_arm = np.empty((2, arms.n))
    for train, fitted, held_out in _splits(arms, folds):
        for arm, rows in enumerate(train.slices):
            copy = deepcopy(model)
            copy.fit(covariates[fitted][rows], outcome[fitted][rows])
            by_arm[arm, held_out] = np.ravel(copy.predict(covariates[held_out]))
    return Regression(arms, outcome, by_arm)


class BalancedSpan:
    """Least squares on the functions that a scheme balances."""

    def __init__(self, arms: Arms, outcome: Array, parts: list[Part]) -> None:
        self._arms, self._outcome = arms, outcome
        self._pieces = [(part.program.gram, part) for part in parts]
        if all(TREATED not in part.arms for part in parts):
            # The ATT's treated arm is its own target, so it is balanced without a program.
            treated = parts[0]._replace(rows=arms.slices[TREATED], arms=(TREATED,))
            self._pieces.append((arms.grams[TREATED], treated))
        self._leverage = np.concatenate(
            [gram.leverage(np.zeros(len(gram.matrix))) for gram, _ in self._pieces]
        )
        self._by_arm = len(self._pieces) == 2

    @cached_property
    def projection(self) -> Regression:
        return Regression(self._arms, self._outcome, self._fit(self._outcome), self._leverage)

    def refit(self, model: Regression) -> Regression:
        """Add to a ridge the projection of its residuals, which exact balance also removes."""
        if self._by_arm or model.leverage is None:
            return self.projection
        by_arm = model.by_arm + self._fit(model.residuals)
        leverage = np.maximum(self._leverage, model.leverage)
        return Regression(self._arms, self._outcome, by_arm, leverage)

    def _fit(self, response: Array) -> Array:
        width = self._arms.basis.shape[1]
        coef = np.zeros((2, width))
        for gram, part in self._pieces:
            coef += part.by_arm(
                gram.regress(np.zeros(len(gram.matrix)), response[part.rows]), width
            )
        return coef @ self._arms.basis.T


def _splits(arms: Arms, folds: Folds | None) -> Any:
    """Yield the training sample, its rows, and the rows to predict."""
    if folds is None:
        yield arms, slice(None), slice(None)
        return
    for train, held_out in folds:
        yield train, ~held_out, held_out
        del train
