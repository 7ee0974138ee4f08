"""Simulations for treatment rules, which differ in the contrast between the two treatments."""

from collections.abc import Callable

import numpy as np

from equipoise.arrays import Array
from equipoise.designs.base import Design, Sample, assign

CONTRASTS: dict[str, Callable[..., Array]] = {
    "linear": lambda x1, x2, x3, x4: 4 * x1 - 4 * x2 + 2 * x3 + 4 * x4,
    "tree": lambda x1, x2, x3, x4: 6 * ((x1 > -0.4) & (x2 < 0.4)) - 3 + 2 * np.sign(x3),
    "smooth": lambda x1, x2, x3, x4: (
        4 * np.sin(np.pi * x1 / 2) - 3 * x2 + 3 * x3 * x4 + 2 * x4**2 - 0.5
    ),
}


class Rules(Design):
    names = tuple(f"x{number}" for number in range(1, 11))
    covariate_bounds = dict.fromkeys(names, (-1.0, 1.0))
    outcome_bounds = (-10.0, 10.0)

    def __init__(self, contrast: str, confounding: float = 1.0, noise_sd: float = 1.0) -> None:
        self._contrast = CONTRASTS[contrast]
        self._confounding, self._noise_sd = confounding, noise_sd

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        columns = rng.uniform(-1, 1, (len(self.names), n))
        x1, x2, x3, x4, x5, x6, x7 = columns[:7]
        treatment = assign(self._confounding * 0.8 * (x1 + x5 - x6), rng)
        mean = 2 + 2 * x5 - 2 * x6 + 2 * x1**2 + 2 * x5 * x7
        half, noise = self._contrast(x1, x2, x3, x4) / 2, rng.normal(0, self._noise_sd, n)
        return Sample.observe(columns.T, treatment, mean - half, mean + half, noise)
