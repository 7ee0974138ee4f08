"""Random streams derived from names, so that no number depends on what else is run."""

from hashlib import sha256

import numpy as np


def seed_of(*names: object) -> np.random.SeedSequence:
    return np.random.SeedSequence(int.from_bytes(sha256(repr(names).encode()).digest()))


def stream(*names: object) -> np.random.Generator:
    return np.random.default_rng(seed_of(*names))
