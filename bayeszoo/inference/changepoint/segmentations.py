"""Draws of a segmentation as ragged arrays, and its prior."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayeszoo.core.arrays import Floats, Ints
from bayeszoo.core.errors import InputError
from bayeszoo.core.validation import create_argument_error, validate_integer, validate_positive
from bayeszoo.inference.mcmc.kernel import Draws

_NEGLIGIBLE_LOG_WEIGHT = 50  # below the maximum; exp(-50) is 2e-22


@dataclass(frozen=True)
class Segmentations:
    changes: Ints  # by draw
    starts: Ints  # by segment, concatenated over the draws; each draw's first is 0
    size: int

    @classmethod
    def from_locations(cls, locations: Ints, size: int) -> Self:
        """Convert an array of shape (draws, changes), or one draw."""
        draw_count, changes = np.atleast_2d(locations).shape
        starts = np.zeros((draw_count, changes + 1), np.int64)
        starts[:, 1:] = locations
        return cls(np.full(draw_count, changes), starts.ravel(), size)

    @classmethod
    def from_draws(cls, draws: Draws, size: int) -> Self:
        return cls(draws["changes"], draws["start"], size)

    def to_draws(self) -> Draws:
        return {"changes": self.changes, "start": self.starts}

    @cached_property
    def first_segment(self) -> Ints:
        return np.cumsum(self.changes + 1) - (self.changes + 1)

    @cached_property
    def ends(self) -> Ints:
        ends = np.append(self.starts[1:], 0)
        ends[ends == 0] = self.size
        return ends

    @property
    def draw_index(self) -> Ints:
        """The draw that each segment belongs to."""
        return np.repeat(np.arange(len(self.changes)), self.changes + 1)

    @property
    def modal_count(self) -> int:
        return int(np.bincount(self.changes).argmax())

    @property
    def change_probability(self) -> Floats:
        return np.bincount(self.starts[self.starts > 0], minlength=self.size) / len(self.changes)

    def select_draws(self, indices: Ints) -> Segmentations:
        entries = concatenate_ranges(self.first_segment[indices], self.changes[indices] + 1)
        return Segmentations(self.changes[indices], self.starts[entries], self.size)

    def select_locations(self, changes: int) -> Ints:
        """Return the draws with this number of changes, with shape (draws, changes)."""
        first = self.first_segment[self.changes == changes]
        return self.starts[first[:, None] + np.arange(1, changes + 1)]

    def match_changes(self, locations: Ints) -> list[Ints]:
        """For each location, return each draw's nearest change that is not nearer to another."""
        draw, drawn = self.draw_index[self.starts > 0], self.starts[self.starts > 0]
        match = np.searchsorted((locations[1:] + locations[:-1]) / 2, drawn)
        # The changes are sorted by draw and then by match, so each such pair is one run.
        runs = np.flatnonzero(np.diff(draw * len(locations) + match, prepend=-1))
        key = np.abs(drawn - locations[match]) * self.size + drawn
        nearest, match = np.minimum.reduceat(key, runs) % self.size, match[runs]
        ends = np.cumsum(np.bincount(match, minlength=len(locations)))
        return np.split(nearest[np.argsort(match, kind="stable")], ends[:-1])

    def expand_values(self, values: Floats, positions: Ints) -> Floats:
        """Return each draw's value at the sorted `positions`, from one value per segment."""
        rank = np.searchsorted(positions, np.arange(self.size + 1))
        position_counts = rank[self.ends] - rank[self.starts]
        return np.repeat(values, position_counts).reshape(len(self.changes), len(positions))


def concatenate_ranges(first: Ints, lengths: Ints) -> Ints:
    """Concatenate the ranges first[i] : first[i] + lengths[i]."""
    return np.repeat(first - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def _compute_log_arrangements(slack: int, changes: int) -> float:
    """Count the ways to distribute the `slack` points beyond `min_size` over the segments."""
    return math.lgamma(slack + changes + 1) - math.lgamma(slack + 1) - math.lgamma(changes + 1)


@dataclass(frozen=True)
class LocationPrior:
    """Uniform given the number of changes; if that is None, each gap is a change independently."""

    size: int
    changes: int | None
    min_size: Ints  # one per segment, or a single entry if `changes` is None
    expected_changes: float = 1.0

    @classmethod
    def from_arguments(
        cls,
        size: int,
        changes: int | None,
        min_size: int | Sequence[int],
        expected_changes: float = 1,
    ) -> Self:
        if changes is not None and (changes := validate_integer("changes", changes, 0)) >= size:
            raise InputError(f"{changes} changes do not fit in {size} points. Reduce changes.")
        segment_count = (changes or 0) + 1
        sizes = np.ravel(np.array(min_size, dtype=object)).tolist()
        if len(sizes) not in (1, segment_count):
            alternative = "" if changes is None else f", or {segment_count} (one per segment)"
            raise create_argument_error("min_size", f"one number{alternative}", min_size)
        sizes = [validate_integer("min_size", value, 1) for value in sizes]
        sizes *= segment_count // len(sizes)
        if sum(sizes) > size:
            raise InputError(
                f"{segment_count - 1} changes with min_size={min_size!r} need {sum(sizes)} points, "
                f"got {size}. Reduce changes or min_size."
            )
        expected_changes = validate_positive("expected_changes", expected_changes)
        if changes is None and expected_changes >= size > 1:
            requirement = f"below the number of points, {size}"
            raise create_argument_error("expected_changes", requirement, expected_changes)
        return cls(size, changes, np.array(sizes), expected_changes)

    @property
    def probability(self) -> float:
        """The probability of a change at each gap, if `changes` is None."""
        return self.expected_changes / self.size if self.size > self.expected_changes else 0.5

    @property
    def log_odds(self) -> float:
        return math.log(self.probability / (1 - self.probability)) if self.changes is None else 0.0

    def to_arguments(self) -> dict[str, Any]:
        sizes = self.min_size.tolist()
        count_prior = {"expected_changes": self.expected_changes} if self.changes is None else {}
        return {"min_size": sizes[0] if len(set(sizes)) == 1 else tuple(sizes), **count_prior}

    def get_min_sizes(self, changes: int) -> Ints:
        return np.broadcast_to(self.min_size, changes + 1)

    @cached_property
    def _count_log_weights(self) -> Floats:
        weights: list[float] = []
        maximum, min_size, log_odds = -math.inf, int(self.min_size[0]), self.log_odds
        for changes in range(self.size // min_size):
            slack = self.size - min_size * (changes + 1)
            weights.append(_compute_log_arrangements(slack, changes) + changes * log_odds)
            maximum = max(maximum, weights[-1])
            if weights[-1] < maximum - _NEGLIGIBLE_LOG_WEIGHT:
                break
        return np.array(weights)

    @property
    def count_probability(self) -> Floats:
        """P(0, 1, 2, ... changes) without its negligible tail, if `changes` is None."""
        return np.exp(self._count_log_weights - self.log_normalizer)

    @property
    def log_normalizer(self) -> float:
        if self.changes is None:
            return float(np.logaddexp.reduce(self._count_log_weights))
        return _compute_log_arrangements(self.size - int(self.min_size.sum()), self.changes)

    def draw_locations(self, rng: np.random.Generator) -> Ints:
        if (changes := self.changes) is None:
            changes = int(rng.choice(len(self._count_log_weights), p=self.count_probability))
        reserved = np.cumsum(self.get_min_sizes(changes) - 1)
        gaps = rng.choice(self.size - reserved[-1] - 1, changes, replace=False)
        return np.sort(gaps) + 1 + reserved[:-1]
