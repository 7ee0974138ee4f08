"""Neighbouring data sets that are hard on a private learner. They differ in their last record."""

from dataclasses import replace

import numpy as np

from equipoise.arrays import Array, Mask
from equipoise.privacy.records import Domain, Records

Pair = tuple[Records, Records]
RECORDS = 400
CASES = ("singular", "lone_direction", "empty_arm", "duplicates", "separated")
_DOMAIN = Domain.of([(-1, 1), (-1, 1)], (-1, 1), norm=1.0)


def table(x: Array, treated: Array | Mask, outcome: Array) -> Records:
    return _DOMAIN.records(x, treated.astype(float), outcome)


def awkward_pair(case: str, rng: np.random.Generator) -> Pair:
    """A table with the named defect, whose last record goes from one extreme to the other."""
    x, outcome = rng.uniform(-1, 1, (RECORDS, 2)), rng.normal(0, 0.05, RECORDS)
    treated = rng.random(RECORDS) < 0.5
    last = [((1, -1), True, 1.0), ((1, -1), True, -1.0)]
    if case == "singular":
        x[:, 1] = x[:, 0] + rng.normal(0, 1e-6, RECORDS)
    elif case == "lone_direction":
        # Only one of the neighbours has any curvature along the second covariate.
        x[:, 1] = 0
        last = [((0, 1), True, 0.0), ((0, 0), True, 0.0)]
    elif case == "empty_arm":
        treated[:] = False
        last = [((1, -1), True, 1.0), ((1, -1), False, 1.0)]
    elif case == "duplicates":
        x = x[rng.integers(3, size=RECORDS)]
    elif case == "separated":
        treated = x[:, 0] > 0
    pair = []
    for record in last:
        x[-1], treated[-1], outcome[-1] = record
        pair.append(table(x, treated, outcome))
    return pair[0], pair[1]


def lone_extreme_pair(rng: np.random.Generator) -> Pair:
    """A covariate that fills a tenth of its range, but for the last record of one neighbour."""
    x, treated = rng.uniform(-0.1, 0.1, (RECORDS, 2)), rng.random(RECORDS) < 0.5
    outcome = np.where(treated, 1, -1) * np.sign(x[:, 0])
    extreme = x.copy()
    extreme[-1, 0] = 1
    return table(x, treated, outcome), table(extreme, treated, outcome)


# The bulk's log size against √λ, its share treated, each arm's share on the positive side,
# and the last record's position and arm in each neighbour.
DRIFT_BOUNDS = [(-1.5, 1.5), (0, 1), (0, 1), (0, 1), *[(-1.5, 1.5)] * 4]
# A start for the search: the bulk follows its arm, and the last record goes against both.
CONFOUNDED_DRIFT = (0.0, 0.5, 0.25, 0.75, -1.0, 1.0, -1.0, -1.0)


def drift_pair(parameters: Array, penalty: float) -> Pair:
    """In raw φ: a bulk near ±√λ on one axis, where the last record moves its weights furthest."""
    size, share, *positive = parameters[:4]
    counts = [RECORDS - round(share * RECORDS), round(share * RECORDS)]
    arm = np.repeat([-1.0, 1.0], counts)
    side = np.concatenate(
        [np.where(np.arange(k) < p * k, 1.0, -1.0) for k, p in zip(counts, positive, strict=True)]
    )
    reach = min(np.exp(size) * penalty**0.5, 1.0)
    phi = np.zeros((RECORDS, 3))
    phi[:, 1] = reach * side
    # A second axis, balanced whatever the weights do, through which their drift can show.
    phi[:, 2] = (1 - reach**2) ** 0.5 * (-1) ** np.arange(RECORDS)
    pair = []
    for position, last_arm in parameters[4:].reshape(2, 2):
        phi[-1], arm[-1] = (0, np.clip(position, -1, 1), 0), 1 if last_arm > 0 else -1
        pair.append(Records(phi.copy(), arm.copy(), np.zeros(RECORDS), 1.0))
    return pair[0], pair[1]


def saturated(pair: Pair, change: Array) -> Pair:
    """Give the bulk extreme outcomes, signed so that every change of weight pulls θ one way."""
    first, second = pair
    outcome = first.arm * np.sign(change * first.phi[:, 2])
    return replace(first, outcome=outcome), replace(second, outcome=outcome)
