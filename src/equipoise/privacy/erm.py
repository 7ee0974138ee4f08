"""Stage two: argmin over Θ of Σ w_i ℓ(θ; record i) + Γ‖θ‖²/2 + b·θ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from equipoise.arrays import Array
from equipoise.balancing.gram import Gram
from equipoise.balancing.newton import ROUNDING, Link, minimise
from equipoise.privacy.ball import minimise_on_ball
from equipoise.privacy.records import Public, Records
from equipoise.privacy.settings import Settings
from equipoise.privacy.weights import logistic_link

# A public ridge, per record, that keeps singular systems solvable however large ε is.
BASE_RIDGE = 1e-10


@dataclass(frozen=True)
class Weighted:
    """Records with their weights, and the sums that every ε reuses."""

    records: Records
    weights: Array

    @property
    def response(self) -> Array:
        return self.records.shared("response", lambda: 2 * self.records.arm * self.records.outcome)

    @cached_property
    def gram(self) -> Gram:
        return Gram(self.records.phi, len(self.weights), root=np.sqrt(self.weights))

    @cached_property
    def moment(self) -> Array:
        return (self.weights * self.response) @ self.records.phi / len(self.weights)

    @cached_property
    def imbalance(self) -> float:
        """‖mean w a φ‖: the gap between the weighted arms."""
        gap = (self.weights * self.records.arm) @ self.records.phi
        return float(np.linalg.norm(gap)) / len(self.weights)

    def squared_risk(self, coef: Array) -> float:
        """mean w ρ²/2, less a constant."""
        return float(coef @ self.gram.matrix @ coef / 2 - self.moment @ coef)


class Objective(NamedTuple):
    data: Weighted
    settings: Settings
    ridge: float  # Γ
    tilt: Array  # b


class RuleLoss(NamedTuple):
    """A loss ℓ(φ·θ) with its bounds ζ on |ℓ'| and η on ℓ'', and whether Θ is the ℓ1 ball."""

    link: Callable[[Weighted, Settings], Link]
    gradient_bound: Callable[[Public, Settings], float]
    curvature_bound: float
    on_ball: bool = False

    def solve(self, objectives: Sequence[Objective]) -> Array:
        if self.on_ball:
            return _solve_squared(objectives)
        return np.array([self._solve_smooth(objective) for objective in objectives])

    def _solve_smooth(self, objective: Objective) -> Array:
        data, settings, ridge, tilt = objective
        link, weights, n = self.link(data, settings), data.weights, len(data.weights)
        # The unweighted derivative of the latest scores, which the slope needs.
        plain = [weights]

        def value(scores: Array) -> Array:
            plain[0] = link.value(scores)
            return weights * plain[0]

        weighted = Link(value, lambda scores, _: weights * link.slope(scores, plain[0]))
        gram = data.records.shared("gram", lambda: Gram(data.records.phi, n))
        penalty = np.full(len(tilt), ridge / n + BASE_RIDGE)
        return minimise(gram, weighted, -tilt / n, penalty, precision=ROUNDING).coef


def _solve_squared(objectives: Sequence[Objective]) -> Array:
    identity = np.eye(len(objectives[0].tilt))
    hessians, linear = [], []
    for data, _, ridge, tilt in objectives:
        n = len(data.weights)
        hessians.append(data.gram.matrix + (ridge / n + BASE_RIDGE) * identity)
        linear.append(data.moment - tilt / n)
    radii = np.array([objective.settings.radius for objective in objectives], dtype=float)
    return minimise_on_ball(np.array(hessians), np.array(linear), radii)


def _squared_link(data: Weighted, _: Settings) -> Link:
    return Link(lambda v: v - data.response, lambda v, g: np.ones_like(v))


def _huber_link(data: Weighted, settings: Settings) -> Link:
    response, k = data.response, settings.huber

    def value(scores: Array) -> Array:
        residual = scores - response
        return k * residual / np.sqrt(residual * residual + k * k)

    def slope(_: Array, derivative: Array) -> Array:
        flatness = np.maximum(1 - (derivative / k) ** 2, 0)
        return flatness * np.sqrt(flatness)

    return Link(value, slope)


SQUARED = RuleLoss(
    _squared_link, lambda public, settings: 2 + settings.radius / max(public.norm, 1), 1.0, True
)
HUBER = RuleLoss(_huber_link, lambda _, settings: settings.huber, 1.0)
# Its label is the arm, which makes it a propensity model.
LOGISTIC = RuleLoss(lambda data, _: logistic_link(data.records.arm), lambda *_: 1.0, 0.25)
