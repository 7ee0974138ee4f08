"""The privacy study's summaries, and the settings that pilot tuning chose."""

import json
from pathlib import Path

import pandas as pd

from equipoise.report.montecarlo import mean
from equipoise.report.results import Results
from equipoise.study.manifest import Planned

_UTILITY = ("accuracy", "value", "regret")
_DETAILS = ("excess_risk", "imbalance", "stability", "noise_scale", "ridge")


def summary(results: Results) -> pd.DataFrame:
    measures = {name: (name, mean) for name in (*_UTILITY, *_DETAILS)}
    return results.summarise(measures, dict.fromkeys(_UTILITY, True))


def tuning(scenario: Planned) -> pd.DataFrame:
    rows = json.loads(Path(scenario.tuning[0]).read_bytes())
    for row in rows:
        row["settings"] = " ".join(
            f"{name}={row['settings'][name]:.4g}"
            if isinstance(row["settings"][name], float)
            else f"{name}={row['settings'][name]}"
            for name in row["chosen"]
        )
    return scenario.labelled(pd.DataFrame(rows)) if rows else pd.DataFrame()
