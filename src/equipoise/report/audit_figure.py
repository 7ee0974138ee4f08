"""The audits' figure: every check as the share of its bound that was observed."""

from pathlib import Path

import numpy as np
import pandas as pd

from equipoise.report.panels import figure_file, use_log_scale
from equipoise.style import PALETTE

_LEAST_SHOWN = 0.01


def draw(stem: Path, table: pd.DataFrame) -> None:
    real = table["fault"] == "none"
    table = table.assign(
        share=(table["observed"] / table["bound"]).clip(lower=_LEAST_SHOWN),
        name=table["learner"].where(real, "fault: " + table["fault"]),
        planted=~real,
    ).sort_values("planted", kind="stable")
    names, audits = list(table["name"].unique()), table.groupby("audit", sort=False)
    with figure_file(stem, 9, 1.3 + 0.24 * len(names)) as figure:
        axes = np.ravel(figure.subplots(1, len(audits), sharex=True, sharey=True))
        for axis, (audit, rows) in zip(axes, audits, strict=True):
            for planted, marks in rows.groupby("planted"):
                look = {"c": PALETTE[planted], "marker": "oX"[planted], "ms": 4 + 2 * planted}
                axis.plot(marks["share"], marks["name"].map(names.index), ls="", alpha=0.7, **look)
            axis.axvline(1, c="black", lw=1)
            axis.set(title=audit.replace("_", " "), xlabel="observed / bound")
            use_log_scale(axis, "x", table["share"])
        axes[0].set_yticks(range(len(names)), names)
        axes[0].invert_yaxis()
        figure.suptitle(f"Privacy audits. Shares below {_LEAST_SHOWN} are drawn there.", size=9.5)
