"""The tidy CSV tables: their columns, their rounding, and reading them back."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from equipoise.files import write_csv
from equipoise.report.typeset import VALUE_DIGITS
from equipoise.study.manifest import Planned

_CELL = "scenario variant n"
_BALANCE = f"{_CELL} estimand scheme loss penalty selection folds estimator"
_PRIVACY = f"{_CELL} learner weights mechanism"
_SUMMARY = "measure value mcse attempted failed conditional"
_FAILURE = "status failed attempted first_replication message"
COLUMNS = {
    "balance": f"{_BALANCE} {_SUMMARY}",
    "balance_differences": f"{_BALANCE} minus {_SUMMARY}",
    "balance_failures": f"{_BALANCE} {_FAILURE}",
    "privacy": f"{_PRIVACY} epsilon {_SUMMARY}",
    "privacy_failures": f"{_PRIVACY} epsilon {_FAILURE}",
    "epsilon90": f"{_PRIVACY} epsilon90 low high status target attempted failed",
    "epsilon90_ratios": f"{_PRIVACY} over ratio low high",
    "tuning": f"{_PRIVACY} epsilon pilot_accuracy settings",
    "audit": "audit learner weights fault bound observed flagged "
    "mechanism case penalty cap mix one_release",
    "claims": "claim scenario variant n evidence verdict departures study",
}
# Rounding keeps the last bits of a sum, which differ between machines, out of the tables.
_DIGITS = dict.fromkeys(("value", "bound", "observed", "pilot_accuracy", "target"), VALUE_DIGITS)
_DIGITS |= dict.fromkeys(("epsilon90", "ratio", "low", "high"), 3) | {"mcse": 2}
_ZERO = 1e-9
_NUMBERS = (*_DIGITS, "n", "penalty", "folds", "epsilon", "cap", "mix", "attempted", "failed")
_INFERRED = (*_NUMBERS, "first_replication", "conditional", "flagged", "one_release")


def write_table(folder: Path, name: str, parts: Iterable[pd.DataFrame]) -> None:
    filled = [part for part in parts if len(part)]
    table = (pd.concat(filled) if filled else pd.DataFrame()).reindex(columns=COLUMNS[name].split())
    for column in _DIGITS.keys() & set(table.columns):
        table[column] = [_rounded(value, _DIGITS[column]) for value in table[column]]
    write_csv(folder / f"{name}.csv", table, "%.12g")


def read_table(folder: Path, name: str) -> pd.DataFrame:
    text = [column for column in COLUMNS[name].split() if column not in _INFERRED]
    return pd.read_csv(
        folder / f"{name}.csv",
        dtype=dict.fromkeys(text, str),
        keep_default_na=False,
        na_values={column: [""] for column in _NUMBERS},
        float_precision="round_trip",
    )


def rows_of(table: pd.DataFrame, scenario: Planned) -> pd.DataFrame:
    """A scenario's rows, each with the number of its cell."""
    cells = scenario.labelled(pd.DataFrame({"cell": range(len(scenario.cells))}))
    rows = table[table["scenario"] == scenario.name]
    return rows.merge(cells) if len(rows) else rows.assign(cell=0)


def _rounded(value: float, digits: int) -> float:
    return 0.0 if np.abs(value) < _ZERO else float(f"{value:.{digits}g}")
