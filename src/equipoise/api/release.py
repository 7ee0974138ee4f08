"""Releasing a private rule to a file, and applying a released one."""

import logging
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from equipoise.api import cells, ledger
from equipoise.api.reading import read_table
from equipoise.api.rule import FORMAT_VERSION
from equipoise.api.spec import Schema, Spec
from equipoise.documents import Number, read_stored, read_yaml, validated
from equipoise.errors import InputError
from equipoise.files import atomic

_log = logging.getLogger(__name__)
RECOMMENDATION = "recommended"


class ReleasedRule(Schema):
    """The content of rule.json."""

    format: Literal["equipoise-rule"] = "equipoise-rule"
    format_version: int = FORMAT_VERSION
    intercept: Number
    coefficients: dict[str, Number]
    certificate: dict[str, Any]

    @model_validator(mode="after")
    def _check_coefficients(self) -> Self:
        if sorted(self.coefficients) != sorted(self.feature_names):
            raise ValueError("the coefficients do not match the covariates")
        return self


class Release(NamedTuple):
    certificate: dict[str, Any]
    ledger: ledger.Ledger


def release(
    data: Path, spec_path: Path, output: Path | None, ledger_path: Path | None, encoding: str
) -> Release:
    """Fit a rule and write it to `output`. With no output this is a dry run, and spends nothing."""
    spec = validated(Spec, read_yaml(spec_path), str(spec_path))
    if len(set(spec.feature_names)) < len(spec.feature_names):
        raise InputError(f"{spec_path}: a covariate is named like another's level; rename it")
    rule = spec.private_rule(
        **spec.model_dump(include={"epsilon", "delta", "learner", "weights", "settings"})
    )
    if ledger_path is None:
        if spec.ledger is None:
            raise InputError("name the budget's ledger, with `ledger:` in the spec or --ledger")
        ledger_path = spec_path.parent / Path(spec.ledger).expanduser()
    amount, balance = (
        ledger.Amount(epsilon=spec.epsilon, delta=spec.delta),
        ledger.read(ledger_path),
    )
    balance.require(amount)
    if output and output.exists():
        raise InputError(f"{output} exists already, and a rule costs budget; choose another name")

    table = read_table(data, spec.columns, infer=False, encoding=encoding)
    if spec.delta * len(table) >= 1:
        raise InputError(
            f"delta = {spec.delta:g} would allow whole rows to be published; "
            f"choose one well below 1/{len(table)}"
        )
    _log.info("Encoding %d rows", len(table))
    records, certificate = spec.encode(table, spec.decimal), rule.certificate(len(table))
    if output is None:
        return Release(certificate, balance)
    with atomic(output) as scratch:
        scratch.touch()  # Find out that the rule cannot be written before paying for it.
        balance = ledger.spend(ledger_path, amount, output.name)
        _log.info("Fitting the rule")
        intercept, *slopes = rule.fit(*records).coef_.tolist()
        released = ReleasedRule(
            **{name: getattr(spec, name) for name in Schema.model_fields},
            intercept=intercept,
            coefficients=dict(zip(spec.feature_names, slopes, strict=True)),
            certificate=certificate,
        )
        scratch.write_text(released.model_dump_json(indent=2, exclude_none=True) + "\n", "utf-8")
    return Release(certificate, balance)


def apply_rule(
    rule_path: Path, data: Path, decimal: str | None, encoding: str
) -> tuple[pd.DataFrame, dict[str, int]]:
    """The table with its recommendations, and how many cells of each covariate were filled."""
    stored = validated(ReleasedRule, read_stored(rule_path, "rule", FORMAT_VERSION), str(rule_path))
    table = read_table(data, list(stored.covariates), infer=False, encoding=encoding)
    if RECOMMENDATION in table.columns:
        raise InputError(f"{data} already has a column {RECOMMENDATION!r}; rename it")
    _log.info("Encoding %d rows", len(table))
    used = cells.find_columns(list(stored.covariates), table.columns)
    decimal = decimal or cells.decimal_mark(table.take(used, axis=1))
    columns = stored.encode_covariates(table, decimal)
    filled = {}
    for (name, values), at in zip(columns.items(), used, strict=True):
        unread = cells.text(table.iloc[np.isnan(values[:, 0]), at])
        if unread.count():
            kind = "numbers" if stored.covariates[name].range else "among the rule's levels"
            raise InputError(
                f"column {name!r} has {unread.count()} values that are not {kind}, such as "
                f"{unread.dropna().iloc[0][:40]!r}; correct them, or empty them for the fill value"
            )
        if len(unread):
            filled[name] = len(unread)
    coef = np.array(
        [stored.intercept, *(stored.coefficients[name] for name in stored.feature_names)]
    )
    decisions = stored.private_rule().domain.decide(np.hstack(list(columns.values())), coef)
    return table.assign(**{RECOMMENDATION: decisions}), filled
