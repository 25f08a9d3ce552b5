"""Staging directories, so that output files appear complete or not at all."""

import contextlib
import os
import platform
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from bayeszoo.core.errors import InputError

_PREFIX = ".bayeszoo-staging-"
_HOST_PREFIX = f"{_PREFIX}{zlib.crc32(os.fsencode(platform.node())):08x}-"
_OTHER_HOST_TIMEOUT_SECONDS = 24 * 3600


@contextlib.contextmanager
def stage_output_directory(output_directory: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a staging directory. Its files move to `folder` once all are flushed to disk."""
    try:
        _remove_abandoned_directories(output_directory)
        with (
            tempfile.TemporaryDirectory(prefix=_HOST_PREFIX, dir=output_directory) as name,
            FileLock(Path(name, "lock")),
        ):
            (staging := Path(name, "files")).mkdir()
            yield staging
            sources = sorted(staging.iterdir())
            for source in sources:
                with source.open("rb+") as file:
                    os.fsync(file.fileno())
            targets = [output_directory / source.name for source in sources]
            if conflicts := [t for t in targets if t.is_dir() or (t.exists() and not overwrite)]:
                fallback = staging.rename(output_directory / f"results-{name.rpartition('-')[2]}")
                raise InputError(
                    f"{conflicts[0]} already exists, so the results are in {fallback}."
                )
            for source, target in zip(sources, targets, strict=True):
                source.replace(target)
    except OSError as error:
        raise OSError(f"Cannot write to {output_directory}: {error.strerror or error}.") from error


def _remove_abandoned_directories(output_directory: Path) -> None:
    """The operating system releases the lock of a killed process."""
    for directory in output_directory.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):  # includes the Timeout for a lock that is held
            if _is_removal_candidate(directory):
                with FileLock(directory / "lock", blocking=False):
                    shutil.rmtree(directory / "files")
                shutil.rmtree(directory)


def _is_removal_candidate(directory: Path) -> bool:
    # "files" is created after the lock is acquired, so a run that is starting is never a candidate.
    if directory.is_symlink() or {path.name for path in directory.iterdir()} != {"lock", "files"}:
        return False
    # A network file system may not share locks between hosts.
    age = time.time() - (directory / "files").stat().st_mtime
    return directory.name.startswith(_HOST_PREFIX) or age > _OTHER_HOST_TIMEOUT_SECONDS
