"""Saving a fit with its model as one netCDF file, which ArviZ can also open."""

import json
from typing import NamedTuple

import numpy as np
import xarray as xr

from bayeszoo.core.errors import InputError, collect_warnings
from bayeszoo.core.labels import add_index_attributes, remove_index_attributes
from bayeszoo.core.storage.files import PathLike, check_overwrite, validate_path
from bayeszoo.core.storage.json_codec import decode_value, encode_value
from bayeszoo.core.storage.netcdf import open_serialized_tree, read_tree, serialize_tree
from bayeszoo.core.storage.staging import stage_output_directory
from bayeszoo.core.validation import create_argument_error, validate_bool
from bayeszoo.models.base import Model
from bayeszoo.models.provenance import find_class_paths


class SavedFit(NamedTuple):
    """The content of a saved fit.

    Attributes
    ----------
    model : Model
        The model, rebuilt from the stored data and priors.
    idata : xarray.DataTree
        Its fit.
    """

    model: Model
    idata: xr.DataTree


def save(model: Model, idata: xr.DataTree, path: PathLike, *, overwrite: bool = False) -> None:
    """Write a model, its data and its fit to one netCDF file, atomically.

    Parameters
    ----------
    model : Model
        The model that made `idata`.
    idata : xarray.DataTree
        Its fit.
    path : str or path-like
        The file to write, in an existing directory.
    overwrite : bool, default False
        Replace an existing file.

    Examples
    --------
    >>> import tempfile
    >>> import bayeszoo as bz
    >>> model = bz.NormalVariance([1, -2, 3])
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     bz.save(model, model.fit(), f"{directory}/fit.nc")
    ...     bz.load(f"{directory}/fit.nc").model.n
    3
    """
    if not isinstance(model, Model):
        raise create_argument_error("model", "a Model", model, "Call save(model, idata, path).")
    if (path := validate_path(path)).is_dir():
        raise InputError(f"path must be a file, such as fit.nc, got the directory {path}.")
    check_overwrite(path, validate_bool("overwrite", overwrite))
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no directory {path.parent}.")
    content = serialize_fit(model, idata)
    with stage_output_directory(path.parent, overwrite) as staging:
        (staging / path.name).write_bytes(content)


def load(path: PathLike) -> SavedFit:
    """Read a file that `save` or `report` wrote, in this or any earlier release.

    Parameters
    ----------
    path : str or path-like
        The netCDF file.

    Returns
    -------
    SavedFit
        The named tuple `(model, idata)`.
    """
    idata = read_tree(path := validate_path(path))
    for key in ("model", "model_settings"):
        if not isinstance(idata.attrs.get(key), str):
            raise InputError(f"{path} is damaged: it lacks the attribute {key!r}.")
    if "posterior" not in idata.children:
        raise InputError(f"{path} is damaged: it lacks the group 'posterior'.")
    name, recorded_path = idata.attrs["model"], idata.attrs.get("model_class")
    errors = []
    for class_path in find_class_paths(name, recorded_path and str(recorded_path), Model.registry):
        try:
            model = _restore_model(Model.registry[class_path], idata)
        except MemoryError:
            raise
        except Exception as error:  # `_restore` may be a user's code
            errors.append(error)
            continue
        remove_index_attributes(idata)
        del idata.attrs["model_settings"]
        idata.attrs = model._build_provenance() | idata.attrs  # format 1 has no record
        return SavedFit(model, idata)
    if errors:
        raise InputError(
            f"{path} is damaged, or was saved from another class named {name}: restoring the "
            f"model raised {errors[0]!r}."
        ) from errors[0]
    raise InputError(
        f"{path} holds a {recorded_path or name} model. Import the module that defines it first."
    )


def serialize_fit(model: Model, idata: xr.DataTree) -> bytes:
    """The content of a saved fit. Raise InputError unless `load` can restore it."""
    _check_nan_padding(model._get_posterior(idata))
    try:
        tree = idata.copy()
        for name, group in model._data_groups().items():
            tree[name] = xr.DataTree(add_index_attributes(group))
        tree.attrs |= model._build_provenance()
        tree.attrs["model_settings"] = json.dumps(encode_value(model._settings()))
        content = serialize_tree(tree)
        with open_serialized_tree(content) as stored:
            _check_stored_variables(tree, stored)
            _restore_model(type(model), stored)
    except MemoryError:
        raise
    except Exception as error:  # from xarray, h5py or a user's `_restore`
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"This fit cannot be saved and loaded again. {cause}") from error
    return content


def _restore_model(model_class: type[Model], idata: xr.DataTree) -> Model:
    with collect_warnings():
        model = model_class._restore(idata, decode_value(json.loads(idata.attrs["model_settings"])))
        model._get_posterior(idata)
    if missing := model._data_groups().keys() - idata.children.keys():
        raise InputError(f"The group {min(missing)!r} is missing.")
    return model


def _check_stored_variables(tree: xr.DataTree, stored: xr.DataTree) -> None:
    """netCDF stores numbers exactly, but silently converts some strings and objects."""
    for node in tree.subtree:
        for name, variable in node.variables.items():
            if variable.dtype.kind not in "biufc" and not variable.equals(  # type: ignore[no-untyped-call]
                stored[f"{node.path.rstrip('/')}/{name}"].variable
            ):
                raise InputError(f"netCDF would change the values of {name!r} in {node.path}.")


def _check_nan_padding(posterior: xr.Dataset) -> None:
    """After Ctrl-C, nutpie pads each chain with NaN to the length of the longest."""
    variables = [
        variable.transpose("chain", "draw", ...).to_numpy()
        for variable in posterior.values()
        if variable.dtype.kind == "f" and {"chain", "draw"} <= set(variable.dims)
    ]

    def find_padding(draws: slice) -> np.ndarray:
        masks = [np.isnan(v[:, draws]).all(axis=tuple(range(2, v.ndim))) for v in variables]
        return np.all(masks, axis=0)

    if variables and find_padding(slice(-1, None)).any():
        count = int(find_padding(slice(None)).any(axis=0).argmax())
        hint = f"Trim them with idata.isel(draw=slice({count}))." if count else "Sample again."
        raise InputError(
            f"idata.posterior has chains that end in NaN after {count:,} draws, as when pm.sample "
            f"is interrupted. {hint}"
        )
