"""Running independent jobs in threads, or on a user's executor."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from typing import Any

from bayeszoo.core.errors import InputError
from bayeszoo.core.progress import Progress
from bayeszoo.core.validation import format_value
from bayeszoo.core.warning_filters import preserve_warning_filters


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], cores: int, progress: Progress
) -> list[Result]:
    """Apply a function that releases the GIL. An error or Ctrl-C cancels the other threads."""
    if cores == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(cores) as pool:
        try:
            futures = [pool.submit(function, item) for item in items]
            for future in as_completed(futures):
                future.result()  # raises as soon as any thread has failed
            return [future.result() for future in futures]
        except BaseException:
            progress.cancel()
            pool.shutdown(cancel_futures=True)
            raise


def _call_or_return_error[Result](
    function: Callable[..., Result], *arguments: Any
) -> Result | Exception:
    try:
        with preserve_warning_filters():
            return function(*arguments)
    except Exception as error:
        return error


def run_jobs[Result](
    function: Callable[..., Result],
    jobs: Sequence[tuple[Any, ...]],
    executor: Executor | None,
    title: str,
    progressbar: bool,
) -> list[Result | Exception]:
    """Return `function(*job)` for each job in order, or the exception that it raised."""
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            "executor must be a concurrent.futures.Executor, such as Dask's "
            f"client.get_executor(), got {format_value(executor)}."
        )
    with Progress(progressbar) as progress, preserve_warning_filters():
        progress.start_stage(title, len(jobs))
        if executor is None:
            indices = progress.iter_steps(len(jobs))
            return [_call_or_return_error(function, *jobs[index]) for index in indices]
        futures: list[Future[Any] | Exception] = []
        try:
            for job in jobs:
                arguments = _call_or_return_error, function, *job
                futures.append(_call_or_return_error(executor.submit, *arguments))
            for _ in as_completed(f for f in futures if not isinstance(f, Exception)):
                progress.advance(1)
        except BaseException:
            for future in futures:
                if not isinstance(future, Exception):
                    future.cancel()
            raise
    return [f if isinstance(f, Exception) else _call_or_return_error(f.result) for f in futures]
