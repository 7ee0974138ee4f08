"""Users' own generators and methods, named as module:function."""

from collections.abc import Callable, Mapping
from importlib import import_module
from inspect import getmodule
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from equipoise.arrays import Array
from equipoise.designs.base import Design, Sample
from equipoise.errors import InputError


class Observed(NamedTuple):
    """What a plug-in method is given: its own copy of the data, without the truth."""

    covariates: Array
    treatment: Array
    outcome: Array

    @classmethod
    def of(cls, sample: Sample) -> "Observed":
        return cls(sample.covariates.copy(), sample.treatment.astype(float), sample.outcome.copy())


def load(reference: str) -> Callable[..., Any]:
    module, _, name = reference.partition(":")
    try:
        function = getattr(import_module(module), name)
    except Exception as error:  # Importing runs the user's code.
        raise InputError(f"cannot load {reference}: {type(error).__name__}: {error}") from None
    if not callable(function):
        raise InputError(f"{reference} is not a function")
    return function


def source_files(reference: str) -> list[Path]:
    """Of the module that is named, and of the one that defines the function if that differs."""
    modules = getmodule(load(reference)), import_module(reference.partition(":")[0])
    return [Path(file) for module in modules if (file := getattr(module, "__file__", None))]


def outcome_model(reference: str) -> Any:
    try:
        model = load(reference)()
    except Exception as error:
        raise InputError(f"outcome_model: {type(error).__name__}: {error}") from None
    if not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(f"outcome_model: {reference} should return an object with fit and predict")
    return model


class PluginDesign(Design):
    """function(n, rng, settings) returns covariates, treatment, outcome, mu0 and mu1 by name."""

    def __init__(self, reference: str, parameters: Mapping[str, Any]) -> None:
        self._reference, self._parameters = reference, parameters

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        drawn = load(self._reference)(n, rng, dict(self._parameters))
        if not isinstance(drawn, Mapping) or not drawn.keys() >= set(Sample._fields):
            raise InputError(
                f"{self._reference} should return a dict of {', '.join(Sample._fields)}"
            )
        arrays = {name: np.asarray(drawn[name], dtype=float) for name in Sample._fields}
        for name, values in arrays.items():
            dimensions = 2 if name == "covariates" else 1
            if values.ndim != dimensions or len(values) != n or not np.isfinite(values).all():
                raise InputError(f"{self._reference}: {name} should have {n} finite rows")
        if not np.isin(arrays["treatment"], (0, 1)).all():
            raise InputError(f"{self._reference}: treatment should be 0 or 1")
        covariates, treatment, outcome, mu0, mu1 = arrays.values()
        return Sample(covariates, treatment == 1, outcome, mu0, mu1)
