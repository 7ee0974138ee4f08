"""Planning, done once in Snakemake's main process: check everything, and name every result."""

import re
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from math import ceil
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from equipoise.errors import InputError
from equipoise.files import write_text
from equipoise.study import designs, plugins
from equipoise.study.checks import check_cell
from equipoise.study.config import Config, Scenario, load_config, locate, replication_size
from equipoise.study.datasets import DATASETS, UnavailableError, obtain
from equipoise.study.fingerprint import digest, fingerprint, hash_file
from equipoise.study.manifest import STORE, Needs, Plan, Planned, Span, Task
from equipoise.study.schema import Cell

MAX_JOBS = 10_000
# Fits × records per minute on one slow core, with a wide margin.
_SIZE_PER_MINUTE = 5e7
_FITS_PER_MEGABYTE = 250
_NUMERICAL_LIBRARIES = ("numpy", "scipy")


def make_plan(base: Path, files: Sequence[Path], overrides: Mapping[str, Any]) -> Plan:
    """Validate the config, and write plan.json and each hashed folder's task.json."""
    config = load_config(base, files, overrides)
    planner = Planner(config, base)
    scenarios = [planner.scenario(scenario) for scenario in config.scenarios]
    audit = config.top.audit
    settings = audit.model_dump(exclude={"threads"})
    folder = "results" if config.name is None else f"results/{config.name}"
    fits = sum(
        each.execution.replications * cell.fits
        for each in config.scenarios
        for cell, _ in each.variants
    )
    plan = Plan(
        folder=folder,
        figures="figures" if config.name is None else f"{folder}/figures",
        seed=config.top.seed,
        scenarios=scenarios,
        audit_folder=planner.task("audit", "audit", [settings], ["audit"], []),
        audit_settings=settings,
        data_hashes=planner.data_hashes,
        report_fingerprint=fingerprint(["report"]),
        summary_mem_mb=1000 + ceil(fits / _FITS_PER_MEGABYTE),
        summary_runtime=5 + ceil(len(scenarios) / 10 + fits / 1e6),
    )
    minutes = 5 + ceil((audit.runs + audit.tries) / 300)
    planner.needs[plan.audit_folder] = Needs(threads=audit.threads, mem_mb=1000, runtime=minutes)
    for where, task in planner.tasks.items():
        _write_if_changed(f"{where}/task.json", task)
        _write_if_changed(f"{where}/needs.json", planner.needs[where])
    _write_if_changed(plan.path, plan)
    return plan


class Planner:
    def __init__(self, config: Config, base: Path) -> None:
        self._seed, self._base = config.top.seed, base
        self._search_path = list(dict.fromkeys(map(str, (Path.cwd(), base.resolve()))))
        sys.path[:0] = self._search_path
        self._versions = [version(library) for library in _NUMERICAL_LIBRARIES]
        self._absent: dict[str, str | None] = {}
        self.tasks: dict[str, Task] = {}
        self.needs: dict[str, Needs] = {}
        self.data_hashes: dict[str, str] = {}

    def scenario(self, scenario: Scenario) -> Planned:
        try:
            return self._scenario(scenario)
        except InputError as error:
            raise InputError(f"scenario {scenario.name!r}: {error}") from None

    def task(
        self,
        name: str,
        study: str,
        cells: list[dict[str, Any]],
        sources: list[str],
        files: list[str],
    ) -> str:
        """Register a task, and return the folder that its hash names."""
        code = fingerprint(sources, files)
        folder = str(STORE / name / digest([self._seed, study, cells, code, self._versions]))
        self.tasks[folder] = Task(
            study=study,
            seed=self._seed,
            cells=cells,
            sources=sources,
            files=files,
            fingerprint=code,
            search_path=self._search_path,
            datasets=[str(designs.stored_copy(dataset)) for dataset in _datasets(cells)],
        )
        return folder

    def _scenario(self, scenario: Scenario) -> Planned:
        name, study, execution, variants = scenario
        cells = [self._anchored(cell) for cell, _ in variants]
        for cell in cells:
            check_cell(cell)
        files = list(dict.fromkeys(path for cell in cells for path in self._files(cell)))
        tables = sorted({cell.covariate_table for cell in cells if cell.covariate_table})
        self.data_hashes |= {Path(table).name: hash_file(Path(table)) for table in tables}
        dumps = [cell.model_dump(mode="json") for cell in cells]
        folder = self.task(name, study, dumps, [study] + ["tables"] * bool(tables), files)
        not_run = next(filter(None, map(self._why_absent, _datasets(dumps))), None)
        size = execution.chunk_size or cells[0].chunk
        if execution.replications / size > MAX_JOBS:
            raise InputError(f"chunk_size: it would make over {MAX_JOBS:,} jobs; raise it")

        largest = max(cell.n or 0 for cell in cells)
        work = min(size, execution.replications) * replication_size(scenario)
        self.needs[folder] = Needs(
            threads=execution.threads,
            mem_mb=execution.mem_mb or execution.threads * (1000 + ceil(largest / 100)),
            runtime=execution.runtime or 5 + ceil(work / _SIZE_PER_MINUTE),
            keep_data=execution.keep_data,
        )
        return Planned(
            name=name,
            study=study,
            description=execution.description,
            replications=execution.replications,
            folder=folder,
            spans=[] if not_run else _spans(Path(folder), execution.replications, size),
            cells=dumps,
            swept=[variant.swept for variant in variants],
            labels=[variant.label for variant in variants],
            keep_data=execution.keep_data,
            not_run=not_run,
        )

    def _anchored(self, cell: Cell) -> Cell:
        if cell.covariate_table is None:
            return cell
        return cell.model_copy(
            update={"covariate_table": str(locate(cell.covariate_table, self._base))}
        )

    def _files(self, cell: Cell) -> list[str]:
        references = [
            cell.design,
            *sorted(cell.methods.values()),
            getattr(cell, "outcome_model", ""),
        ]
        code = [
            path
            for name in references
            if ":" in (name or "")
            for path in plugins.source_files(name)
        ]
        named = [locate(path, self._base) for path in (*cell.helpers, cell.covariate_table) if path]
        return [str(path) for path in code + named]

    def _why_absent(self, name: str) -> str | None:
        if name not in self._absent:
            try:
                obtain(DATASETS[name])
            except UnavailableError as error:
                self._absent[name] = str(error)
            else:
                self._absent[name] = None
                self.data_hashes[DATASETS[name].file] = DATASETS[name].sha256
        return self._absent[name]


def _datasets(cells: list[dict[str, Any]]) -> list[str]:
    needed = {designs.entry(cell["design"]).dataset for cell in cells if "design" in cell}
    return sorted(filter(None, needed))


def _spans(folder: Path, replications: int, size: int) -> list[Span]:
    """Cover the replications with the chunks that exist, and with fixed-size ones in between."""
    found = (
        re.fullmatch(r"fits-(\d+)-(\d+)\.parquet", path.name) for path in folder.glob("fits-*")
    )
    done = dict(sorted((int(match[1]), int(match[2])) for match in found if match))
    spans, start = [], 0
    while start < replications:
        later = [begin for begin in done if begin > start]
        stop = done.get(start) or min((start // size + 1) * size, replications, *later)
        spans.append((start, stop))
        start = stop
    return spans


def _write_if_changed(path: str, model: BaseModel) -> None:
    text = model.model_dump_json(indent=1) + "\n"
    if not Path(path).exists() or Path(path).read_text(encoding="utf-8") != text:
        write_text(path, text)
