"""Dummies for a category's levels, with the rare levels that one arm lacks pooled."""

import numpy as np
import pandas as pd

from equipoise.arrays import Array, Mask

# Levels that one arm lacks are rare if it would be expected to have fewer than this many of each,
# and together they hold at most this share of the rows beyond what chance would leave there.
_RARE_EXPECTED, _RARE_SHARE = 10, 0.1
_GLANCE = 12


def dummies(
    name: str, labels: pd.Categorical, treated: Mask, estimand: str, notes: list[str]
) -> tuple[Mask, list[str]]:
    """A column for each level but the commonest. Any pooling is added to the notes."""
    codes, levels, n = labels.codes, list(map(str, labels.categories)), len(treated)
    by_arm = np.array(
        [np.bincount(codes[arm], minlength=len(levels)) for arm in (~treated, treated)]
    )
    totals = by_arm.sum(axis=0)
    # The ATT reweights only the controls, so a level that the treated lack does no harm.
    needed = by_arm[:1] if estimand == "att" else by_arm
    shares = needed.sum(axis=1, keepdims=True) / n
    rare = ((needed == 0) & (shares * totals < _RARE_EXPECTED)).any(axis=0)
    rare &= (totals > 0) & (totals <= _RARE_SHARE * n)
    # Past this, the category all but decides the treatment, and pooling would hide that.
    rare &= totals[rare].sum() <= _RARE_SHARE * n + np.sum(totals * (1 - shares) ** totals)
    reference = int(np.argmax(np.where(rare, 0, totals)))
    own = [at for at in range(len(levels)) if totals[at] and not rare[at] and at != reference]
    columns, names = codes[:, None] == np.array(own), [levels[at] for at in own]
    if rare.any():
        apart = needed[:, rare].any(axis=1).all()
        if apart:
            columns, names = np.column_stack([columns, rare[codes]]), [*names, "(pooled)"]
        notes.append(
            f"Pooled {rare.sum()} rare levels of {name!r} seen in one arm only "
            f"({totals[rare].sum()} rows: {', '.join(np.array(levels)[rare][:8])}) "
            + ("into one level." if apart else f"with its commonest level, {levels[reference]}.")
        )
    return columns, names


def rare_flags(
    columns: Array, names: list[str], treated: Mask, estimand: str, notes: list[str]
) -> list[int]:
    """The two-valued columns that pooling removes, as it would if their values were words."""
    # Such a column is constant in one arm, and a glance at each rules out most others.
    glances = (columns[np.flatnonzero(arm)[:_GLANCE]] for arm in (~treated, treated))
    suspects = np.logical_or(*((rows == rows[0]).all(axis=0) for rows in glances))
    pooled = []
    for at in np.flatnonzero(suspects).tolist():
        column = columns[:, at]
        low, high = column.min(), column.max()
        if low < high and ((column == low) | (column == high)).all():
            labels = pd.Categorical.from_codes(1 * (column == high), [low, high])
            if not dummies(names[at], labels, treated, estimand, notes)[1]:
                pooled.append(at)
    return pooled
