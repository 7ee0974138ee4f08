"""A sample laid out by arm, so that every program works on views and shares its Gram matrices."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from equipoise.arrays import Array, Indices, Mask
from equipoise.balancing.features import standardize
from equipoise.balancing.gram import Gram, row_blocks

CONTROL, TREATED = 0, 1


class Arms:
    """Rows (D, 1, ψ) with the controls first. `products` holds each arm's Σ row rowᵀ."""

    def __init__(self, rows: Array, controls: int, products: Array | None = None) -> None:
        self.rows, self.n = rows, len(rows)
        self.slices = (slice(0, controls), slice(controls, self.n))
        self.counts = (controls, self.n - controls)
        self.treatment = rows[:, 0]
        self.basis = rows[:, 1:]
        if products is None:
            products = np.array([_products(rows[arm]) for arm in self.slices])
        self.products = products

    @classmethod
    def sort(cls, features: Array, treated: Mask, standardized: bool) -> tuple[Arms, Indices]:
        """The sample by arm, and the original position of each of its rows."""
        order = np.argsort(treated, kind="stable")
        rows = np.empty((len(order), features.shape[1] + 2))
        rows[:, 0], rows[:, 1] = treated[order], 1.0
        for block in row_blocks(*rows.shape):
            rows[block, 2:] = features[order[block]]
        if standardized:
            standardize(rows[:, 2:])
        return cls(rows, len(order) - int(treated.sum())), order

    @cached_property
    def grams(self) -> list[Gram]:
        """The basis h = (1, ψ) within each arm."""
        return [
            Gram(self.basis[arm], self.n, products[1:, 1:] / self.n)
            for arm, products in zip(self.slices, self.products, strict=True)
        ]

    def pooled(self, with_treatment: bool) -> Gram:
        """The basis over both arms, after the treatment column if that is asked for."""
        first = 0 if with_treatment else 1
        return Gram(self.rows[:, first:], self.n, self.products.sum(0)[first:, first:] / self.n)

    def target_mean(self, estimand: str) -> Array:
        """The mean of h over the records whose effect is wanted."""
        totals = self.products[TREATED, 1] if estimand == "att" else self.products[:, 1].sum(0)
        return totals[1:] / totals[1]

    def own(self, by_arm: Array) -> Array:
        """Pick each record's own arm from values at both treatments."""
        return np.concatenate([by_arm[arm, rows] for arm, rows in enumerate(self.slices)])

    def spread(self, control: float, treated: float) -> Array:
        return np.repeat([control, treated], self.counts)


class Folds:
    """A split for cross-fitting. Each fold's Gram matrices are computed once."""

    def __init__(self, arms: Arms, labels: Indices) -> None:
        self._arms = arms
        self._members = [labels == label for label in np.unique(labels)]
        self._products = np.array(
            [
                [_products(arms.rows[arm][member[arm]]) for arm in arms.slices]
                for member in self._members
            ]
        )

    def __iter__(self) -> Iterator[tuple[Arms, Mask]]:
        """Yield the sample off each fold, and which rows the fold holds."""
        arms = self._arms
        for fold, member in enumerate(self._members):
            # Summed, not subtracted from the total: a column that is 0 off the fold stays 0.
            products = np.delete(self._products, fold, axis=0).sum(0)
            controls = int(products[CONTROL, 1, 1])
            yield Arms(arms.rows[~member], controls, products), member


def stratified_folds(treated: Mask, folds: int, rng: np.random.Generator) -> Indices:
    """Fold labels, even within each arm and unchanged when the arms swap names."""
    shuffled = rng.permutation(len(treated))
    labels = np.empty(len(treated), dtype=np.intp)
    for arm in (treated, ~treated):
        members = shuffled[arm[shuffled]]
        labels[members] = np.arange(len(members)) % folds
    return labels


def _products(rows: Array) -> Array:
    return rows.T @ rows
