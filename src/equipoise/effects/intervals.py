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


def interval(estimate: float, contributions: Array, unseen_variance: float = 0.0) -> Estimate:
    """A t interval whose Satterthwaite degrees of freedom fall when a few records dominate."""
    n = len(contributions)
    squares = contributions * contributions
    total = float(squares.sum())
    freedom = n - 1.0
    if total > 0:
        squares /= total
        freedom = min(2 / float(squares @ squares), freedom)
    se = total**0.5 / n
    half_width = float(stdtrit(freedom, (1 + LEVEL) / 2)) * (se**2 + unseen_variance) ** 0.5
    return Estimate(estimate, se, estimate - half_width, estimate + half_width)


def normal_interval(estimate: float, se: float) -> Estimate:
    half_width = float(ndtri((1 + LEVEL) / 2)) * se
    return Estimate(estimate, se, estimate - half_width, estimate + half_width)


def event_size(outcome: Array) -> float:
    """The gap between the two values of a binary outcome, and 0 for any other outcome."""
    low, high = outcome.min(), outcome.max()
    return float(high - low) if ((outcome == low) | (outcome == high)).all() else 0.0


def unseen_event_variance(alpha: Array, arms: tuple[slice, slice], event: float) -> float:
    """The variance of one more event per arm, after Agresti and Caffo.

    An arm with no events has no residuals, yet its rate is not known to be 0.
    """
    n = len(alpha)
    return sum((event * float(alpha[arm] @ alpha[arm]) / n**2) ** 2 for arm in arms)
