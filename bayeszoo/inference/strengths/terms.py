"""The likelihood as a sparse matrix, with one row per sum and the columns of `layout`."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from bayeszoo.core.arrays import Array, Bools, Floats, Ints, find_first_indices
from bayeszoo.core.errors import InputError
from bayeszoo.inference.numerics.jit import jit_entry_point
from bayeszoo.inference.numerics.vector_math import generate_random_bits
from bayeszoo.inference.strengths.layout import (
    BLOCK_SIZE,
    FACTOR_BITS,
    FACTOR_INDICES,
    NONE,
    STRENGTHS,
    compute_column_values,
)
from bayeszoo.inference.strengths.rows import Rows

_POWER_TOLERANCE = 1e-12  # a smaller merged power is rounding error


@jit_entry_point
def _hash_rows(start: Ints, column: Ints, weight_bits: Array, hashes: Array) -> None:
    """Hash each row, independently of the order of its entries."""
    for t in range(len(hashes)):
        for entry in range(start[t], start[t + 1]):
            key = generate_random_bits(weight_bits[entry], 0)
            hashes[t] += generate_random_bits(key, column[entry])


class Events(NamedTuple):
    """The observations. Each contributes a probability, raised to its `frequency`."""

    frequency: Floats
    log_constant: Floats  # the log of the part that depends on no parameter
    is_drawn: Bools  # whether it has the factor theta ** 2 - 1

    @classmethod
    def from_frequencies(cls, frequency: Floats) -> Self:
        return cls(frequency, np.zeros(len(frequency)), np.zeros(len(frequency), bool))


class MergedTerms(NamedTuple):
    """Terms with equal sums merged, and the powers of single columns in `column_power`."""

    matrix: Any
    power: Floats
    column_power: Floats  # by column
    log_constant: float


@dataclass(frozen=True)
class Terms:
    """The product over rows of (sum / winner) ** power, where `winner` is a column or NONE."""

    player_count: int
    rows: Rows
    power: Floats
    winner: Ints
    event: Ints
    events: Events
    is_ordered: bool  # whether `winner` determines the complete graph of wins
    # The draw factors in the weights; 0 stands for matches that had no draws.
    fixed_thetas: tuple[float, ...] = ()

    @classmethod
    def from_matrix(cls, matrix: Any, power: Floats) -> Self:
        """Create terms that correspond to no observations."""
        no_index, events = np.full(len(power), NONE), Events.from_frequencies(np.zeros(0))
        rows, player_count = Rows.from_matrix(matrix), matrix.shape[1] // BLOCK_SIZE
        return cls(player_count, rows, power, no_index, no_index, events, is_ordered=not len(power))

    def reindex_players(self, player: Ints, player_count: int) -> Self:
        column = (BLOCK_SIZE * player[:, None] + np.arange(BLOCK_SIZE)).ravel()
        rows = self.rows._replace(column=column[self.rows.column].astype(np.uint32))
        winner = np.append(column, NONE)[self.winner]
        return replace(self, player_count=player_count, rows=rows, winner=winner)

    def __add__(self, other: Self) -> Terms:
        other_event = np.where(other.event == NONE, NONE, other.event + len(self.events.frequency))
        return Terms(
            self.player_count,
            self.rows.append_rows(other.rows),
            np.append(self.power, other.power),
            np.append(self.winner, other.winner),
            np.append(self.event, other_event),
            Events._make(map(np.append, self.events, other.events, strict=True)),
            is_ordered=self.is_ordered and other.is_ordered,
            fixed_thetas=tuple(sorted({*self.fixed_thetas, *other.fixed_thetas})),
        )

    @property
    def has_events(self) -> bool:
        """Whether there are rows, and all of them come from observations."""
        return bool(len(self.event) and (self.event != NONE).all())

    @cached_property
    def column_power(self) -> Floats:
        """The power of each column as a winner."""
        return -np.bincount(self.winner + 1, self.power, BLOCK_SIZE * self.player_count + 1)[1:]

    @cached_property
    def drawn_count(self) -> float:
        return float(self.events.frequency[self.events.is_drawn].sum())

    @property
    def fixed_theta(self) -> float:
        """The fixed draw factor of a future match; 1 if it is estimated or absent."""
        if len(self.fixed_thetas) + bool(self.drawn_count) > 1:
            raise InputError("win_probability needs one draw_factor, but the added models differ.")
        return max([1.0, *self.fixed_thetas])

    @cached_property
    def log_constant(self) -> float:
        return float(np.einsum("e,e", self.events.frequency, self.events.log_constant))

    @cached_property
    def factors(self) -> dict[str, int]:
        """The name and parameter index of each estimated factor."""
        bits = np.bitwise_or.reduce(self.rows.column)
        indices = [index for bit, index in FACTOR_BITS if bits & bit]
        return {name: index for name, index in FACTOR_INDICES.items() if index in indices}

    def split_parameters(self, x: Floats) -> dict[str, Floats]:
        """Split the last axis of `x` into the model's variables."""
        return {"strength": x[..., STRENGTHS]} | {n: x[..., i] for n, i in self.factors.items()}

    @cached_property
    def matrix(self) -> Any:
        return self.rows.to_matrix(BLOCK_SIZE * self.player_count)

    @cached_property
    def merged(self) -> MergedTerms:
        matrix, hashes = self.matrix, np.zeros(len(self.power), np.uint64)
        _hash_rows(matrix.indptr, matrix.indices, matrix.data.view(np.uint64), hashes)
        codes = pd.factorize(hashes)[0]
        first, power = find_first_indices(codes), np.bincount(codes, self.power)
        is_singleton = np.diff(matrix.indptr)[first] == 1
        entry = matrix.indptr[first[is_singleton]]
        singleton_power = np.bincount(matrix.indices[entry], power[is_singleton], matrix.shape[1])
        column_power = self.column_power + singleton_power
        column_power[np.abs(column_power) <= _POWER_TOLERANCE] = 0
        log_constant = self.log_constant + float(power[is_singleton] @ np.log(matrix.data[entry]))
        is_sum = ~is_singleton & (np.abs(power) > _POWER_TOLERANCE)
        return MergedTerms(matrix[first[is_sum]], power[is_sum], column_power, log_constant)

    @cached_property
    def scale_free(self) -> MergedTerms:
        """`merged`, times the power of the total strength that makes it scale-invariant."""
        merged = self.merged
        degree = merged.power.sum() + merged.column_power.sum()
        if abs(degree) < 1e-9 * (1 + np.abs(merged.power).sum()):
            return merged
        total_row = sparse.csr_array(np.tile(np.eye(BLOCK_SIZE)[:1], self.player_count))
        matrix = sparse.vstack([merged.matrix, total_row]).tocsr()
        return merged._replace(matrix=matrix, power=np.append(merged.power, -degree))

    def compute_event_logs(self, draws: dict[str, Floats]) -> Floats:
        """Return log probabilities by (draw, event)."""
        values = compute_column_values(**draws)
        logs = np.empty((len(values), len(self.events.frequency)))
        for out, q in zip(logs, values, strict=True):
            row_logs = self.power * np.log(self.rows.compute_sums(q) / np.append(q, 1)[self.winner])
            out[:] = np.bincount(self.event, row_logs, len(out)) / self.events.frequency
        if self.drawn_count:
            logs += np.log(draws["draw_factor"] ** 2 - 1)[:, None] * self.events.is_drawn
        return logs + self.events.log_constant
