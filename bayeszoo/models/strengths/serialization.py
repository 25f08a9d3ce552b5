"""Conversion between terms and the data groups of a fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Array
from bayeszoo.inference.strengths.layout import BLOCK_SIZE
from bayeszoo.inference.strengths.rows import Rows
from bayeszoo.inference.strengths.terms import Events, Terms

# Part of the file format, and so independent of the fields' names.
_VARIABLE_NAMES = (
    *("power", "owner", "of_event"),
    *("start", "column", "weight", "nested"),  # Rows
    *("repeats", "constant", "drawn"),  # Events
)


def serialize_terms(terms: Terms) -> dict[str, Array]:
    values = terms.power, terms.winner, terms.event, *terms.rows, *terms.events
    arrays = [array.astype(np.int8 if array.dtype == bool else array.dtype) for array in values]
    return dict(zip(_VARIABLE_NAMES, arrays, strict=True))


def build_data_groups(terms: Terms, coords: Mapping[str, Any]) -> dict[str, xr.Dataset]:
    constants = {name: (f"{name}_at", array) for name, array in serialize_terms(terms).items()}
    result = "event", np.ones(len(coords["event"]), np.int64)
    observed = xr.Dataset({"result": result}, {"event": coords["event"]})
    return {
        "observed_data": observed if terms.has_events else xr.Dataset(),
        "constant_data": xr.Dataset(constants, {"player": coords["player"]}),
    }


def restore_terms(stored: xr.Dataset, player_count: int, settings: dict[str, Any]) -> Terms:
    arrays = (stored[name].to_numpy() for name in _VARIABLE_NAMES)
    power, winner, event, *row_arrays, frequency, log_constant, is_drawn = arrays
    rows, events = Rows.from_arrays(*row_arrays), Events(frequency, log_constant, is_drawn == 1)
    is_ordered, thetas = settings["ordered"], tuple(settings["thetas"])
    return Terms(player_count, rows, power, winner, event, events, is_ordered, thetas)


def matches_likelihood(idata: xr.DataTree, terms: Terms, labels: Array) -> bool:
    """Compare the stored terms with `terms` at a random point, so that order does not matter."""
    stored = idata.children["constant_data"].to_dataset()
    # In a saved fit, the stored terms and the draws may order the players differently.
    stored_labels = np.asarray((stored if "player" in stored else idata["posterior"])["player"])
    indices = pd.Index(labels).get_indexer(pd.Index(stored_labels))
    if (indices < 0).any():
        return False
    stored_terms = restore_terms(stored, len(indices), {"ordered": False, "thetas": ()})
    q = np.random.default_rng(0).uniform(0.1, 1, BLOCK_SIZE * len(labels))
    actual, expected = (
        t.power @ np.log(t.rows.compute_sums(q))
        + t.column_power @ np.log(q)
        + t.drawn_count
        + t.log_constant
        for t in (stored_terms.reindex_players(indices, len(labels)), terms)
    )
    return bool(abs(actual - expected) <= 1e-12 * np.abs(terms.power).sum())
