"""The decorators that compile inner loops with Numba."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

_INFERENCE_DIRECTORY = Path(__file__).parents[1]
_SHARED_PACKAGES = ("numerics", "conjugate")


@functools.cache
def _hash_sources(package: str) -> str:
    """Hash the compiled code that a function in this subpackage of `inference` can call."""
    paths = [
        path
        for name in (*_SHARED_PACKAGES, package)
        for path in sorted((_INFERENCE_DIRECTORY / name).rglob("*.py"))
    ]
    sources = [
        source for path in paths if b"numba" in (source := path.read_bytes()) or b"@jit_" in source
    ]
    return hashlib.sha256(b"".join(sources)).hexdigest()


class _PackageCache(FunctionCache):
    """Adds tracking of callees in other files, and recovery from damage, to Numba's cache."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        package = self._py_func.__module__.removeprefix("bayeszoo.inference.").partition(".")[0]
        return (*super()._index_key(sig, codegen), _hash_sources(package))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise any type
            self._discard_index()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:
            # The index is written first, so it may now refer to another version's data file.
            self._discard_index()

    def _discard_index(self) -> None:
        try:
            Path(self._cache_file._index_path).unlink(missing_ok=True)
        except OSError:
            self.disable()


def _jit_with_options[F: Callable[..., Any]](function: F, **options: Any) -> F:
    # Kernels never allocate, so they need no atomic reference counts. The defaults are explicit
    # because a function would otherwise inherit its first caller's.
    defaults = {"_nrt": False, "fastmath": False, "forceinline": False, "no_cpython_wrapper": True}
    common = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(**common | defaults | options)(function)


def jit_entry_point[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls, and cache its machine code on disk."""
    compiled: Any = _jit_with_options(function, no_cpython_wrapper=False)
    with contextlib.suppress(RuntimeError):  # no cache directory is writable
        compiled._cache = _PackageCache(function)
    return compiled


def jit_function[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only compiled code calls."""
    return _jit_with_options(function)


def jit_inline[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that is inlined, so that its caller's loop can be vectorized."""
    return _jit_with_options(function, forceinline=True)


def jit_reduction[F: Callable[..., Any]](function: F) -> F:
    """Compile a function whose sums may be reassociated, as vectorization requires."""
    return _jit_with_options(function, fastmath={"reassoc", "nsz"})
