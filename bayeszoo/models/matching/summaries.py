"""Tables of the exact posterior for one person, and of everyone's first choice."""

import itertools
import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.errors import InputError
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.models.matching.group import Group, GroupPair

_MAX_LISTS = 5_000_000
_TIE_TOLERANCE = 1e-12  # probabilities that differ by less are equal up to rounding


def tabulate_ranks(group: Group, chooser: int) -> pd.DataFrame:
    (pmf,) = group.posterior.compute_pmf(np.array([chooser]))
    return pd.DataFrame(pmf.T, group.candidates, pd.RangeIndex(1, len(pmf) + 1, name="rank"))


def tabulate_lists(group: Group, chooser: int) -> FloatSeries:
    m, k = len(group.candidates), group.posterior.rank_count
    if (count := math.perm(m, k)) > _MAX_LISTS:
        raise InputError(
            f"There are {count:,} lists, and the limit is {_MAX_LISTS:,}. Use rank_probabilities."
        )
    lists: Any = np.fromiter(itertools.permutations(range(m), k), (np.int64, (k,)), count)
    levels: Any = [group.candidates] * k
    index = pd.MultiIndex(levels, lists.T, names=[f"rank {rank + 1}" for rank in range(k)])
    pmf = np.exp(group.posterior.compute_log_posterior(chooser, lists))
    return pd.Series(pmf, index, name="probability").sort_values(ascending=False, kind="stable")


def tabulate_first_choices(groups: GroupPair) -> pd.DataFrame:
    """Return each person's most probable first choice, its probability and its number of ties."""
    rows: list[tuple[Hashable, float, int]] = []
    for group in groups:
        pmf = group.posterior.compute_rank_pmf(0)
        maxima = pmf.max(axis=1)
        tie_counts = (pmf >= maxima[:, None] - _TIE_TOLERANCE).sum(axis=1) - 1
        rows += zip(group.candidates[pmf.argmax(axis=1)], maxima, tie_counts, strict=True)
    people = pd.Index([*groups[0].names, *groups[1].names], name="person")
    return pd.DataFrame(rows, people, ["first_choice", "probability", "ties"])
