"""Noisy sums of bounded terms: the releases from which per_arm and orthogonal are built.

The records reach the outside only through `Sums.release`. Each term of a sum is a function of
one record, of public values and of earlier releases.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import erf, exp, log, sqrt
from typing import NamedTuple

import numpy as np

from equipoise.arrays import Array, Indices
from equipoise.balancing.gram import Gram
from equipoise.errors import InputError
from equipoise.privacy.calibration import RULE, Calibration, noisy_sum
from equipoise.privacy.learner import Trial
from equipoise.privacy.noise import draw
from equipoise.privacy.records import Records, limit_norm
from equipoise.privacy.settings import Budget, Settings

# The size of the outcome about its mean is sought on a log scale from this to 1.
_LEAST_SIZE = 0.004
# Where noise drowns that release, it falls back on this size, give or take a factor of 2.
_PRIOR_SIZE = 1 / 6
# A normal variable's standard deviation over the geometric mean of its size.
_SPREAD_RATIO = 1.887


def calibrate_sums(
    settings: Settings, budget: Budget, extra_grams: Sequence[str] = (), **moments: float
) -> Calibration:
    """Share the budget between the releases. The rule's own takes what the others leave."""
    grams = [f"gram_{number + 1}" for number in range(settings.gram_rounds)] + [*extra_grams]
    shares = dict.fromkeys(grams, settings.gram_share / len(grams))
    shares |= dict.fromkeys(("centre", "spread"), settings.location_share / 2) | moments
    shares["mean"] = settings.mean_share
    shares[RULE] = 1 - sum(shares.values())
    if shares[RULE] < 0.01:
        raise InputError("the budget shares must add up to at most 0.99")
    return {
        name: noisy_sum(budget, share, sqrt(2) if name in grams else 2.0)
        for name, share in shares.items()
        if share
    }


class Features(NamedTuple):
    """Rows z_i = scale_i · (1, x_i) · transform, each of norm 1, or 0 for a missing record."""

    rows: Array
    scale: Array
    transform: Array

    @classmethod
    def of(cls, records: Records, transform: Array, reused: Array | None = None) -> "Features":
        rows = np.matmul(transform.T, records.phi.T, out=None if reused is None else reused.T).T
        return cls(rows, limit_norm(rows, 1e-100) * records.phi[:, 0], transform)


def prepare_features(records: Records, _: Settings) -> tuple[Records, Features]:
    """Start from features that would be white were the covariates uniform on their ranges."""
    transform = np.eye(records.public.dimension)
    transform[0, 0] = 1 / sqrt(3)
    return records, records.shared("features", lambda: Features.of(records, transform))


