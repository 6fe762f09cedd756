"""Turns a failure in a player's code into a short error that names the player."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from schwimmen_env.errors import InputError

_LIBRARIES = {"schwimmen_agents", "schwimmen_env", "site-packages", "dist-packages"}
_STANDARD_LIBRARY = Path(traceback.__file__).resolve().parent


@contextmanager
def attributed_to(name: str) -> Iterator[None]:
    """Name the player in any error of the block. The original stays attached, with its traceback."""
    try:
        yield
    except InputError as error:
        if repr(name) in str(error):
            raise
        raise InputError(f"player {name!r}: {error}") from error
    except (Exception, SystemExit) as error:
        raise InputError(f"player {name!r} failed: {cause_of(error)}{_place(error)}") from error


def cause_of(error: BaseException) -> str:
    """An error in one line. JAX quotes the traceback of a callback that failed: then the cause is at its end."""
    text = f"{type(error).__name__}: {error}"
    quoted: list[str] = re.findall(r'^  File ".*\n(?:    .*\n)*(\S.*)', text, re.MULTILINE)
    return (quoted[-1] if quoted else text.splitlines()[0]).removesuffix(": ")


def _place(error: BaseException) -> str:
    """The last line of the user's own code that the error passed through."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if is_users_code(file := Path(frame.filename)):
            return f" ({file.name}, line {frame.lineno})"
    return ""


def is_users_code(file: Path) -> bool:
    """Whether a file is Python source that belongs to no installed library."""
    file = file.resolve()
    return file.suffix == ".py" and _LIBRARIES.isdisjoint(file.parts) and not file.is_relative_to(_STANDARD_LIBRARY)
