"""A player from the user's own code: `my_module:MyPlayer`, or `path/to/file.py:MyPlayer`."""

import importlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from schwimmen_env.errors import InputError, unknown
from schwimmen_env.players import Player
from schwimmen_env.players.failures import attributed_to
from schwimmen_env.support.files import as_path


def import_player(name: str, seed: int | None = None) -> Player:
    """After the colon comes a player, or a class or function that makes one. That gets `seed` if it takes one."""
    with attributed_to(name):
        found = import_named(name)
        if callable(found) and (isinstance(found, type) or not isinstance(found, Player)):
            found = found(seed=seed) if _takes_seed(found) else found()
        if not isinstance(found, Player):
            raise InputError(
                f"a player needs a method act(observations, action_masks), and {type(found).__name__} has none"
            )
        return found


def import_named(name: str) -> object:
    """What `module:Name` or `file.py:Name` stands for. The module may lie in the current folder."""
    module_name, _, attribute = (part.strip() for part in name.rpartition(":"))
    if not module_name or not attribute:
        raise InputError("name a module and a class, as in my_module:MyClass")
    found: object = _import(module_name)
    for part in attribute.split("."):
        if not hasattr(found, part):
            raise unknown("name", part, [known for known in dir(found) if not known.startswith("_")][:20])
        found = getattr(found, part)
    return found


def _takes_seed(factory: object) -> bool:
    try:
        return "seed" in inspect.signature(factory).parameters  # type: ignore[arg-type]
    except ValueError:  # a built-in has no signature
        return False


def _import(name: str) -> ModuleType:
    folder, file = Path.cwd(), None
    if name.endswith(".py"):
        file = as_path(name).resolve()
        if not file.is_file():
            raise InputError(f"there is no file {name}")
        folder, name = file.parent, file.stem
    elif not all(part.isidentifier() for part in name.split(".")):
        raise InputError(f"there is no such file or folder, and {name!r} is no module's name")
    elif (folder / f"{name}.py").is_file():
        file = (folder / f"{name}.py").resolve()
    with searched_first(folder):
        try:
            module = importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise
            raise InputError(f"there is no module {name!r} in this folder or among the installed packages") from None
    origin = getattr(module, "__file__", None)
    if file is not None and (origin is None or Path(origin).resolve() != file):
        raise InputError(f"another module named {name!r} is in use ({origin or 'built in'}): rename {file.name}")
    return module


@contextmanager
def searched_first(folder: Path) -> Iterator[None]:
    """Afterwards the folder is searched last, so that the module's late imports work and shadow no library."""
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
