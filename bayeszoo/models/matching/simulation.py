"""Simulation of ranked lists from their prior, and of follows given the lists."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Floats, Ints, Seed
from bayeszoo.core.random import create_rng
from bayeszoo.core.validation import validate_integer, validate_pair
from bayeszoo.models.base import Simulation
from bayeszoo.models.matching.validation import MAX_GROUP_SIZE, validate_follow

DEFAULT_FOLLOW: Sequence[float] = (0.9, 0.75, 0.6, 0.3)


def compute_follow_probabilities(lists: Ints, candidate_count: int, follow: Floats) -> Floats:
    """Return the probability of following each candidate, given lists along the last axis."""
    probabilities = np.full((*lists.shape[:-1], candidate_count), follow[-1])
    np.put_along_axis(probabilities, lists, follow[: lists.shape[-1]], axis=-1)
    return probabilities


def draw_tables(names: Sequence[Any], follow: Floats, rng: np.random.Generator) -> Simulation:
    """Draw lists from the prior, and follows given those, for two groups with these `names`."""
    tables, truth = [], {}
    for label, choosers, candidates in zip("xy", names, names[::-1], strict=True):
        m = len(candidates)
        lists = np.array([rng.choice(m, min(len(follow) - 1, m), replace=False) for _ in choosers])
        follows = rng.random((len(choosers), m)) < compute_follow_probabilities(lists, m, follow)
        tables.append(pd.DataFrame(follows.astype(np.int8), choosers, candidates))
        truth[f"favourite_{label}"] = lists
    return Simulation(tuple(tables), truth)


def simulate_follows(
    sizes: tuple[int, int] = (13, 9),
    follow: Sequence[float] = DEFAULT_FOLLOW,
    *,
    random_seed: Seed = None,
) -> Simulation:
    """Simulate both groups' lists from the prior, and their follows.

    Parameters
    ----------
    sizes : (int, int), default (13, 9)
        The number of people in groups x and y.
    follow : sequence of float, default (0.9, 0.75, 0.6, 0.3)
        As in `Matchmaking`.
    random_seed : int, SeedSequence or Generator, optional
        The seed of the simulation.

    Returns
    -------
    Simulation
        The DataFrames `(x, y)`, and the true `favourite_x` and `favourite_y`.
    """
    names = []
    for prefix, size in zip("XY", validate_pair("sizes", sizes, "x, y"), strict=True):
        count = validate_integer("Each of sizes", size, 1, MAX_GROUP_SIZE)
        names.append([f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)])
    return draw_tables(names, validate_follow(follow), create_rng(random_seed))
