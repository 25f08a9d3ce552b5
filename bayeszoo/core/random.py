"""Seeds and generators. No global random state is read or changed."""

import math
import secrets

import numpy as np

from bayeszoo.core.arrays import Seed
from bayeszoo.core.validation import validate_integer


def resolve_seed(random_seed: Seed) -> int:
    """Return the integer that reproduces a run, for any accepted form of `random_seed`."""
    if random_seed is None:
        return secrets.randbits(32)
    if isinstance(random_seed, np.random.Generator | np.random.SeedSequence):
        return int(np.random.default_rng(random_seed).integers(2**63))
    return validate_integer("random_seed", random_seed, 0, math.inf)


def create_rng(random_seed: Seed) -> np.random.Generator:
    return np.random.default_rng(resolve_seed(random_seed))


def spawn_seeds(random_seed: Seed, count: int) -> list[int]:
    """Return `count` seeds, each of which depends on its index but not on `count`."""
    sequence = np.random.SeedSequence(resolve_seed(random_seed))
    return sequence.generate_state(count, np.uint64).tolist()
