"""ε90, the least budget at which mean accuracy reaches its target, with bootstrap intervals."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from equipoise.arrays import Array
from equipoise.report.montecarlo import mean
from equipoise.report.results import Results

TARGET = 0.90
# Where the non-private rule stays below this, the target is a share of its gain instead.
_WEAK_RULE, _SHARE_OF_GAIN = 0.92, 0.8
_RESAMPLES = 1000
# Each learner's ε90 is divided by that of the first of these, and per_arm's by the second's.
_DP2ERM, _ORTHOGONAL = ("dp2erm", "entropy"), ("orthogonal", "uniform")
REACHED = "reached"


class _Curve(NamedTuple):
    keys: dict[str, Any]
    status: str
    crossings: Array  # On the replications as they are, and then on each resample.


def tables(results: Results) -> tuple[pd.DataFrame, pd.DataFrame]:
    """ε90 per learner, and ratios between learners on shared resamples."""
    budgets, ratios = [], []
    counts = _resamples(results.scenario.replications)
    cells = results.scenario.cells
    for cell in range(len(cells) if len(cells[0]["epsilon"]) > 1 else 0):
        curves = dict(_curves(results, cell, counts))
        for (learner, _, mechanism), curve in curves.items():
            shown = curve.crossings if np.isfinite(curve.crossings[0]) else np.full(2, np.nan)
            budgets.append(curve.keys | {"status": curve.status} | _interval("epsilon90", shown))
            for pair in [_DP2ERM] + [_ORTHOGONAL] * (learner == "per_arm"):
                other = curves.get((*pair, mechanism)) or curve
                if other is not curve and curve.status == other.status == REACHED:
                    with np.errstate(invalid="ignore"):
                        ratio = _interval("ratio", curve.crossings / other.crossings)
                    ratios.append(curve.keys | {"over": "/".join(pair)} | ratio)
    return pd.DataFrame(budgets), pd.DataFrame(ratios)


def crossing(epsilons: Array, accuracy: Array, target: Array) -> Array:
    """For each column of accuracy, where it first reaches its target, interpolated in log ε."""
    reached, columns = accuracy >= target, np.arange(accuracy.shape[1])
    after = reached.argmax(axis=0)
    before = np.maximum(after - 1, 0)
    high, low = accuracy[after, columns], accuracy[before, columns]
    back = np.where(high > low, (high - target) / np.where(high > low, high - low, 1.0), 0.0)
    found = epsilons[after] * (epsilons[before] / epsilons[after]) ** back.clip(0, 1)
    return np.where(reached.any(axis=0), found, np.inf)


def _curves(results: Results, cell: int, counts: Array) -> Iterator[tuple[Any, _Curve]]:
    fits, target = results.fits, _target(results, cell, counts)
    private = fits[(fits["cell"] == cell) & (fits["mechanism"] != "none")]
    for name, rows in private.groupby(["learner", "weights", "mechanism"], sort=False):
        epsilons = rows["epsilon"].to_numpy()
        crossings = crossing(epsilons, _means(results["accuracy"][rows.index], counts), target)
        status = REACHED if crossings[0] > epsilons[0] else "reached at the least budget tried"
        if np.isinf(crossings[0]):
            status = "no gain to reach" if np.isnan(target[0]) else "not reached"
        if np.isnan(results["accuracy"][rows.index]).all():
            status = "every fit failed"
        totals = {
            "target": target[0],
            "attempted": len(rows) * results.scenario.replications,
            "failed": results.failed[rows.index].sum(),
        }
        yield name, _Curve(rows.iloc[0].to_dict() | totals, status, crossings)


def _target(results: Results, cell: int, counts: Array) -> Array:
    """Per resample. NaN if the non-private rule gains no more than twice its Monte Carlo error."""
    accuracy = results["accuracy"]
    rule = accuracy[results.where(cell=cell, learner="nonprivate", weights="entropy")]
    if mean(rule[0]).value >= _WEAK_RULE:
        return np.full(counts.shape[1], TARGET)
    rows = [results.where(cell=cell, learner=name)[0] for name in ("treat_all", "treat_none")]
    constant = accuracy[rows[np.argmax(mean(accuracy[rows]).value)]]
    gain = mean(rule[0] - constant)
    if not gain.value > 2 * gain.mcse:
        return np.full(counts.shape[1], np.nan)
    return _means(constant + _SHARE_OF_GAIN * (rule[0] - constant), counts)


def _resamples(replications: int) -> Array:
    """How often each resample holds each replication. The first holds each once."""
    rng = np.random.default_rng(0)
    drawn = rng.multinomial(replications, np.full(replications, 1 / replications), _RESAMPLES)
    return np.vstack([np.ones(replications), drawn]).T


def _means(values: Array, counts: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(values) @ counts / (~np.isnan(values) @ counts)


def _interval(name: str, values: Array) -> dict[str, float]:
    # Sorted, not interpolated, since a resample that never reaches the target gives infinity.
    ordered, tail = np.sort(values[1:]), (len(values) - 1) // 40
    return {name: values[0], "low": ordered[tail], "high": ordered[-1 - tail]}
