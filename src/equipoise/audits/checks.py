"""Which learner, fault and pair each audit is run on."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from equipoise.audits import black_box, exact, faults, pairs, stability
from equipoise.privacy.calibration import RULE
from equipoise.privacy.erm import HUBER, SQUARED
from equipoise.privacy.learner import Request
from equipoise.privacy.learners import LEARNERS, PRIVATE_LEARNERS, default_settings
from equipoise.privacy.regressions import orthogonal, per_arm
from equipoise.privacy.settings import MECHANISMS, WEIGHTS, Budget, Settings

EPSILON = 1.0
# Large enough for a few thousand runs to see the event that δ allows.
DELTA = 0.01
_LOSSES = {"dp2erm": SQUARED, "dp2erm_huber": HUBER}
_REGRESSIONS = {"per_arm": per_arm, "orthogonal": orthogonal}
_STAGE_ONE = (
    (1e-4, 2.0, 0.5),
    (1e-3, 1.0, 1.0),
    (1e-3, 4.0, 0.2),
    (0.1, 1.25, 1.0),
    (10.0, 2.0, 0.5),
)


class Check(NamedTuple):
    audit: str
    learner: str
    weights: str
    case: str
    fault: str = "none"
    mechanism: str = "gamma"
    penalty: float = 1e-3
    cap: float = 2.0
    mix: float = 0.5
    one_release: bool = False  # Spend nearly all of the budget on the rule's own sum.


def checks() -> Iterator[Check]:
    for weights, (penalty, cap, mix) in product(WEIGHTS[1:], _STAGE_ONE):
        for case in ("drift", *pairs.CASES):
            yield Check("stability", "dp2erm", weights, case, penalty=penalty, cap=cap, mix=mix)
    for weights in WEIGHTS[1:]:
        yield Check("stability", "dp2erm", weights, "drift", "stage_one_ignored")

    for learner, weights, mechanism in product(_LOSSES, WEIGHTS, MECHANISMS):
        for case in ("drift", "singular", "lone_direction"):
            yield Check("exact_loss", learner, weights, case, mechanism=mechanism)
    for case, fault in [
        ("drift", "tenth_of_noise"),
        ("drift", "stage_one_ignored"),
        ("lone_direction", "no_ridge"),
    ]:
        yield Check("exact_loss", "dp2erm_huber", "quadratic", case, fault)

    for learner, mechanism in product(PRIVATE_LEARNERS, MECHANISMS):
        allowed = LEARNERS[learner].weights
        for case in ("singular", "empty_arm"):
            yield Check("black_box", learner, allowed[0], case, mechanism=mechanism)
        for weights in allowed if learner == "dp2erm" else ():
            yield Check("black_box", learner, weights, "drift", mechanism=mechanism)
    for learner, weights, case, fault in [
        ("dp2erm_huber", "uniform", "singular", "tenth_of_noise"),
        ("dp2erm_huber", "quadratic", "drift", "stage_one_ignored"),
        ("dp2erm_huber", "entropy", "tuner_switch", "tuned_on_records"),
        ("dp2erm_huber", "uniform", "lone_extreme", "bounds_from_records"),
    ]:
        # The honest learner on the same pair shows that the fault, not the pair, is flagged.
        for planted in ("none", fault):
            yield Check("black_box", learner, weights, case, planted)

    for learner, mechanism, fault in product(_REGRESSIONS, MECHANISMS, ("none", "tenth_of_noise")):
        for case in pairs.CASES if fault == "none" else ["singular"]:
            yield Check("exact_loss", learner, "uniform", case, fault, mechanism)
        yield Check("black_box", learner, "uniform", "singular", fault, mechanism, one_release=True)


def run(check: Check, runs: int, tries: int, rng: np.random.Generator) -> dict[str, Any]:
    """One row of audit.csv. `runs` counts fits per neighbour, and `tries` pairs per search."""
    budget = Budget(EPSILON, DELTA if check.mechanism == "gaussian" else 0.0)
    public = pairs.awkward_pair("singular", rng)[0].public
    settings = default_settings(check.learner, check.weights, public, budget).changed(
        penalty=check.penalty, cap=check.cap, mix=check.mix
    )
    if check.one_release:
        settings = settings.changed(
            mean_share=0, gram_share=0, baseline_share=0, propensity_share=0
        )
    learner = faults.FAULTS[check.fault](LEARNERS[check.learner].learner)
    pair, request, bound = (
        _pair(check, settings, tries, rng),
        Request(settings, budget, rng),
        EPSILON,
    )
    if check.audit == "stability":
        bound = learner.calibrate(public, settings, budget)[RULE].stability
        observed = stability.movement(learner, settings, pair)
    elif check.audit == "exact_loss" and check.learner in _REGRESSIONS:
        observed = exact.composed_loss(
            learner, _REGRESSIONS[check.learner], request, pair, runs // 20
        )
    elif check.audit == "exact_loss":
        observed = exact.privacy_loss(learner, _LOSSES[check.learner], request, pair, runs // 4)
    else:
        observed = black_box.epsilon_lower_bound(learner, request, pair, runs)
    flagged = not observed <= bound * (1 + 1e-9)
    return check._asdict() | {"bound": bound, "observed": observed, "flagged": flagged}


def _pair(check: Check, settings: Settings, tries: int, rng: np.random.Generator) -> pairs.Pair:
    if check.case == "tuner_switch":
        return faults.straddling_pair(settings, rng)
    if check.case == "lone_extreme":
        return pairs.lone_extreme_pair(rng)
    if check.case != "drift":
        return pairs.awkward_pair(check.case, rng)
    learner = LEARNERS["dp2erm"].learner
    # Only the stability audit needs a thorough search, and a kernel fit costs four of the others.
    tries //= (1 if check.audit == "stability" else 5) * (4 if check.weights == "mmd" else 1)
    pair = stability.worst_drift(learner, settings, tries, rng)
    return pairs.saturated(pair, np.subtract(*stability.weights_of(learner, settings, pair)))