class Sums:
    """The releases of one fit, in the order in which its learner asks for them."""

    def __init__(self, trial: Trial) -> None:
        self.records: Records = trial.prepared[0]
        self.features: Features = trial.prepared[1]
        self.settings, self._calibration, self._rng = trial.settings, trial.calibration, trial.rng
        self._first = self.features
        self._n, self._dimension = self.records.phi.shape

    def spends_on(self, name: str) -> bool:
        return name in self._calibration

    def whiten(self, by_arm: bool) -> list[Array]:
        """Whiten the features with each Gram round but the last, and return the last one's.

        Public ranges are often loose and covariates correlated, so most of a row's norm says
        little. Whitening moves the norm, and with it the budget, to where the rows differ.
        """
        d, parts, rounds = self._dimension, 1 + by_arm, self.settings.gram_rounds
        grams = [np.eye(d) * self._n / d / parts] * parts
        if self.spends_on("mean"):
            self._shrink_mean_direction()
        if self.spends_on("gram_1"):
            for number in range(1, rounds):
                ((values, vectors),) = self._spectra(f"gram_{number}", [self._gram()])
                transform = self.features.transform @ (vectors / np.sqrt(values / values.max()))
                self._transform(transform @ vectors.T)
            exact = [self._gram()]
            if by_arm:
                treated = self._gram(treated_only=True)
                exact = [exact[0] - treated, treated]
            grams = self._noisy_grams(f"gram_{rounds}", exact)
        # The scales are a linear function of z, so the noisy Gram matrix gives their mean square.
        rows, scale, transform = self.features
        constant = np.linalg.solve(transform, np.eye(d)[0])
        typical = sqrt(constant @ sum(grams) @ constant / self._n)
        self.features = Features(rows, scale / typical, transform * typical)
        return grams

    def weighted_gram(self, name: str, weights: Array) -> Array:
        """Σ weights_i z_i z_iᵀ with noise, for weights in [0, 1]."""
        gram = Gram(self.features.rows, 1, root=np.sqrt(weights))
        return self._noisy_grams(name, [gram.matrix])[0]

    def centred_outcome(self) -> tuple[Array, float]:
        """The outcome less its noisy mean, scaled like z, and its noisy standard deviation."""
        records, n = self.records, self._n
        mean = self.release("centre", records.outcome.sum(keepdims=True))[0][0] / n
        centred = self.features.scale * (records.outcome - min(max(mean, -1.0), 1.0))
        unit = -log(_LEAST_SIZE) / 2
        sizes = np.log(np.abs(centred).clip(_LEAST_SIZE, 1.0)) / unit + 1
        total, deviation = self.release("spread", np.array([sizes @ records.present]))
        seen, doubt = unit * (total[0] / n - 1), unit * deviation / n / log(2)
        size = log(_PRIOR_SIZE) + (seen - log(_PRIOR_SIZE)) / (1 + doubt**2)
        return centred, _SPREAD_RATIO * exp(min(max(size, log(_LEAST_SIZE)), 0.0))

    def regress(self, name: str, terms: Array, bound: float, solve: Array) -> Array:
        """Release Σ clip(term_i, bound) z_i, and return `solve` times it as coefficients on z.

        `terms` may have one row per arm, if each record is 0 in the other arm's row.
        """
        total = terms.clip(-bound, bound) @ self.features.rows / bound
        noisy, deviation = self.release(name, total.ravel())
        if not self.settings.threshold:
            return bound * solve @ noisy
        # The non-negative garrote, on the coefficients of (1, x). It keeps a trace of each one,
        # so that a rule is never the zero vector.
        transform = self.features.transform
        solve = transform @ solve
        coef = solve @ noisy
        cut = (self.settings.threshold * deviation) ** 2 * np.einsum("ij,ij->i", solve, solve)
        coef *= np.maximum(1 - cut / np.maximum(coef * coef, 1e-200), 0.01)
        return bound * np.linalg.solve(transform, coef)

    def release(self, name: str, total: Array) -> tuple[Array, float]:
        """The sum with its noise, and the standard deviation of each entry's noise."""
        noise = self._calibration[name]
        noisy = total + draw(noise, total.size, self._rng).reshape(total.shape)
        return noisy, noise.deviation(total.size)

    def _shrink_mean_direction(self) -> None:
        """Whiten along the rows' mean, which costs d noisy numbers where a Gram costs d²/2."""
        d, n = self._dimension, self._n
        total, deviation = self.release("mean", self.features.rows.sum(axis=0))
        length, noise = float(total @ total) / n**2, d * (deviation / n) ** 2
        along = max(length - noise, 1 / d)
        across = min(max(1 - along, 2 * deviation / n + noise, 1e-4) / (d - 1), along)
        shrink = (1 - sqrt(across / along)) / max(length * n**2, 1e-200)
        transform = self.features.transform @ (np.eye(d) - shrink * np.outer(total, total))
        self._transform(transform)

    def _transform(self, transform: Array) -> None:
        # Other fits share the first features. Later ones are overwritten, to spare memory.
        reused = None if self.features is self._first else self.features.rows
        self.features = Features.of(self.records, transform, reused)

    def _noisy_grams(self, name: str, grams: list[Array]) -> list[Array]:
        return [vectors * values @ vectors.T for values, vectors in self._spectra(name, grams)]

    def _spectra(self, name: str, grams: list[Array]) -> list[tuple[Array, Array]]:
        """Release Gram matrices, shrink each toward a multiple of I, and floor its eigenvalues."""
        d = self._dimension
        upper, stretch = _triangle(d)
        noisy, deviation = self.release(name, np.array([gram[upper] * stretch for gram in grams]))
        diagonal, spectra = stretch == 1, []
        for triangle in noisy:
            white = diagonal * triangle[diagonal].mean()
            excess = triangle - white
            kept = max(1 - len(excess) * deviation**2 / max(excess @ excess, 1e-200), 0.0)
            gram = np.zeros((d, d))
            gram[upper] = (white + kept * excess) / stretch
            values, vectors = np.linalg.eigh(gram, UPLO="U")
            spectra.append((np.maximum(values, sqrt(d) * deviation + 1e-8 * self._n), vectors))
        return spectra

    def _gram(self, treated_only: bool = False) -> Array:
        def compute() -> Array:
            root = 1.0 * (self.records.arm > 0) if treated_only else None
            return Gram(self.features.rows, 1, root=root).matrix

        if self.features is self._first:
            return self.records.shared(("first gram", treated_only), compute)
        return compute()


def clipping_gain(clip: float) -> float:
    """The slope that is left to a normal variable clipped at this many standard deviations."""
    return erf(clip / sqrt(2))


@lru_cache(maxsize=8)
def _triangle(dimension: int) -> tuple[tuple[Indices, ...], Array]:
    """The upper triangle, and the factors that give it the matrix's Frobenius norm."""
    upper = np.triu_indices(dimension)
    return upper, np.where(upper[0] == upper[1], 1.0, sqrt(2))
