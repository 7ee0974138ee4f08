"""From a user's table to the arrays of an effect estimate, or to a message about the table."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from equipoise.api import cells
from equipoise.api.categories import dummies, rare_flags
from equipoise.arrays import Array, Mask
from equipoise.balancing.bases import require_size
from equipoise.errors import InputError

MAX_LEVELS = 200
# Squares of larger values overflow.
_LARGEST = 1e100
_AMOUNT = r"-?[$€£]? ?[+-]?[0-9][0-9.,]* ?[%$€£]?"


class Roles(NamedTuple):
    outcome: Hashable
    treatment: Hashable
    covariates: Sequence[Hashable] | None
    categorical: Sequence[Hashable]
    treated: Any
    decimal: str | None


class Encoded(NamedTuple):
    covariates: Array
    names: list[str]
    treated: Mask
    outcome: Array
    kept: Mask  # Which rows of the table these are.
    notes: list[str]


def encode(table: pd.DataFrame, roles: Roles, estimand: str, drop_missing: bool) -> Encoded:
    if not len(table):
        raise InputError("the table has no rows")
    names = [str(name) for name in table.columns.tolist()]
    outcome_at, treatment_at, positions, categorical = _positions(table, roles)
    require_size(len(table), len(positions))
    kinds = [dtype.kind for dtype in table.dtypes.tolist()]
    plain = [at for at in positions if kinds[at] in "biuf" and at not in categorical]
    block = table.take(plain, axis=1).to_numpy(float)  # Often a view of the user's table.
    texts = [at for at in (outcome_at, *positions) if kinds[at] == "O"]
    decimal = roles.decimal or (cells.decimal_mark(table.take(texts, axis=1)) if texts else None)
    others = {
        at: _covariate(table.iloc[:, at], at in categorical, decimal)
        for at in positions
        if kinds[at] not in "biuf" or at in categorical
    }
    outcome = _numeric(table.iloc[:, outcome_at], decimal, "outcome")
    arms = _arms(table.iloc[:, treatment_at], roles.treated)

    gaps = {outcome_at: _unusable(outcome), treatment_at: np.isnan(arms)}
    gaps |= {
        at: v.isna() if isinstance(v, pd.Categorical) else _unusable(v) for at, v in others.items()
    }
    if block.size and not max(block.max(), -block.min()) < _LARGEST:
        gaps |= {at: _unusable(column) for at, column in zip(plain, block.T, strict=True)}
    kept, notes = ~np.logical_or.reduce(list(gaps.values())), []
    if not kept.all():
        counts = ", ".join(
            f"{names[at]!r} has {gap.sum()}" for at, gap in gaps.items() if gap.any()
        )
        if not kept.any():
            raise InputError(f"every row has a missing or infinite value: {counts}")
        if not drop_missing:
            raise InputError(
                f"missing or infinite values: {counts}; fix them, or drop those rows with "
                "--drop-missing (drop_missing=True)"
            )
        notes.append(f"Dropped {np.sum(~kept)} rows with missing or infinite values: {counts}.")
        block, outcome, arms = block[kept], outcome[kept], arms[kept]

    treated = arms == 1
    if not 0 < treated.sum() < len(treated):
        raise InputError(
            f"treatment {names[treatment_at]!r} has one arm: {treated.sum()} rows are treated "
            f"and {np.sum(~treated)} are not"
        )
    labels = [names[at] for at in plain]
    numbers = {at: v[kept] for at, v in others.items() if not isinstance(v, pd.Categorical)}
    if numbers:
        block = np.column_stack([block, *numbers.values()])
        labels += [names[at] for at in numbers]
    if pooled := rare_flags(block, labels, treated, estimand, notes):
        block, labels = np.delete(block, pooled, axis=1), np.delete(labels, pooled).tolist()
    blocks = [block]
    for at, values in others.items():
        if isinstance(values, pd.Categorical):
            columns, levels = dummies(names[at], values[kept], treated, estimand, notes)
            require_size(len(treated), len(labels) + len(levels))
            blocks.append(columns)
            labels += [f"{names[at]}={level}" for level in levels]
    covariates = np.hstack(blocks) if len(blocks) > 1 else block
    if outcome.min() == outcome.max():
        notes.append(f"The outcome is {outcome[0]:g} in every row, so the intervals mean nothing.")
    return Encoded(covariates, labels, treated, outcome, kept, notes)


def _numeric(column: pd.Series, decimal: str | None, role: str, remedy: str = "") -> Array:
    """A column that must hold numbers. Missing cells become NaN."""
    values = cells.numbers(column, decimal)
    if not cells.is_numeric(column):
        text = cells.text(column)
        stray = text[text.notna() & np.isnan(values)]
        if len(stray):
            raise InputError(
                f"{role} {column.name!r} has text in {len(stray)} of its {len(column)} rows, "
                f"such as {stray.iloc[0][:40]!r}; make them numbers or leave them empty{remedy}"
            )
    return values


def numeric_columns(table: pd.DataFrame, names: Sequence[str]) -> dict[str, Array]:
    """The named columns, which must hold a number in every row."""
    chosen = table.take(cells.find_columns(names, table.columns), axis=1)
    decimal = cells.decimal_mark(chosen)
    values = [_numeric(column, decimal, "column") for _, column in chosen.items()]
    for name, column in zip(names, values, strict=True):
        if gaps := _unusable(column).sum():
            raise InputError(f"column {name!r} has {gaps} missing or infinite values; fill them in")
    return dict(zip(names, values, strict=True))


def _positions(table: pd.DataFrame, roles: Roles) -> tuple[int, int, list[int], set[int]]:
    columns = table.columns
    outcome, treatment = cells.find_columns([roles.outcome, roles.treatment], columns)
    if outcome == treatment:
        raise InputError(f"{roles.outcome!r} cannot be both the outcome and the treatment")
    if roles.covariates is None:
        covariates = [at for at in range(len(columns)) if at not in (outcome, treatment)]
    else:
        covariates = list(dict.fromkeys(cells.find_columns(_listed(roles.covariates), columns)))
    for role, at in (("outcome", outcome), ("treatment", treatment)):
        if at in covariates:
            raise InputError(f"the {role} {columns[at]!r} cannot also be a covariate")
    categorical = cells.find_columns(_listed(roles.categorical), columns)
    for at in set(categorical) - set(covariates):
        raise InputError(f"{columns[at]!r} is listed as categorical but is not a covariate")
    return outcome, treatment, covariates, set(categorical)


def _listed(names: Sequence[Hashable]) -> Sequence[Hashable]:
    return [names] if isinstance(names, str) else list(names)


def _unusable(values: Array) -> Mask:
    return ~(np.abs(values) < _LARGEST)


def _arms(column: pd.Series, treated: Any) -> Array:
    """1 for the treated, 0 for the controls, and NaN where the treatment is missing."""
    if treated is None and cells.is_numeric(column):
        values = cells.numbers(column)
        if ((values == 0) | (values == 1)).all():
            return values
    labels = cells.label_keys(column)
    levels = sorted(labels.categories)
    shown = ", ".join(f"{level[:30]!r} ({np.sum(labels == level)} rows)" for level in levels[:5])
    found = f"treatment {column.name!r} has {len(levels)} levels: {shown}"
    if len(levels) != 2:
        raise InputError(f"{found}; it needs two arms")
    if treated is None and levels not in (["0", "1"], ["-1", "1"]):
        raise InputError(f"{found}; say which is treated with --treated (treated=...)")
    key = "1" if treated is None else cells.label_key(treated)
    if key not in levels:
        raise InputError(f"{found}; neither is the treated label {treated!r}")
    return np.where(labels.isna(), np.nan, labels == key)


def _covariate(column: pd.Series, declared: bool, decimal: str | None) -> Array | pd.Categorical:
    if not declared and not isinstance(column.dtype, pd.CategoricalDtype):
        if column.dtype.kind != "O" or pd.api.types.infer_dtype(column) in ("date", "datetime"):
            raise InputError(
                f"covariate {column.name!r} holds dates or times in {column.count()} rows; "
                "turn them into numbers, or leave it out of the covariates"
            )
        # Categories are few, so their distinct values show cheaply whether this is a number.
        counts = cells.text(column).value_counts()
        parsed = ~np.isnan(cells.numbers(counts.index.to_series()))
        digits = parsed & counts.index.str.contains("[0-9]") | counts.index.str.fullmatch(_AMOUNT)
        if (
            parsed.all()
            or 2 * digits.sum() > len(counts)
            or 2 * counts[digits].sum() > counts.sum()
        ):
            return _numeric(column, decimal, "covariate", ", or name it in --categorical")
    labels = (
        cells.label_keys(column) if cells.is_numeric(column) else pd.Categorical(cells.text(column))
    )
    levels = len(labels.categories)
    if levels > min(MAX_LEVELS, max(len(column) // 2, 10)):
        raise InputError(
            f"covariate {column.name!r} has {levels:,} different labels in {len(column):,} rows, "
            "like an identifier; leave it out with --covariates (covariates=[...])"
        )
    return labels.reorder_categories(sorted(labels.categories))
