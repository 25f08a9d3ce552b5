"""Limits on memory and on magnitudes, which are checked before any work starts."""

from bayeszoo.core.errors import InputError

MAX_ARRAY_SIZE = 500_000_000  # float64 values, which is 4 GB
MAX_CHAINS = 1000
MAX_ITERATIONS = 100_000_000  # per chain, for draws and for tune

# Every magnitude limit derives from float64's range of 1e-308 to 1e308, in which squares must lie.
MAX_MAGNITUDE = 1e100  # of a data value; its reciprocal is the smallest nonzero spread of data
MAX_PARAMETER_MAGNITUDE = 1e40 * MAX_MAGNITUDE  # default priors are multiples of the data's spread
MAX_SCALE_RATIO = 1e60  # between two scales of one model, since fourth powers of it occur


def check_memory_limit(value_count: float, subject: str, hint: str) -> None:
    """Raise InputError if `value_count` float64 values, which `subject` names, exceed the limit."""
    if value_count > MAX_ARRAY_SIZE:
        raise InputError(
            f"{subject} would take {value_count * 8e-9:,.1f} GB, and the limit is "
            f"{MAX_ARRAY_SIZE * 8e-9:.0f} GB. {hint}"
        )


def check_pointwise_memory(value_count: float) -> None:
    hint = "Thin the fit first: idata.sel(draw=slice(None, None, 10))."
    check_memory_limit(value_count, "One value per draw and observation", hint)
