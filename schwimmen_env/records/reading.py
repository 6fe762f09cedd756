"""Reads a record file as people and programs leave it, one game at a time."""

import codecs
import io
import json
import warnings
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.records.line import parse_record
from schwimmen_env.records.record import Record
from schwimmen_env.support.files import FilePath, without_repeats

MAX_LINE_CHARACTERS = 1 << 22
MAX_FILE_BYTES = 1 << 36

_MAX_MESSAGE = 400


class CutOffWarning(UserWarning):
    """A record file ends in the middle of a game. The games before it are sound."""


class _CutOffError(InputError):
    pass


def read_records(path: FilePath, skip: int = 0) -> Iterator[Record]:
    """The games in a file, each checked against the rules before it is given. A fault raises, naming its line.

    The first `skip` games are passed over unchecked.
    """
    lines = _lines(path)
    games = sum(1 for _ in islice(lines, whole_number("skip", skip, 0, MAX_FILE_BYTES)))
    for number, text in lines:
        try:
            record = parse_record(_json_value(text))
            record.check()
        except InputError as error:
            if isinstance(error, _CutOffError) and games and next(lines, None) is None:
                warnings.warn(f"{path} is cut off in line {number}: that game is left out", CutOffWarning, stacklevel=2)
                return
            raise InputError(f"{path}, line {number}: {_shortened(str(error))}") from None
        games += 1
        yield record
    if not games:
        raise InputError(f"{path} holds no game")


def count_games(path: FilePath) -> int:
    """How many games a file holds, going by its lines alone."""
    return sum(1 for _ in _lines(path))


def _lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        with Path(path).open("rb") as raw, _as_text(raw) as stream:
            for number in count(1):
                if not (line := stream.readline(MAX_LINE_CHARACTERS + 1)):
                    return
                if len(line.rstrip("\n")) > MAX_LINE_CHARACTERS:
                    raise InputError(f"{path}, line {number}: over the limit of {MAX_LINE_CHARACTERS:,} characters")
                # Files that were joined carry a BOM each, and a crash can leave zeros at the end.
                if text := _mended(line).strip("\ufeff\x00\x1a").strip():
                    yield number, text
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _as_text(raw: io.BufferedReader) -> io.TextIOWrapper:
    if raw.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return io.TextIOWrapper(raw, "utf-16", errors="replace")
    return io.TextIOWrapper(raw, "utf-8", errors="surrogateescape")


def _mended(line: str) -> str:
    """A line that is not UTF-8 is read as Windows-1252."""
    try:
        line.encode()
    except UnicodeEncodeError:
        return line.encode(errors="surrogateescape").decode("cp1252", errors="replace")
    return line


def _json_value(text: str) -> Any:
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


def _shortened(message: str) -> str:
    """A message quotes the value at fault, which can fill a line of the file."""
    half = _MAX_MESSAGE // 2
    return message if len(message) <= _MAX_MESSAGE else f"{message[:half]} ... {message[-half:]}"
