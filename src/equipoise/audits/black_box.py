"""The black-box audit: a lower bound on ε from telling two neighbours' outputs apart."""

import numpy as np
from scipy.special import betaincinv

from equipoise.arrays import Array
from equipoise.audits.pairs import Pair
from equipoise.privacy.learner import Learner, Request

# Of each of the two Clopper–Pearson bounds, so a private learner is flagged at most 1 time in 1000.
_ERROR_RATE = 0.0005
_CUTS = np.linspace(0.5, 0.998, 40)


def epsilon_lower_bound(learner: Learner, request: Request, pair: Pair, runs: int) -> float:
    outputs = np.array([learner.fit(records, [request] * runs) for records in pair])
    return distinguish(outputs, request.budget.delta)


def distinguish(outputs: Array, delta: float) -> float:
    """Choose a test on the first half of each neighbour's runs, and score it on the second."""
    half = outputs.shape[1] // 2
    statistics = _statistics(outputs, outputs[:, :half])
    statistics = np.concatenate([statistics, -statistics], axis=2)
    best, bound = -np.inf, 0.0
    for likely, unlikely in (statistics, statistics[::-1]):
        cuts = np.quantile(unlikely[:half], _CUTS, axis=0)
        above = [runs[:, None, :] > cuts for runs in (likely, unlikely)]
        tried = _bound(above[0][:half], above[1][:half], delta)
        choice = np.unravel_index(np.argmax(tried), tried.shape)
        if tried[choice] > best:
            best = tried[choice]
            bound = float(_bound(above[0][half:, *choice], above[1][half:, *choice], delta))
    return max(bound, 0.0)


def _statistics(outputs: Array, training: Array) -> Array:
    """Coordinates, a linear discriminant, each neighbour's Mahalanobis distance, and their gap."""
    means = training.mean(axis=1)
    inverses = [np.linalg.pinv(np.atleast_2d(np.cov(runs.T)), hermitian=True) for runs in training]
    distances = [
        np.einsum("nri,ij,nrj->nr", outputs - mean, inverse, outputs - mean)
        for mean, inverse in zip(means, inverses, strict=True)
    ]
    discriminant = outputs @ (sum(inverses) @ (means[0] - means[1]))
    return np.dstack([outputs, discriminant, *distances, distances[0] - distances[1]])


def _bound(hits: Array, false_alarms: Array, delta: float) -> Array:
    runs, right, wrong = len(hits), hits.sum(axis=0), false_alarms.sum(axis=0)
    power = np.where(right > 0, betaincinv(right, runs - right + 1, _ERROR_RATE), 0.0)
    level = np.where(wrong < runs, betaincinv(wrong + 1, runs - wrong, 1 - _ERROR_RATE), 1.0)
    return np.log(np.maximum(power - delta, 1e-300) / level)
