"""Placing a scenario's cells along the x axis of a figure."""

import numpy as np
import pandas as pd

from equipoise.report.panels import Panel
from equipoise.study.manifest import Planned


def swept_numbers(scenario: Planned) -> list[float]:
    """Each cell's value if one number is swept, and otherwise nothing."""
    values = [value for swept in scenario.swept for value in swept.values()]
    single = len(values) == len(scenario.cells)
    return values if single and all(type(value) in (int, float) for value in values) else []


def along_sweep(rows: pd.DataFrame, scenario: Planned, title: str, y_label: str) -> Panel:
    """The cells by their swept number if there is just one, and otherwise side by side."""
    keys, values = list(scenario.swept[0]), swept_numbers(scenario)
    if not values:
        names = [", ".join(map(str, swept.values())) for swept in scenario.swept]
        names = [name if len(name) <= 40 else f"{name[:39]}…" for name in names]
        panel = Panel(rows.assign(x=rows["cell"]), title, ", ".join(keys), y_label)
        return panel._replace(categories=names, upright=True, joined=-1)
    return Panel(
        rows.assign(x=np.array(values, dtype=float)[rows["cell"]]),
        title,
        keys[0],
        y_label,
        log_x=min(values) > 0 and max(values) >= 20 * min(values),
        joined=-1 if keys[0].endswith("seed") else np.inf,
    )
