"""Bounds on how far one record can move the weights. They hold for all neighbours."""

from math import log, sqrt
from typing import NamedTuple

from equipoise.privacy.settings import Weighting


class Stability(NamedTuple):
    """For neighbours that differ in record k.

    `total` bounds S = Σ_{i≠k} |w_i − w'_i| + w_k + w'_k.
    `rise` bounds Σ_{i≠k} (w_i − w'_i)₊ + w_k. `total` is always a valid value for it.
    """

    total: float
    rise: float


def capped(cap: float, drift: float = 0.0) -> Stability:
    """Weights in [0, cap], of which those of the other records move by at most `drift` in all."""
    return Stability(2 * cap + drift, cap + drift)


def normalised(n: int) -> Stability:
    """Any non-negative weights that sum to at most n."""
    return Stability(2.0 * n, float(n))


def best_bound(weighting: Weighting) -> Stability:
    return _bound(weighting, min(_drifts(weighting)))


def convexity_bound(weighting: Weighting) -> Stability:
    return _bound(weighting, _drifts(weighting)[1])


def _bound(weighting: Weighting, drift: float) -> Stability:
    return capped(1.0) if weighting.method == "uniform" else capped(weighting.cap, drift)


def _drifts(weighting: Weighting) -> tuple[float, float]:
    """The sharp bound and the convexity bound on Σ_{i≠k} |w_i − w'_i|."""
    c, penalty, mix = weighting.cap, weighting.penalty, weighting.mix
    if weighting.method == "ipw":
        return c * sqrt((2 * c - 1) * log(2) / (log(2 * c) * penalty)), (2 * c - 1) / penalty
    curvature = 1 / c if weighting.method == "entropy" else 1.0
    reach = sqrt(mix * c**2 + (1 - mix) * max(c - 1, 1) ** 2)
    # At κ = 1 entropy weights average at most 1, so the curvature at the cap is not paid for.
    sharp = reach / sqrt(penalty * (1.0 if mix == 1 else curvature))
    return sharp, 2 * reach / (curvature * penalty)
