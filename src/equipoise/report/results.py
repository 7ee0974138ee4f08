"""A scenario's stored rows, laid out as one matrix per column."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from equipoise.arrays import Array, Indices
from equipoise.report.montecarlo import Statistic, count
from equipoise.study.manifest import Planned

KEYS = {
    "balance": ["scheme", "selection", "penalty", "estimator"],
    "privacy": ["learner", "weights", "mechanism", "epsilon"],
}


def read_rows(scenario: Planned) -> pd.DataFrame:
    rows = pd.concat(map(pd.read_parquet, scenario.chunks), ignore_index=True)
    # A chunk from a run with more replications is reused, and may reach past this one's.
    return rows[rows["replication"] < scenario.replications]


class Results:
    """`fits` names the matrices' rows. Their columns are the replications."""

    def __init__(self, scenario: Planned) -> None:
        self.scenario, self._rows = scenario, read_rows(scenario)
        self._keys = ["cell", *KEYS[scenario.study]]
        groups = self._rows.groupby(self._keys, sort=False, dropna=False)
        self._places = groups.ngroup().to_numpy(), self._rows["replication"].to_numpy()
        self.fits = scenario.labelled(groups.head(1)[self._keys].reset_index(drop=True))
        self._ok = (self._rows["status"] == "ok").to_numpy()
        self.failed = np.bincount(self._places[0][~self._ok], minlength=len(self.fits))
        self._matrices: dict[str, Array] = {}

    def __getitem__(self, column: str) -> Array:
        """NaN where a fit failed or has no such value."""
        if column not in self._matrices:
            matrix = np.full((len(self.fits), self.scenario.replications), np.nan)
            if column in self._rows:
                matrix[self._places] = np.where(self._ok, self._rows[column], np.nan)
            self._matrices[column] = matrix
        return self._matrices[column]

    def where(self, **keys: Any) -> Indices:
        matches = [self.fits[key].to_numpy() == value for key, value in keys.items()]
        return np.flatnonzero(np.logical_and.reduce(matches))

    def summarise(
        self, measures: Mapping[str, tuple[str, Statistic]], always: Mapping[str, Any]
    ) -> pd.DataFrame:
        """A row per fit and measure. `always` marks the fits that keep it even if all failed."""
        counts = {"attempted": self.scenario.replications, "failed": self.failed}
        parts = []
        for measure, (column, statistic) in measures.items():
            part = self.fits.assign(measure=measure, **statistic(self[column])._asdict(), **counts)
            parts.append(part[(count(self[column]) > 0) | always.get(measure, False)])
        table = pd.concat(parts).sort_index(kind="stable")
        return table.assign(conditional=table["failed"] > 0)

    def failures(self) -> pd.DataFrame:
        """How often each fit ended in each status, with the first message."""
        rows = self._rows.reindex(columns=[*self._keys, "replication", "status", "message"])
        rows = rows.assign(fit=self._places[0])[~self._ok].sort_values(["fit", "replication"])
        found = rows.groupby(["fit", *self._keys, "status"], sort=False, dropna=False).agg(
            failed=("replication", "size"),
            first_replication=("replication", "first"),
            message=("message", "first"),
        )
        return self.scenario.labelled(found.reset_index()).assign(
            attempted=self.scenario.replications
        )
