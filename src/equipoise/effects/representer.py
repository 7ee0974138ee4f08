"""Estimates of the Riesz representer along a path of penalties."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from equipoise.arrays import Array
from equipoise.balancing.program import OK, Balanced
from equipoise.effects.arms import CONTROL, Arms, Folds
from equipoise.effects.schemes import Balancing, Part

CV_PENALTIES = tuple(10.0 ** np.arange(-4, 1.1, 0.5))
# An arm whose weights sum to less than this share of n has all but vanished.
VANISHING_MASS = 1e-3
# A weight this many times a whole arm's total is overflow, not an estimate.
EXPLODING_MASS = 1e3


class Representer(NamedTuple):
    """Weights w, with α = ±w. `by_arm` holds what each record would get at either treatment."""

    status: str
    weights: Array
    by_arm: Array


def in_sample(
    arms: Arms, how: Balancing, parts: list[Part], penalties: Sequence[float]
) -> list[Representer]:
    return [
        Representer(status, weights, _weigh(arms.basis, coef, how, how.bases(arms)))
        for status, weights, coef in _solve_path(arms, how, parts, penalties)
    ]


def cross_fitted(
    arms: Arms, how: Balancing, folds: Folds, penalties: Sequence[float]
) -> list[Representer]:
    statuses = [OK] * len(penalties)
    by_arm = np.empty((len(penalties), 2, arms.n))
    for train, held_out in folds:
        basis, bases = arms.basis[held_out], how.bases(train)
        if how.estimand == "att":
            bases[1] = how.bases(arms)[1]
        path = _solve_path(train, how, how.parts(train), penalties)
        for level, (status, _, coef) in enumerate(path):
            by_arm[level][:, held_out] = _weigh(basis, coef, how, bases)
            if status != OK:
                statuses[level] = status
        del train  # Two training copies at once would double the peak memory.
    representers = []
    for status, both in zip(statuses, by_arm, strict=True):
        weights = arms.own(both)
        sound = status != OK or not exploded(weights)
        representers.append(Representer(status if sound else "exploded", weights, both))
    return representers


def cross_validated_penalty(arms: Arms, how: Balancing, folds: Folds, share: Array) -> float:
    """The penalty with the least held-out Riesz loss, mean α² − 2 mean m(α)."""
    losses = [
        np.mean(fit.weights**2 - 2 * share * fit.by_arm.sum(0))
        if fit.status == OK and not exploded(fit.by_arm)
        else np.inf
        for fit in cross_fitted(arms, how, folds, CV_PENALTIES)
    ]
    return float(CV_PENALTIES[np.argmin(losses)])


def exploded(weights: Array) -> bool:
    return not np.abs(weights).max() <= EXPLODING_MASS * weights.shape[-1]


def _solve_path(
    arms: Arms, how: Balancing, parts: list[Part], penalties: Sequence[float]
) -> list[tuple[str, Array, Array]]:
    """For each penalty: a status, the weights, and each arm's coefficients on h."""
    width = arms.basis.shape[1]
    latest: list[Balanced | None] = [None] * len(parts)
    path = {}
    for penalty in sorted(set(penalties), reverse=True):
        status, weights, coef = OK, arms.spread(*how.bases(arms)), np.zeros((2, width))
        for index, part in enumerate(parts):
            solved = latest[index] = part.program.solve(how.loss, penalty, start=latest[index])
            if solved.status != OK:
                status = solved.status
                break
            weights[part.rows] = solved.weights
            coef += part.by_arm(solved.dual.coef, width)
            if part.program.signs is not None:
                coef[CONTROL] *= -1
        if status == OK and min(weights[arm].sum() for arm in arms.slices) < (
            VANISHING_MASS * arms.n
        ):
            status = "vanished"
        path[penalty] = status, weights, coef
    return [path[penalty] for penalty in penalties]


def _weigh(basis: Array, coef: Array, how: Balancing, bases: Array) -> Array:
    with np.errstate(over="ignore"):
        by_arm = how.loss.link(bases[:, None]).value(coef @ basis.T)
    if how.estimand == "att":
        by_arm[1] = bases[1]
    return by_arm
