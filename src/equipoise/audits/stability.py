"""The stability audit: search for neighbours that move the weights further than the bound."""

import numpy as np
from scipy.optimize import differential_evolution

from equipoise.arrays import Array
from equipoise.audits.pairs import CONFOUNDED_DRIFT, DRIFT_BOUNDS, Pair, drift_pair
from equipoise.privacy.learner import Learner
from equipoise.privacy.settings import Settings

_POPULATION = 3 * len(DRIFT_BOUNDS)


def weights_of(learner: Learner, settings: Settings, pair: Pair) -> tuple[Array, Array]:
    first, second = (learner.prepare(records, settings).weights for records in pair)
    return first, second


def movement(learner: Learner, settings: Settings, pair: Pair) -> float:
    """S for this pair."""
    first, second = weights_of(learner, settings, pair)
    return float(np.abs(first - second)[:-1].sum() + first[-1] + second[-1])


def worst_drift(learner: Learner, settings: Settings, tries: int, rng: np.random.Generator) -> Pair:
    """The pair with the largest S that differential evolution finds in about `tries` pairs."""
    penalty = settings.weighting.penalty
    best = differential_evolution(
        lambda parameters: -movement(learner, settings, drift_pair(parameters, penalty)),
        DRIFT_BOUNDS,
        maxiter=max(tries // _POPULATION - 1, 1),
        popsize=_POPULATION // len(DRIFT_BOUNDS),
        tol=0,
        x0=CONFOUNDED_DRIFT,
        polish=False,
        seed=rng,
    )
    return drift_pair(best.x, penalty)
