"""Conversion between the constructor's arguments and the priors."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from bayeszoo.core.errors import InputError
from bayeszoo.core.validation import validate_choice
from bayeszoo.inference.changepoint.segment_models import FAMILIES
from bayeszoo.inference.changepoint.segment_models.base import PriorArguments, SegmentModel
from bayeszoo.inference.changepoint.segmentations import LocationPrior
from bayeszoo.models.arguments import as_cells


def validate_family(
    family: str, arguments: PriorArguments, columns: Mapping[str, Any]
) -> type[SegmentModel]:
    """Return the family's class, which must accept every argument and column that is not None."""
    model_class = FAMILIES[validate_choice("family", family, FAMILIES)]
    specified = {
        name for name, value in {**vars(arguments), **columns}.items() if value is not None
    }
    if names := sorted(specified - {*model_class.argument_names, *model_class.column_names}):
        raise InputError(f"These arguments do not apply to family={family!r}: {', '.join(names)}.")
    if names := sorted({*model_class.column_names} - specified):
        raise InputError(f"family={family!r} requires {', '.join(names)}.")
    return model_class


def create_location_prior(
    model: SegmentModel, size: int, changes: int | None, min_size: Any, expected_changes: Any
) -> LocationPrior:
    if min_size is None:
        min_size = min(model.default_min_size, size)
    if expected_changes is None:
        expected_changes = model.default_expected_changes
    min_size = as_cells("min_size", min_size).tolist()
    return LocationPrior.from_arguments(size, changes, min_size, expected_changes)


def serialize_arguments(arguments: PriorArguments) -> dict[str, Any]:
    """Convert validated arguments to the built-in types that `Changepoint.priors` returns."""
    return {
        name: _to_builtin(value) for name, value in vars(arguments).items() if value is not None
    }


def _to_builtin(value: Any) -> Any:
    if isinstance(value, str):
        return value
    return float(value) if isinstance(value, Real) else tuple(map(float, value))
