"""The damped Newton routine behind the balancing dual and the logistic and Huber fits."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from equipoise.arrays import Array
from equipoise.balancing.gram import Gram

GRADIENT_TOLERANCE = 1e-9
# Sizes of the Newton step, in the Hessian's norm, at which to stop.
PRECISE = 1e-10
ROUNDING = 1e-13

_MAX_STEPS = 500
_MAX_BACKTRACKS = 200
# A Hessian is kept for as long as each step shrinks the next one by this factor.
_REUSE_RATE = 0.35
_LEAST_SECANT = 1e-9  # A shorter step says more about rounding than about curvature.
_RUNAWAY_SCORE = 1e12


class Link(NamedTuple):
    """The derivative ψ' of a convex function of the scores, and ψ'' given scores and ψ'."""

    value: Callable[[Array], Array]
    slope: Callable[[Array, Array], Array]


class Solution(NamedTuple):
    coef: Array
    scores: Array
    values: Array
    converged: bool


def minimise(
    gram: Gram,
    link: Link,
    target: Array,
    penalty: Array,
    *,
    start: Solution | None = None,
    precision: float = PRECISE,
    unbounded: Callable[[Array, Array], bool] | None = None,
) -> Solution:
    """Minimise (1/n) Σ ψ_i(g_i·β) − target·β + Σ penalty_j β_j² / 2.

    `unbounded(β, scores)` may end the search early by proving that there is no minimum.
    """
    rows, n = gram.rows, gram.n
    coef = np.zeros(len(target)) if start is None else start.coef
    scores = np.zeros(len(rows)) if start is None else start.scores
    tolerance = GRADIENT_TOLERANCE * np.maximum(np.sqrt(gram.matrix.diagonal()), np.abs(target))
    with np.errstate(over="ignore", under="ignore", invalid="ignore", divide="ignore"):
        values = link.value(scores)
        # The Gram matrix is at hand, and is the Hessian itself where the slope is constant.
        typical = float(link.slope(scores, values).sum()) / max(len(rows), 1) or 1.0
        whitener = gram.whitener(penalty / typical) / typical**0.5
        previous, fresh, last = np.inf, False, None
        for step in range(_MAX_STEPS):
            linear = penalty * coef - target
            gradient = values @ rows / n + linear
            white = gradient @ whitener
            if last and previous > _LEAST_SECANT:
                whitener = _secant_update(whitener, white, *last)
                white = gradient @ whitener
            size = float(white @ white) ** 0.5
            if size <= precision or (fresh and size > previous / 2):
                if (np.abs(gradient) <= tolerance).all():
                    return Solution(coef, scores, values, True)
                if size <= ROUNDING**1.25 and fresh:
                    break  # What is left lies outside the span of the rows.
            fresh = size > _REUSE_RATE * previous or size <= precision
            if fresh:
                if unbounded and (unbounded(coef, scores) or np.ptp(scores) > _RUNAWAY_SCORE):
                    break
                whitener = gram.weighted(link.slope(scores, values)).whitener(penalty)
                white = gradient @ whitener
                size = float(white @ white) ** 0.5
            previous = size
            direction = whitener @ -white
            # Scores are updated, not recomputed, so that large coefficients cost no accuracy.
            change = rows @ direction
            offset, bend = float(linear @ direction), float((penalty * direction) @ direction)
            length, scores, values = damp(
                link, scores, change, n * offset, n * bend, n * size**2 if size > 1e-12 else 0, step
            )
            coef, last = coef + length * direction, (white, length)
        gradient = values @ rows / n + penalty * coef - target
    return Solution(coef, scores, values, bool((np.abs(gradient) <= tolerance).all()))


def _secant_update(whitener: Array, white: Array, before: Array, length: float) -> Array:
    """BFGS on a kept Hessian's factor, from the whitened gradients after and before a step."""
    step, change = -length * before, white - before
    curvature, squared = float(step @ change), float(step @ step)
    if not 0.1 * squared < curvature < 10 * squared:
        return whitener
    correction = (step * (curvature / squared) ** 0.5 - change) / curvature
    return whitener + (whitener @ step)[:, None] * correction


def damp(
    link: Link, scores: Array, change: Array, offset: float, bend: float, descent: float, step: int
) -> tuple[float, Array, Array]:
    """Shorten a step until it no longer overshoots. Return its length, scores and values.

    At length s the objective has slope ψ'(scores + s·change)·change + offset + s·bend, which is
    −descent at 0. Slopes, unlike values, stay informative down to rounding error. The overshoot
    allowed shrinks with the number of steps taken, which breaks cycles.
    """
    length = 1.0
    for _ in range(_MAX_BACKTRACKS):
        moved = scores + (change if length == 1.0 else length * change)
        values = link.value(moved)
        slope = float(values @ change) + offset + length * bend
        if slope <= descent / (2 + step) or descent <= 0:
            break
        secant = descent / (descent + slope)
        length *= min(secant, 0.95) if secant > 0.3 else 0.3
    return length, moved, values
