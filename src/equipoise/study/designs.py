"""The table of designs, and how a cell's settings build one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from equipoise.arrays import Array
from equipoise.designs import ihdp, twins
from equipoise.designs.base import Design
from equipoise.designs.formula import Formulas
from equipoise.designs.rff import Rff
from equipoise.designs.rules import CONTRASTS, Rules
from equipoise.errors import InputError, require_choice
from equipoise.study.datasets import DATASETS
from equipoise.study.manifest import STORE
from equipoise.study.plugins import PluginDesign
from equipoise.study.schema import Data


class Entry(NamedTuple):
    """`build` takes the config's `keys`, after the data set's table if there is one."""

    build: Callable[..., Design]
    keys: tuple[str, ...] = ()
    dataset: str | None = None
    size: int | None = None
    studies: tuple[str, ...] = ("balance", "privacy")


def _formulas(
    covariate_table: str | None = None, covariate_columns: list[str] | None = None, **formulas: Any
) -> Design:
    for key in ("propensity", "baseline", "effect"):
        if key not in formulas:
            raise InputError(f"{key}: is required by the formula design")
    if bool(covariate_table) != bool(covariate_columns):
        raise InputError("covariate_columns: give it together with covariate_table")
    if covariate_table and covariate_columns:
        from equipoise.api.encoding import numeric_columns
        from equipoise.api.reading import read_typed

        table = read_typed(covariate_table, covariate_columns)
        formulas["table"] = numeric_columns(table, covariate_columns)
    return Formulas(**formulas)


DESIGNS = {
    "rff": Entry(Rff, ("design_seed", "effect_shift", "heterogeneity", "confounding", "noise_sd")),
    **{name: Entry(partial(Rules, name), ("confounding", "noise_sd")) for name in CONTRASTS},
    "ihdp": Entry(ihdp.Ihdp, (), "ihdp", ihdp.RECORDS, ("balance",)),
    **{
        name: Entry(
            partial(twins.Twins, simulated=name != "twins"),
            dataset="twins",
            size=twins.TRAINING_PAIRS,
            studies=("privacy",),
        )
        for name in ("twins", "twins_simulated")
    },
    "formula": Entry(
        _formulas,
        (
            *("covariates", "correlation", "correlations", "covariate_table", "covariate_columns"),
            *("observed", "propensity", "baseline", "effect", "noise", "parameters"),
        ),
    ),
}
# Plug-in methods take parameters too, whatever the design.
DESIGN_KEYS = set(Data.model_fields) - {"design", "n", "parameters"}


def entry(design: str) -> Entry:
    if ":" in design:
        return Entry(partial(PluginDesign, design), ("parameters",))
    require_choice("design", design, DESIGNS)
    return DESIGNS[design]


def stored_copy(dataset: str) -> Path:
    return STORE / "datasets" / DATASETS[dataset].file


def build(data: Data) -> Design:
    chosen = entry(data.design)
    settings = {key: getattr(data, key) for key in chosen.keys if getattr(data, key) is not None}
    return chosen.build(*([_table(chosen.dataset)] if chosen.dataset else []), **settings)


def _table(dataset: str) -> Array:
    skipped = DATASETS[dataset].header_rows
    return np.loadtxt(stored_copy(dataset), delimiter=",", skiprows=skipped, encoding="utf-8")
