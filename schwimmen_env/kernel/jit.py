"""Compiles functions with Numba, and caches them without ever serving stale rules."""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_KERNEL = Path(__file__).parent
_KERNEL_SOURCES = (*sorted(_KERNEL.glob("*.py")), _KERNEL.parent / "actions.py", _KERNEL.parent / "cards.py")
_fingerprints: dict[str, str] = {}


def compiled(function: Function) -> Function:
    """Compile a function that allocates no array and returns only numbers.

    That lets Numba drop its reference counts, which would cost more than the rules do.
    """
    return _compile(function)


def inlined(function: Function) -> Function:
    """Like `compiled`, for a small function that should melt into its callers."""
    return _compile(function, forceinline=True)


def _compile(function: Function, **options: object) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    # Numba checks only the function's own file, but names the cache file after the function.
    function.__qualname__ += f"_{_fingerprint(function)}"
    settings = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
    try:
        return cast(Function, numba.njit(cache=True, **settings)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        return cast(Function, numba.njit(**settings)(function))


def _fingerprint(function: Callable[..., Any]) -> str:
    """A hash of the kernel, the function's file, and each module with compiled code that the file imports."""
    module = function.__module__
    if module not in _fingerprints:
        imported = {_module_of(value) for value in function.__globals__.values()}
        parts = [_fingerprints[name] for name in sorted(imported & _fingerprints.keys())]
        own = Path(function.__code__.co_filename)
        sources = (*_KERNEL_SOURCES, own) if own.is_file() else _KERNEL_SOURCES
        _fingerprints[module] = hashlib.sha256("".join([*parts, *map(_digest, sources)]).encode()).hexdigest()[:10]
    return _fingerprints[module]


def _module_of(value: object) -> str:
    return value.__name__ if isinstance(value, ModuleType) else str(getattr(value, "__module__", ""))


@cache
def _digest(source: Path) -> str:
    return hashlib.sha256(source.read_bytes()).hexdigest()


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, when one of our functions is not in the cache."""

    said = False

    def on_start(self, compilation: Any) -> None:
        if not self.said and compilation.data["dispatcher"].py_func.__module__ in _fingerprints:
            self.said = True
            print("schwimmen: compiling with Numba; this takes some seconds, and is cached.", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        """Numba requires this method."""


event.register("numba:compile", _CompileNotice())
