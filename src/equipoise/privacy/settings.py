"""The public settings of a private fit."""

from dataclasses import dataclass, field, fields, replace
from math import inf
from numbers import Integral, Real
from typing import Any

from equipoise.errors import InputError, require_choice

WEIGHTS = ("uniform", "ipw", "entropy", "quadratic", "mmd")
MOMENTS = ("linear", "squares", "products")
MECHANISMS = ("gamma", "gaussian")
MIN_PENALTY = 1e-4
EXACT_KERNEL_LIMIT = 3000


@dataclass(frozen=True)
class Budget:
    """ε and δ. With δ = 0 the noise is gamma, and otherwise Gaussian."""

    epsilon: float
    delta: float = 0.0

    def __post_init__(self) -> None:
        _require_range("epsilon", self.epsilon, 1e-6, 1e12)
        if self.delta != 0:
            _require_range("delta, unless 0,", self.delta, 1e-100, 1 - 1e-12)

    @property
    def mechanism(self) -> str:
        return "gaussian" if self.delta else "gamma"

    def part(self, share: float) -> tuple[float, float]:
        return self.epsilon * share, self.delta * share


@dataclass(frozen=True)
class Weighting:
    """Stage one: the weights, their penalty λ, cap c and mixing κ, and what they balance."""

    method: str = "uniform"
    penalty: float = 0.01
    cap: float = 2.0
    mix: float = 0.5
    moments: str = "linear"
    bandwidth: float | None = None  # For mmd. None is √(covariates).
    exact_limit: int = EXACT_KERNEL_LIMIT  # Above this n, mmd uses random features.
    frequencies: int = 64
    feature_seed: int = 0

    def __post_init__(self) -> None:
        require_choice("weights", self.method, WEIGHTS)
        require_choice("moments", self.moments, MOMENTS)
        _require_range("penalty", self.penalty, MIN_PENALTY, 1e12)
        _require_range("cap", self.cap, 1, 1e6)
        _require_range("mix", self.mix, 0, 1)
        _require_range("exact_limit", self.exact_limit, 0, EXACT_KERNEL_LIMIT, Integral)
        _require_range("frequencies", self.frequencies, 1, 2000, Integral)
        _require_range("feature_seed", self.feature_seed, 0, inf, Integral)
        if self.bandwidth is not None:
            _require_range("bandwidth", self.bandwidth, 1e-6, 1e6)


@dataclass(frozen=True)
class Settings:
    """Every learner's settings. Lengths are in units of B, half the outcome's range."""

    weighting: Weighting = field(default_factory=Weighting)
    # Objective perturbation.
    radius: float = 4.0  # R
    huber: float = 0.4  # k
    jacobian_share: float = 0.1  # ε_J / ε
    # The share of the budget spent on a propensity model: stagewise and orthogonal.
    propensity_share: float = 0.15
    # Noisy sufficient statistics.
    location_share: float = 0.04
    mean_share: float = 0.0
    gram_share: float = 0.2
    gram_rounds: int = 1
    baseline_share: float = 0.2
    clip: float = 1.0  # C, in units of the outcome's released spread.
    threshold: float = 0.0  # In noise standard deviations.

    def __post_init__(self) -> None:
        for name in ("radius", "huber", "clip"):
            _require_range(name, getattr(self, name), 1e-6, 1e6)
        for name in ("jacobian_share", "location_share"):
            _require_range(name, getattr(self, name), 1e-6, 0.99)
        for name in ("propensity_share", "mean_share", "gram_share", "baseline_share"):
            if getattr(self, name) != 0:
                _require_range(f"{name}, unless 0,", getattr(self, name), 1e-6, 0.99)
        _require_range("gram_rounds", self.gram_rounds, 1, 10, Integral)
        _require_range("threshold", self.threshold, 0, 100)

    def changed(self, **changes: Any) -> "Settings":
        """A copy with some settings replaced, those of the weighting included."""
        for name in changes:
            require_choice("setting", name, SETTING_NAMES)
        stage_one = {name: changes.pop(name) for name in _WEIGHTING_NAMES if name in changes}
        return replace(self, weighting=replace(self.weighting, **stage_one), **changes)

    def flat(self) -> dict[str, Any]:
        return {
            name: getattr(self.weighting if name in _WEIGHTING_NAMES else self, name)
            for name in SETTING_NAMES
        }


_WEIGHTING_NAMES = tuple(item.name for item in fields(Weighting) if item.name != "method")
SETTING_NAMES = _WEIGHTING_NAMES + tuple(item.name for item in fields(Settings)[1:])


def _require_range(name: str, value: Any, low: float, high: float, kind: type = Real) -> None:
    if isinstance(value, bool) or not isinstance(value, kind) or not low <= value <= high:  # type: ignore[operator]
        what = "a whole number" if kind is Integral else "a number"
        raise InputError(f"{name} must be {what} from {low:g} to {high:g}, not {value!r}")
