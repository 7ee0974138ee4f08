"""When weights cannot support an estimate, and which columns are to blame."""

import numpy as np

from equipoise.balancing.program import OK
from equipoise.effects.arms import Arms
from equipoise.effects.diagnostics import effective_size
from equipoise.effects.problem import EffectFit
from equipoise.errors import InputError

MIN_ROWS = 5
MIN_EFFECTIVE_SIZE = 10
# The sum of an arm's negative weights, as a share of its total weight.
MAX_NEGATIVE_MASS = 0.15

_FAILURES = {
    "infeasible": "no weights balance the arms exactly",
    "vanished": "the weights of one arm all but vanish",
    "exploded": "weights fitted off a fold explode on it",
    "not_converged": "the weights did not converge",
}


def require_overlap(fit: EffectFit, names: list[str]) -> None:
    arms = fit.arms
    if min(arms.counts) < MIN_ROWS:
        controls, treated = arms.counts
        raise InputError(
            f"each arm needs {MIN_ROWS} rows; {treated} are treated and {controls} not"
        )
    problem = _FAILURES[fit.status] if fit.status != OK else _weak_weights(fit, arms)
    if problem is None:
        return
    remedies = ["a penalty (--penalty 0.1)"]
    if fit.how.estimand == "ate":
        remedies.insert(0, "the ATT (--estimand att)")
    if fit.status == OK and fit.how.loss.name == "squared":
        remedies.append("non-negative weights (--loss entropy)")
    raise InputError(
        f"the arms overlap too little: {problem}. They differ most in {_culprits(arms, names)}. "
        f"Try {', '.join(remedies)} or fewer covariates"
    )


def _weak_weights(fit: EffectFit, arms: Arms) -> str | None:
    for name, rows in zip(("control", "treated"), arms.slices, strict=True):
        weights = fit.sorted_weights[rows]
        size, needed = effective_size(weights), min(MIN_EFFECTIVE_SIZE, len(weights) / 2)
        negative = -np.minimum(weights, 0).sum() / max(weights.sum(), 1e-300)
        if negative > MAX_NEGATIVE_MASS:
            return (
                f"negative weights amount to {negative:.0%} of the {name} arm's total "
                f"(the limit is {MAX_NEGATIVE_MASS:.0%})"
            )
        if size < needed:
            return (
                f"the {len(weights)} {name} rows have an effective size of {size:.1f} "
                f"(the least is {needed:g})"
            )
    return None


def _culprits(arms: Arms, names: list[str]) -> str:
    """The columns whose means differ most, in units of the narrower arm's spread."""
    blocks = [arms.basis[rows, 1:] for rows in arms.slices]
    gap = np.abs(blocks[1].mean(axis=0) - blocks[0].mean(axis=0))
    distance = gap / np.maximum(
        np.minimum(*(block.std(axis=0) for block in blocks)), 1e-9 * gap + 1e-300
    )
    worst = [at for at in np.argsort(-distance)[:3] if distance[at] >= distance.max() / 3]
    return ", ".join(repr(names[at]) for at in worst)
