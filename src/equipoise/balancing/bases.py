"""The bases ψ on which effects are balanced."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

import numpy as np

from equipoise.arrays import Array
from equipoise.balancing.features import Fourier, monomials, polynomial, standardize
from equipoise.errors import InputError, require_choice

BASES = ("linear", "polynomial", "fourier")
MAX_FEATURES = 2000
MAX_CELLS = 250_000_000


@dataclass(frozen=True)
class Basis:
    """The covariates, their monomials up to `degree`, or `features` random Fourier features."""

    name: str = "linear"
    degree: int = 2
    features: int = 80
    bandwidth: float | None = None  # None is the root of the number of covariates.
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("basis", self.name, BASES)
        if not 1 <= self.degree <= 20 or self.features < 1:
            raise InputError("degree must be from 1 to 20, and features at least 1")
        if self.bandwidth is not None and not 0 < self.bandwidth < np.inf:
            raise InputError(f"bandwidth must be positive, not {self.bandwidth}")

    def width(self, columns: int) -> int:
        if self.name == "polynomial":
            return comb(columns + self.degree, columns) - 1
        return self.features if self.name == "fourier" else columns

    def names(self, columns: Sequence[str]) -> list[str]:
        if self.name == "polynomial":
            terms = monomials(len(columns), self.degree)
            return [" × ".join(columns[index] for index in term) for term in terms]
        if self.name == "fourier":
            return [f"fourier_{number + 1}" for number in range(self.features)]
        return list(columns)

    def __call__(self, covariates: Array, standardized: bool) -> Array:
        """ψ. If `standardized`, the covariates are brought to one scale before they are mixed."""
        rows, columns = covariates.shape
        require_size(rows, self.width(columns))
        if self.name == "linear":
            return covariates
        if standardized:
            covariates = standardize(covariates.copy())
        if self.name == "polynomial":
            return polynomial(covariates, self.degree)
        bandwidth = self.bandwidth or max(columns, 1) ** 0.5
        rng = np.random.default_rng(self.seed)
        return Fourier.draw(columns, self.features, bandwidth, rng)(covariates)


def require_size(rows: int, features: int) -> None:
    if features > MAX_FEATURES or rows * features > MAX_CELLS:
        raise InputError(
            f"{rows:,} rows by {features:,} features is past the limit of {MAX_FEATURES:,} "
            f"features and {MAX_CELLS:,} cells; use fewer covariates or a smaller basis"
        )
