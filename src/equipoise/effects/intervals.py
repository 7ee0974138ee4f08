"""Standard errors and confidence intervals from a representer and a regression."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from equipoise.arrays import Array
from equipoise.effects.outcome import Regression

TARGETS = ("sample", "population")
LEVEL = 0.95


class Estimate(NamedTuple):
    estimate: float
    se: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan


def influence(alpha: Array, regression: Regression, share: Array, target: str) -> Array:
    """Each record's contribution to the error. `share` is 1 for the ATE and D/p for the ATT."""
    noise = alpha * regression.corrected
    if target == "sample":
        return noise
    score = share * regression.contrast + noise
    return score - share * (score.sum() / len(score))


def interval(
    estimate: float, contributions: Array, arms: tuple[slice, slice], unseen_variance: float
) -> Estimate:
    """A t interval, whose degrees of freedom fall if a few records or a small arm dominate."""
    n = len(contributions)
    squares = contributions * contributions
    total = float(squares.sum())
    freedom = n - 1.0
    if total > 0:
        squares /= total
        welch = sum(float(squares[arm].sum()) ** 2 / (arm.stop - arm.start - 1) for arm in arms)
        freedom = 1 / max(float(squares @ squares) / 2, welch)
    se = total**0.5 / n
    half_width = float(stdtrit(freedom, (1 + LEVEL) / 2)) * (se**2 + unseen_variance) ** 0.5
    return Estimate(estimate, se, estimate - half_width, estimate + half_width)


def normal_interval(estimate: float, se: float) -> Estimate:
    half_width = float(ndtri((1 + LEVEL) / 2)) * se
    return Estimate(estimate, se, estimate - half_width, estimate + half_width)


def event_size(outcome: Array) -> float:
    """Where half the outcomes or more share one value, the others' typical distance from it."""
    middle = len(outcome) // 2
    events = outcome - np.partition(outcome, middle)[middle]
    count = np.count_nonzero(events)
    return float(events @ events / count) ** 0.5 if 0 < count <= middle else 0.0


def unseen_event_variance(alpha: Array, arms: tuple[slice, slice], event: float) -> float:
    """The variance of one more event per arm, after Agresti and Caffo.

    An arm with no events has no residuals, yet its rate is not known to be 0.
    """
    n = len(alpha)
    return sum((event * float(alpha[arm] @ alpha[arm]) / n**2) ** 2 for arm in arms)
