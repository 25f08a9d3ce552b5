"""Validation of the variance model's data and prior."""

from typing import Any

import pandas as pd

from bayeszoo.core import validation
from bayeszoo.core.errors import InputError
from bayeszoo.core.lazy_types import FloatSeries
from bayeszoo.inference.conjugate.inverse_chi_square import InverseChiSquare
from bayeszoo.models.arguments import count_values
from bayeszoo.models.measurements import validate_measurements

type VariancePrior = tuple[float, float] | None

_MAX_VALUES = 100_000_000  # 800 MB for each copy that the model and its fit hold


def validate_values(d: Any) -> FloatSeries:
    if count_values(d) > _MAX_VALUES:
        raise InputError(
            f"d has {count_values(d):,} values, and the limit is {_MAX_VALUES:,}. Use "
            "from_summary(n, mean_square), which gives the same posterior."
        )
    frame = validate_measurements(d, "d")
    if frame.shape[1] != 1:
        raise InputError(f"d must be one column of values, got {frame.shape[1]:,} columns.")
    name = None if isinstance(frame.columns, pd.RangeIndex) else frame.columns[0]
    return frame.iloc[:, 0].rename(name)


def validate_nonnegative(name: str, value: object) -> float:
    if (number := validation.validate_finite(name, value)) < 0:
        raise validation.create_argument_error(name, "nonnegative", value)
    return number


def validate_prior(variance_prior: VariancePrior) -> InverseChiSquare | None:
    """Return None for the improper prior, which is also the limit nu = 0."""
    if variance_prior is None:
        return None
    nu, scale = validation.validate_pair("variance_prior", variance_prior, "nu, s0^2")
    if validation.validate_finite("variance_prior's nu", nu) == 0:
        validate_nonnegative("variance_prior's s0^2", scale)
        return None
    return InverseChiSquare(*validation.validate_variance_prior("variance_prior", (nu, scale)))
