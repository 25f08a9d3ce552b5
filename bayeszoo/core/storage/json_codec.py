"""Lossless conversion of labels and settings to JSON values, without pickle."""

import datetime
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from bayeszoo.core.arrays import Array
from bayeszoo.core.errors import InputError
from bayeszoo.core.storage.time_zones import format_time_zone, parse_time_zone

_TYPE_KEY = "__type__"
_SURROGATE = re.compile("[\ud800-\udfff]")


def encode_value(value: Any) -> Any:
    """Raise InputError for an unsupported type. A subclass is encoded as its base class."""
    if type(value) is str and not _SURROGATE.search(value):
        return value
    if value is None or type(value) in (bool, int, float):
        return value
    if isinstance(value, list):
        return [encode_value(item) for item in value]
    if isinstance(value, dict) and all(_is_plain_key(key) for key in value):
        return {key: encode_value(item) for key, item in value.items()}
    for name, (value_type, get_arguments, _) in _CODECS.items():
        if isinstance(value, value_type):
            return {_TYPE_KEY: name, "arguments": encode_value(list(get_arguments(value)))}
    raise InputError(
        f"A label or setting of type {type(value).__name__} has no stored form. Convert it to a "
        "string, a number, a date, or a tuple or array of those."
    )


def decode_value(encoded: Any) -> Any:
    if isinstance(encoded, list):
        return [decode_value(item) for item in encoded]
    if not isinstance(encoded, dict):
        return encoded
    if _TYPE_KEY not in encoded:
        return {key: decode_value(item) for key, item in encoded.items()}
    return _CODECS[encoded[_TYPE_KEY]][2](*decode_value(encoded["arguments"]))


def _is_plain_key(key: Any) -> bool:
    return type(key) is str and key != _TYPE_KEY and not _SURROGATE.search(key)


def _split_array(array: Array) -> tuple[str, list[int], list[Any]]:
    if array.dtype.kind not in "biufcmMOSU" or np.ma.is_masked(array):
        raise InputError(f"A masked array, or one of dtype {array.dtype}, has no stored form.")
    values = array.astype(np.int64) if array.dtype.kind in "mM" else array
    if values.dtype in (np.longdouble, np.clongdouble):
        values = values.astype(str)  # tolist() has no Python type for these
    return array.dtype.str, list(array.shape), np.ravel(values).tolist()


def _build_array(dtype: str, shape: list[int], values: list[Any]) -> Array:
    if np.dtype(dtype) == object:  # np.array would unpack tuples
        return np.fromiter(values, object, len(values)).reshape(shape)
    return np.array(values, dtype).reshape(shape)


def _split_index(index: pd.Index) -> tuple[Any, Any, Any]:
    if isinstance(index.dtype, np.dtype):
        return index.to_numpy(), str(index.dtype), index.name
    return index.tolist(), index.dtype, index.name


def _split_dtype(dtype: Any) -> tuple[str]:
    """Nullable and Arrow dtypes, which pandas parses from their names."""
    name = str(dtype)
    if isinstance(dtype, pd.ArrowDtype) and name == "string[pyarrow]":
        name = "utf8[pyarrow]"  # pandas parses the former as a StringDtype
    try:
        pd.api.types.pandas_dtype(name)
    except TypeError, NotImplementedError:
        raise InputError(f"Labels of dtype {name} have no stored form. Use astype.") from None
    return (name,)


def build_time_index(values: Array, zone: Any, frequency: str | None, name: Any) -> pd.Index:
    """`values` are timedelta64, or datetime64 that are in UTC if there is a `zone`."""
    index: Any = pd.Index(values, name=name)
    if zone is not None:
        index = index.tz_localize("UTC").tz_convert(zone)
    try:
        return type(index)(index, freq=frequency)
    except ValueError, OverflowError:  # the name of a custom offset omits its calendar
        return index


def _build_timestamp(value: np.datetime64, zone: datetime.tzinfo | None) -> pd.Timestamp:
    timestamp = pd.Timestamp(value)
    return timestamp if zone is None else timestamp.tz_localize("UTC").tz_convert(zone)


