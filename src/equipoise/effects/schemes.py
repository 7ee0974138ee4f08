"""The balancing schemes: which functions of (D, Z) the weights balance."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from equipoise.arrays import Array
from equipoise.balancing.losses import LOSSES, Loss
from equipoise.balancing.program import Program
from equipoise.effects.arms import CONTROL, TREATED, Arms
from equipoise.errors import InputError, require_choice

ESTIMANDS = ("ate", "att")
BASE_WEIGHTS = ("inverse_share", "zero")


@dataclass(frozen=True)
class Balancing:
    """How to weight.

    `base_weights="zero"` is textbook Riesz regression. It also penalises the constant, since a
    free constant would put the base weights back.
    """

    estimand: str = "ate"
    scheme: str = "regressor"
    loss: Loss = field(default_factory=Loss)
    base_weights: str = "inverse_share"

    def __post_init__(self) -> None:
        require_choice("estimand", self.estimand, ESTIMANDS)
        require_choice("scheme", self.scheme, SCHEMES)
        require_choice("loss", self.loss.name, LOSSES)
        require_choice("base_weights", self.base_weights, BASE_WEIGHTS)
        if not 0 < self.loss.power <= 1:
            raise InputError(f"power must be above 0 and at most 1, not {self.loss.power}")
        if self.loss.name == "calibrated" and self.estimand == "att":
            raise InputError("the calibrated loss is for the ATE; use the entropy loss for the ATT")
        plain_covariate = (self.estimand, self.scheme) == ("ate", "covariate")
        if self.textbook and plain_covariate and self.loss.name == "squared":
            raise InputError(
                "with zero base weights and squared loss, covariate balancing sets every weight "
                "to 0; keep the default base weights, or use covariate_normalized"
            )

    @property
    def textbook(self) -> bool:
        return self.base_weights == "zero"

    @property
    def free_constant(self) -> int:
        return 0 if self.textbook else 1

    def bases(self, arms: Arms) -> Array:
        """The base weight of each arm."""
        bases = arms.n / np.array(arms.counts)
        if self.textbook:
            bases[: 1 if self.estimand == "att" else 2] = self.loss.neutral_base
        return bases

    def parts(self, arms: Arms) -> list["Part"]:
        """The programs to solve. For the ATT every scheme is the same program on the controls."""
        if self.estimand == "att":
            return [_arm_part(arms, self, CONTROL)]
        return SCHEMES[self.scheme](arms, self)


class Part(NamedTuple):
    """One program, the rows that it weights, and the arms that those rows belong to."""

    program: Program
    rows: slice
    arms: tuple[int, ...]

    def by_arm(self, coef: Array, width: int) -> Array:
        """Turn coefficients on the program's columns into coefficients on h for each arm."""
        by_arm = np.zeros((2, width))
        by_arm[list(self.arms)] = coef[-width:]
        if len(coef) > width:
            by_arm[TREATED, 0] += coef[0]
        return by_arm


def _arm_part(arms: Arms, how: Balancing, arm: int) -> Part:
    target = arms.target_mean(how.estimand)
    program = Program(arms.grams[arm], target, how.bases(arms)[arm], how.free_constant, mass=1.0)
    return Part(program, arms.slices[arm], (arm,))


def _regressor(arms: Arms, how: Balancing) -> list[Part]:
    return [_arm_part(arms, how, arm) for arm in (CONTROL, TREATED)]


def _pooled(arms: Arms, how: Balancing, normalized: bool) -> list[Part]:
    # Σ α D = n with Σ α = 0 makes the weights of each arm sum to n.
    gram = arms.pooled(with_treatment=normalized)
    target = np.zeros(len(gram.matrix))
    target[0] = normalized
    program = Program(
        gram,
        target,
        base=arms.spread(*how.bases(arms)),
        free=2 if normalized else how.free_constant,
        signs=arms.spread(-1.0, 1.0),
        mass=2.0 if normalized else None,
    )
    return [Part(program, slice(None), (CONTROL, TREATED))]


SCHEMES: dict[str, Callable[[Arms, Balancing], list[Part]]] = {
    "covariate": lambda arms, how: _pooled(arms, how, normalized=False),
    "covariate_normalized": lambda arms, how: _pooled(arms, how, normalized=True),
    "regressor": _regressor,
}
