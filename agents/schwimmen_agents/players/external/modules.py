"""A player from the user's own code: `my_module:MyPlayer`, or `path/to/file.py:MyPlayer`."""

import importlib
import inspect
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from types import ModuleType

from schwimmen_env.errors import InputError, unknown
from schwimmen_env.players import Player
from schwimmen_env.players.failures import attributed_to, is_users_code
from schwimmen_env.support.files import as_path

_STARTED = time.time()
_imported: dict[Path, tuple[Path, bytes]] = {}
"""For each file that was imported here, the player's folder and the text that ran."""


def import_player(name: str, seed: int | None = None) -> Player:
    """After the colon comes a player, or a class or function that makes one. That gets `seed` if it takes one."""
    with attributed_to(name):
        found = import_named(name)
        if callable(found) and (isinstance(found, type) or not isinstance(found, Player)):
            found = found(seed=seed) if "seed" in inspect.signature(found).parameters else found()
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


def _import(name: str) -> ModuleType:
    if name.endswith(".py"):
        if not (file := as_path(name).resolve()).is_file():
            raise InputError(f"there is no file {name}")
        folder, name = file.parent, file.stem
    elif all(part.isidentifier() for part in name.split(".")):
        folder, file = Path.cwd(), Path(f"{name}.py").resolve()
    else:
        raise InputError(f"there is no such file or folder, and {name!r} is no module's name")
    with searched_first(folder):
        if not PathFinder.find_spec(package := name.partition(".")[0], [str(folder)]):
            if package not in sys.modules and not find_spec(package):
                raise InputError(f"there is no module {name!r} in this folder or among the installed packages")
            return importlib.import_module(name)
        _forget_outdated(folder)
        module = importlib.import_module(name)
    if file.is_file() and _file_of(module) != file:
        raise InputError(f"another module named {name!r} is in use, {module}: rename {file.name}")
    _imported.update({own: (folder, own.read_bytes()) for own in _namesakes(folder).values()})
    for own, (its_folder, _) in _imported.items():
        _check_late_imports(own, its_folder)
    return module


def _file_of(module: object) -> Path:
    return Path(getattr(module, "__file__", None) or "").resolve()


def _namesakes(folder: Path) -> dict[str, Path]:
    """The files of the user's modules that Python has imported under a name that `folder` has too."""
    names = {entry.name.removesuffix(".py") for entry in folder.iterdir()} - {"__main__"}
    files = {name: _file_of(it) for name, it in sys.modules.copy().items() if name.partition(".")[0] in names}
    return {name: file for name, file in files.items() if is_users_code(file)}


def _forget_outdated(folder: Path) -> None:
    """Python imports a name once. Make it import the folder's names anew if one was edited, or came from elsewhere."""
    packages, is_outdated = set(), False
    for name, file in _namesakes(folder).items():
        packages.add(package := name.partition(".")[0])
        is_outdated |= folder / package not in (file.with_suffix(""), *file.parents)
        if not file.is_file() or _is_edited(file):
            Path(cache_from_source(str(file))).unlink(missing_ok=True)  # its date tells only whole seconds apart
            is_outdated = True
    for name in [name for name in sys.modules if is_outdated and name.partition(".")[0] in packages]:
        del sys.modules[name]


def _is_edited(file: Path) -> bool:
    return file.read_bytes() != _imported[file][1] if file in _imported else file.stat().st_mtime > _STARTED


def _check_late_imports(file: Path, folder: Path, through: tuple[Path, ...] = ()) -> None:
    """Refuse if an import that runs during play would get another folder's module in place of its own.

    Those are the indented imports, and all imports of a file that is itself imported late, `through` such files.
    """
    indent = r"[ \t]*" if through else r"[ \t]+"
    source = file.read_text(errors="replace") if file.is_file() else ""
    for name in re.findall(rf"^{indent}(?:from|import) +(\w+)", source, re.MULTILINE):
        own = PathFinder.find_spec(name, [str(folder)])
        found = own and find_spec(name)
        if not (own and own.origin and found and found.origin and is_users_code(origin := Path(found.origin))):
            continue
        if origin.resolve() != Path(own.origin).resolve():
            raise InputError(f"{file} may import {name} late, and get {origin}: import it at the top, or rename it")
        if name not in sys.modules and origin not in through:
            _check_late_imports(origin, folder, (*through, origin))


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
