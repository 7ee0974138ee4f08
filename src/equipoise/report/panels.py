"""Drawing a grid of line panels from tidy rows, and saving a figure in both formats."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from equipoise.files import atomic
from equipoise.style import canvas

SIGNATURE = "Equipoise"
MAX_ROWS = 12
_MAX_LABELS = 24
_SPARE_LOOKS = (("P", ":"), ("X", "-."), ("*", (0, (6, 2))), ("d", (0, (1, 3))), ("h", "-"))
_Z = 1.96
_PANEL_HEIGHT = 2.15


class Panel(NamedTuple):
    """`rows` has the columns series, x, value, mcse and failed. An infinite x is a level line."""

    rows: pd.DataFrame
    title: str
    x_label: str
    y_label: str
    log_x: bool = False
    log_y: bool = False
    categories: Sequence[str] = ()  # The names of x = 0, 1, …
    upright: bool = False  # Whether to turn those names on end, so that each can be shown.
    joined: float = np.inf  # Points are joined up to this x.


Style = Callable[[str], dict[str, Any]]


@contextmanager
def figure_file(stem: Path, width: float, height: float) -> Iterator[Figure]:
    with canvas(width, height) as figure:
        yield figure
        with atomic(f"{stem}.png") as scratch:
            figure.savefig(scratch, metadata={"Software": SIGNATURE})
        figure.set_layout_engine("none")  # The layout is found, and finding it costs a drawing.
        with atomic(f"{stem}.pdf") as scratch:
            figure.savefig(scratch, metadata={"CreationDate": None})


def draw_notice(stem: Path, title: str, text: str) -> None:
    with figure_file(stem, 7, 2) as figure:
        figure.text(0.5, 0.8, title, ha="center", size=12, weight="bold")
        figure.text(0.5, 0.35, fill(text, 90), ha="center", va="center", size=8)


def draw_grid(
    stem: Path, title: str, grid: list[list[Panel]], style: Style, share_y: Any = False
) -> None:
    if len(grid) > MAX_ROWS:
        title += f" The first {MAX_ROWS} of {len(grid)} settings; the tables have all."
    grid, columns = grid[:MAX_ROWS], len(grid[0])
    width = max(2.6 * columns, 8.5)
    names = [name for panel in grid[0] if panel.upright for name in panel.categories]
    height = _PANEL_HEIGHT + 0.07 * max(map(len, names), default=0)
    looks = _distinct_looks([panel for row in grid for panel in row], style)
    with figure_file(stem, width, 1.2 + height * len(grid)) as figure:
        handles: dict[str, Any] = {}
        axes = figure.subplots(len(grid), columns, squeeze=False, sharey=share_y)
        for axis, panel in zip(axes.flat, (panel for row in grid for panel in row), strict=True):
            handles |= _draw_panel(axis, panel, looks)
        failed = any(panel.rows["failed"].any() for row in grid for panel in row)
        title += (
            " Bars are 95% Monte Carlo intervals."
            + " A ring marks a value that leaves out failed fits." * failed
        )
        figure.suptitle(fill(title.strip(), int(15 * width)), size=9.5)
        if handles:
            legend = list(handles.values()), list(handles)
            figure.legend(*legend, loc="outside lower center", ncols=min(len(handles), 4))


def use_log_scale(axis: Any, which: str, values: Any) -> None:
    """With plain numbers as ticks, which are quicker to draw than powers."""
    getattr(axis, f"set_{which}scale")("log")
    ticks, decades = getattr(axis, f"{which}axis"), np.ptp(np.log10(values))
    steps = (1,) if decades > 1.9 else (1, 3) if decades > 1.3 else (1, 2, 5)
    ticks.set_major_locator(LogLocator(subs=steps, numticks=9) if decades > 0.6 else MaxNLocator(4))
    ticks.set_major_formatter("{x:,g}")
    ticks.set_minor_locator(NullLocator())


def _distinct_looks(panels: list[Panel], style: Style) -> dict[str, dict[str, Any]]:
    """Plug-ins share a few colours, so one that would repeat a look gets other marks."""
    looks: dict[str, dict[str, Any]] = {}
    for name in dict.fromkeys(name for panel in panels for name in panel.rows["series"]):
        options = [style(name) | {"marker": marker, "ls": ls} for marker, ls in _SPARE_LOOKS]
        unused = (look for look in (style(name), *options) if look not in looks.values())
        looks[name] = next(unused, style(name))
    return looks


def _draw_panel(axis: Any, panel: Panel, looks: dict[str, dict[str, Any]]) -> dict[str, Any]:
    rows, handles = panel.rows.astype({"x": float, "value": float}), {}
    finite, values = rows["x"][np.isfinite(rows["x"])], rows["value"].dropna()
    axis.set(xlabel=panel.x_label, ylabel=panel.y_label)
    axis.set_title(fill(panel.title[:100], 44), y=1.0)
    if not rows["value"].notna().any():
        notice = "every fit failed" if len(rows) else "not run"
        axis.text(0.5, 0.5, notice, ha="center", transform=axis.transAxes)
        axis.set(xticks=[], yticks=[])
        return {}
    for name, line in rows.groupby("series", sort=False):
        x, y, error = (line[column].to_numpy(float) for column in ("x", "value", "mcse"))
        look, joined = looks[name], x <= panel.joined
        if np.isinf(x[0]):
            handles[name] = axis.axhline(y[0], **look | {"marker": "", "lw": 1})
            x = np.full(len(x), finite.min() if len(finite) else 0.0)
        else:
            (handles[name],) = axis.plot(x[joined], y[joined], **look)
            axis.plot(x[~joined], y[~joined], **{"marker": "_"} | look | {"ls": ""})
        low = np.maximum(y - _Z * error, y / 10) if panel.log_y else y - _Z * error
        axis.vlines(x, low, y + _Z * error, color=look["color"], lw=0.8)
        ringed = line["failed"].to_numpy() > 0
        axis.plot(x[ringed], y[ringed], "o", ms=9, mfc="none", mec=look["color"], mew=0.7)
    if panel.log_x and finite.nunique() > 1:
        use_log_scale(axis, "x", finite)
    elif finite.nunique() == 1:
        axis.set_xticks(finite[:1])
    if panel.log_y and (values > 0).all():
        use_log_scale(axis, "y", values)
    if names := panel.categories:
        step = -(-len(names) // (_MAX_LABELS if panel.upright else 4))
        axis.set_xticks(range(0, len(names), step), names[::step], rotation=90 * panel.upright)
    return handles
