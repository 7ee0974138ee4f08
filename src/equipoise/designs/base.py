"""What every design provides."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from equipoise.arrays import Array, Mask

Stored = Mapping[str, Any]
Range = tuple[float, float]
_POPULATION_DRAWS = 10, 100_000


class Sample(NamedTuple):
    """A data set with its truth: mu0 and mu1 are the mean outcomes without and with treatment."""

    covariates: Array
    treatment: Mask
    outcome: Array
    mu0: Array
    mu1: Array

    @classmethod
    def observe(
        cls, covariates: Array, treatment: Mask, mu0: Array, mu1: Array, noise: Array | float
    ) -> "Sample":
        return cls(covariates, treatment, np.where(treatment, mu1, mu0) + noise, mu0, mu1)

    def effect(self, estimand: str) -> float:
        effects = self.mu1 - self.mu0
        targeted = effects[self.treatment] if estimand == "att" else effects
        return float(targeted.mean()) if len(targeted) else np.nan


class Design:
    """A simulation need only define `draw`. The rest serves real data and known shortcuts."""

    names: tuple[str, ...] = ()  # Of the covariates, where they have any.
    covariate_bounds: Mapping[str, Range] = {}
    outcome_bounds: Range | None = None

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        raise NotImplementedError

    def generate(self, n: int, rng: np.random.Generator, pilot: bool = False) -> Stored:
        """One replication as it is stored: raw columns, or indices into real data."""
        return self.draw(n, rng)._asdict()

    def training(self, stored: Stored) -> Sample:
        return Sample(**stored)

    def test(self, stored: Stored, size: int, rng: np.random.Generator) -> Sample:
        return self.draw(size, rng)

    def features(self, covariates: Array) -> Array:
        """The design's own basis."""
        return covariates

    @cached_property
    def population_effects(self) -> dict[str, float]:
        """By simulation from a fixed stream, with an error of sd(τ)/1000 or so."""
        blocks, size = _POPULATION_DRAWS
        rng, totals = np.random.default_rng(0), np.zeros(3)
        for _ in range(blocks):
            sample = self.draw(size, rng)
            effects = sample.mu1 - sample.mu0
            totals += effects.sum(), effects @ sample.treatment, sample.treatment.sum()
        return {"ate": totals[0] / (blocks * size), "att": totals[1] / max(totals[2], 1)}


def assign(log_odds: Array, rng: np.random.Generator) -> Mask:
    return rng.random(len(log_odds)) < expit(log_odds)
