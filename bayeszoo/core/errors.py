"""Exceptions and warnings."""

import contextlib
import warnings
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

# Context managers that decorate a function add a frame of contextlib.
_INTERNAL_PATHS = (str(Path(__file__).parents[1]), contextlib.__file__.removesuffix(".py"))


class InputError(ValueError):
    """The data or an argument is invalid, or exceeds a size limit."""


class IntractableError(InputError):
    """The exact posterior is too large to compute."""


class MissingDataError(InputError):
    """A named data set has no local copy."""


class BayeszooWarning(UserWarning):
    """Base class of this package's warnings."""


class ModelWarning(BayeszooWarning):
    """The data conflict with the model or its prior."""


class ConvergenceWarning(BayeszooWarning):
    """The chains have not converged, or their convergence is not assessable."""


class TieWarning(BayeszooWarning):
    """The optimal decision is not unique."""


class FitWarning(BayeszooWarning):
    """A fit in `fit_many` failed."""


_collected: ContextVar[list[BayeszooWarning] | None] = ContextVar("collected", default=None)


@contextlib.contextmanager
def collect_warnings() -> Iterator[list[BayeszooWarning]]:
    """Collect this package's warnings instead of showing them. It is thread-safe."""
    collected: list[BayeszooWarning] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


def emit_warning(message: str, category: type[BayeszooWarning]) -> None:
    """Attribute the warning to the first frame outside this package."""
    if (collected := _collected.get()) is None:
        warnings.warn(message, category, skip_file_prefixes=_INTERNAL_PATHS)
    else:
        collected.append(category(message))
