"""Compiles functions with Numba, and caches them without ever serving stale or damaged code."""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(r"^(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)
_fingerprints: dict[str, str] = {}


def compiled(function: Function) -> Function:
    """Compile a function that allocates no array and returns only numbers.

    That lets Numba drop its reference counts (`_nrt`), which makes a batch about a tenth faster and `greedy` a third.
    """
    return _compile(function)


def inlined(function: Function) -> Function:
    """Like `compiled`, for a small function that is to be inlined in its callers."""
    return _compile(function, forceinline=True)


def _compile(function: Function, **options: object) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    # Numba checks only the function's own file, but names the cache file after the function.
    function.__qualname__ += f"_{_fingerprint(function.__module__)}"
    dispatcher = numba.njit(nogil=True, _nrt=False, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache is writable
        dispatcher._cache = _TolerantCache(function)
    return cast(Function, dispatcher)


def _fingerprint(module: str) -> str:
    """A hash of a module, and of every module of ours or with compiled code that it imports, however indirectly."""
    if module not in _fingerprints:
        digests, pending = {}, [module]
        while pending:
            if (name := pending.pop()) not in digests and (file := getattr(sys.modules.get(name), "__file__", None)):
                digests[name], imports = _read_source(file)
                pending += [other for other in imports if other.startswith("schwimmen_") or other in _fingerprints]
        _fingerprints[module] = hashlib.sha256("".join(sorted(digests.values())).encode()).hexdigest()[:10]
    return _fingerprints[module]


@cache
def _read_source(file: str) -> tuple[str, list[str]]:
    """Its hash, and every name in its imports that may be a module."""
    source, imports = Path(file).read_bytes(), []
    for package, names in _IMPORT.findall(source.decode(errors="replace")):
        imports += [package, *(f"{package}.{name}".lstrip(".") for name in re.findall(r"[\w.]+", names))]
    return hashlib.sha256(source).hexdigest(), imports


class _TolerantCache(caching.FunctionCache):  # type: ignore[misc]
    """Compiles again if a cache file is damaged, where Numba's own cache would fail at every start."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            self.flush()
            return None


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
