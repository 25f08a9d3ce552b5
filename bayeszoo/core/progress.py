"""A thread-safe progress bar, which also divides loops into interruptible batches."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from typing import Any, Self

from bayeszoo.core.validation import validate_bool

_BATCH_SECONDS = 0.05
_DISPLAY_DELAY_SECONDS = 1.0


class Progress:
    """Counts the steps of successive stages. A visible one is used as a context manager."""

    def __init__(self, is_visible: bool = False) -> None:
        self.is_visible = validate_bool("progressbar", is_visible)
        self._lock, self._is_cancelled = threading.Lock(), False
        self._start_time: float | None = None
        self._display: Any = None
        self._task_ids: dict[str, int] = {}
        self.start_stage("Sampling", 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._display is not None:
            self._display.stop()

    def start_stage(self, name: str, total: int) -> None:
        self._stage, self._completed, self._total = name, 0, total

    def cancel(self) -> None:
        """Make `iter_batches` raise in every thread."""
        self._is_cancelled = True

    def iter_batches(self, step_count: int) -> Iterator[range]:
        """Split `range(step_count)` into batches of about `_BATCH_SECONDS` each."""
        start, size = 0, 1
        while start < step_count:
            if self._is_cancelled:
                raise CancelledError
            batch = range(start, min(start + size, step_count))
            start_time = time.monotonic()
            yield batch
            seconds = max(time.monotonic() - start_time, 1e-9)
            start, size = batch.stop, max(1, int(size * min(4, _BATCH_SECONDS / seconds)))
            self.advance(len(batch))

    def iter_steps(self, step_count: int) -> Iterator[int]:
        for batch in self.iter_batches(step_count):
            yield from batch

    def advance(self, step_count: int) -> None:
        if not self.is_visible:
            return
        with self._lock:
            self._completed += step_count
            # The clock starts after the first batch, which may include compilation.
            self._start_time = self._start_time or time.monotonic()
            if time.monotonic() - self._start_time < _DISPLAY_DELAY_SECONDS:
                return
            if self._display is None:
                from rich import console, progress

                stderr = console.Console(stderr=True)
                self._display = progress.Progress(console=stderr, redirect_stdout=False)
                self._display.start()
            if self._stage not in self._task_ids:
                self._task_ids[self._stage] = self._display.add_task(self._stage)
            task_id = self._task_ids[self._stage]
            self._display.update(task_id, completed=self._completed, total=self._total)
