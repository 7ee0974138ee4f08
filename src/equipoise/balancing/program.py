"""The balancing program, solved through its dual.

minimise (1/n) Σ f(w_i) + Σ r_j² / (2 λ_j),   r = (1/n) Σ w_i g_i − target
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from equipoise.arrays import Array
from equipoise.balancing.gram import Gram
from equipoise.balancing.losses import Base, Loss
from equipoise.balancing.newton import PRECISE, Link, Solution, minimise

OK = "ok"


class Balanced(NamedTuple):
    """The weights mean something only when the status is `ok`."""

    status: str
    weights: Array
    dual: Solution


@dataclass(frozen=True)
class Program:
    """A program with rows g_i = signs_i · gram.rows_i, in which `free` columns go unpenalised.

    `mass` is Σ w_i / n where the constraints fix it, which lets infeasibility be proved early.
    """

    gram: Gram
    target: Array
    base: Base
    free: int = 0
    signs: Array | None = None
    mass: float | None = None

    def penalties(self, penalty: float) -> Array:
        return column_penalties(len(self.target), self.free, penalty)

    def solve(
        self, loss: Loss, penalty: float, start: Balanced | None = None, precision: float = PRECISE
    ) -> Balanced:
        link, signs = loss.link(self.base), self.signs
        dual = minimise(
            self.gram,
            link if signs is None else _signed(link, signs),
            self.target,
            self.penalties(penalty),
            start=start.dual if start and start.status == OK else None,
            precision=precision,
            unbounded=None if penalty else lambda *point: self._out_of_reach(loss.floor, *point),
        )
        weights = dual.values if signs is None else signs * dual.values
        if dual.converged:
            return Balanced(OK, weights, dual)
        # Penalised columns always admit a solution, so only exact balance can be out of reach.
        exact = penalty == 0 or (self.free > 0 and loss.cap is not None)
        return Balanced("infeasible" if exact else "not_converged", weights, dual)

    def _out_of_reach(self, floor: float, coef: Array, scores: Array) -> bool:
        """Farkas' test: no weights of this mass above the floor reach the target along `coef`."""
        if self.mass is None or floor == -np.inf:
            return False
        if self.signs is not None:
            scores = self.signs * scores
        n = self.gram.n
        reach = floor * scores.sum() / n + (self.mass - floor * len(scores) / n) * scores.max()
        return bool(self.target @ coef > reach + 1e-6 * (1 + abs(reach)))


def column_penalties(columns: int, free: int, penalty: float) -> Array:
    penalties = np.full(columns, float(penalty))
    penalties[:free] = 0.0
    return penalties


def _signed(link: Link, signs: Array) -> Link:
    """Move the signs from the rows into the link, so that the rows need no copy."""
    return Link(
        lambda v: signs * link.value(signs * v), lambda v, w: link.slope(signs * v, signs * w)
    )
