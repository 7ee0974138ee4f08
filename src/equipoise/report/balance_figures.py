"""The balancing study's figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from equipoise.report.panels import MAX_ROWS, Panel, draw_grid
from equipoise.report.paper import penalty_name
from equipoise.report.stored import rows_of
from equipoise.report.sweeps import along_sweep, swept_numbers
from equipoise.study.manifest import PARTS, WEIGHTS_ROW, Planned
from equipoise.style import colour

_MARKERS = {"regressor": "o", "covariate": "s", "covariate_normalized": "^"}
_NOMINAL = "nominal 95%"
# With more cells than this, a swept number takes the x axis and the penalties get a column each.
_FEW_CELLS, _MAX_COLUMNS = 3, 6


def scenario_figure(stem: Path, table: pd.DataFrame, scenario: Planned) -> None:
    title, rows = f"{scenario.name}. {scenario.description}", _rows(table, scenario)
    if len(scenario.cells) <= (_FEW_CELLS if swept_numbers(scenario) else MAX_ROWS):
        draw_grid(stem, title, _path_grid(table, [scenario]), _style)
        return
    grid, levels = [], _levels(rows)
    if len(levels) > _MAX_COLUMNS:
        title += f" {_MAX_COLUMNS} of {len(levels)} penalties; the tables have all."
        levels = [levels[round(at)] for at in np.linspace(0, len(levels) - 1, _MAX_COLUMNS)]
    for estimator in _estimators(scenario):
        rmse, label = _select(rows, estimator, "rmse"), f"{estimator.upper()} RMSE"
        panels = [
            along_sweep(
                rmse[rmse["level"].isin([level, ""])], scenario, level and f"λ = {level}", label
            )
            for level in levels
        ]
        grid.append([panel._replace(log_y=True) for panel in panels])
    draw_grid(stem, title, grid, _style)


def figure1(stem: Path, table: pd.DataFrame, scenarios: Sequence[Planned]) -> None:
    draw_grid(stem, "RMSE and imbalance across λ.", _path_grid(table, scenarios), _style)


def error_parts(stem: Path, table: pd.DataFrame, scenarios: Sequence[Planned]) -> None:
    grid = [
        [
            _along_path(_select(rows, name, part), rows, title, f"{name.upper()} {part}")
            for part in PARTS
        ]
        for title, rows in _cells(table, scenarios)
        for name in ("rw", "arw")
    ]
    draw_grid(stem, "The Neyman error's parts, as root mean squares.", grid, _style, "row")


def coverage(stem: Path, table: pd.DataFrame, scenarios: Sequence[Planned]) -> None:
    nominal = pd.DataFrame({"series": [_NOMINAL], "x": np.inf, "value": 0.95, "failed": 0})
    grid, cells = [], _cells(table, scenarios)
    for target, measure in (("sample", "coverage"), ("population", "coverage_population")):
        panels = [
            _along_path(_select(rows, "arw", measure), rows, title, f"coverage of {target} effect")
            for title, rows in cells[:_MAX_COLUMNS]
        ]
        grid.append(
            [p._replace(rows=pd.concat([p.rows, nominal])) if len(p.rows) else p for p in panels]
        )
    cut = f" The first {_MAX_COLUMNS} of {len(cells)} settings." * (len(cells) > _MAX_COLUMNS)
    draw_grid(stem, f"Coverage of ARW's intervals.{cut}", grid, _style, True)


def _path_grid(table: pd.DataFrame, scenarios: Sequence[Planned]) -> list[list[Panel]]:
    shown = [(name, "rmse", f"{name.upper()} RMSE") for name in _estimators(scenarios[0])]
    shown += [(WEIGHTS_ROW, name, name) for name in ("covariate_imbalance", "regressor_imbalance")]
    return [
        [
            _along_path(_select(rows, estimator, measure), rows, title, label)._replace(
                log_y=measure == "rmse"
            )
            for estimator, measure, label in shown
        ]
        for title, rows in _cells(table, scenarios)
    ]


def _along_path(shown: pd.DataFrame, cell: pd.DataFrame, title: str, label: str) -> Panel:
    levels = _levels(cell)
    # Schemes that coincide would hide each other.
    offsets = shown["series"].map(dict(zip(_MARKERS, (0.06, -0.06, 0), strict=True))).fillna(0)
    x = shown["level"].map({level: at for at, level in enumerate(levels)}).fillna(np.inf) + offsets
    joined = len(levels) - 0.5 - ("cv" in levels)
    label = label.replace("_", " ")
    return Panel(shown.assign(x=x), title, "λ", label, categories=levels, joined=joined)


def _cells(table: pd.DataFrame, scenarios: Sequence[Planned]) -> list[tuple[str, pd.DataFrame]]:
    several = len(scenarios) > 1
    cells = []
    for scenario in scenarios:
        rows = _rows(table, scenario)
        for cell in range(len(scenario.cells)):
            title = f"{scenario.name * several} {scenario.title(cell)}".strip()
            cells.append((title, rows[rows["cell"] == cell]))
    return cells


def _rows(table: pd.DataFrame, scenario: Planned) -> pd.DataFrame:
    rows = rows_of(table, scenario)
    levels = list(map(penalty_name, rows["penalty"], rows["selection"]))
    return rows.assign(series=rows["scheme"], level=pd.array(levels, dtype="str"))


def _select(rows: pd.DataFrame, estimator: str, measure: str) -> pd.DataFrame:
    """A plug-in method has no estimators or penalties of ours, and is shown beside each."""
    wanted = (rows["estimator"] == estimator) | (rows["selection"] == "none")
    return rows[wanted & (rows["measure"] == measure)]


def _levels(rows: pd.DataFrame) -> list[str]:
    return [level for level in rows["level"].unique() if level] or [""]


def _estimators(scenario: Planned) -> list[str]:
    """Those to show. A scenario of plug-ins alone has none of ours, and gets one unnamed panel."""
    first = scenario.cells[0]
    scored = first["estimator"] if first["scheme"] and first["penalty"] else [""]
    return [name for name in ("rw", "arw") if name in scored] or scored


def _style(series: str) -> dict[str, Any]:
    if series == _NOMINAL:
        return {"color": "black", "ls": ":"}
    dashes = "-" if series in _MARKERS else "--"
    return {"color": colour(series), "marker": _MARKERS.get(series, "D"), "ls": dashes}
