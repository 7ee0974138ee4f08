"""The table of learners: each one's mechanism, default settings and tuning candidates."""

from collections.abc import Callable
from itertools import product
from math import sqrt
from typing import Any, NamedTuple

from equipoise.errors import InputError, require_choice
from equipoise.privacy.calibration import noisy_sum
from equipoise.privacy.erm import HUBER, SQUARED
from equipoise.privacy.learner import Learner
from equipoise.privacy.records import Public
from equipoise.privacy.regressions import ORTHOGONAL, PER_ARM
from equipoise.privacy.settings import MIN_PENALTY, WEIGHTS, Budget, Settings, Weighting
from equipoise.privacy.stability import best_bound, convexity_bound, normalised
from equipoise.privacy.two_stage import NONPRIVATE, rescaled_weights, stagewise, two_stage
from equipoise.privacy.weights import fit_weights

Changes = dict[str, Any]


class Entry(NamedTuple):
    """`weights` lists the weightings that the learner takes, its default first."""

    learner: Learner
    weights: tuple[str, ...]
    defaults: Callable[[Public, Budget], Changes]
    candidates: Callable[[str], list[Changes]]


def _signal(public: Public, budget: Budget) -> float:
    """The sum of n unit-norm rows along one of d axes, over the noise of releasing it."""
    d = public.dimension
    return public.n / d / noisy_sum(budget, 1.0, 2.0).deviation(d)


def _grid(**axes: tuple[Any, ...]) -> list[Changes]:
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _crossed(first: list[Changes], second: list[Changes]) -> list[Changes]:
    return [one | other for one, other in product(first, second)]