# By type name: the type, a function that returns a value's arguments, and its inverse. A subclass
# precedes its base class.
_CODECS: dict[str, tuple[Any, Callable[[Any], Any], Callable[..., Any]]] = {
    "NA": (type(pd.NA), lambda _: (), lambda: pd.NA),
    "NaT": (type(pd.NaT), lambda _: (), lambda: pd.NaT),
    "ndarray": (np.ndarray, _split_array, _build_array),
    "numpy_scalar": (np.generic, lambda x: [np.asarray(x)], lambda array: array[()]),
    # JSON would join two adjacent surrogates into one character.
    "str": (
        str,
        lambda x: [x.encode(errors="surrogatepass")],
        lambda x: x.decode(errors="surrogatepass"),
    ),
    "bytes": (bytes, lambda x: [x.hex()], bytes.fromhex),
    "int": (int, lambda x: [int(x)], int),
    "float": (float, lambda x: [float(x)], float),
    "complex": (complex, lambda x: (x.real, x.imag), complex),
    "Decimal": (Decimal, lambda x: [str(x)], Decimal),
    "Fraction": (Fraction, Fraction.as_integer_ratio, Fraction),
    "UUID": (UUID, lambda x: [x.hex], UUID),
    "tuple": (tuple, list, lambda *items: items),
    "set": (set, list, lambda *items: set(items)),
    "frozenset": (frozenset, list, lambda *items: frozenset(items)),
    "dict": (dict, lambda x: map(list, x.items()), lambda *items: dict(items)),
    "range": (range, lambda x: (x.start, x.stop, x.step), range),
    "tzinfo": (
        datetime.tzinfo,
        lambda x: [format_time_zone(x)],
        lambda description: parse_time_zone(description) or datetime.UTC,
    ),
    "Timestamp": (pd.Timestamp, lambda x: (x.asm8, x.tz), _build_timestamp),
    "Timedelta": (pd.Timedelta, lambda x: [x.asm8], pd.Timedelta),
    "Period": (
        pd.Period,
        lambda x: (x.ordinal, x.freqstr),
        lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
    ),
    "Interval": (pd.Interval, lambda x: (x.left, x.right, x.closed), pd.Interval),
    "datetime": (datetime.datetime, lambda x: (x.date(), x.timetz()), datetime.datetime.combine),
    "date": (datetime.date, lambda x: [x.isoformat()], datetime.date.fromisoformat),
    "time": (
        datetime.time,
        lambda x: (x.replace(tzinfo=None).isoformat(), x.tzinfo, x.fold),
        lambda time, zone, fold: datetime.time.fromisoformat(time).replace(tzinfo=zone, fold=fold),
    ),
    "timedelta": (
        datetime.timedelta,
        lambda x: (x.days, x.seconds, x.microseconds),
        datetime.timedelta,
    ),
    "RangeIndex": (
        pd.RangeIndex,
        lambda x: (x.start, x.stop, x.step, x.name),
        lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    ),
    "MultiIndex": (
        pd.MultiIndex,
        lambda x: (list(x.levels), list(x.codes), list(x.names)),
        lambda levels, codes, names: pd.MultiIndex(levels, codes, names=names),
    ),
    "CategoricalIndex": (
        pd.CategoricalIndex,
        lambda x: (x.codes, x.categories, x.ordered, x.name),
        lambda codes, categories, ordered, name: pd.CategoricalIndex(
            pd.Categorical.from_codes(codes, categories, ordered), name=name
        ),
    ),
    "IntervalIndex": (
        pd.IntervalIndex,
        lambda x: (x.left, x.right, x.closed, x.name),
        pd.IntervalIndex.from_arrays,
    ),
    "PeriodIndex": (
        pd.PeriodIndex,
        lambda x: (x.asi8, x.freqstr, x.name),
        lambda ordinals, frequency, name: pd.PeriodIndex.from_ordinals(
            ordinals, freq=frequency, name=name
        ),
    ),
    "time_index": (
        pd.DatetimeIndex | pd.TimedeltaIndex,
        lambda x: (
            x.asi8.view(f"{x.dtype.kind}8[{x.unit}]"),
            getattr(x, "tz", None),
            x.freqstr,
            x.name,
        ),
        build_time_index,
    ),
    "Index": (
        pd.Index,
        _split_index,
        lambda values, dtype, name: pd.Index(values, dtype, name=name, tupleize_cols=False),
    ),
    "Series": (
        pd.Series,
        lambda x: (pd.Index(x, x.dtype, tupleize_cols=False), x.index),
        lambda values, index: pd.Series(values, index, values.dtype),
    ),
    "dtype": (pd.api.extensions.ExtensionDtype, _split_dtype, pd.api.types.pandas_dtype),
}
