"""Reads a record file as people and programs leave it, one game at a time."""

import io
import json
import warnings
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import TypeVar

from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.records.line import parse_record
from schwimmen_env.records.record import Record
from schwimmen_env.support.files import FilePath, as_path, not_utf_8, without_repeats

MAX_LINE_CHARACTERS = 1 << 22
MAX_FILE_BYTES = 1 << 36

Parsed = TypeVar("Parsed")


class CutOffWarning(UserWarning):
    """A record file ends in the middle of a game. The games before it are sound."""


class _CutOffError(InputError):
    pass


def read_records(path: FilePath, skip: int = 0) -> Iterator[Record]:
    """The games in a file, each checked against the rules before it is given. A fault raises, naming its line.

    The first `skip` games are passed over unchecked.
    """
    return parsed_lines(path, checked_record, skip)


def parsed_lines(path: FilePath, parse: Callable[[str], Parsed], skip: int = 0) -> Iterator[Parsed]:
    """What `parse` makes of each game's line."""
    lines = numbered_lines(path)
    games = sum(1 for _ in islice(lines, whole_number("skip", skip, 0, MAX_FILE_BYTES)))
    for number, text in lines:
        try:
            parsed = parse(text)
        except InputError as error:
            if isinstance(error, _CutOffError) and games and next(lines, None) is None:
                warnings.warn(f"{path} is cut off in line {number}: that game is left out", CutOffWarning, stacklevel=2)
                return
            raise InputError(f"{path}, line {number}: {error}") from None
        games += 1
        yield parsed
    if not games:
        raise InputError(f"{path} holds no game")


def numbered_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    try:
        if as_path(path).stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        raw = as_path(path).open("rb")
        with io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4))) as stream:
            for number in count(1):
                if not (line := stream.readline(MAX_LINE_CHARACTERS + 1)):
                    return
                if len(line.rstrip("\n")) > MAX_LINE_CHARACTERS:
                    raise InputError(f"{path}, line {number}: over the limit of {MAX_LINE_CHARACTERS:,} characters")
                # Files that were joined carry a BOM each, and a crash can leave zeros at the end.
                if text := line.strip("\ufeff\x00\x1a").strip():
                    yield number, text
    except UnicodeError:
        raise not_utf_8(path) from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def checked_record(text: str) -> Record:
    """The game in one line, if it keeps the rules."""
    record = parse_record(line_value(text))
    record.check()
    return record


def line_value(text: str) -> object:
    """The JSON value of one line."""
    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        stops_short = not text.endswith("}") or error.pos >= len(text) or error.msg.startswith("Unterminated")
        if text.startswith("{") and stops_short and error.msg != "Extra data":
            raise _CutOffError("the line stops short: a record file has one whole game on each line") from None
        raise InputError(f"not a JSON record: {error.msg} at column {error.colno}") from None
    except InputError:
        raise
    except (ValueError, RecursionError):
        raise InputError("not a record: it has a number too long, or is nested too deeply") from None