def _bounded(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def _erm_defaults(public: Public, budget: Budget) -> Changes:
    signal = _signal(public, budget)
    return {
        "penalty": _bounded(2 / signal, MIN_PENALTY, 1.0),
        "cap": _bounded((signal / 40) ** 0.25, 1.0, 10.0),
        "radius": _bounded(sqrt(signal) / 6, 2.0, 20.0),
        "huber": _bounded(sqrt(signal) / 25, 0.3, 10.0),
    }


def _convexity_defaults(public: Public, budget: Budget) -> Changes:
    # Its S grows as 1/λ, not as 1/√λ.
    sharp = _erm_defaults(public, budget)
    return sharp | {"penalty": min(sqrt(sharp["penalty"]), 1.0), "cap": sqrt(sharp["cap"])}


def _sums_defaults(public: Public, budget: Budget) -> Changes:
    d = public.dimension
    # A white Gram matrix's eigenvalues over their noise, were the whole budget spent on it.
    clarity = public.n / d**1.5 / noisy_sum(budget, 1.0, sqrt(2)).deviation(d * (d + 1) // 2)
    rounds = 1 + (clarity >= 8) + (clarity >= 50)
    return {
        "mean_share": 0.08 if rounds == 1 else 0.05,
        "gram_share": 0.3 if rounds == 1 else 0.33,
        "gram_rounds": rounds,
        "baseline_share": 0.15,
        "propensity_share": 0 if rounds == 1 else 0.12,
        "clip": _bounded(sqrt(_signal(public, budget)) / 15, 0.6, 4.0),
    }


# Every private learner has 24 candidates, to which tuning adds its defaults.
_STAGE_ONE = [
    {"penalty": penalty, "cap": cap, "mix": mix}
    for penalty, cap, mix in [
        (1, 1, 1),
        (0.1, 1.25, 1),
        (0.03, 1, 1),
        (0.03, 1.25, 1),
        (0.01, 1.25, 1),
        (0.005, 1.5, 0.5),
        (0.002, 2, 0.5),
        (1e-4, 3, 0.5),
    ]
]
_STAGE_TWO = {
    "radius": [(1.5, 0.01), (2.5, 0.04), (5, 0.15)],
    "huber": [(0.15, 0.1), (0.4, 0.04), (1, 0.1)],
}
_LENGTHS = {"radius": (0.5, 1, 2, 3, 5, 10), "huber": (0.02, 0.05, 0.1, 0.2, 0.5, 1)}


def _erm_candidates(length: str, stage_one: list[Changes]) -> Callable[[str], list[Changes]]:
    def candidates(weights: str) -> list[Changes]:
        if weights == "uniform":
            return _grid(**{length: _LENGTHS[length]}, jacobian_share=(0.01, 0.03, 0.1, 0.3))
        stage_two = [{length: size, "jacobian_share": share} for size, share in _STAGE_TWO[length]]
        return _crossed(stage_one, stage_two)

    return candidates


def _composition_candidates(_: str) -> list[Changes]:
    # Its noise does not depend on the weights, so it can spend its candidates on stage two.
    stage_one = [{"penalty": 0.002, "cap": 2}, {"penalty": 1e-4, "cap": 3}]
    return _crossed(stage_one, _grid(radius=(1, 1.5, 2.5, 5), jacobian_share=(0.01, 0.04, 0.15)))


_STAGEWISE = _grid(propensity_share=(0.1, 0.25), cap=(1, 1.25, 1.5, 2.5))
_LIGHT_SUMS = _crossed(
    [{"mean_share": 0, "gram_share": 0, "propensity_share": 0}],
    _grid(baseline_share=(0, 0.15, 0.3), clip=(0.2, 0.6), threshold=(0, 1.2)),
)
_FULL_SUMS = _crossed(
    [
        {"mean_share": 0.06, "gram_share": 0.2, "gram_rounds": 1, "propensity_share": 0},
        {"mean_share": 0, "gram_share": 0.25, "gram_rounds": 1, "propensity_share": 0.12},
        {"mean_share": 0.05, "gram_share": 0.33, "gram_rounds": 2, "propensity_share": 0.12},
    ],
    _crossed([{"baseline_share": 0.15}], _grid(clip=(0.7, 2.5), threshold=(0, 1.2))),
)

_BALANCED = ("entropy", *(name for name in WEIGHTS if name != "entropy"))
_SQUARED_CANDIDATES = _erm_candidates("radius", _STAGE_ONE)

LEARNERS: dict[str, Entry] = {
    "dp2erm": Entry(
        two_stage(fit_weights, lambda _, weighting: best_bound(weighting), SQUARED),
        _BALANCED,
        _erm_defaults,
        _SQUARED_CANDIDATES,
    ),
    "dp2erm_convexity": Entry(
        two_stage(fit_weights, lambda _, weighting: convexity_bound(weighting), SQUARED),
        _BALANCED,
        _convexity_defaults,
        _SQUARED_CANDIDATES,
    ),
    "dp2erm_huber": Entry(
        two_stage(fit_weights, lambda _, weighting: best_bound(weighting), HUBER),
        _BALANCED,
        _erm_defaults,
        _erm_candidates("huber", _STAGE_ONE),
    ),
    "composition": Entry(
        two_stage(rescaled_weights, lambda public, _: normalised(public.n), SQUARED),
        _BALANCED,
        lambda *known: _erm_defaults(*known) | {"penalty": 0.002, "cap": 2.0},
        _composition_candidates,
    ),
    "stagewise": Entry(
        stagewise(SQUARED), ("ipw",), _erm_defaults, _erm_candidates("radius", _STAGEWISE)
    ),
    "per_arm": Entry(PER_ARM, ("uniform",), _sums_defaults, lambda _: _LIGHT_SUMS + _FULL_SUMS),
    "orthogonal": Entry(
        ORTHOGONAL, ("uniform",), _sums_defaults, lambda _: _LIGHT_SUMS + _FULL_SUMS
    ),
    "nonprivate": Entry(
        NONPRIVATE,
        _BALANCED,
        lambda *_: {"penalty": MIN_PENALTY, "cap": 10.0, "radius": 20.0},
        lambda weights: _crossed(
            _STAGE_ONE if weights != "uniform" else [{}], _grid(radius=(1.5, 4, 20))
        ),
    ),
}
PRIVATE_LEARNERS = tuple(name for name in LEARNERS if name != "nonprivate")


def resolve(learner: str, weights: str) -> tuple[str, str]:
    """Replace "auto" by the study's best choice, which depends on nothing but the other name."""
    require_choice("learner", learner, ("auto", *LEARNERS))
    require_choice("weights", weights, ("auto", *WEIGHTS))
    if learner == "auto":
        learner = "orthogonal" if weights == "auto" else "dp2erm_huber"
    allowed = LEARNERS[learner].weights
    if weights != "auto" and weights not in allowed:
        raise InputError(f"{learner} takes weights {' or '.join(allowed)}, not {weights}")
    return learner, allowed[0] if weights == "auto" else weights


def default_settings(learner: str, weights: str, public: Public, budget: Budget) -> Settings:
    """Formulas in the public n, d, ε and δ."""
    return Settings(Weighting(weights)).changed(**LEARNERS[learner].defaults(public, budget))
