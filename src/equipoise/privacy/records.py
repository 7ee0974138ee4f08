"""Public facts about a table, and its records mapped into the bounds that the proofs need."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from equipoise.arrays import Array, Indices
from equipoise.errors import InputError

T = TypeVar("T")


class Public(NamedTuple):
    """All that calibration may know of a data set."""

    n: int
    dimension: int  # Covariates, plus 1 for the constant.
    norm: float  # M


@dataclass(frozen=True)
class Domain:
    """Public ranges, the row norm M, and the values that stand in for missing covariates."""

    covariate_bounds: Array
    outcome_bounds: tuple[float, float]
    norm: float
    fill: Array

    @classmethod
    def of(
        cls, covariate_bounds: Any, outcome_bounds: Any, norm: float | None = None, fill: Any = None
    ) -> Domain:
        """By default M is the typical norm of a row uniform on the box, and fills are midpoints."""
        bounds = _ranges("covariate_bounds", covariate_bounds)
        low, high = _ranges("outcome_bounds", [outcome_bounds])[0]
        norm = (1 + len(bounds) / 3) ** 0.5 if norm is None else norm
        if not 0 < norm < np.inf:
            raise InputError(f"norm must be a positive number, not {norm}")
        fills = bounds.mean(axis=1) if fill is None else np.asarray(fill, dtype=float)
        if fills.shape != (len(bounds),) or not np.isfinite(fills).all():
            raise InputError(f"fill needs {len(bounds)} finite values, one per covariate")
        return cls(bounds, (float(low), float(high)), float(norm), fills)

    @property
    def half_range(self) -> float:
        """B. Fits run on the outcome divided by it."""
        return (self.outcome_bounds[1] - self.outcome_bounds[0]) / 2

    def public(self, n: int) -> Public:
        return Public(n, len(self.covariate_bounds) + 1, self.norm)

    def rows(self, covariates: Array) -> Array:
        """(1, x), with x filled, clipped and mapped into [−1, 1]."""
        low, high = self.covariate_bounds.T
        rows = np.ones((len(covariates), len(low) + 1), order="F")
        x = rows[:, 1:]
        x[:] = covariates
        np.copyto(x, self.fill, where=np.isnan(x))
        _to_unit_range(x, low, high)
        return rows

    def decide(self, covariates: Array, coef: Array) -> Indices:
        """1 where the rule with these coefficients treats."""
        return (self.rows(covariates) @ coef > 0).astype(np.intp)

    def records(self, covariates: Array, treatment: Array, outcome: Array) -> Records:
        """A record counts for nothing unless it has an outcome, and 1, 0 or −1 as its treatment."""
        present = ((treatment == 0) | (np.abs(treatment) == 1)) & ~np.isnan(outcome)
        phi = self.rows(covariates)
        limit_norm(phi, self.norm, present)
        y = _to_unit_range(outcome.astype(float), *self.outcome_bounds)
        arm = np.where(treatment == 1, 1.0, -1.0)
        return Records(phi, arm, np.where(present, y, 0.0), self.norm)


@dataclass(frozen=True)
class Records:
    """Rows φ of norm at most 1 (0 for a missing record), arms ±1, and outcomes in [−1, 1]."""

    phi: Array
    arm: Array
    outcome: Array
    norm: float
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def public(self) -> Public:
        return Public(len(self.phi), self.phi.shape[1], self.norm)

    @property
    def present(self) -> Array:
        return self.shared("present", lambda: self.phi.any(axis=1).astype(float))

    @property
    def covariates(self) -> Array:
        """x in [−1, 1], and 0 for a missing record."""
        constant = self.phi[:, :1]
        return self.phi[:, 1:] / np.where(constant > 0, constant, 1.0)

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something of these records once, however many fits ask for it."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    def forget(self) -> None:
        """Free what was shared. It refers back to the records, so it would outlive them."""
        self._shared.clear()


def limit_norm(rows: Array, norm: float, present: Any = 1.0) -> Array:
    """Divide each row, in place, by the larger of `norm` and its own. Return the factors."""
    factors = present / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), norm)
    rows *= factors[:, None]
    return factors


def _to_unit_range(values: Array, low: Any, high: Any) -> Array:
    np.clip(values, low, high, out=values)
    values -= low
    values /= (high - low) / 2
    values -= 1
    return values


def _ranges(name: str, given: Any) -> Array:
    message = f"{name} needs finite (low, high) with low < high; it is never read from the records"
    try:
        ranges = np.array(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(message) from None
    if ranges.ndim != 2 or ranges.shape[1] != 2:
        raise InputError(message)
    if not ((np.abs(ranges) < 1e150).all() and (ranges[:, 1] - ranges[:, 0] > 1e-150).all()):
        raise InputError(message)
    return ranges
