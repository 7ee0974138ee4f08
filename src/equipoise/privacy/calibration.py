"""Noise scales and ridges. Everything here is a pure function of public values."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import exp, pi, sqrt

from scipy.special import chdtri, log_ndtr, ndtr, ndtri

from equipoise.privacy.settings import Budget
from equipoise.privacy.stability import Stability


@dataclass(frozen=True)
class Noise:
    """The noise of one release: σ if Gaussian, and the scale of its length if gamma."""

    mechanism: str
    scale: float
    sensitivity: float
    ridge: float = 0.0  # Γ
    stability: float = 2.0  # S, which is 2 without weights.

    def deviation(self, dimension: int) -> float:
        """The standard deviation of one coordinate."""
        return self.scale * (1.0 if self.mechanism == "gaussian" else sqrt(dimension + 1))


# The releases of one fit by name. The last is the rule's own, and is called RULE.
Calibration = Mapping[str, Noise]
RULE = "rule"


def perturbation(
    budget: tuple[float, float],
    dimension: int,
    stability: Stability,
    gradient_bound: float,
    curvature_bound: float,
    jacobian_share: float,
) -> Noise:
    """Objective perturbation at (ε, δ), for any weights and any loss with bounds ζ and η."""
    epsilon, delta = budget
    for_noise = epsilon * (1 - jacobian_share)
    sensitivity = gradient_bound * stability.total
    ridge = curvature_bound * stability.rise / (epsilon * jacobian_share)
    if not delta:
        return Noise("gamma", sensitivity / for_noise, sensitivity, ridge, stability.total)
    q = tail_multiplier(dimension, delta)
    sigma = sensitivity * (q + sqrt(q * q + 2 * for_noise)) / (2 * for_noise)
    return Noise("gaussian", sigma, sensitivity, ridge, stability.total)


@lru_cache(maxsize=1024)
def tail_multiplier(dimension: int, delta: float) -> float:
    """q such that |b·(b − b')| ≤ qσΔ with probability 1 − δ, although b − b' depends on b."""
    z = -float(ndtri(delta / 2))
    return min(sqrt(chdtri(dimension, delta)), 2 * exp(-z * z / 2) / sqrt(2 * pi) / delta)


def noisy_sum(budget: Budget, share: float, sensitivity: float) -> Noise:
    """Noise for a sum with this ℓ2 sensitivity, on a share of ε (gamma) or of μ² (Gaussian)."""
    if not budget.delta:
        return Noise("gamma", sensitivity / (budget.epsilon * share), sensitivity)
    mu = gaussian_mu(budget.epsilon, budget.delta)
    return Noise("gaussian", sensitivity / (mu * sqrt(share)), sensitivity)


@lru_cache(maxsize=1024)
def gaussian_mu(epsilon: float, delta: float) -> float:
    """The largest μ for which μ-Gaussian DP implies (ε, δ)-DP. Bisection errs on the safe side."""
    low, high = 1e-12, 1e9
    for _ in range(60):
        mu = sqrt(low * high)
        paid = exp(min(epsilon + log_ndtr(-epsilon / mu - mu / 2), 0.0))
        if ndtr(mu / 2 - epsilon / mu) - paid <= delta:
            low = mu
        else:
            high = mu
    return low
