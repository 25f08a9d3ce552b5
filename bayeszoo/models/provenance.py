"""The record, in a fit's attributes, of the class and the settings that produced it."""

import json
import math
import reprlib
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

import bayeszoo
from bayeszoo.core.errors import InputError
from bayeszoo.core.storage.json_codec import encode_value

_BUILT_IN_PREFIX = "bayeszoo."


def get_class_path(model_class: type) -> str:
    """For a built-in model, its public name, which does not change when its module moves."""
    if model_class.__module__.startswith(_BUILT_IN_PREFIX):
        return _BUILT_IN_PREFIX + model_class.__name__
    module = model_class.__module__.replace("__mp_main__", "__main__")  # in a worker process
    return f"{module}.{model_class.__qualname__}"


def find_class_paths(
    name: str, recorded_path: str | None, registry: Mapping[str, type]
) -> list[str]:
    """The keys of `registry` for the classes that may have made a fit, the likeliest first."""
    getattr(bayeszoo, name, None)  # a built-in model registers itself when first imported
    if recorded_path is not None and recorded_path in registry:
        return [recorded_path]
    paths = [path for path in reversed(list(registry)) if registry[path].__name__ == name]
    built_in_paths = [path for path in paths if path.startswith(_BUILT_IN_PREFIX)]
    user_paths = [path for path in paths if path not in built_in_paths]
    if recorded_path is None:  # format 1 has only the name
        return built_in_paths + user_paths
    # A user's class may have moved, for example from a script to a module.
    return [] if recorded_path.startswith(_BUILT_IN_PREFIX) else user_paths


def build_provenance(model_class: type, settings: Mapping[str, Any]) -> dict[str, str]:
    return {
        "model": model_class.__name__,
        "model_class": get_class_path(model_class),
        "posterior_settings": json.dumps(_normalize_value(settings)),
    }


def check_provenance(
    expected: Mapping[str, str], attrs: Mapping[Any, Any], registry: Mapping[str, type]
) -> None:
    path, recorded_path = expected["model_class"], attrs.get("model_class", "")
    name = recorded_path.rpartition(".")[2]
    if path != recorded_path and path not in find_class_paths(name, recorded_path, registry):
        raise InputError(f"idata is a fit of {recorded_path}, but the model is a {path}.")
    recorded = json.loads(attrs["posterior_settings"])
    current = json.loads(expected["posterior_settings"])
    for key in recorded | current:
        if not _is_close(recorded.get(key), current.get(key)):
            raise InputError(
                f"idata was fitted with {key}={reprlib.repr(recorded.get(key))}, but the model has "
                f"{key}={reprlib.repr(current.get(key))}. Use the model that made idata, or refit."
            )


def _normalize_value(value: Any) -> Any:
    """A JSON value in which tuples, lists and arrays with equal items are equal."""
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        value = value.tolist()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Real):
        return float(value)
    if isinstance(value, Mapping):
        # Keys are converted as by JSON, through which the settings of format 1 passed.
        return {str(key): _normalize_value(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(_normalize_value, value), key=repr)
    if isinstance(value, list | tuple | range):
        return [_normalize_value(item) for item in value]
    try:
        return encode_value(value)
    except InputError:  # `fit` accepts any setting; its repr may contain a memory address
        return f"<{type(value).__name__}>"


def _is_close(recorded: Any, current: Any) -> bool:
    if recorded == current:
        return True
    if isinstance(recorded, dict) and isinstance(current, dict):
        return recorded.keys() == current.keys() and all(
            _is_close(recorded[key], current[key]) for key in recorded
        )
    if isinstance(recorded, list) and isinstance(current, list):
        return len(recorded) == len(current) and all(map(_is_close, recorded, current, strict=True))
    if isinstance(recorded, float) and isinstance(current, float):
        # Default priors are computed from the data, and are rounded again by a reloaded model.
        return math.isclose(recorded, current) or (math.isnan(recorded) and math.isnan(current))
    return False
