"""Likelihoods from explicit sums and powers."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_label
from bayeszoo.core.validation import (
    validate_finite,
    validate_pair,
    validate_range,
    validate_scale,
    validate_sequence,
)
from bayeszoo.inference.strengths.layout import BLOCK_SIZE
from bayeszoo.inference.strengths.terms import Terms
from bayeszoo.models.strengths.likelihood import Likelihood
from bayeszoo.models.strengths.players import create_player_index, get_indices, list_members
from bayeszoo.models.strengths.validation import MAX_POWER


def _validate_term(term: Any, number: int) -> tuple[list[tuple[Hashable, float]], float]:
    """Return the pairs of a player and a positive weight, and the power."""
    if isinstance(term, Mapping) and "power" in term:
        term = term["weights"], term["power"]
    members, power = validate_pair(f"Term {number}", term, "players or weights, power")
    if isinstance(members, Mapping):
        pairs = list(members.items())
    else:
        pairs = [(name, 1) for name in list_members(members)]
    weights = []
    for name, weight in pairs:
        label = f"The weight of {format_label(name)}"
        if validate_finite(label, weight):
            weights.append((name, validate_scale(label, weight)))
    power = validate_range(f"The power of term {number}", power, -MAX_POWER, MAX_POWER)
    if not weights:
        raise InputError(f"Term {number} has no player with a positive weight: {members!r:.80}.")
    return weights, power


def parse_terms(terms: Any, players: Sequence[Hashable] | None) -> Likelihood:
    pairs = terms.items() if isinstance(terms, Mapping) else terms
    rows, members, weights, powers = [], [], [], []
    for row, term in enumerate(validate_sequence("terms", pairs, "pairs")):
        entries, power = _validate_term(term, row + 1)
        powers.append(power)
        for name, weight in entries:
            rows.append(row)
            members.append(name)
            weights.append(weight)
    declared = [] if players is None else validate_sequence("players", players, "names")
    names = create_player_index([*declared, *members])
    if players is not None and len(names) > len(set(declared)):
        raise InputError(f"terms names {format_label(names[-1])!r}, which is not in players.")
    columns = BLOCK_SIZE * get_indices(names, members)
    shape = len(powers), BLOCK_SIZE * len(names)
    matrix = sparse.csr_array((weights, (rows, columns)), shape, float)
    return Likelihood(names, Terms.from_matrix(matrix, np.array(powers, float)))
