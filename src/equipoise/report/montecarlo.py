"""Summaries over replications, which lie along the last axis. NaN marks a failed one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from equipoise.arrays import Array


class Summary(NamedTuple):
    value: Array
    mcse: Array


Statistic = Callable[[Array], Summary]


def count(values: Array) -> Array:
    return np.sum(~np.isnan(values), axis=-1)


def average(values: Array) -> Array:
    return np.nansum(values, axis=-1) / _or_nan(count(values))


def mean(values: Array) -> Summary:
    return Summary(average(values), _deviation(values) / np.sqrt(_or_nan(count(values))))


def rms(values: Array) -> Summary:
    return mean(_linearised(values, rms))


def proportion(values: Array) -> Summary:
    share = average(values)
    return Summary(share, np.sqrt(share * (1 - share) / _or_nan(count(values))))


def deviation(values: Array) -> Summary:
    spread = _deviation(values)
    return Summary(spread, spread / np.sqrt(2 * _or_nan(count(values) - 1)))


def paired(first: Array, second: Array, statistic: Statistic) -> tuple[Array, Array]:
    """Terms whose means are the two means or RMSs, on the replications where both succeeded."""
    either_failed = np.isnan(first) | np.isnan(second)
    one, other = (np.where(either_failed, np.nan, values) for values in (first, second))
    return _linearised(one, statistic), _linearised(other, statistic)


def _linearised(values: Array, statistic: Statistic) -> Array:
    """Terms with the statistic as their mean and, by the delta method, its Monte Carlo error."""
    if statistic is not rms:
        return values
    squares = values * values
    root = np.sqrt(average(squares))[..., None]
    return squares / (2 * np.where(root > 0, root, 1.0)) + root / 2


def _deviation(values: Array) -> Array:
    squares = (values - average(values)[..., None]) ** 2
    return np.sqrt(np.nansum(squares, axis=-1) / _or_nan(count(values) - 1))


def _or_nan(counts: Array) -> Array:
    return np.where(counts > 0, counts, np.nan)
