"""Sampling the noise that calibration has fixed."""

import os
from typing import Protocol

import numpy as np
from scipy.special import ndtri

from equipoise.arrays import Array
from equipoise.privacy.calibration import Noise


class Randomness(Protocol):
    def standard_normal(self, size: int, /) -> Array: ...


class SystemRandomness:
    """Normal draws straight from the operating system: there is no seed or state to recover."""

    def standard_normal(self, size: int, /) -> Array:
        bits = np.frombuffer(os.urandom(8 * size), dtype=np.uint64) >> np.uint64(12)
        return ndtri((bits + 0.5) / 2**52)


def draw(noise: Noise, dimension: int, rng: Randomness) -> Array:
    """N(0, scale² I), or a uniform direction times a Gamma(dimension, scale) length."""
    normal = rng.standard_normal(dimension)
    if noise.mechanism == "gaussian":
        return noise.scale * normal
    # Half a χ² with 2d degrees of freedom is Gamma(d, 1). A normal vector's length is
    # independent of its direction, so it supplies d of them.
    extra, squared = rng.standard_normal(dimension), normal @ normal
    return noise.scale * (squared + extra @ extra) / 2 / squared**0.5 * normal


def log_density(noise: Noise, values: Array) -> Array:
    """Of each row of values, up to a constant."""
    length = np.linalg.norm(values, axis=-1) / noise.scale
    return -(length**2) / 2 if noise.mechanism == "gaussian" else -length
