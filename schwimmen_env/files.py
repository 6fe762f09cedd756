"""Reading the small text files that people write, and writing files that are never seen half done."""

import codecs
import json
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from schwimmen_env.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]

MAX_SETTINGS_BYTES = 1 << 20


def read_bytes(path: FilePath, limit: int) -> bytes:
    """A whole file, refused unread if it has more than `limit` bytes."""
    file = Path(path)
    try:
        if file.stat().st_size <= limit:
            with file.open("rb") as stream:
                # A pipe reports no size, so the read is bounded too.
                data = stream.read(file.stat().st_size + 1 if file.is_file() else limit + 1)
            if len(data) <= limit:
                return data
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"cannot read {path!r}: {error}") from None
    raise InputError(f"{path} is larger than the limit of {limit:,} bytes")


def read_text(path: FilePath, limit: int = MAX_SETTINGS_BYTES) -> str:
    """Text as editors save it: UTF-8, UTF-16 or Windows-1252, with or without a BOM, with any line ends."""
    data = read_bytes(path, limit)
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if wide else ("utf-8-sig", "cp1252"):
        try:
            return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path} is not a text file")


def read_settings(path: FilePath, limit: int = MAX_SETTINGS_BYTES) -> dict[str, Any]:
    """The table in a TOML file, or the object in a JSON file."""
    text = read_text(path, limit)
    is_json = Path(path).suffix.lower() == ".json" or text.lstrip().startswith("{")
    try:
        settings = json.loads(text, object_pairs_hook=without_repeats) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid {'JSON' if is_json else 'TOML'}: {error}") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} must hold a JSON object")
    return settings


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook`: Python's JSON reader would let the last of two values win in silence."""
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise InputError(f"the key {key!r} is given twice")
        table[key] = value
    return table


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A stream under a temporary name, renamed when the block ends well. A crash or a full disk leaves the old file."""
    file = Path(path)
    temporary = file.with_name(f".{file.name}.{os.getpid()}.tmp")
    try:
        with temporary.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(file)
    finally:
        temporary.unlink(missing_ok=True)


def write_whole(path: FilePath, data: bytes | str) -> None:
    """Write a file, whole or not at all."""
    try:
        with replacing(path) as stream:
            stream.write(data.encode() if isinstance(data, str) else data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def write_json(path: FilePath, value: object) -> None:
    """Write indented JSON, whole or not at all."""
    write_whole(path, json.dumps(value, indent=2, allow_nan=False) + "\n")
