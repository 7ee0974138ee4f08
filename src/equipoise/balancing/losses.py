"""The losses of the balancing program, each given by its link from scores to weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from equipoise.arrays import Array
from equipoise.balancing.newton import Link

Base = float | Array


def _squared(base: Base, _power: float) -> Link:
    return Link(lambda v: base + v, lambda v, w: np.ones(len(v)))


def _entropy(base: Base, _power: float) -> Link:
    return Link(lambda v: base * np.exp(v), lambda v, w: w)


def _calibrated(base: Base, _power: float) -> Link:
    excess = base - 1
    return Link(lambda v: 1 + excess * np.exp(v), lambda v, w: w - 1)


def _power(base: Base, power: float) -> Link:
    return Link(
        lambda v: base * np.maximum(1 + power * v, 0) ** (1 / power),
        lambda v, w: w / np.maximum(1 + power * v, 1e-300),
    )


class _Family(NamedTuple):
    link: Callable[[Base, float], Link]
    floor: float  # The infimum of the weights.
    neutral_base: float  # The base at which the link is the textbook's, with no offset.


LOSSES = {
    "squared": _Family(_squared, -np.inf, 0.0),
    "entropy": _Family(_entropy, 0.0, 1.0),
    "calibrated": _Family(_calibrated, 1.0, 2.0),
    "power": _Family(_power, 0.0, 1.0),
}


@dataclass(frozen=True)
class Loss:
    """A loss by name, with the exponent ω of `power` and a cap that clips weights to [0, cap]."""

    name: str = "squared"
    power: float = 0.5
    cap: float | None = None

    @property
    def floor(self) -> float:
        floor = LOSSES[self.name].floor
        return floor if self.cap is None else max(floor, 0.0)

    @property
    def neutral_base(self) -> float:
        return LOSSES[self.name].neutral_base

    def link(self, base: Base) -> Link:
        free, cap = LOSSES[self.name].link(base, self.power), self.cap
        if cap is None:
            return free
        return Link(
            lambda v: free.value(v).clip(0, cap),
            lambda v, w: free.slope(v, w) * ((w > 0) & (w < cap)),
        )
