"""IHDP's real covariates and treatments, with Hill's response surface B drawn afresh."""

from functools import cached_property

import numpy as np

from equipoise.arrays import Array
from equipoise.designs.base import Design, Sample

RECORDS = 747
_ATT = 4.0


class Ihdp(Design):
    def __init__(self, table: Array) -> None:
        self._treatment, self._x = table[:, 0] == 1, table[:, 5:].copy()
        self._x[:, 13] -= 1  # The one binary column that is coded 1 or 2.

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        x, treatment = self._x, self._treatment
        beta = rng.choice([0, 0.1, 0.2, 0.3, 0.4], x.shape[1], p=[0.6, 0.1, 0.1, 0.1, 0.1])
        mu0, mu1 = np.exp((x + 0.5) @ beta), x @ beta
        mu1 += _ATT - (mu1 - mu0)[treatment].mean()
        return Sample.observe(x, treatment, mu0, mu1, rng.standard_normal(len(x)))

    @cached_property
    def population_effects(self) -> dict[str, float]:
        """The rows are fixed, so there is no population beyond them."""
        return {"ate": np.nan, "att": np.nan}
