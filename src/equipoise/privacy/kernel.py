"""Capped squared-loss weights that balance a Gaussian kernel exactly, at full rank."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from equipoise.arrays import Array
from equipoise.balancing.losses import Loss
from equipoise.balancing.newton import ROUNDING, damp

_MAX_STEPS = 500


def gaussian_kernel(points: Array, bandwidth: float) -> Array:
    scaled = points / bandwidth
    half_norms = np.einsum("ij,ij->i", scaled, scaled)[:, None] / 2
    ones = np.ones_like(half_norms)
    exponent = np.hstack([scaled, -half_norms, ones]) @ np.hstack([scaled, ones, -half_norms]).T
    return np.exp(np.minimum(exponent, 0, out=exponent), out=exponent)


def box_weights(quadratic: Array, linear: Array, cap: float) -> Array:
    """Minimise ‖w − 1‖²/2 + wᵀAw/2 − q·w over [0, cap]ⁿ, by Newton steps on the dual.

    The dual point is a vector u with scores q − Au. It is optimal when its weights equal u.
    """
    link = Loss(cap=cap).link(1.0)
    point: Array = np.ones(len(linear))
    scores: Array = linear - quadratic @ point
    weights, free = link.value(scores), np.ones(len(linear), dtype=bool)
    # The first step ignores the box: it is the answer, or shows which bounds bind.
    gap = 1 + scores - point
    for step in range(_MAX_STEPS):
        direction = np.where(free, 0.0, gap)
        if free.any():
            system = quadratic[free][:, free]
            system.flat[:: len(system) + 1] += 1
            factor = dpotrf(system.T, lower=True, overwrite_a=True, clean=False)[0]
            direction[free] = dpotrs(factor, (gap - quadratic @ direction)[free], lower=True)[0]
        change = -(quadratic @ direction)
        descent = -float(gap @ change) if step and np.abs(gap).max() > 1e-9 else 0.0
        length, scores, weights = damp(
            link, scores, change, -float(point @ change), -float(direction @ change), descent, step
        )
        point = point + length * direction
        gap, free = weights - point, (weights > 0) & (weights < cap)
        if np.abs(gap).max() <= ROUNDING * (1 + np.abs(change).max()):
            break
    return weights
