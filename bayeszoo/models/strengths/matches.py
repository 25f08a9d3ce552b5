"""Likelihoods from matches between two sides."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from bayeszoo.core.arrays import Bools, Floats
from bayeszoo.core.errors import InputError
from bayeszoo.core.formatting import format_list
from bayeszoo.core.validation import create_argument_error, validate_bool, validate_prior_weight
from bayeszoo.inference.strengths.builders import build_match_terms, expand_teams
from bayeszoo.models.strengths import validation
from bayeszoo.models.strengths.likelihood import Likelihood
from bayeszoo.models.strengths.players import (
    COLLECTION_TYPES,
    build_membership_matrix,
    create_player_index,
    encode_names,
    warn_of_similar_names,
)
from bayeszoo.models.strengths.validation import get_column, read_flags, validate_counts


class Matches(NamedTuple):
    """One match per row. The first side won, unless `is_drawn` or `is_swapped`."""

    first: pd.Series[Any]
    second: pd.Series[Any]
    frequency: Floats | None
    is_drawn: Bools
    at_home: Bools | None  # by (row, first or second side)
    is_swapped: Bools | None = None


def read_winners(table: Any, winner: Any, loser: Any, count: Any, drawn: Any, home: Any) -> Matches:
    frame, at_home = validation.validate_table(table), None
    sides = get_column(frame, winner), get_column(frame, loser)
    if home is not None:
        hosts: Any = get_column(frame, home)
        names = hosts.to_numpy(object, na_value=None)
        at_home = np.column_stack([names == side.to_numpy(object) for side in sides])
        is_unmatched = hosts.notna().to_numpy() & ~at_home.any(axis=1)
        validation.reject_rows(is_unmatched, hosts, "home names neither side.")
    counts = None if count is None else validate_counts(get_column(frame, count))
    return Matches(*sides, counts, read_flags(frame, drawn), at_home)


def read_scores(table: Any, columns: Sequence[Any], neutral: Any, tallies: bool) -> Matches:
    """`columns` names the home side, the away side and their two scores."""
    frame = validation.validate_table(table)
    validate = validate_counts if validate_bool("tallies", tallies) else validation.validate_scores
    home, away = (validate(get_column(frame, name)) for name in columns[2:])
    count, is_drawn, is_swapped = None, home == away, home < away
    if tallies:
        frame, count = pd.concat([frame, frame]), np.append(home, away)
        is_drawn, is_swapped = np.zeros(len(frame), bool), np.arange(len(frame)) >= len(home)
    at_home = np.column_stack([~read_flags(frame, neutral), np.zeros(len(frame), bool)])
    sides = get_column(frame, columns[0]), get_column(frame, columns[1])
    return Matches(*sides, count, is_drawn, at_home, is_swapped)


def tabulate_wins(wins: Any, away_wins: Any) -> dict[str, Any]:
    """Convert win matrices to a table of tallies."""
    arguments = [wins] if away_wins is None else [wins, away_wins]
    tables = list(map(validation.validate_labeled_table, arguments))
    names = tables[0].index
    if not names.is_unique or any({*axis} != {*names} for table in tables for axis in table.axes):
        labels = [format_list(axis) for table in tables for axis in table.axes]
        raise InputError(f"A win matrix needs the same unique row and column labels, got {labels}.")
    is_diagonal = np.eye(len(names), dtype=bool)
    i, j = np.nonzero(~is_diagonal)
    frame = {"home_team": names[i], "away_team": names[j], "home_score": 0, "away_score": 0}
    for column, table in zip(("home_score", "away_score"), tables, strict=False):
        counts = validation.validate_count_table(table.loc[names, names].mask(is_diagonal))
        frame[column] = counts[i, j]
    return frame


def _has_teams(side: pd.Series[Any]) -> bool:
    types = set(map(type, side.to_numpy())) if side.dtype == object else ()
    return any(issubclass(kind, COLLECTION_TYPES) for kind in types)


def _resolve_theta(draw_factor: float | None, has_draws: bool) -> float | None:
    """Return the fixed draw factor, or None if it is estimated."""
    if draw_factor is None:
        return None if has_draws else 1.0
    theta = validate_prior_weight("draw_factor", draw_factor)
    if theta < 1 or (theta == 1 and has_draws):
        raise create_argument_error("draw_factor", "at least 1, and above 1 with draws", theta)
    return theta


def parse_matches(matches: Matches, advantage: Any, draw_factor: float | None) -> Likelihood:
    first, second, count, is_drawn, at_home, is_swapped = matches
    members = None
    if _has_teams(first) or _has_teams(second):
        players, members = build_membership_matrix([*first.tolist(), *second.tolist()])
        sides = np.arange(members.shape[0], dtype=np.int32).reshape(2, -1).T.copy()
        is_self_match = np.diff((members[: len(first)] != members[len(first) :]).indptr) == 0
    else:
        codes, names = encode_names(first, second)
        players, sides, is_self_match = create_player_index(names), codes.T, codes[0] == codes[1]
    validation.reject_rows(is_self_match, first, "a side cannot play itself.")
    warn_of_similar_names(players)
    if advantage is None or at_home is None or not at_home.any():
        at_home = None
    elif isinstance(advantage, str) and advantage != "multiplier":
        if advantage in players:
            raise InputError(f"advantage={advantage!r} is already the name of a player.")
        # Append a copy of each side that includes the extra player, and use it at home.
        base = sparse.eye_array(len(players)) if members is None else members
        members = sparse.block_array([[base, None], [base, np.ones((base.shape[0], 1))]]).tocsr()
        sides, at_home = sides + base.shape[0] * at_home, None
        players = create_player_index([*players, advantage])
    if is_swapped is not None:
        swap = is_swapped[:, None]
        sides = np.where(swap, sides[:, ::-1], sides)
        at_home = None if at_home is None else np.where(swap, at_home[:, ::-1], at_home)
    if count is not None and not (is_played := count > 0).all():
        sides, is_drawn, count = sides[is_played], is_drawn[is_played], count[is_played]
        at_home = None if at_home is None else at_home[is_played]
    multiplier = None
    if at_home is not None and not isinstance(advantage, str):
        multiplier = validate_prior_weight("advantage", advantage)
    theta = _resolve_theta(draw_factor, bool(is_drawn.any()))
    weights = np.ones(len(sides)) if count is None else count
    size = len(players) if members is None else members.shape[0]
    terms = build_match_terms(size, sides, weights, is_drawn, at_home, multiplier, theta)
    if members is not None:
        terms = expand_teams(terms, members)
    if theta is not None:
        terms = replace(terms, fixed_thetas=(0.0 if draw_factor is None else theta,))
    return Likelihood(players, terms)
