"""Likelihoods from rankings and choices."""

import itertools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Floats
from bayeszoo.core.errors import InputError, ModelWarning, emit_warning
from bayeszoo.core.formatting import format_count, format_label
from bayeszoo.core.validation import validate_sequence
from bayeszoo.inference.strengths.builders import build_choice_terms, build_ranking_terms
from bayeszoo.models.arguments import as_cells
from bayeszoo.models.measurements import as_floats
from bayeszoo.models.strengths import validation
from bayeszoo.models.strengths.likelihood import Likelihood
from bayeszoo.models.strengths.players import (
    COLLECTION_TYPES,
    create_player_index,
    encode_names,
    list_members,
    warn_of_similar_names,
)

_NON_STARTER, _NON_FINISHER = "0*|-|dns|dnq|dnp|dna|wd", "ret|dnf|dsq|dq|nc|ex"
_RANK_HINT = "a place must be a nonnegative number, Ret, DNF, DSQ, NC, DNS or WD."


def parse_choices(table: Any) -> Likelihood:
    frame = validation.validate_labeled_table(table)
    counts = validation.validate_count_table(frame)
    return Likelihood(frame.columns, build_choice_terms(frame.notna().to_numpy(), counts))


def _parse_ranks(rank: pd.Series[Any]) -> Floats:
    """Return numeric ranks, with 0 for non-starters and infinity for non-finishers."""
    order = as_floats(rank)
    if (is_text := np.isnan(order)).any():
        words = rank[is_text].astype(object).fillna("").astype(str).str.strip().str.lower()
        is_absent = words.str.fullmatch(_NON_STARTER).to_numpy(bool)
        is_valid = is_absent | words.str.fullmatch(_NON_FINISHER).to_numpy(bool)
        validation.reject_rows(~is_valid, rank[is_text], _RANK_HINT)
        order[is_text] = np.where(is_absent, 0, np.inf)
    validation.reject_rows(order < 0, rank, _RANK_HINT)
    return order


def _parse_events(event: Any, player: Any, rank: Any, count: Floats | None = None) -> Likelihood:
    """The arguments are Series with one row per player and event, and the count of each event."""
    (player_codes,), names = encode_names(player)
    (event_codes,), events = encode_names(event)
    ranks = _parse_ranks(rank)
    count = np.ones(len(events)) if count is None else count
    has_started = (ranks > 0) & (count[event_codes] > 0)
    if not has_started.any():
        raise InputError("There are no rankings with a positive count and a placed player.")
    keys = event_codes.astype(int) * len(names) + player_codes
    if (np.diff(np.sort(keys)) == 0).any():
        index = int(pd.Index(keys).duplicated().argmax())
        name, label = format_label(player.iloc[index]), format_label(event.iloc[index])
        raise InputError(f"{name} appears twice in ranking {label}.")
    used, event_index = np.unique(event_codes[has_started], return_inverse=True)
    terms, efron_count = build_ranking_terms(
        len(names), event_index, player_codes[has_started], ranks[has_started], count[used]
    )
    if efron_count:
        ties = format_count(efron_count, "tie")
        emit_warning(f"{ties} of 3 or more players used Efron's approximation.", ModelWarning)
    warn_of_similar_names(players := create_player_index(names))
    return Likelihood(players, terms)


def parse_rank_rows(table: Any, *columns: Hashable) -> Likelihood:
    frame = validation.validate_table(table)
    event, player, rank = (validation.get_column(frame, name) for name in columns)
    return _parse_events(event, player, rank)


def _validate_ranking_counts(counts: Any, ranking_count: int) -> Floats:
    if not isinstance(counts, pd.Series | dict):
        counts = as_cells("counts", counts).ravel()
    count = validation.validate_counts(pd.Series(counts, name="counts"))
    if len(count) != ranking_count:
        raise InputError(
            f"counts needs {ranking_count:,} values, one per order, got {len(count):,}."
        )
    return count


def parse_orders(orders: Any, counts: Any, unlisted: Sequence[Hashable] | None) -> Likelihood:
    rows = orders.to_numpy() if isinstance(orders, pd.DataFrame) else orders
    orders = [
        order if type(order) is list else validate_sequence("A ranking", order, "names")
        for order in validate_sequence("orders", rows, "rankings")
    ]
    if unlisted is not None:
        names = create_player_index(validate_sequence("unlisted", unlisted, "names")).tolist()
        for index, order in enumerate(orders):
            listed = {name for entry in order for name in list_members(entry)}
            orders[index] = [*order, [name for name in names if name not in listed]]
    flat, sizes = list(itertools.chain(*orders)), list(map(len, orders))
    event, rank = np.repeat(np.arange(len(orders)), sizes), np.arange(1.0, len(flat) + 1)
    types = set(map(type, flat))
    if any(issubclass(kind, COLLECTION_TYPES) for kind in types):
        ties = list(map(list_members, flat))
        event, rank = (np.repeat(values, list(map(len, ties))) for values in (event, rank))
        flat = list(itertools.chain(*ties))
    if counts is not None:
        counts = _validate_ranking_counts(counts, len(orders))[np.unique(event)]
    player = pd.Series(np.array(flat)) if types == {int} else pd.Series(flat, dtype=object)
    return _parse_events(pd.Series(event), player.rename("player"), pd.Series(rank), counts)


def parse_rank_table(table: Any) -> Likelihood:
    frame = validation.validate_labeled_table(table)
    if frame.shape[1] > 1 and str(frame.columns[0]).lower() in ("id", "player", "name"):
        frame = frame.set_index(frame.columns[0])
    frame = frame.loc[:, [str(name).lower() not in ("points", "pts", "total") for name in frame]]
    max_rank = 3 * len(frame) + 50  # allows for competitors whom the table omits
    if (is_too_large := (as_floats(frame) > max_rank).any(axis=0)).any():
        name = frame.columns[is_too_large][0]
        raise InputError(f"Column {name!r} is too large to hold places: it exceeds {max_rank:,}.")
    player, event = frame.index.repeat(frame.shape[1]), np.tile(frame.columns, len(frame))
    cell_labels = [
        f"{format_label(name)}, column {format_label(race)},"
        for name, race in zip(player, event, strict=True)
    ]
    rank = pd.Series(frame.to_numpy(object).ravel(), cell_labels, name="the table")
    return _parse_events(pd.Series(event), pd.Series(player), rank)
