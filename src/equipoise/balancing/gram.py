"""A matrix of rows with its Gram matrix, and the ridge systems that it defines."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dpotrf, dtrtri

from equipoise.arrays import Array

# Past this condition number a Gram matrix has lost too many digits, and the rows are factorised.
_GRAM_CONDITION = 1e12
# Unit-size columns that agree with a combination of others this closely are redundant.
_RANK_TOLERANCE = 1e-11
# Temporaries of this many numbers stay in cache, and memory stays flat in the number of rows.
_BLOCK_SIZE = 2**16


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    height = max(_BLOCK_SIZE // max(width, 1), 4 * width)
    return (slice(start, start + height) for start in range(0, rows, height))


class Gram:
    """Rows g_i and (1/n) Σ c_i g_i g_iᵀ, where n may count records that are not among the rows.

    `root` holds √c_i, and is 1 when left out.
    """

    def __init__(
        self, rows: Array, n: int, matrix: Array | None = None, root: Array | None = None
    ) -> None:
        self.rows, self.n, self._root = rows, n, root
        if matrix is None:
            matrix = np.zeros((rows.shape[1],) * 2)
            for block in self._scaled_blocks():
                matrix += block.T @ block
            matrix /= n
        self.matrix = matrix
        self._whiteners: dict[bytes, Array] = {}
        self._triangular: set[bytes] = set()

    def weighted(self, weights: Array) -> Gram:
        return Gram(self.rows, self.n, root=np.sqrt(weights))

    def whitener(self, penalty: Array) -> Array:
        """T such that T Tᵀ inverts matrix + diag(penalty) on its range."""
        key = penalty.tobytes()
        if key not in self._whiteners:
            self._whiteners[key] = self._factorise(penalty)
        return self._whiteners[key]

    def solve(self, penalty: Array, right: Array) -> Array:
        whitener = self.whitener(penalty)
        return whitener @ (right @ whitener)

    def regress(self, penalty: Array, response: Array) -> Array:
        """Ridge coefficients, refined once against the rows to recover the digits lost."""
        coef = self.solve(penalty, response @ self.rows / self.n)
        remainder = (response - self.rows @ coef) @ self.rows / self.n - penalty * coef
        return coef + self.solve(penalty, remainder)

    def leverage(self, penalty: Array) -> Array:
        whitener = self.whitener(penalty)
        triangular = penalty.tobytes() in self._triangular
        leverage = np.empty(len(self.rows))
        for block in row_blocks(*self.rows.shape):
            columns = self.rows[block].T
            white = dtrmm(1.0, whitener, columns, trans_a=1) if triangular else whitener.T @ columns
            leverage[block] = np.einsum("ji,ji->i", white, white)
        return leverage / self.n

    def _factorise(self, penalty: Array) -> Array:
        system = self.matrix.copy(order="F")
        system.flat[:: len(penalty) + 1] += penalty
        size = system.diagonal().copy()
        factor, failed = dpotrf(system, overwrite_a=True)
        if not failed:
            whitener: Array = dtrtri(factor, overwrite_c=True)[0]
            if size @ np.einsum("ij,ij->i", whitener, whitener) < _GRAM_CONDITION:
                self._triangular.add(penalty.tobytes())
                return whitener
        scale = np.sqrt(np.where(size > 0, size, 1.0))
        stacked = np.vstack([self._triangle, np.diag(np.sqrt(penalty))]) / scale
        _, singular, directions = np.linalg.svd(stacked, full_matrices=False)
        kept = singular > _RANK_TOLERANCE
        return directions[kept].T / singular[kept] / scale[:, None]

    @cached_property
    def _triangle(self) -> Array:
        triangle: Any = np.zeros((0, self.rows.shape[1]))
        for block in self._scaled_blocks():
            triangle = np.linalg.qr(np.vstack([triangle, block]), mode="r")
        return triangle / self.n**0.5

    def _scaled_blocks(self) -> Iterator[Array]:
        for block in row_blocks(*self.rows.shape):
            rows = self.rows[block]
            yield rows if self._root is None else rows * self._root[block, None]
