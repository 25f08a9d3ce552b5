"""Protection of the process-wide warning filters from concurrent calls."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_lock = threading.Lock()
_active_threads: list[int] = []
_saved_filters: list[Any] = []
_has_overlapped = False


@contextmanager
def preserve_warning_filters() -> Iterator[None]:
    """Restore `warnings.filters` after the last of several overlapping calls.

    pandas, xarray and PyMC use `warnings.catch_warnings`, which leaves its temporary filters in
    place when two threads interleave. Without an overlap nothing is restored, so that filters
    installed by an import survive.
    """
    global _has_overlapped
    thread = threading.get_ident()
    with _lock:
        if not _active_threads:
            _saved_filters[:], _has_overlapped = warnings.filters, False
        elif thread != _active_threads[0]:
            _has_overlapped = True
        _active_threads.append(thread)
    try:
        yield
    finally:
        with _lock:
            _active_threads.remove(thread)
            if _has_overlapped and not _active_threads:
                warnings.resetwarnings()
                warnings.filters.extend(_saved_filters)  # type: ignore[attr-defined]
