"""Serialization of a DataTree to netCDF, with a format version."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayeszoo.core.errors import InputError

FORMAT_VERSION = 2
_MISSING_STRING = "<missing value>"
_TIME_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
_DECODING: dict[str, Any] = {
    "engine": "h5netcdf",
    # The coarsest unit, which xarray refines as needed. Its default, ns, spans only 1678 to 2262.
    "decode_times": xr.coders.CFDatetimeCoder(time_unit="s", use_cftime=False),
    "decode_timedelta": xr.coders.CFTimedeltaCoder(time_unit="s", decode_via_units=True),
}


def serialize_tree(tree: xr.DataTree) -> bytes:
    """In memory, because HDF5 crashes on a full disk."""
    tree = xr.DataTree.from_dict(
        {node.path: _encode_group(node.to_dataset(inherit=False)) for node in tree.subtree}
    )
    tree.attrs["bayeszoo_format"] = FORMAT_VERSION
    return bytes(tree.to_netcdf(engine="h5netcdf"))


def open_serialized_tree(content: bytes) -> xr.DataTree:
    """Lazily, so that the draws are not copied."""
    return xr.open_datatree(io.BytesIO(content), **_DECODING)


def read_tree(path: Path) -> xr.DataTree:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        tree = xr.load_datatree(path, **_DECODING)
    except MemoryError:
        raise
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: permission denied.") from error
    except Exception as error:  # h5py and xarray raise many types for a corrupt file
        raise InputError(
            f"{path} is not a saved fit, or is damaged: it cannot be read as netCDF."
        ) from error
    version = tree.attrs.pop("bayeszoo_format", None)
    if not isinstance(version, int | np.integer):
        raise InputError(f"{path} was not written by bz.save. Open it with arviz.from_netcdf.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} was saved by a later bayeszoo (format {version}). Please upgrade."
        )
    return tree


def _encode_group(group: xr.Dataset) -> xr.Dataset:
    for name, value in group.attrs.items():
        if not isinstance(value, str) and np.asarray(value).dtype.kind in "bO":
            raise InputError(f"netCDF cannot store the attribute {name}={value!r}. Use a string.")
    return xr.Dataset(
        {name: _encode_variable(group.variables[name]) for name in group.data_vars},
        {name: _encode_variable(group.variables[name]) for name in group.coords},
        group.attrs,
    )


def _encode_variable(variable: xr.Variable[Any, Any]) -> xr.Variable[Any, Any]:
    values, attrs = variable.data, dict(variable.attrs)
    # Of the existing encoding, only lossless compression is kept.
    encoding = {k: v for k, v in variable.encoding.items() if k in ("zlib", "complevel", "shuffle")}
    if isinstance(values.dtype, np.dtype) and values.dtype.kind == "M":
        # xarray's encoder overflows on a long range, and does not preserve the unit.
        unit = _TIME_UNITS[np.datetime_data(values.dtype)[0]]
        attrs |= {"units": f"{unit} since 1970-01-01", "calendar": "proleptic_gregorian"}
        values = values.astype(np.int64)
    if values.dtype == object and "draw" in variable.dims and (is_missing := pd.isna(values)).any():
        # Such as nutpie's divergence_message. xarray would write a missing string as "".
        values, attrs["missing_value"] = (
            np.where(is_missing, _MISSING_STRING, values),
            _MISSING_STRING,
        )
    if values.dtype.kind in "biufm" and variable.ndim and variable.size:
        encoding["fletcher32"] = True  # a checksum, without which corrupt numbers would load
    return xr.Variable(variable.dims, values, attrs, encoding)
