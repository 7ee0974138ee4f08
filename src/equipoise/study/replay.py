"""Running one replication again, outside Snakemake, with exceptions let through."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from equipoise.errors import InputError, require_choice
from equipoise.study.config import load_config
from equipoise.study.jobs import fetch_dataset
from equipoise.study.plan import Planner
from equipoise.study.replication import Row
from equipoise.study.runner import Runner, spread
from equipoise.study.template import SOURCE


def replay(name: str, number: int, files: Sequence[Path] = ()) -> pd.DataFrame:
    config = load_config(SOURCE, files)
    scenarios = {scenario.name: scenario for scenario in config.scenarios}
    require_choice("scenario", name, scenarios)
    planner = Planner(config, SOURCE)
    planned = planner.scenario(scenarios[name])
    if planned.not_run:
        raise InputError(planned.not_run)
    task = planner.tasks[planned.folder]
    for copy in map(Path, task.datasets):
        if not copy.exists():
            fetch_dataset(copy)
    runner, tuning = Runner(task, debug=True), list[Row]()
    for path in map(Path, planned.tuning):
        cells = range(len(task.cells))
        tuning = json.loads(path.read_bytes()) if path.exists() else spread(runner.tune, cells, 1)
    return planned.labelled(pd.DataFrame(spread(partial(runner.fit, tuning=tuning), [number], 1)))
