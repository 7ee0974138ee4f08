"""A design written as formulas, on simulated covariates or on rows of a user's table."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from equipoise.arrays import Array
from equipoise.designs.base import Design, Sample
from equipoise.designs.expressions import distributions, evaluate
from equipoise.errors import InputError, suggest


class Formulas(Design):
    """Y = baseline + D · effect + noise, with D drawn from the propensity."""

    def __init__(
        self,
        *,
        propensity: str,
        baseline: str,
        effect: str,
        noise: str = "normal(0, 1)",
        covariates: Mapping[str, str] = {},
        correlation: float = 0.0,
        correlations: Mapping[str, float] = {},
        observed: Mapping[str, str] = {},
        parameters: Mapping[str, Any] = {},
        table: Mapping[str, Array] = {},
    ) -> None:
        self._propensity, self._baseline, self._effect = propensity, baseline, effect
        self._noise, self._parameters, self._table = noise, parameters, table
        self._covariates, self._observed = dict(sorted(covariates.items())), observed
        if not covariates and not table:
            raise InputError("covariates: a formula design needs covariates or a covariate_table")
        every = [*covariates, *table, *parameters, "d", "pi"]
        for name in {name for name in every if every.count(name) > 1}:
            raise InputError(f"covariates: the name {name!r} is taken; rename it")
        self.names = tuple(sorted(observed or [*covariates, *table]))
        self._mixing = _mixing(list(self._covariates), correlation, correlations)

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        names = dict(self._parameters)
        latent = self._mixing @ rng.standard_normal((len(self._covariates), n))
        for (name, formula), normal in zip(self._covariates.items(), latent, strict=True):
            draws = distributions(_first_then_fresh(normal, rng))
            names[name] = evaluate(f"covariates.{name}", formula, self._parameters, n, **draws)
        if self._table:
            rows = rng.integers(len(next(iter(self._table.values()))), size=n)
            names |= {name: column[rows] for name, column in self._table.items()}
        propensity = evaluate("propensity", self._propensity, names, n)
        if not ((propensity >= 0) & (propensity <= 1)).all():
            raise InputError("propensity: it leaves [0, 1]; wrap it in expit(...)")
        treatment = rng.random(n) < propensity
        mu0 = evaluate("baseline", self._baseline, names, n)
        mu1 = mu0 + evaluate("effect", self._effect, names, n)
        draws = distributions(lambda: rng.standard_normal(n))
        noise = evaluate("noise", self._noise, names | {"d": treatment}, n, **draws)
        seen = [
            evaluate(f"observed.{name}", self._observed[name], names, n, **draws)
            if self._observed
            else names[name]
            for name in self.names
        ]
        return Sample.observe(np.array(seen).T, treatment, mu0, mu1, noise)


def _first_then_fresh(normal: Array, rng: np.random.Generator) -> Any:
    """A covariate's first distribution takes the correlated draw, and any others their own."""
    waiting = [normal]
    return lambda: waiting.pop() if waiting else rng.standard_normal(len(normal))


def _mixing(names: list[str], common: float, pairs: Mapping[str, float]) -> Array:
    """The Cholesky factor of the Gaussian copula's correlation matrix."""
    matrix = np.full((len(names),) * 2, float(common))
    for pair, value in sorted(pairs.items()):
        members = pair.replace(",", " ").split()
        if len(set(members)) != 2 or len(members) != 2:
            raise InputError(f"correlations: {pair!r} should name two covariates, as in 'z1 z2'")
        for name in set(members) - set(names):
            raise InputError(f"correlations: unknown covariate {name!r}; {suggest(name, names)}")
        first, second = map(names.index, members)
        matrix[first, second] = matrix[second, first] = value
    np.fill_diagonal(matrix, 1.0)
    try:
        return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise InputError("correlation: no joint distribution has these; weaken them") from None
