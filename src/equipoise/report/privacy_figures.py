"""The privacy study's figures. Pure-ε and (ε, δ) learners never share a panel."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.markers import CARETLEFTBASE

from equipoise.report.epsilon90 import REACHED
from equipoise.report.panels import (
    Panel,
    draw_grid,
    draw_notice,
    figure_file,
    use_log_scale,
)
from equipoise.report.paper import MECHANISM_TITLES, method_name
from equipoise.report.stored import rows_of
from equipoise.report.sweeps import along_sweep
from equipoise.study.manifest import Planned
from equipoise.style import colour

_WEIGHT_LOOKS = {
    "uniform": ("x", ":"),
    "ipw": ("^", "--"),
    "quadratic": ("s", "-."),
    "mmd": ("v", (0, (5, 1, 1, 1, 1, 1))),
}
_REFERENCES = {
    "nonprivate/entropy": {"color": colour("nonprivate"), "ls": "-"},
    "best_possible": {"color": "black", "ls": "-"},
    "treat_all": {"color": "black", "ls": "--"},
    "treat_none": {"color": "black", "ls": ":"},
}
_SIDE_WEIGHTINGS = [f"dp2erm/{weights}" for weights in _WEIGHT_LOOKS]
_MAX_CELLS = 40
_SWEEP_MEASURES = ("accuracy", "excess_risk", "imbalance", "noise_scale")


def scenario_figure(stem: Path, table: pd.DataFrame, scenario: Planned) -> None:
    title, rows = f"{scenario.name}. {scenario.description}", _rows(table, scenario)
    first = scenario.cells[0]
    if len(first["epsilon"]) == 1 and len(scenario.cells) > 1:
        grid = [
            [_sweep_panel(rows, scenario, mechanism, measure) for measure in _SWEEP_MEASURES]
            for mechanism in first["mechanism"]
        ]
    else:
        grid = [
            _budget_panels(rows, scenario, cell, scenario.title(cell), measure, first["mechanism"])
            for cell in range(len(scenario.cells))
            for measure in dict.fromkeys(("accuracy", _headline(scenario)))
        ]
    draw_grid(stem, title, grid, _style)


def accuracy(stem: Path, table: pd.DataFrame, scenarios: Sequence[Planned]) -> None:
    grid = []
    for scenario in scenarios:
        rows, cell = _rows(table, scenario), len(scenario.cells) - 1
        rows = rows[~rows["series"].isin(_SIDE_WEIGHTINGS)]
        title = f"{scenario.name}, n={scenario.cells[cell]['n']}"
        mechanisms = ["gamma", "gaussian"]
        grid.append(_budget_panels(rows, scenario, cell, title, _headline(scenario), mechanisms))
    draw_grid(stem, "Utility against the privacy budget.", grid, _style, "row")


def epsilon90(stem: Path, table: pd.DataFrame, scenarios: Sequence[Planned]) -> None:
    cells = [
        (f"{scenario.name} {scenario.title(cell)[:40]}\ntarget {rows['target'].iloc[0]:.2f}", rows)
        for scenario in scenarios
        for cell, rows in rows_of(table, scenario).groupby("cell")
        if rows["epsilon90"].notna().any()
    ]
    title = "ε90, with 95% bootstrap intervals. A learner with no point does not reach the target."
    if absent := ", ".join(scenario.name for scenario in scenarios if scenario.not_run):
        title += f"\nNot run: {absent}."
    if (table["epsilon90"].notna() & ((table["status"] != REACHED) | (table["failed"] > 0))).any():
        title += "\nAn arrow marks the least budget tried, and a ring failed fits."
    if len(cells) > _MAX_CELLS:
        title += f"\nThe first {_MAX_CELLS} of {len(cells)} settings; the tables have all."
    cells, edge = cells[:_MAX_CELLS], 2 * table["epsilon90"].max()
    if not cells:
        draw_notice(
            stem,
            f"ε90. Not run: {absent}" if absent else "ε90",
            "No learner reached a target over a range of budgets.",
        )
        return
    with figure_file(stem, 9.5, 2 + 0.42 * len(cells)) as figure:
        handles = {}
        axes = figure.subplots(1, 2, sharex=True, sharey=True)
        for axis, mechanism in zip(axes, ("gamma", "gaussian"), strict=True):
            for place, (_, rows) in enumerate(cells):
                rows = rows[rows["mechanism"] == mechanism]
                for row, y in zip(
                    rows.itertuples(), np.linspace(-0.3, 0.3, len(rows)), strict=True
                ):
                    name = method_name(row.learner, row.weights)
                    look = _style(name) | {"ls": ""}
                    (handles[name],) = axis.plot(row.epsilon90, place + y, **look)
                    span = [row.low, row.high if np.isfinite(row.high) else edge]
                    axis.plot(span, [place + y] * 2, c=look["color"], lw=0.8)
                    marks = [CARETLEFTBASE] * (row.status != REACHED) + ["o"] * (row.failed > 0)
                    for mark in marks:
                        axis.plot(
                            row.epsilon90, place + y, marker=mark, ms=9, mfc="none", c=look["color"]
                        )
            axis.set(title=MECHANISM_TITLES[mechanism], xlabel="ε90")
            use_log_scale(axis, "x", table["epsilon90"].dropna())
            axis.set_yticks(np.arange(len(cells)) + 0.5, minor=True)
            axis.grid(False, axis="y")
            axis.grid(True, "minor", "y")
        axes[0].set_yticks(range(len(cells)), [name for name, _ in cells])
        axes[0].set_ylim(len(cells) - 0.5, -0.5)
        figure.suptitle(title, size=9.5)
        figure.legend(list(handles.values()), list(handles), loc="outside lower center", ncols=4)


def _budget_panels(
    rows: pd.DataFrame,
    scenario: Planned,
    cell: int,
    title: str,
    measure: str,
    mechanisms: list[str],
) -> list[Panel]:
    rows = rows[(rows["cell"] == cell) & (rows["measure"] == measure)]
    return [
        Panel(
            rows[rows["mechanism"].isin([mechanism, "none"])].assign(x=lambda r: r["epsilon"]),
            ": ".join(filter(None, [title, _guarantee(scenario.cells[cell], mechanism)])),
            "ε",
            measure,
            log_x=True,
        )
        for mechanism in mechanisms
    ]


def _sweep_panel(rows: pd.DataFrame, scenario: Planned, mechanism: str, measure: str) -> Panel:
    first = scenario.cells[0]
    chosen = rows[(rows["measure"] == measure) & rows["mechanism"].isin([mechanism, "none"])]
    guarantee = _guarantee(first, mechanism)
    if "delta" in scenario.swept[0]:
        guarantee = MECHANISM_TITLES[mechanism]
    title = f"{guarantee}, ε = {first['epsilon'][0]:g}"
    panel = along_sweep(chosen, scenario, title, measure.replace("_", " "))
    return panel._replace(log_y=measure != "accuracy")


def _rows(table: pd.DataFrame, scenario: Planned) -> pd.DataFrame:
    rows = rows_of(table, scenario)
    names = list(map(method_name, rows["learner"], rows["weights"]))
    rows = rows.assign(series=pd.array(names, dtype="str"))
    return rows[(rows["mechanism"] != "none") | rows["series"].isin(_REFERENCES)]


def _headline(scenario: Planned) -> str:
    return "value" if scenario.cells[0]["design"] == "twins" else "accuracy"


def _guarantee(cell: dict[str, Any], mechanism: str) -> str:
    return "pure ε" if mechanism == "gamma" else f"δ = {cell['delta']:g}"


def _style(series: str) -> dict[str, Any]:
    if series in _REFERENCES:
        return _REFERENCES[series]
    learner, _, weights = series.partition("/")
    marker, dashes = _WEIGHT_LOOKS.get(weights, ("o", "-"))
    return {"color": colour(learner), "marker": marker, "ls": dashes, "ms": 3.2, "lw": 1.1}
