"""Running a task's replications. A job and a replay both come through here."""

import json
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from equipoise.designs.base import Design, Stored
from equipoise.privacy.settings import Settings, Weighting
from equipoise.study import balance, designs, privacy
from equipoise.study.manifest import Task
from equipoise.study.privacy import Fit
from equipoise.study.replication import Replication, Row
from equipoise.study.schema import STUDIES, BalanceCell, Data, PrivacyCell
from equipoise.study.tuning import chosen_settings, tune

Item = TypeVar("Item")
Result = TypeVar("Result")


def spread(
    work: Callable[[list[Item]], list[Result]], items: Iterable[Item], threads: int
) -> list[Result]:
    """Do work on the items, in order, in one run of them per core."""
    items = list(items)
    size = -(-len(items) // threads)
    runs = [items[start : start + size] for start in range(0, len(items), size)]
    if len(runs) == 1:
        return _on_one_thread(work, items)
    from joblib import Parallel, delayed

    parts = Parallel(len(runs))(delayed(_on_one_thread)(work, run) for run in runs)
    return [result for part in parts for result in part]


def _on_one_thread(work: Callable[[list[Item]], list[Result]], items: list[Item]) -> list[Result]:
    # The order of BLAS's sums, and so their last bits, depends on its number of threads.
    with threadpool_limits(1):
        return work(items)


class Runner:
    def __init__(self, task: Task, debug: bool = False) -> None:
        self._task, self._debug = task, debug
        self._cells = [STUDIES[task.study].model_validate(cell) for cell in task.cells]
        self._designs: dict[str, Design] = {}

    def generate(self, numbers: list[int]) -> list[tuple[str, Any]]:
        """The data sets as named arrays. One that cannot be drawn is left for its fit to report."""
        arrays: list[tuple[str, Any]] = []
        for index in range(len(self._cells)):
            for number in numbers:
                replication = self._replication(index, number)
                with replication.failing_into([]):
                    arrays += [(f"{index}/{number}/{k}", v) for k, v in replication.stored.items()]
        return arrays

    def tune(self, indices: list[int]) -> list[Row]:
        rows = []
        for index in indices:
            cell = self._cells[index]
            assert isinstance(cell, PrivacyCell)
            chosen = tune(cell, partial(self._replication, index, pilot=True))
            rows += [
                {
                    "cell": index,
                    **fit._asdict(),
                    "pilot_accuracy": score,
                    "settings": settings.flat(),
                    "chosen": chosen_settings(cell, fit),
                }
                for fit, (settings, score) in chosen.items()
            ]
        return rows

    def fit(self, numbers: list[int], tuning: list[Row], data: Path | None = None) -> list[Row]:
        archive, rows = _Archive(data), []
        for index, cell in enumerate(self._cells):
            tuned = {
                Fit(*map(row.get, Fit._fields)): Settings(Weighting(row["weights"])).changed(  # type: ignore[arg-type]
                    **row["settings"]
                )
                for row in tuning
                if row["cell"] == index
            }
            for number in numbers:
                replication = self._replication(index, number)
                replication.read = archive.reader(f"{index}/{number}")
                if isinstance(cell, PrivacyCell):
                    found = privacy.replicate(cell, replication, tuned)
                else:
                    assert isinstance(cell, BalanceCell)
                    found = balance.replicate(cell, replication)
                rows += [{"cell": index, "replication": number} | row for row in found]
        return rows

    def _replication(self, index: int, number: int, pilot: bool = False) -> Replication:
        cell = self._cells[index]
        key = json.dumps(cell.model_dump(include=set(Data.model_fields) - {"n"}))
        if key not in self._designs:
            # Here, not in __init__: a worker process has a search path of its own.
            sys.path[:0] = [path for path in self._task.search_path if path not in sys.path]
            self._designs[key] = designs.build(cell)
        design = self._designs[key]
        return Replication(cell, design, self._task.seed, number, pilot, debug=self._debug)


class _Archive:
    """Data sets that `Runner.generate` stored."""

    def __init__(self, path: Path | None) -> None:
        self._arrays = np.load(path) if path else {}
        self._names: dict[str, list[str]] = {}
        for key in self._arrays:
            prefix, _, name = key.rpartition("/")
            self._names.setdefault(prefix, []).append(name)

    def reader(self, prefix: str) -> Callable[[], Stored] | None:
        if prefix not in self._names:
            return None
        return lambda: {name: self._arrays[f"{prefix}/{name}"] for name in self._names[prefix]}
