"""The jobs that fill a hashed folder: `python -m equipoise.study.jobs OUTPUT [THREADS] [DATA]`.

The name of the output says which job it is, and the task.json beside it holds its settings.
"""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np

from equipoise.errors import InputError
from equipoise.files import atomic
from equipoise.study.datasets import DATASETS, obtain
from equipoise.study.manifest import Task
from equipoise.study.replication import Row
from equipoise.study.runner import Runner, spread


def fetch_dataset(output: Path) -> None:
    """Copy checked data to where every compute node can read it."""
    dataset = next(dataset for dataset in DATASETS.values() if dataset.file == output.name)
    with atomic(output) as scratch:
        shutil.copyfile(obtain(dataset), scratch)


def run_job(output: Path, threads: int, data: Path | None) -> None:
    task = Task.read(output.parent)
    task.require_unchanged()
    kind, *details = output.stem.split("-")
    with atomic(output) as scratch:
        if kind == "audit":
            from equipoise.study.audit import chosen_checks, run_checks

            checks = chosen_checks(details[0], task.cells[0]["thorough"])
            rows = spread(partial(run_checks, task.seed, task.cells[0]), checks, threads)
            scratch.write_text(json.dumps(rows))
        elif kind == "tuning":
            scratch.write_text(
                json.dumps(spread(Runner(task).tune, range(len(task.cells)), threads))
            )
        elif kind == "data":
            numbers = range(*map(int, details))
            np.savez(scratch, **dict(spread(Runner(task).generate, numbers, threads)))
        else:
            tuned = task.study == "privacy"
            tuning = json.loads(output.with_name("tuning.json").read_bytes()) if tuned else []
            fit = partial(Runner(task).fit, tuning=tuning, data=data)
            _write_rows(spread(fit, range(*map(int, details)), threads), scratch)
        # Modules load late, so an edit made while the job ran could have reached it.
        task.require_unchanged()


def _write_rows(rows: list[Row], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    names = dict.fromkeys(name for row in rows for name in row)
    table = pa.table({name: [row.get(name) for row in rows] for name in names})
    pyarrow.parquet.write_table(table, path)


def main(output: str, threads: str = "1", data: str | None = None) -> None:
    path = Path(output)
    try:
        if path.parent.name == "datasets":
            fetch_dataset(path)
        else:
            run_job(path, int(threads), Path(data) if data else None)
    except InputError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
