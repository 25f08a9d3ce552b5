"""Conversion between pandas indexes and coordinates that ArviZ can plot and netCDF can store.

A coordinate can lose information, so it carries its source index in `encoding`, which costs a fit
nothing. `add_index_attributes` serializes that index only when the fit is saved.
"""

import contextlib
import datetime
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.arrays import Array
from bayeszoo.core.storage.json_codec import build_time_index, decode_value, encode_value
from bayeszoo.core.storage.time_zones import parse_time_zone

_INDEX_KEY = "bayeszoo_index"


def to_coordinate(dimension: str, labels: pd.Index) -> xr.Variable[Any, Any]:
    """Zoned times become UTC, periods their start, and objects strings. Distinct labels stay
    distinct. The `labels` attribute names the conversion.
    """
    values, conversion = next(
        (values, conversion)
        for values, conversion in _generate_conversions(labels)
        if values.dtype == labels.dtype or not labels.is_unique or _is_unique(values)
    )
    metadata = ({} if labels.name is None else {"name": str(labels.name)}) | conversion
    attrs = {"labels": json.dumps(metadata)} if metadata else None
    return xr.Variable(dimension, values, attrs, encoding={_INDEX_KEY: labels})


def from_coordinate(coordinate: xr.DataArray) -> pd.Index:
    """The source index of a coordinate in the data groups of a saved fit."""
    if _INDEX_KEY not in coordinate.attrs:
        return _parse_format_1_coordinate(coordinate)
    match decode_value(json.loads(coordinate.attrs[_INDEX_KEY])):
        case {"zone": zone, "frequency": frequency, "name": name}:
            return build_time_index(coordinate.to_numpy(), zone, frequency, name)
        case {"dtype": dtype, "name": name}:
            return pd.Index(coordinate.to_numpy(), dtype, name=name)
        case index:
            return index


def add_index_attributes(group: xr.Dataset) -> xr.Dataset:
    """Return a copy in which each coordinate's source index is a JSON attribute."""
    group = group.copy()
    for variable in group.variables.values():
        index = variable.encoding.get(_INDEX_KEY)
        if index is not None and len(index) == variable.size:  # a slice keeps the whole index
            description = _describe_index(index, variable.to_numpy())
            variable.attrs[_INDEX_KEY] = json.dumps(encode_value(description))
    return group


def remove_index_attributes(tree: xr.DataTree) -> None:
    for node in tree.subtree:
        for variable in node.variables.values():
            variable.attrs.pop(_INDEX_KEY, None)


def _describe_index(index: pd.Index, values: Array) -> pd.Index | dict[str, Any]:
    """Only the metadata of `index` if the coordinate's `values` are exact, to keep files small."""
    if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        return {"zone": getattr(index, "tz", None), "frequency": index.freqstr, "name": index.name}
    if type(index) is pd.Index:
        if index.dtype == values.dtype:
            return {"dtype": None, "name": index.name}
        if index.dtype == "str" and index.tolist() == values.tolist():
            return {"dtype": "str", "name": index.name}
    return index


def _generate_conversions(labels: pd.Index) -> Iterator[tuple[Array, dict[str, Any]]]:
    """Candidate values with their metadata, the most readable first. The last are unique."""
    conversion: dict[str, Any] = {}
    with contextlib.suppress(ValueError, OverflowError):  # outside the range of datetime64
        if isinstance(labels, pd.CategoricalIndex):
            labels = pd.Index(np.asarray(labels))
        native = labels
        if isinstance(labels, pd.PeriodIndex):
            conversion, native = {"period": labels.freqstr}, labels.to_timestamp()
        elif isinstance(labels, pd.DatetimeIndex) and labels.tz is not None:
            conversion, native = {"zone": str(labels.tz)}, labels.tz_convert(None)
        elif labels.inferred_type == "date":
            conversion, native = {"date": True}, pd.DatetimeIndex(labels).tz_localize(None)
        if (values := np.asarray(native)).dtype != object:
            yield values, conversion
    if isinstance(labels, pd.MultiIndex):
        names = [None if name is None else str(name) for name in labels.names]
        yield _to_strings([json.dumps(label, default=str) for label in labels]), {"levels": names}
    yield _to_strings([str(label) for label in labels.tolist()]), {}
    yield _to_strings([repr(label) for label in labels.tolist()]), {}
    yield _to_strings([f"{label!r} ({index})" for index, label in enumerate(labels)]), {}


def _to_strings(labels: list[str]) -> Array:
    """NUL and surrogates are escaped, because netCDF cannot store them."""
    if not "".join(labels).isprintable():
        labels = [
            s.replace("\0", r"\x00").encode(errors="backslashreplace").decode() for s in labels
        ]
    return np.array(labels, str)


def _is_unique(values: Array) -> bool:
    if values.dtype.kind == "U":
        return len(set(values.tolist())) == len(values)
    return pd.Index(values).is_unique


def _parse_format_1_coordinate(coordinate: xr.DataArray) -> pd.Index:
    metadata = json.loads(coordinate.attrs.get("labels", "{}"))
    labels: pd.Index = pd.Index(coordinate.to_numpy())
    if "levels" in metadata:
        tuples = [_convert_lists_to_tuples(json.loads(label)) for label in labels]
        return pd.MultiIndex.from_tuples(tuples, names=metadata["levels"])
    if "period" in metadata:
        labels = pd.DatetimeIndex(labels).to_period(metadata["period"])
    elif "zone" in metadata:
        zone = parse_time_zone(metadata["zone"]) or datetime.UTC  # the instants are still exact
        labels = pd.DatetimeIndex(labels).tz_localize("UTC").tz_convert(zone)
    elif "date" in metadata:
        labels = pd.Index(pd.DatetimeIndex(labels).date)
    return labels.rename(metadata.get("name"))


def _convert_lists_to_tuples(value: Any) -> Any:
    return tuple(map(_convert_lists_to_tuples, value)) if isinstance(value, list) else value
