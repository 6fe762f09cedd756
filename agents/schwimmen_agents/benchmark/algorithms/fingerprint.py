"""Tells whether the code of a user's algorithm is still the one that made a result."""

import hashlib
import inspect
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

_OURS = ("schwimmen_agents", "schwimmen_env")


def is_installed(module: ModuleType) -> bool:
    """Whether it belongs to Python or to an installed package."""
    file = Path(getattr(module, "__file__", None) or "")
    return any(file.is_relative_to(sysconfig.get_path(name)) for name in ("purelib", "platlib", "stdlib"))


def fingerprint(found: type) -> str:
    """A hash of the class's file, and of the user's modules that it imports at its top, however indirectly."""
    first = sys.modules[found.__module__]
    package, texts, waiting = _package(first), dict[ModuleType, str](), [first]
    while waiting:
        module = waiting.pop()
        file = Path(getattr(module, "__file__", None) or "")
        is_own = _package(module) not in _OURS and (_package(module) == package or not is_installed(module))
        if module in texts or file.suffix != ".py" or not file.is_file() or not (is_own or module is first):
            continue
        texts[module] = file.read_text("latin-1")  # any bytes will do, and line ends must not count
        waiting += filter(None, map(_home, list(vars(module).values())))
    return hashlib.sha256("\0".join(sorted(texts.values())).encode()).hexdigest()[:16]


def _package(module: ModuleType) -> str:
    return module.__name__.partition(".")[0]


def _home(value: object) -> ModuleType | None:
    return inspect.getmodule(value) if inspect.ismodule(value) or callable(value) else None
