"""What planning hands to the jobs: plan.json, and a task.json in each hashed folder."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from equipoise.study.fingerprint import require_unchanged

STORE = Path("results/store")
Span = tuple[int, int]
# In a chunk of the balancing study: the estimator that stands for the weights' own diagnostics,
# and the columns that hold the Neyman error's parts.
WEIGHTS_ROW = "weights"
PARTS = ("noise_part", "covariate_part", "treatment_part")


class Task(BaseModel):
    """All that decides the numbers in one hashed folder."""

    study: str  # balance, privacy or audit
    seed: int
    cells: list[dict[str, Any]]
    sources: list[str]
    files: list[str]
    fingerprint: str
    search_path: list[str] = []  # Where plug-ins are imported from.
    datasets: list[str] = []  # The stored copies that it reads.

    @classmethod
    def read(cls, folder: str | Path) -> "Task":
        return cls.model_validate_json((Path(folder) / "task.json").read_bytes())

    def require_unchanged(self) -> None:
        require_unchanged(self.fingerprint, self.sources, self.files)


class Needs(BaseModel):
    """How a folder's jobs are run. It is kept out of the hash and out of plan.json."""

    threads: int
    mem_mb: int
    runtime: int
    keep_data: bool = False

    @classmethod
    def read(cls, folder: str | Path) -> "Needs":
        return cls.model_validate_json((Path(folder) / "needs.json").read_bytes())


class Planned(BaseModel):
    """A scenario as the summaries see it."""

    name: str
    study: str
    description: str
    replications: int
    folder: str
    spans: list[Span]
    cells: list[dict[str, Any]]
    swept: list[dict[str, Any]]
    labels: list[str]
    keep_data: bool
    not_run: str | None = None  # Why, if its data cannot be had.

    @property
    def chunks(self) -> list[str]:
        return [f"{self.folder}/fits-{start}-{stop}.parquet" for start, stop in self.spans]

    @property
    def data(self) -> list[str]:
        return [
            f"{self.folder}/data-{start}-{stop}.npz" for start, stop in self.spans
        ] * self.keep_data

    @property
    def tuning(self) -> list[str]:
        tuned = self.study == "privacy" and not self.not_run
        return [f"{self.folder}/tuning.json"] if tuned else []

    @property
    def outputs(self) -> list[str]:
        return self.chunks + self.tuning

    def title(self, cell: int) -> str:
        """What sets a cell apart from the scenario's others."""
        return ", ".join(f"{key}={value}" for key, value in self.swept[cell].items())

    def labelled(self, rows: Any) -> Any:
        """Put before a DataFrame's columns those that name its scenario and cell."""
        shown = ("n", "estimand", "loss", "folds") if self.study == "balance" else ("n",)
        cell = rows["cell"].to_numpy()
        names = {"scenario": self.name, "variant": np.array(self.labels, dtype=object)[cell]}
        names |= {key: np.array([each[key] for each in self.cells])[cell] for key in shown}
        return rows.assign(**names)[[*names, *rows.columns]]


class Plan(BaseModel):
    """An input of every summary. It is rewritten only when it differs."""

    folder: str  # results, or results/<name> for another config.
    figures: str
    seed: int
    scenarios: list[Planned]
    audit_folder: str
    audit_settings: dict[str, Any]
    data_hashes: dict[str, str]
    report_fingerprint: str
    summary_mem_mb: int
    summary_runtime: int

    @classmethod
    def read(cls, path: str | Path) -> "Plan":
        return cls.model_validate_json(Path(path).read_bytes())

    @property
    def path(self) -> str:
        return f"{self.folder}/plan.json"

    @property
    def tables(self) -> str:
        return f"{self.folder}/tables"

    @property
    def not_run(self) -> list[str]:
        """Why scenarios were left out, each reason once."""
        return list(dict.fromkeys(each.not_run for each in self.scenarios if each.not_run))

    @property
    def audits(self) -> list[str]:
        kinds = ("stability", "exact_loss", "black_box")
        return [f"{self.audit_folder}/audit-{kind}.json" for kind in kinds]

    def of(self, study: str) -> list[Planned]:
        return [scenario for scenario in self.scenarios if scenario.study == study]

    def scenario(self, name: str) -> Planned:
        return next(scenario for scenario in self.scenarios if scenario.name == name)

    def outputs(self, *studies: str) -> list[str]:
        return [path for study in studies for each in self.of(study) for path in each.outputs]
