"""Priors and argument validation shared by the PyMC declarations."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.basic import Constant, Variable

from bayeszoo.core.arrays import Array
from bayeszoo.core.validation import create_argument_error

type Point = dict[str, Any]
type StepResult = tuple[Point, list[dict[str, Any]]]


def declare_flat(name: str, start: Any, dims: str | None = None) -> Any:
    """Declare a `pm.Flat` whose initial value is `start`."""
    return pm.CustomDist(
        name,
        np.asarray(start, float),
        logp=lambda value, start: pt.zeros_like(value),
        support_point=lambda value, size, start: pt.zeros_like(value) + start,
        dims=dims,
    )


def validate_constant_array(name: str, value: Any) -> Array:
    try:
        array = np.asarray(value)
    except TypeError, ValueError:
        array = np.array(np.nan)
    if np.ma.is_masked(value) or array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise create_argument_error(name, "an array of finite numbers", value)
    return array


def as_tensor(name: str, value: Any) -> Any:
    """Validate constants; symbolic variables, alone or in lists, are not checked."""
    if isinstance(value, list | tuple) and any(map(is_symbolic, value)):
        return pt.stack([as_tensor(name, part) for part in value])
    return pt.as_tensor(value if is_symbolic(value) else validate_constant_array(name, value))


def is_symbolic(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(is_symbolic, value))
    return isinstance(value, Variable)


def as_probabilities(value: Any) -> Any:
    """Validate probabilities along the last axis."""
    p = as_tensor("p", value)
    values = p.data if isinstance(p, Constant) else np.ones(1)
    if not p.ndim or (values < 0).any() or not np.allclose(values.sum(axis=-1), 1):
        raise create_argument_error("p", "probabilities that sum to 1, or rows of them", value)
    return p
