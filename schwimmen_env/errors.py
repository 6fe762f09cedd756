"""The error for a caller's mistake, and the checks that raise it."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral

_MAX_MESSAGE = 700


class InputError(ValueError):
    """A bad action, option or file. The command line prints it without a traceback."""

    def __init__(self, message: object = "") -> None:
        # A message quotes the value at fault, which can fill a file.
        text, half = str(message), _MAX_MESSAGE // 2
        super().__init__(text if len(text) <= _MAX_MESSAGE else f"{text[: half - 5]} ... {text[-half:]}")


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`. It offers the nearest one."""
    names = list(known)
    nearest = get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}")


def one_of(kind: str, name: object, known: Iterable[str]) -> str:
    """`name` as `known` spells it, whatever its letter case."""
    names = list(known)
    for candidate in names:
        if isinstance(name, str) and name.strip().lower() == candidate.lower():
            return candidate
    raise unknown(kind, name, names)


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """`value` as an int, if it is one from `low` to `high`."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
    span = f"of {low} or more" if high is None else f"from {low:,} to {high:,}"
    # Python refuses to print an integer of thousands of digits.
    given = "a number that large" if isinstance(value, int) and value.bit_length() > 256 else repr(value)
    raise InputError(f"{name} must be a whole number {span}, not {given}")


def missing_library(library: str, extra: str | None = None) -> str:
    """What to install. The package is not on PyPI, so its name alone would find nothing, or somebody else's."""
    source, target = (f'the extra "{extra}"', f'".[{extra}]"') if extra else ("the full install", ".")
    return f"{library} is not installed. It comes with {source}: in a clone, run pip install {target}"
