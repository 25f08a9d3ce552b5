"""Validation of single arguments. Each function returns the value as a built-in type."""

import numbers
import reprlib
import sys
from collections.abc import Hashable, Iterable, Set
from typing import Any

from bayeszoo.core.errors import InputError
from bayeszoo.core.limits import MAX_PARAMETER_MAGNITUDE

_MAX_PRIOR_WEIGHT = 1e12  # observations; a weight and its reciprocal then differ from 0 beside 1


def format_value(value: object) -> str:
    """Return a truncated, one-line repr, since a rejected value may be a whole table."""
    return " ".join(reprlib.repr(value).split())


def create_argument_error(name: str, requirement: str, value: object, hint: str = "") -> InputError:
    """Return the error "`name` must be `requirement`, got `value`. `hint`"."""
    return InputError(f"{name} must be {requirement}, got {format_value(value)}. {hint}".strip())


def validate_integer(name: str, value: object, minimum: int, maximum: float = 10**18) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise create_argument_error(name, f"an integer of at least {minimum}", value)
    if int(value) > maximum:
        raise create_argument_error(name, f"at most {maximum:,}", value)
    return int(value)


def validate_finite(name: str, value: object) -> float:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = value if isinstance(value, int) else float(value)  # an int may not fit a float
        if abs(number) <= sys.float_info.max:
            return float(number)
    raise create_argument_error(name, "a finite number", value)


def validate_positive(name: str, value: object) -> float:
    if (number := validate_finite(name, value)) <= 0:
        raise create_argument_error(name, "positive", value)
    return number


def validate_range(name: str, value: object, lower: float, upper: float, hint: str = "") -> float:
    number = validate_positive(name, value) if lower > 0 else validate_finite(name, value)
    if not lower <= number <= upper:
        raise create_argument_error(name, f"between {lower:g} and {upper:g}", number, hint)
    return number


def validate_location(name: str, value: object) -> float:
    limit = MAX_PARAMETER_MAGNITUDE
    return validate_range(name, value, -limit, limit, "Rescale the data.")


def validate_scale(name: str, value: object) -> float:
    limit = MAX_PARAMETER_MAGNITUDE
    return validate_range(name, value, 1 / limit, limit, "Rescale the data.")


def validate_variance(name: str, value: object) -> float:
    limit = MAX_PARAMETER_MAGNITUDE**2
    return validate_range(name, value, 1 / limit, limit, "Rescale the data.")


def validate_prior_weight(name: str, value: object) -> float:
    """Validate a prior's equivalent number of observations."""
    return validate_range(name, value, 1 / _MAX_PRIOR_WEIGHT, _MAX_PRIOR_WEIGHT)


def validate_probability(name: str, value: object) -> float:
    if not 0 < (number := validate_finite(name, value)) < 1:
        raise create_argument_error(name, "strictly between 0 and 1", value)
    return number


def validate_bool(name: str, value: object) -> bool:
    if not isinstance(value, Hashable) or value not in {True, False}:
        raise create_argument_error(name, "True or False", value)
    return bool(value)


def validate_pair(name: str, value: Any, item_names: str) -> tuple[object, object]:
    try:
        first, second = [] if isinstance(value, Set) else value  # a set has no order
    except TypeError, ValueError:
        raise create_argument_error(name, f"a pair ({item_names})", value) from None
    return first, second


def validate_variance_prior(
    name: str, value: object, scale_name: str = "s0^2"
) -> tuple[float, float]:
    """Validate the degrees of freedom and the scale of a scaled inverse chi-square prior."""
    nu, scale = validate_pair(name, value, f"nu, {scale_name}")
    nu = validate_prior_weight(f"{name}'s nu", nu)
    return nu, validate_variance(f"{name}'s {scale_name}", scale)


def validate_sequence(name: str, values: Any, item_description: str) -> list[Any]:
    """Accept any iterable except a string."""
    is_scalar = isinstance(values, str | bytes) or getattr(values, "ndim", None) == 0
    if is_scalar or not isinstance(values, Iterable):
        raise create_argument_error(name, f"a list of {item_description}", values)
    return list(values)


def validate_choice[Choice](name: str, value: object, choices: Iterable[Choice]) -> Choice:
    lookup: dict[object, Choice] = {choice: choice for choice in choices}
    if isinstance(value, str | None) and value in lookup:
        return lookup[value]
    raise create_argument_error(name, f"one of {', '.join(map(repr, lookup))}", value)


def reject_unknown_arguments(
    function_name: str, names: Iterable[str], accepted_names: Iterable[str]
) -> None:
    if unknown := set(names) - set(accepted_names):
        raise InputError(f"{function_name} has no argument {', '.join(sorted(unknown))}.")
