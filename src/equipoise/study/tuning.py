"""Choosing each learner's settings on pilot data, with the same effort for all."""

from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from math import ceil

import numpy as np

from equipoise.errors import InputError
from equipoise.privacy.learners import LEARNERS, default_settings
from equipoise.privacy.settings import Settings
from equipoise.study.privacy import Arena, Fit, fits_of
from equipoise.study.replication import Replication
from equipoise.study.schema import PrivacyCell

# Successive halving: the share of the pilot data sets seen by the end of each round, and how
# many candidates go on from it.
_ROUNDS = ((1 / 7, 8), (3 / 7, 3), (1.0, 1))
_DRAWS_PER_PILOT = 20


def tune(
    cell: PrivacyCell, pilot: Callable[[int], Replication]
) -> dict[Fit, tuple[Settings, float]]:
    """For each fit, the candidate with the best mean accuracy on pilot data, and that accuracy."""
    public, arenas = next(_arenas(cell, pilot)).records.public, _arenas(cell, pilot)
    scores: dict[Fit, dict[Settings, list[float]]] = {}
    for learner, weights in cell.pairs:
        changes = [*LEARNERS[learner].candidates(weights) * cell.tune, {}]
        for fit in fits_of(cell, learner, weights):
            defaults = default_settings(learner, weights, public, fit.budget(cell))
            scores[fit] = {defaults.changed(**change | cell.settings): [] for change in changes}

    ends = [ceil(share * cell.pilot_replications - 1e-9) * cell.tune for share, _ in _ROUNDS]
    for (start, stop), (_, kept) in zip(pairwise([0, *ends]), _ROUNDS, strict=True):
        for arena in islice(arenas, stop - start):
            _try_candidates(arena, scores)
        for fit, candidates in scores.items():
            # Rounded, so that the last bits of a sum cannot break a tie.
            ranked = sorted(candidates.items(), key=lambda item: -round(sum(item[1]), 9))
            scores[fit] = dict(ranked[:kept])
    return {
        fit: (settings, float(np.mean(accuracies)) if accuracies else np.nan)
        for fit, winner in scores.items()
        for settings, accuracies in winner.items()
    }


def chosen_settings(cell: PrivacyCell, fit: Fit) -> list[str]:
    """The names of the settings that tuning varies or the scenario fixes."""
    candidates = LEARNERS[fit.learner].candidates(fit.weights)
    return sorted({name for change in (*candidates, cell.settings) for name in change})


def _arenas(cell: PrivacyCell, pilot: Callable[[int], Replication]) -> Iterator[Arena]:
    """Pilot data sets. None is scored, so one that a plug-in fails to draw is passed over."""
    for number in range(_DRAWS_PER_PILOT * cell.pilot_replications):
        try:
            arena = Arena(cell, pilot(number))
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
        else:
            yield arena
    raise InputError(f"too few pilot data sets could be drawn: {problem}")


def _try_candidates(arena: Arena, scores: dict[Fit, dict[Settings, list[float]]]) -> None:
    for fit, candidates in scores.items():
        _, coefs = arena.fit([fit] * len(candidates), list(candidates))
        for history, accuracy in zip(
            candidates.values(), arena.linear_utility(coefs)[0], strict=True
        ):
            history.append(accuracy)
    arena.records.forget()
