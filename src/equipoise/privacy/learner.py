"""What a learner is: prepare(records), calibrate(public values), release(randomness)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from equipoise.arrays import Array
from equipoise.privacy.calibration import Calibration
from equipoise.privacy.noise import Randomness
from equipoise.privacy.records import Public, Records
from equipoise.privacy.settings import Budget, Settings


class Request(NamedTuple):
    settings: Settings
    budget: Budget
    rng: Randomness


class Trial(NamedTuple):
    """One release, ready to run."""

    prepared: Any
    settings: Settings
    calibration: Calibration
    rng: Randomness


@dataclass(frozen=True)
class Learner:
    """`release` takes many trials at once, because the ℓ1 solver is far faster in batches."""

    prepare: Callable[[Records, Settings], Any]
    calibrate: Callable[[Public, Settings, Budget], Calibration]
    release: Callable[[Sequence[Trial]], Array]

    def trial(self, records: Records, request: Request) -> Trial:
        settings, budget, rng = request
        calibration = self.calibrate(records.public, settings, budget)
        return Trial(self.prepare(records, settings), settings, calibration, rng)

    def fit(self, records: Records, requests: Sequence[Request]) -> Array:
        """One row of coefficients per request. Each row spends its own budget."""
        return self.release([self.trial(records, request) for request in requests])
