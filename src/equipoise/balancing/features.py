"""Feature maps. None holds a constant column: the programs add their own."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from equipoise.arrays import Array


def standardize(columns: Array) -> Array:
    """Give columns mean 0 and standard deviation 1, in place. A constant one becomes exactly 0."""
    columns -= columns[0].copy()
    columns -= columns.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", columns, columns) / len(columns))
    columns /= np.where(spread > 0, spread, 1.0)
    return columns


def monomials(columns: int, degree: int) -> list[tuple[int, ...]]:
    """The columns multiplied in each monomial of degree 1 to `degree`."""
    return [
        term
        for order in range(1, degree + 1)
        for term in combinations_with_replacement(range(columns), order)
    ]


def polynomial(covariates: Array, degree: int) -> Array:
    terms = monomials(covariates.shape[1], degree)
    position = {term: index for index, term in enumerate(terms)}
    features = np.empty((len(covariates), len(terms)), order="F")
    for index, term in enumerate(terms):
        rest = features[:, position[term[:-1]]] if len(term) > 1 else 1.0
        features[:, index] = rest * covariates[:, term[-1]]
    return features


class Fourier(NamedTuple):
    """Random Fourier features for the kernel exp(−‖x − x'‖² / (2 bandwidth²))."""

    frequencies: Array
    phases: Array

    @classmethod
    def draw(
        cls, columns: int, features: int, bandwidth: float, rng: np.random.Generator
    ) -> "Fourier":
        frequencies = rng.standard_normal((columns, features)) / bandwidth
        return cls(frequencies, rng.uniform(0, 2 * np.pi, features))

    def paired(self) -> "Fourier":
        """Each frequency as a sine and a cosine, which gives every row a norm of exactly 1."""
        count = len(self.phases)
        return Fourier(np.tile(self.frequencies, 2), np.repeat([0, -np.pi / 2], count))

    def __call__(self, covariates: Array) -> Array:
        features = covariates @ self.frequencies
        features += self.phases
        np.cos(features, out=features)
        features *= (2 / len(self.phases)) ** 0.5
        return features
