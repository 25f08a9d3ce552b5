"""One of the two groups: its members' names, and the posteriors that concern them."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pandas as pd

from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_label, format_list
from bayeszoo.core.validation import validate_choice
from bayeszoo.inference.matching.likelihood_ratio import LikelihoodRatioTests
from bayeszoo.inference.matching.ranked_lists import ListPosterior
from bayeszoo.models.matching.validation import index_names, normalize_name

type GroupLabel = Literal["x", "y"] | None
type GroupPair = tuple[Group, Group]


@dataclass(frozen=True)
class Group:
    label: str
    names: pd.Index
    posterior: ListPosterior
    candidates: pd.Index  # the other group's names
    candidate_posterior: ListPosterior

    @property
    def variable(self) -> str:
        return f"favourite_{self.label}"

    @property
    def dims(self) -> tuple[str, str]:
        is_shared = self.posterior.rank_count == self.candidate_posterior.rank_count
        return f"person_{self.label}", "rank" if is_shared else f"rank_{self.label}"

    @cached_property
    def tests(self) -> LikelihoodRatioTests:
        """For each member, the test that they are the first choice of the whole other group."""
        return LikelihoodRatioTests(self.candidate_posterior)

    @cached_property
    def indices(self) -> dict[str, int]:
        return index_names(self.names)


def select_groups(groups: GroupPair, label: GroupLabel) -> list[Group]:
    """Return the group with this label, or both if it is None."""
    validate_choice("group", label, ("x", "y", None))
    return [group for group in groups if label in (group.label, None)]


def find_person(groups: GroupPair, name: Hashable, label: GroupLabel) -> tuple[Group, int]:
    """Return the person's group, and their index in it."""
    key, selected = normalize_name(name), select_groups(groups, label)
    matches = [(group, group.indices[key]) for group in selected if key in group.indices]
    if len(matches) > 1:
        raise InputError(f"Both groups contain {format_label(name)!r}. Pass group='x' or 'y'.")
    if not matches:
        names = format_list([member for group in selected for member in group.names], 30)
        raise InputError(f"There is nobody named {format_label(name)!r}. The names are {names}.")
    return matches[0]
