"""The first paper's design: outcomes that are linear in random Fourier features."""

from functools import cached_property

import numpy as np
from scipy.special import expit

from equipoise.arrays import Array
from equipoise.balancing.features import Fourier
from equipoise.designs.base import Design, Sample, assign

_COVARIATES, _FEATURES, _COEFFICIENT_SD, _QUADRATURE_NODES = 3, 80, 0.5, 24


class Rff(Design):
    """τ = effect_shift + heterogeneity · ψ·β, and `confounding` scales the propensity's logit."""

    names = ("z1", "z2", "z3")

    def __init__(
        self,
        design_seed: int = 0,
        effect_shift: float = 0.0,
        heterogeneity: float = 1.0,
        confounding: float = 1.0,
        noise_sd: float = 0.05,
    ) -> None:
        rng = np.random.default_rng(design_seed)
        self._fourier = Fourier.draw(_COVARIATES, _FEATURES, 1.0, rng)
        self._baseline, effect = rng.normal(0, _COEFFICIENT_SD, (2, _FEATURES))
        self._effect, self._shift = heterogeneity * effect, effect_shift
        self._confounding, self._noise_sd = confounding, noise_sd
        self._latest: tuple[Array | None, Array] = None, np.empty(0)

    def draw(self, n: int, rng: np.random.Generator) -> Sample:
        z = rng.standard_normal((n, _COVARIATES))
        psi, treatment = self.features(z), assign(self._log_odds(z), rng)
        mu0, noise = psi @ self._baseline, rng.normal(0, self._noise_sd, n)
        return Sample.observe(z, treatment, mu0, mu0 + self._shift + psi @ self._effect, noise)

    def features(self, covariates: Array) -> Array:
        # The cosines cost as much as a fit, and a fit follows each draw.
        seen, psi = self._latest
        if seen is not covariates:
            psi = self._fourier(covariates)
            self._latest = covariates, psi
        return psi

    @cached_property
    def population_effects(self) -> dict[str, float]:
        """By Gauss–Hermite quadrature."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(_QUADRATURE_NODES)
        grid = np.indices([len(nodes)] * _COVARIATES).reshape(_COVARIATES, -1).T
        z, mass = nodes[grid], weights[grid].prod(axis=1)
        effects = self._shift + self._fourier(z) @ self._effect
        return {
            "ate": float(np.average(effects, weights=mass)),
            "att": float(np.average(effects, weights=mass * expit(self._log_odds(z)))),
        }

    def _log_odds(self, z: Array) -> Array:
        return self._confounding * (0.5 * z[:, 0] - 0.4 * z[:, 1] + 0.2 * np.sin(z[:, 2]))
