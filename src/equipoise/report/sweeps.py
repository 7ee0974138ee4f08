"""Placing a scenario's cells along the x axis of a figure."""

from typing import Any

import numpy as np
import pandas as pd

from equipoise.report.panels import Panel
from equipoise.study.manifest import Planned


def along_sweep(rows: pd.DataFrame, scenario: Planned, title: str, y_label: str) -> Panel:
    """The cells by their swept number if there is just one, and otherwise side by side."""
    keys = list(scenario.swept[0])
    values: list[Any] = [swept[keys[0]] for swept in scenario.swept] if len(keys) == 1 else []
    numeric = bool(values) and all(type(value) in (int, float) for value in values)
    if not numeric:
        names = [", ".join(map(str, swept.values())) for swept in scenario.swept]
        placed = rows.assign(x=rows["cell"])
        return Panel(placed, title, ", ".join(keys), y_label, categories=names, joined=-1)
    return Panel(
        rows.assign(x=np.array(values, dtype=float)[rows["cell"]]),
        title,
        keys[0],
        y_label,
        log_x=min(values) > 0 and max(values) >= 20 * min(values),
        joined=-1 if keys[0].endswith("seed") else np.inf,
    )
