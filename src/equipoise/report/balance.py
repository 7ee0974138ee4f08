"""The balancing study's summaries, and the paired differences between its schemes."""

import pandas as pd

from equipoise.report.montecarlo import Statistic, count, deviation, mean, paired, proportion, rms
from equipoise.report.results import Results
from equipoise.study.manifest import PARTS, WEIGHTS_ROW

_IMBALANCES = ("covariate_imbalance", "regressor_imbalance")
_DIAGNOSTICS = (
    *(f"{name}{suffix}" for name in _IMBALANCES for suffix in ("", "_max")),
    *("ess_control", "ess_treated", "min_weight", "max_weight", "negative_share"),
    "chosen_penalty",
)
_PER_TARGET: dict[str, tuple[str, Statistic]] = {
    "bias": ("error", mean),
    "empirical_se": ("error", deviation),
    "rmse": ("error", rms),
    "model_se": ("model_se", mean),
    "coverage": ("coverage", proportion),
    "interval_width": ("interval_width", mean),
}
MEASURES: dict[str, tuple[str, Statistic]] = {
    **{
        measure + target: (column + target, statistic)
        for target in ("", "_population")
        for measure, (column, statistic) in _PER_TARGET.items()
    },
    **{part: (part, rms) for part in PARTS},
    **{name: (name, mean) for name in _DIAGNOSTICS},
}


def summary(results: Results) -> pd.DataFrame:
    weights = results.fits["estimator"] == WEIGHTS_ROW
    always = dict.fromkeys(("bias", "rmse"), ~weights) | dict.fromkeys(_IMBALANCES, weights)
    return results.summarise(MEASURES, always)


def differences(results: Results) -> pd.DataFrame:
    """Each scheme less each earlier one at the same penalty, and less each plug-in method."""
    fits, attempted = results.fits.reset_index(names="fit"), results.scenario.replications
    shared = ["cell", "selection", "penalty", "estimator"]
    others = fits[[*shared, "scheme", "fit"]].rename(columns={"scheme": "minus", "fit": "other"})
    plug_ins = others[others["selection"] == "none"][["cell", "minus", "other"]]
    estimates = fits[(fits["selection"] != "none") & (fits["estimator"] != WEIGHTS_ROW)]
    pairs = pd.concat([fits.merge(others).query("scheme > minus"), estimates.merge(plug_ins)])
    pairs = pairs.sort_values(["fit", "other"], ignore_index=True)
    parts = []
    for measure in ("rmse", *_IMBALANCES):
        column, statistic = MEASURES[measure]
        values = results[column]
        chosen = pairs[(pairs["estimator"] == WEIGHTS_ROW) == (measure in _IMBALANCES)]
        first, second = paired(values[chosen["fit"]], values[chosen["other"]], statistic)
        failed = attempted - count(first)
        counts = {"attempted": attempted, "failed": failed, "conditional": failed > 0}
        parts.append(chosen.assign(measure=measure, **mean(first - second)._asdict(), **counts))
    return pd.concat(parts).sort_index(kind="stable")
