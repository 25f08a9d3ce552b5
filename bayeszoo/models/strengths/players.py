"""Validation, integer encoding and lookup of players' names."""

import itertools
import unicodedata
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bayeszoo.core.arrays import Floats, Ints, find_first_indices
from bayeszoo.core.errors import InputError, ModelWarning, emit_warning
from bayeszoo.core.formatting import format_label, format_list
from bayeszoo.core.validation import create_argument_error, validate_positive, validate_sequence
from bayeszoo.models.arguments import validate_numbers
from bayeszoo.models.strengths.validation import reject_rows

COLLECTION_TYPES = list, tuple, set, frozenset, np.ndarray
MAX_PLAYERS = 1_000_000


def validate_name(name: Any) -> Hashable:
    if isinstance(name, str | int) or (isinstance(name, Hashable) and pd.isna(name) is not True):
        return name
    raise create_argument_error("A player's name", "hashable and not missing", name)


def list_members(side: Any) -> list[Hashable]:
    """Return the names in a team or a tie, or a single name as a list."""
    if not isinstance(side, COLLECTION_TYPES):
        return [validate_name(side)]
    return list(map(validate_name, validate_sequence("A team or a tie", side, "names")))


def create_player_index(names: Iterable[Hashable]) -> pd.Index:
    try:
        return pd.Index(list(dict.fromkeys(map(validate_name, names))), tupleize_cols=False)
    except UnicodeEncodeError as error:  # pandas stores strings as UTF-8
        raise InputError(f"The player name {error.object!r} contains a surrogate.") from None


def warn_of_similar_names(players: pd.Index) -> None:
    """Warn of names that are equal when normalized. Single letters are case-sensitive symbols."""
    seen: dict[str, str] = {}
    for name in players.tolist():
        if isinstance(name, str) and len(name) > 1:
            normalized = unicodedata.normalize("NFKC", name).casefold().strip(" .")
            if (first := seen.setdefault(normalized, name)) != name:
                hint = "If they are the same player, use one spelling."
                emit_warning(f"{first!r} and {name!r} count as two players. {hint}", ModelWarning)
                return


def _factorize_names(names: Any) -> tuple[Ints, Any]:
    """Return a code for each name, which is -1 if it is missing, and the distinct names."""
    try:
        return pd.factorize(names)
    except TypeError:
        return pd.factorize(pd.Series(list(map(validate_name, names))))  # raises InputError


def build_membership_matrix(sides: list[Any]) -> tuple[pd.Index, Any]:
    """Return the players, ordered by first side and then name, and a matrix by (side, player)."""
    if not all(issubclass(kind, COLLECTION_TYPES) for kind in set(map(type, sides))):
        sides = [side if isinstance(side, COLLECTION_TYPES) else [side] for side in sides]
    if not (sizes := np.fromiter(map(len, sides), int, len(sides))).all():
        raise InputError("A team must have at least one member, got a side with no members.")
    ends = np.append(0, sizes.cumsum())
    flat = np.fromiter(itertools.chain.from_iterable(sides), object, ends[-1])
    codes, names = _factorize_names(flat)
    if codes.min() < 0:
        raise InputError("A team's members must be names, got a missing value.")
    first_side = ends.searchsorted(find_first_indices(codes), "right")
    order = np.lexsort((np.array(list(map(str, names))), first_side))
    members = sparse.csr_array((np.ones(len(codes), bool), order.argsort()[codes], ends))
    members.sum_duplicates()
    return create_player_index(names[order]), members.astype(float)


def encode_names(*sides: pd.Series[Any]) -> tuple[Ints, list[Any]]:
    """Return codes by (side, row), and the distinct names."""
    codes = np.empty((len(sides[0]), len(sides)), np.int32).T
    lookup: dict[Any, int] = {}
    for out, side in zip(codes, sides, strict=True):
        is_python_string = getattr(side.dtype, "storage", "") == "python"  # faster as a plain array
        side_codes, distinct = _factorize_names(np.asarray(side) if is_python_string else side)
        reject_rows(side_codes < 0, side, "a name is missing.")
        shared = [lookup.setdefault(name, len(lookup)) for name in distinct.tolist()]
        out[:] = np.array(shared, np.int32)[side_codes]
    return codes, list(lookup)


def get_indices(players: pd.Index, names: Any) -> Ints:
    """Return the index of each name in `players`, or -1."""
    if isinstance(players, pd.IntervalIndex):  # it matches by containment, and rejects overlaps
        players = players.astype(object)
    return players.get_indexer(pd.Index(names, tupleize_cols=False))


def find_players(players: pd.Index, selection: Any) -> Ints:
    """Return the indices of one name or of a collection of names."""
    is_collection = isinstance(selection, list | tuple | set | pd.Index | np.ndarray)
    names = validate_sequence("players", selection, "names") if is_collection else [selection]
    indices = get_indices(players, list(map(validate_name, names)))
    if (indices < 0).any():  # the command line passes numbers as strings
        lookup = {format_label(name): index for index, name in enumerate(players)}
        indices = np.where(indices < 0, [lookup.get(format_label(n), -1) for n in names], indices)
    if (indices < 0).any() or not len(indices):
        unknown = format_list([names[i] for i in np.flatnonzero(indices < 0)])
        raise InputError(f"There is no player {unknown}. Players: {format_list(players, 30)}.")
    return indices


def validate_strengths(players: pd.Index, strengths: Any) -> Floats:
    """Return `strengths` in the order of `players`, normalized to sum to one."""
    if isinstance(strengths, Mapping | pd.Series):
        order = find_players(players, list(strengths.keys())).argsort()
        strengths = np.array([value for _, value in strengths.items()], object)[order]
    values = validate_numbers("strengths", strengths).ravel()
    if len(values) != len(players) or (values < 0).any():
        requirement = f"one nonnegative number for each of {format_list(players)}"
        raise create_argument_error("strengths", requirement, strengths)
    return values / validate_positive("The sum of strengths", values.sum())
