"""Planted faults. Each makes a broken copy of a learner, and only the audits import them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from equipoise.arrays import Array
from equipoise.audits.pairs import RECORDS, Pair, table
from equipoise.privacy.calibration import RULE, Calibration, Noise
from equipoise.privacy.learner import Learner, Request, Trial
from equipoise.privacy.records import Public, Records, limit_norm
from equipoise.privacy.settings import Budget, Settings
from equipoise.privacy.stability import best_bound
from equipoise.privacy.two_stage import NONPRIVATE

_TUNED_PENALTIES = (0.001, 1.0)
_BOOTSTRAPS = 5


def _miscalibrated(change: Callable[[Noise, Settings], Noise]) -> Callable[[Learner], Learner]:
    def plant(learner: Learner) -> Learner:
        def calibrate(public: Public, settings: Settings, budget: Budget) -> Calibration:
            honest = learner.calibrate(public, settings, budget)
            return {name: change(noise, settings) for name, noise in honest.items()}

        return replace(learner, calibrate=calibrate)

    return plant


def _as_if(noise: Noise, stability: float, cap: float) -> Noise:
    """The calibration that another bound on S would give."""
    return replace(
        noise,
        scale=noise.scale * stability / noise.stability,
        ridge=noise.ridge * (stability - cap) / (noise.stability - cap),
        stability=stability,
    )


def _bounds_from_records(learner: Learner) -> Learner:
    def stretch(records: Records) -> Records:
        x = records.covariates
        phi = np.column_stack([np.ones(len(x)), x / np.abs(x).max(axis=0)])
        limit_norm(phi, records.norm)
        return replace(records, phi=phi)

    def prepare(records: Records, settings: Settings) -> Any:
        return learner.prepare(records.shared("stretched", lambda: stretch(records)), settings)

    return replace(learner, prepare=prepare)


def _tuned_on_records(learner: Learner) -> Learner:
    def prepare(records: Records, settings: Settings) -> Any:
        tuned = records.shared(
            "tuned", lambda: settings.changed(penalty=_bootstrap(records, settings))
        )
        return learner.prepare(records, tuned), tuned

    def release(trials: Sequence[Trial]) -> Array:
        retuned = []
        for (prepared, tuned), _, calibration, rng in trials:
            noise = _as_if(
                calibration[RULE], best_bound(tuned.weighting).total, tuned.weighting.cap
            )
            retuned.append(Trial(prepared, tuned, {RULE: noise}, rng))
        return learner.release(retuned)

    return replace(learner, prepare=prepare, release=release)


def _bootstrap(records: Records, settings: Settings) -> float:
    """The λ whose rules, fitted to bootstrap samples, have the least risk out of the bag."""
    rng, risks = np.random.default_rng(0), np.zeros(len(_TUNED_PENALTIES))
    requests = [Request(settings.changed(penalty=p), Budget(1), rng) for p in _TUNED_PENALTIES]
    for _ in range(_BOOTSTRAPS):
        bag = rng.integers(RECORDS, size=RECORDS)
        sample = Records(records.phi[bag], records.arm[bag], records.outcome[bag], records.norm)
        errors = (
            NONPRIVATE.fit(sample, requests) @ records.phi.T - 2 * records.arm * records.outcome
        )
        risks += (np.delete(errors, bag, axis=1) ** 2).mean(axis=1)
    return _TUNED_PENALTIES[int(np.argmin(risks))]


def straddling_pair(settings: Settings, rng: np.random.Generator) -> Pair:
    """Neighbours for which the bootstrap picks different penalties.

    Two tables that disagree are joined by changing one record at a time, and bisection finds a
    step at which the choice switches.
    """
    ends: dict[float, Array] = {}
    while len(ends) < 2:
        x, treated = rng.uniform(-1, 1, (RECORDS, 2)), rng.random(RECORDS) < 0.5
        outcome = np.where(treated, 0.6, -0.6) + rng.normal(0, 0.2, RECORDS)
        ends[_bootstrap(table(x, treated, outcome), settings)] = np.column_stack(
            [x, treated, outcome]
        )
    (first_choice, first), (_, second) = ends.items()

    def blend(changed: int) -> Records:
        rows = np.vstack([second[:changed], first[changed:]])
        return table(rows[:, :2], rows[:, 2], rows[:, 3])

    low, high = 0, RECORDS
    while high - low > 1:
        middle = (low + high) // 2
        same = _bootstrap(blend(middle), settings) == first_choice
        low, high = (middle, high) if same else (low, middle)
    return blend(low), blend(high)


FAULTS: dict[str, Callable[[Learner], Learner]] = {
    "none": lambda learner: learner,
    "tenth_of_noise": _miscalibrated(lambda noise, _: replace(noise, scale=noise.scale / 10)),
    "stage_one_ignored": _miscalibrated(
        lambda noise, settings: _as_if(noise, 2 * settings.weighting.cap, settings.weighting.cap)
    ),
    "no_ridge": _miscalibrated(lambda noise, _: replace(noise, ridge=noise.ridge * 1e-6)),
    "tuned_on_records": _tuned_on_records,
    "bounds_from_records": _bounds_from_records,
}
