"""Construction of terms from matches, choices and rankings of integer-coded players."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from bayeszoo.core.arrays import Bools, Floats, Ints
from bayeszoo.inference.strengths.layout import BLOCK_SIZE, DRAW, HOME, NONE
from bayeszoo.inference.strengths.rows import Rows
from bayeszoo.inference.strengths.terms import Events, Terms


def build_match_terms(
    player_count: int,
    sides: Ints,
    count: Floats,
    is_drawn: Bools,
    at_home: Bools | None,
    multiplier: float | None,
    theta: float | None,
) -> Terms:
    """Build the Rao-Kupper likelihood. `sides` and `at_home` are by (match, winner or loser).

    A factor of None is estimated. The probability of a draw is the product of both sides' win
    probabilities and theta ** 2 - 1.
    """
    event = np.arange(len(count), dtype=np.int32)
    column = BLOCK_SIZE * sides.astype(np.int32, copy=False)
    weight = np.ones(sides.shape)
    log_constant = np.zeros(len(count))
    if at_home is not None and multiplier is None:
        column += HOME * at_home
    elif at_home is not None:
        weight[at_home] = multiplier
        log_constant += np.log(weight[:, 0]) + is_drawn * np.log(weight[:, 1])
    power = -count
    if is_drawn.any():
        event, power = np.append(event, event[is_drawn]), np.append(power, power[is_drawn])
        column = np.vstack([column, column[is_drawn, ::-1]])
        weight = np.vstack([weight, weight[is_drawn, ::-1]])
    winner = column[:, 0].copy()
    if theta is None:
        column[:, 1] += DRAW
    elif theta != 1:
        weight[:, 1] *= theta
        log_constant += is_drawn * math.log(theta**2 - 1)
    start = np.arange(0, column.size + 1, 2, dtype=np.uint32)
    rows = Rows.from_arrays(start, column.ravel().view(np.uint32), weight.ravel())
    events = Events(count, log_constant, is_drawn & (theta is None))
    return Terms(player_count, rows, power, winner, event, events, is_ordered=True)


def expand_teams(terms: Terms, members: Any) -> Terms:
    """Replace each side of a match by the sum of its `members`, a matrix by (side, player)."""
    # Each row becomes two: the sum of the winners and, nested on it, that of both sides.
    side, block = np.divmod(terms.rows.column, BLOCK_SIZE)
    teams = members[side]
    sizes = np.diff(teams.indptr)
    column = BLOCK_SIZE * teams.indices + block.repeat(sizes)
    weight = terms.rows.weight.repeat(sizes)
    rows = Rows.from_arrays(teams.indptr, column, weight, np.tile([False, True], len(terms.power)))
    power = np.outer(terms.power, [-1, 1]).ravel()
    # The winners' row now includes their fixed advantage, so remove it from the constant.
    log_advantage = np.bincount(terms.event, np.log(terms.rows.weight[::2]))
    events = terms.events._replace(log_constant=terms.events.log_constant - log_advantage)
    winner, event = np.full(len(power), NONE), terms.event.repeat(2)
    return Terms(members.shape[1], rows, power, winner, event, events, is_ordered=False)


def build_choice_terms(is_offered: Bools, choice_count: Floats) -> Terms:
    """Build the Luce choice likelihood. The arguments are by (occasion, player)."""
    occasion, player = np.nonzero(choice_count)
    matrix = sparse.csr_array(is_offered.astype(float))[occasion]
    rows = Rows.from_arrays(matrix.indptr, BLOCK_SIZE * matrix.indices, matrix.data)
    count, winner = choice_count[occasion, player], BLOCK_SIZE * player
    event, events = np.arange(len(count)), Events.from_frequencies(count)
    return Terms(is_offered.shape[1], rows, -count, winner, event, events, is_ordered=True)


def _generate_tie_sums(tied: Ints, lower_ranked: Ints) -> Iterator[tuple[Floats, int, int]]:
    """Yield each sum of a tie: the weights of `tied` and `lower_ranked`, its power, its winner."""
    rest = np.ones(len(lower_ranked))
    if len(tied) == 2:
        # The two orders sum to p q (p + q + 2 rest) / ((p + q + rest) (p + rest) (q + rest)).
        # Each winner needs its own row as denominator, so p + q + rest occurs three times.
        total = np.append([1, 1], rest)
        yield total, -1, tied[0]
        yield total, -1, tied[1]
        yield total, 1, NONE
        yield np.append([1, 0], rest), -1, NONE
        yield np.append([0, 1], rest), -1, NONE
        yield np.append([1, 1], 2 * rest), 1, NONE
    else:  # Efron: each winner in turn removes an equal fraction of every tied strength
        for removed_count, winner in enumerate(tied):
            yield np.append(np.full(len(tied), 1 - removed_count / len(tied)), rest), -1, winner


def build_ranking_terms(
    player_count: int, event: Ints, player: Ints, rank: Floats, count: Floats
) -> tuple[Terms, int]:
    """Return the Plackett-Luce likelihood, and the number of ties with Efron's approximation.

    Players tied for the last rank, such as non-finishers, follow the others in any order.
    """
    order = np.lexsort((-rank, event))  # last rank first, so that successive rows nest
    event, column, rank = event[order], BLOCK_SIZE * player[order], rank[order]
    starts_event = np.diff(event, prepend=-1) > 0
    starts_rank = starts_event | np.append(True, rank[1:] != rank[:-1])
    level = starts_rank.cumsum() - 1
    tie_size = np.bincount(level)[level]
    is_last = starts_event[starts_rank][level]
    wins = ~is_last & (tie_size == 1)
    rows = Rows.from_arrays(np.arange(len(event) + 1), column, np.ones(len(event)), ~starts_event)
    winner, events = np.where(wins, column, NONE), Events.from_frequencies(count)
    terms = Terms(player_count, rows, -count[event] * wins, winner, event, events, is_ordered=True)

    ties = np.flatnonzero(starts_rank & ~is_last & (tie_size > 1))
    if not len(ties):
        return terms, 0
    event_start = np.maximum.accumulate(np.arange(len(event)) * starts_event)
    sums = []
    for index in ties:
        tied = column[index : index + tie_size[index]]
        lower_ranked = column[event_start[index] : index]
        members = np.append(tied, lower_ranked)
        for weight, sign, tie_winner in _generate_tie_sums(tied, lower_ranked):
            sums.append((members[weight > 0], weight[weight > 0], sign, tie_winner, event[index]))
        if len(tied) > 2:  # Efron's term approximates each of the len(tied)! orders
            events.log_constant[event[index]] += math.lgamma(len(tied) + 1)
    columns, weights, signs, winners, tie_events = zip(*sums, strict=True)
    start = np.cumsum([0, *map(len, columns)])
    tie_rows = Rows.from_arrays(start, np.concatenate(columns), np.concatenate(weights))
    with_ties = replace(
        terms,
        rows=rows.append_rows(tie_rows),
        power=np.append(terms.power, count[list(tie_events)] * signs),
        winner=np.append(winner, winners),
        event=np.append(event, tie_events),
    )
    return with_ties, int((tie_size[ties] > 2).sum())
