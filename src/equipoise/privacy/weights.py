"""Stage one: weights that one record cannot move far."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from equipoise.arrays import Array
from equipoise.balancing.features import Fourier, polynomial
from equipoise.balancing.gram import Gram
from equipoise.balancing.losses import Loss
from equipoise.balancing.newton import ROUNDING, Link, minimise
from equipoise.balancing.program import Program
from equipoise.errors import InputError
from equipoise.privacy.kernel import box_weights, gaussian_kernel
from equipoise.privacy.records import Records, limit_norm
from equipoise.privacy.settings import Weighting
from equipoise.privacy.stability import best_bound


class StableWeights(NamedTuple):
    """Weights in [0, cap], and a bound on S that holds for every pair of neighbours."""

    values: Array
    stability: float


def stable_weights(
    phi: ArrayLike,
    arm: ArrayLike,
    method: str = "entropy",
    penalty: float = 0.01,
    cap: float = 2.0,
    mix: float = 0.5,
    *,
    bandwidth: float | None = None,
    seed: int = 0,
    **kernel: Any,
) -> StableWeights:
    """Balancing weights with a bound on S = Σ_{i≠k} |w_i − w'_i| + w_k + w'_k.

    The weights are not private. Do not rescale them: that voids the bound.

    Args:
        phi: One row of features per record, each of norm at most 1. For `mmd` these are the
            points that the kernel compares, and any norm will do.
        arm: 1 for the treated, and 0 or −1 for the controls.
        method: `uniform`, `ipw`, `entropy`, `quadratic` or `mmd`.
        penalty: λ, at least 1e-4. Larger values balance less and are more stable.
        cap: The largest weight, where 1 is the uniform weight.
        mix: κ. 1 balances the arms with each other, and 1/2 each arm with the whole sample.
        bandwidth: Of the `mmd` kernel, by default the root of the number of columns.
        seed: The public seed of the random features that `mmd` uses above `exact_limit` rows.
        **kernel: `exact_limit` (3,000 at most) and the number of random `frequencies` (64).

    >>> w = stable_weights([[0.6], [0.2], [-0.4], [0.1]], [1, 1, 0, 0], "quadratic", penalty=0.1)
    >>> w.values.round(2), round(w.stability, 2)
    (array([0.59, 0.86, 0.61, 1.1 ]), 9.0)
    """
    weighting = Weighting(
        method, penalty, cap, mix, "linear", bandwidth, feature_seed=seed, **kernel
    )
    rows, labels = np.asarray(phi, dtype=float), np.asarray(arm)
    if rows.ndim != 2 or not rows.size or labels.shape != (len(rows),):
        raise InputError("phi must be a matrix with one row for each entry of arm")
    if not np.isfinite(rows).all():
        raise InputError("phi holds missing or infinite values")
    treated = labels == 1
    if not ((treated | (labels == 0)).all() or (treated | (labels == -1)).all()):
        raise InputError("arm must be coded 0/1 or ±1")
    signs = np.where(treated, 1.0, -1.0)
    if method == "mmd":
        # Centring costs the kernel nothing and spares it rounding error far from the origin.
        exact = len(rows) <= weighting.exact_limit
        solver = _mmd_solver(rows - rows[0] if exact else rows, signs, None, weighting)
    elif np.einsum("ij,ij->i", rows, rows).max() > 1 + 1e-12:
        raise InputError("rows of phi must have norm at most 1; divide each by max(M, its norm)")
    else:
        solver = _Features(rows, signs, weighting.mix)
    return StableWeights(solver.weights(weighting), best_bound(weighting).total)


def fit_weights(records: Records, weighting: Weighting) -> Array:
    """The weights of these records. Features and Gram matrices are shared between weightings."""
    if weighting.method == "mmd":
        kernel = weighting.bandwidth, weighting.exact_limit, weighting.frequencies
        solver = records.shared(
            ("kernel", weighting.mix, *kernel, weighting.feature_seed),
            lambda: _mmd_solver(records.covariates, records.arm, records.present, weighting),
        )
    else:
        solver = records.shared(
            ("features", weighting.mix, weighting.moments),
            lambda: _Features(_moments(records, weighting.moments), records.arm, weighting.mix),
        )
    return records.shared(weighting, lambda: solver.weights(weighting))


def logistic_link(labels: Array) -> Link:
    """The derivatives of log(1 + exp(−label·score)), for labels ±1."""
    centre, event = labels / 2, (1 + labels) / 2
    return Link(lambda v: expit(v) - event, lambda v, g: 0.25 - (g + centre) ** 2)


def inverse_propensity(margins: Array, cap: float) -> Array:
    """min(1 / (2π), cap) for π = expit(margin)."""
    return 0.5 / np.maximum(expit(margins), 0.5 / cap)


class _Features:
    """The programs on a finite feature map."""

    def __init__(self, phi: Array, arm: Array, mix: float) -> None:
        self._phi, self._arm, self._mix = phi, arm, mix
        self._programs: list[tuple[Any, Program]] = []

    def weights(self, weighting: Weighting) -> Array:
        weights = np.ones(len(self._arm))
        if weighting.method == "ipw":
            return self._ipw(weighting)
        if weighting.method != "uniform":
            self._programs = self._programs or list(self._build())
            loss = Loss(
                "entropy" if weighting.method == "entropy" else "squared", cap=weighting.cap
            )
            for rows, program in self._programs:
                weights[rows] = program.solve(loss, weighting.penalty, precision=ROUNDING).weights
        return weights

    def _build(self) -> Iterator[tuple[Any, Program]]:
        phi, arm, mix, n = self._phi, self._arm, self._mix, len(self._arm)
        mean = phi.mean(axis=0)
        if mix == 0.5:
            # A rotation splits this case into one program of half the width per arm.
            for members in (np.flatnonzero(arm > 0), np.flatnonzero(arm < 0)):
                if len(members):
                    rows = phi.T.take(members, 1).T if phi.flags.f_contiguous else phi[members]
                    yield members, Program(Gram(rows, n), mean / 2, 1.0)
        elif mix == 1:
            yield slice(None), Program(Gram(phi, n), 0 * mean, 1.0, signs=arm)
        else:
            rows = np.hstack([mix**0.5 * arm[:, None] * phi, (1 - mix) ** 0.5 * phi])
            yield slice(None), Program(Gram(rows, n), np.r_[0 * mean, (1 - mix) ** 0.5 * mean], 1.0)

    def _ipw(self, weighting: Weighting) -> Array:
        n, width = self._phi.shape
        penalty = np.full(width, float(weighting.penalty))
        link = logistic_link(self._arm)
        fit = minimise(Gram(self._phi, n), link, np.zeros(width), penalty, precision=ROUNDING)
        return inverse_propensity(self._arm * fit.scores, weighting.cap)


class _Kernel:
    """The program on the exact kernel. Missing records have a feature map of 0 and weight 1."""

    def __init__(self, points: Array, arm: Array, kept: Any, bandwidth: float, mix: float) -> None:
        self._n = len(arm)
        order = kept[np.argsort(arm[kept], kind="stable")]
        controls = int((arm[order] < 0).sum())
        kernel = gaussian_kernel(points[order], bandwidth)
        linear = (1 - mix) * kernel.sum(axis=1)
        # Across arms the objective has the kernel times 1 − 2κ, which vanishes at κ = 1/2.
        blocks = [slice(0, controls), slice(controls, None)]
        if mix != 0.5:
            kernel[:controls, controls:] *= 1 - 2 * mix
            kernel[controls:, :controls] *= 1 - 2 * mix
            blocks = [slice(None)]
        self._blocks = [(order[at], kernel[at, at], linear[at]) for at in blocks if len(order[at])]

    def weights(self, weighting: Weighting) -> Array:
        weights, scale = np.ones(self._n), self._n * weighting.penalty
        for rows, quadratic, linear in self._blocks:
            weights[rows] = box_weights(quadratic / scale, linear / scale, weighting.cap)
        return weights


def _mmd_solver(
    points: Array, arm: Array, present: Array | None, weighting: Weighting
) -> _Features | _Kernel:
    n, columns = points.shape
    present = np.ones(n) if present is None else present
    bandwidth = weighting.bandwidth or columns**0.5
    if n <= weighting.exact_limit:
        return _Kernel(points, arm, np.flatnonzero(present), bandwidth, weighting.mix)
    rng = np.random.default_rng(weighting.feature_seed)
    features = Fourier.draw(columns, weighting.frequencies, bandwidth, rng).paired()(points)
    features *= present[:, None]
    return _Features(features, arm, weighting.mix)


def _moments(records: Records, moments: str) -> Array:
    """A public map of norm at most 1: φ, or φ's rows with x's squares or all its products."""
    if moments == "linear":
        return records.phi
    x = records.covariates
    terms = np.hstack([x, x * x]) if moments == "squares" else polynomial(x, 2)
    rows = np.hstack([np.ones((len(x), 1)), terms])
    # Second moments of values in [−1, 1] are about half as large, in square, as first ones.
    growth = (1 + rows.shape[1] / records.phi.shape[1]) / 2
    limit_norm(rows, records.norm * growth**0.5, records.present)
    return rows
