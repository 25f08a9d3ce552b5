"""Array type aliases and index helpers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.signedinteger[Any]]
type Bools = NDArray[np.bool_]
type Seed = int | np.random.SeedSequence | np.random.Generator | None


def select_evenly_spaced(size: int, max_count: int) -> Ints:
    return np.linspace(0, size - 1, min(size, max_count)).round().astype(np.int64)


def find_first_indices(codes: Ints) -> Ints:
    """Return the index of the first occurrence of each code. Codes must first occur in order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
