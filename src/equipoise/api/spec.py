"""The public facts of a release, and the table that they turn into arrays."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from equipoise.api import cells
from equipoise.api.rule import PrivateRule
from equipoise.arrays import Array
from equipoise.documents import Document, Number, Text
from equipoise.errors import InputError


class Covariate(Document):
    """A number with its `range`, or a category with its `levels`."""

    range: tuple[Number, Number] | None = None
    levels: list[Text] | None = Field(None, min_length=2)
    fill: Text | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.range is None) == (self.levels is None):
            raise ValueError(
                "give either range: [low, high] or levels: [...]; neither is read from the data"
            )
        if self.range:
            low, high = _ordered(self.range)
            if not low <= self.fills[0] <= high:
                raise ValueError(f"fill should be a number from {low:g} to {high:g}")
        elif len(set(self.keys)) < len(self.keys):
            raise ValueError("two levels differ only in case or spelling; keep one")
        elif self.fill is not None and cells.label_key(self.fill) not in self.keys:
            raise ValueError("fill should be one of the levels")
        return self

    @property
    def keys(self) -> list[str]:
        return [cells.label_key(level) for level in self.levels or ()]

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """Of each column. Many dummies stay at 0 and 1, or their −1s would swamp a row's norm."""
        if self.range:
            return [self.range]
        return [(0.0 if len(self.keys) == 2 else -1.0, 1.0)] * (len(self.keys) - 1)

    @property
    def fills(self) -> list[float]:
        if self.range is None:
            fill = cells.label_key(self.fill) if self.fill is not None else self.keys[0]
            return [float(key == fill) for key in self.keys[1:]]
        if self.fill is None:
            return [sum(self.range) / 2]
        return [float(cells.numbers(pd.Series([self.fill]))[0])]

    def encode(self, column: pd.Series, decimal: str | None) -> Array:
        """Columns of numbers, with NaN for a cell that is missing or is not understood."""
        if self.range:
            return _numbers(column, decimal, self.range)[:, None]
        labels = _labels(column, self.keys)
        dummies = np.column_stack([labels == key for key in self.keys[1:]])
        return np.where(labels.isin(self.keys)[:, None], dummies, np.nan)


class Treatment(Document):
    column: Text
    treated: Text
    control: Text | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (
            self.control is not None
            and len({*map(cells.label_key, (self.treated, self.control))}) < 2
        ):
            raise ValueError("treated and control should be different labels")
        return self

    def encode(self, column: pd.Series) -> Array:
        keys = [
            cells.label_key(label) for label in (self.treated, self.control) if label is not None
        ]
        labels = _labels(column, keys)
        control = ~labels.isna() if self.control is None else labels == keys[1]
        return np.where(labels == keys[0], 1.0, np.where(control, 0.0, np.nan))


class Outcome(Document):
    column: Text
    range: tuple[Number, Number]
    larger_is_better: bool

    @model_validator(mode="after")
    def _check(self) -> Self:
        _ordered(self.range)
        return self

    @property
    def sign(self) -> float:
        return 1.0 if self.larger_is_better else -1.0


class Schema(Document):
    """What a rule needs to read a table. A released rule keeps it."""

    covariates: dict[Text, Covariate] = Field(min_length=1)
    treatment: Treatment
    outcome: Outcome

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(map(cells.name_key, self.columns))) < len(self.columns):
            raise ValueError("a column has two roles; list each one once")
        return self

    @property
    def columns(self) -> list[str]:
        return [self.outcome.column, self.treatment.column, *self.covariates]

    @property
    def feature_names(self) -> list[str]:
        return [
            label
            for name, covariate in self.covariates.items()
            for label in ([f"{name}={level}" for level in (covariate.levels or ())[1:]] or [name])
        ]

    def private_rule(self, **options: Any) -> PrivateRule:
        covariates = self.covariates.values()
        low, high = sorted(self.outcome.sign * bound for bound in self.outcome.range)
        return PrivateRule(
            covariate_bounds=[bounds for covariate in covariates for bounds in covariate.bounds],
            outcome_bounds=(low, high),
            fill=[fill for covariate in covariates for fill in covariate.fills],
            **options,
        )

    def encode_covariates(self, table: pd.DataFrame, decimal: str | None) -> dict[str, Array]:
        positions = cells.find_columns(list(self.covariates), table.columns)
        return {
            name: covariate.encode(table.iloc[:, at], decimal)
            for (name, covariate), at in zip(self.covariates.items(), positions, strict=True)
        }

    def encode(self, table: pd.DataFrame, decimal: str | None) -> tuple[Array, Array, Array]:
        """The records, each read on its own: no cell decides how another is understood."""
        outcome, treatment = cells.find_columns(self.columns[:2], table.columns)
        return (
            np.hstack(list(self.encode_covariates(table, decimal).values())),
            self.treatment.encode(table.iloc[:, treatment]),
            self.outcome.sign * _numbers(table.iloc[:, outcome], decimal, self.outcome.range),
        )


class Spec(Schema):
    epsilon: Number = Field(gt=0)
    delta: Number = Field(0.0, ge=0, lt=1)
    one_row_per_person: Literal[True]
    ledger: Text | None = None
    decimal: Literal[".", ","] | None = None
    learner: str = "auto"
    weights: str = "auto"
    settings: dict[str, Any] = Field(default_factory=dict)


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] >= bounds[1]:
        raise ValueError("range should be [low, high] with low below high")
    return bounds


def _labels(column: pd.Series, keys: list[str]) -> pd.Categorical:
    # A column's type belongs to the file's schema, and says nothing of any record.
    if cells.is_numeric(column) and np.isnan(cells.numbers(pd.Series(keys))).any():
        raise InputError(
            f"column {column.name!r} stores numbers; give its codes in place of {', '.join(keys)}"
        )
    return cells.label_keys(column, keys)


def _numbers(column: pd.Series, decimal: str | None, bounds: tuple[float, float]) -> Array:
    """With no decimal mark stated, public facts settle a cell such as 1,234."""
    values = cells.numbers(column, decimal)
    if decimal is None and max(map(abs, bounds)) >= 1000:
        grouped = cells.numbers(column, "," if column.attrs.get("separator") == ";" else ".")
        return np.where((grouped >= bounds[0]) & (grouped <= bounds[1]), grouped, values)
    return values
