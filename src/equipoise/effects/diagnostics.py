"""What weights leave unbalanced, and how uneven they are."""

from typing import NamedTuple

import numpy as np

from equipoise.arrays import Array
from equipoise.effects.arms import Arms


class Imbalance(NamedTuple):
    """Per feature: each arm's weighted mean less the mean over the target records."""

    control: Array
    treated: Array

    @property
    def covariate(self) -> Array:
        """mean α ψ_j"""
        return self.treated - self.control

    @property
    def regressor(self) -> Array:
        """mean α Φ_j − mean m(Φ_j), for Φ = (D ψ, (1 − D) ψ)"""
        return np.concatenate([self.treated, -self.control])

    @property
    def worse_arm(self) -> Array:
        """Per feature, the larger in size of its two regressor imbalances."""
        return np.where(np.abs(self.treated) >= np.abs(self.control), self.treated, -self.control)


class WeightSummary(NamedTuple):
    ess_control: float
    ess_treated: float
    min_weight: float
    max_weight: float
    negative_share: float  # The share of records whose weight is negative.


def imbalance(arms: Arms, weights: Array, estimand: str) -> Imbalance:
    target = arms.target_mean(estimand)
    return Imbalance(
        *((weights[arm] @ arms.basis[arm] / arms.n - target)[1:] for arm in arms.slices)
    )


def effective_size(weights: Array) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def summarise_weights(arms: Arms, weights: Array) -> WeightSummary:
    control, treated = (effective_size(weights[arm]) for arm in arms.slices)
    negative = np.count_nonzero(weights < 0) / arms.n
    return WeightSummary(control, treated, float(weights.min()), float(weights.max()), negative)
