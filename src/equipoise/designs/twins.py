"""Twins: both outcomes of each pair are known, and training sees one, chosen with confounding."""

import numpy as np

from equipoise.arrays import Array
from equipoise.designs.base import Design, Sample, Stored, assign

TRAINING_PAIRS = 8208
_SURVIVED = 9999
_RISKS = (
    *("anemia", "cardiac", "lung", "diabetes", "herpes", "hydra", "hemo", "chyper", "phyper"),
    *("eclamp", "incervix", "pre4000", "preterm", "renal", "rh", "uterine", "othermr"),
)
NAMES = (
    *("dtotord", *_RISKS, "cigar", "drink", "wtgain", "pldel", "gestat", "dmage", "dmeduc"),
    *("dmar", "resstatb", "mpcb", "nprevist", "adequacy"),
)
# These become 1 for a place other than a hospital, an unmarried mother and a non-resident.
_CODES = ("pldel", "dmar", "resstatb")
# Bounds of −1 and 1 leave a 0/1 column as it is.
FLAG_BOUNDS = dict.fromkeys((*_RISKS, *_CODES), (-1.0, 1.0))


class Twins(Design):
    """Treatment is being the heavier twin. The outcome is one-year survival, or is simulated."""

    names = NAMES
    covariate_bounds = FLAG_BOUNDS

    def __init__(self, table: Array, simulated: bool) -> None:
        column = dict(zip(NAMES, table.T, strict=False))
        column |= {name: 1.0 * (column[name] == 1) for name in _RISKS}
        column |= {name: 1.0 * (column[name] != 1) for name in _CODES}
        self._x = np.column_stack(list(column.values()))
        gestation, age = (column["gestat"] - 32) / 15, (column["dmage"] - 30) / 20
        self._log_odds, self._simulated = 2 * gestation + age, simulated
        if simulated:
            mean = 1 + gestation + age / 2 + gestation**2 / 2
            contrast = 6 * gestation - 4 * age + 1.5 * column["dmar"] - 0.7
            self._mu0, self._mu1 = mean - contrast / 2, mean + contrast / 2
        else:
            self._mu0, self._mu1 = 1.0 * (table[:, -2:].T == _SURVIVED)
        self.outcome_bounds = (-6.0, 8.0) if simulated else (0.0, 1.0)
        pairs = np.random.default_rng(0).permutation(len(table))
        self._pilot, self._scored = np.split(pairs, [len(table) // 10])

    def generate(self, n: int, rng: np.random.Generator, pilot: bool = False) -> Stored:
        pairs = rng.permutation(self._pilot if pilot else self._scored)
        train, test = np.split(pairs, [len(pairs) * 4 // 5])
        if pilot:
            train = rng.choice(train, n)
        stored = {"train": train, "test": test, "treatment": assign(self._log_odds[train], rng)}
        return stored | ({"noise": rng.standard_normal(len(train))} if self._simulated else {})

    def training(self, stored: Stored) -> Sample:
        pairs, noise = stored["train"], stored.get("noise", 0.0)
        truth = self._mu0[pairs], self._mu1[pairs]
        return Sample.observe(self._x[pairs], stored["treatment"], *truth, noise)

    def test(self, stored: Stored, size: int, rng: np.random.Generator) -> Sample:
        pairs = stored["test"]
        return self.training({"train": pairs, "treatment": np.zeros(len(pairs), dtype=bool)})
