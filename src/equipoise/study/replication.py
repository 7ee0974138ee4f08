"""One replication of one cell: its random streams, its data, and its failures as rows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from equipoise.designs.base import Design, Sample, Stored
from equipoise.study.schema import Cell
from equipoise.study.seeds import seed_of

Row = dict[str, Any]


@dataclass
class Replication:
    """Pilot replications have streams of their own, and on real data rows of their own."""

    cell: Cell
    design: Design
    base_seed: int
    number: int
    pilot: bool = False
    read: Callable[[], Stored] | None = None  # Reads the stored data set, if there is one.
    debug: bool = False  # Let exceptions through.

    def seed(self, *purpose: object) -> np.random.SeedSequence:
        design = self.cell.design, self.cell.design_seed
        return seed_of(self.base_seed, *design, "pilot" * self.pilot, self.number, *purpose)

    def stream(self, *purpose: object) -> np.random.Generator:
        return np.random.default_rng(self.seed(*purpose))

    @property
    def plugin_settings(self) -> dict[str, Any]:
        return dict(self.cell.parameters)

    @cached_property
    def stored(self) -> Stored:
        if self.read:
            return self.read()
        return self.design.generate(self.cell.n or 0, self.stream("data"), self.pilot)

    @cached_property
    def sample(self) -> Sample:
        return self.design.training(self.stored)

    @contextmanager
    def failing_into(self, rows: list[Row]) -> Iterator[None]:
        """Turn an exception into the status of those rows that have no result yet."""
        try:
            yield
        except Exception as error:
            if self.debug:
                raise
            for row in rows:
                if "status" not in row:
                    row |= {"status": "error", "message": f"{type(error).__name__}: {error}"[:300]}
