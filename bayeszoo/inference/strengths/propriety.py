"""Tests of whether the posterior is proper."""

from typing import Any

import numpy as np
from scipy import optimize, sparse

from bayeszoo.core.arrays import Bools, Floats
from bayeszoo.inference.strengths.layout import BLOCK_SIZE, NONE
from bayeszoo.inference.strengths.terms import Terms

_MAX_ENUMERATED_PLAYERS = 20


def find_improper_players(terms: Terms, alpha: Floats) -> Bools | None:
    """Return a mask of players whose joint vanishing has infinite mass, or None if undecided.

    The posterior is proper if, for every proper subset of the players, `alpha` and the powers of
    the sums within the subset have a positive total.
    """
    player_count, empty_set = terms.player_count, np.zeros(terms.player_count, bool)
    if (terms.event != NONE).all():  # a product of probabilities is bounded
        return empty_set
    merged, identity = terms.merged, sparse.eye_array(player_count, dtype=int)
    in_sums = merged.matrix @ sparse.kron(identity, np.ones((BLOCK_SIZE, 1))) > 0
    members = sparse.vstack([in_sums.astype(int), identity]).tocsr()
    player_power = alpha + merged.column_power.reshape(-1, BLOCK_SIZE).sum(axis=1)
    power = np.append(merged.power, player_power)
    if player_count <= _MAX_ENUMERATED_PLAYERS:
        return _find_improper_set(members, power)
    margin = 1e-5 * float(alpha.min())  # makes the inequality strict at the LP solver's tolerance
    is_proper = player_power.all() and _can_offset_negative_powers(members, power, margin)
    return empty_set if is_proper else None


def _find_improper_set(members: Any, power: Floats) -> Bools:
    """Enumerate the subsets as bit masks, and return the minimizer if its total is at most 0."""
    player_count = members.shape[1]
    bits = 2 ** np.arange(player_count)
    totals = np.bincount(members @ bits, power, 2**player_count).reshape([2] * player_count)
    for axis in range(player_count):
        totals = totals.cumsum(axis)
    min_set = 1 + int(totals.ravel()[1:-1].argmin())
    return (min_set & bits > 0) & (totals.ravel()[min_set] <= 1e-12)


def _can_offset_negative_powers(members: Any, power: Floats, margin: float) -> bool:
    """Test a sufficient condition: positive powers of sub-sums offset each negative power."""
    size = np.diff(members.indptr)
    negative = np.flatnonzero((power < 0) & (size < members.shape[1]))
    positive = np.flatnonzero(power > 0)
    if not len(negative):
        return True
    overlap = (members[negative] @ members[positive].T).tocoo()
    is_subset = overlap.data == size[positive][overlap.col]
    if len(np.unique(overlap.row[is_subset])) < len(negative):
        return False
    rows, columns = overlap.row[is_subset], overlap.col[is_subset]
    ones, edges = np.ones(len(rows)), np.arange(len(rows))
    supply: Any = sparse.coo_array((ones, (columns, edges)), (len(positive), len(edges)))
    demand: Any = sparse.coo_array((ones, (rows, edges)))
    flow = optimize.linprog(0 * ones, supply, power[positive] - margin, demand, -power[negative])
    return bool(flow.success)
