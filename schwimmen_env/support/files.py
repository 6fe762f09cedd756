"""The one way to take a user's path, to read a file, and to write one."""

import json
import os
import re
import secrets
import shutil
import tempfile
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from schwimmen_env.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]

MAX_SETTINGS_BYTES = 1 << 20
# tomllib takes time and memory by the square of a dotted key's length.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")


def as_path(path: FilePath) -> Path:
    """A path as a shell would read it, which expands no `~` in `--out=~/x`."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fspath(path):
        raise InputError(f"{path!r} is not a path")
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises on a name like `~draft`


def read_bytes(path: FilePath, limit: int) -> bytes:
    """A whole file, refused unread if it has more than `limit` bytes."""
    file = as_path(path)
    try:
        if file.stat().st_size <= limit:
            with file.open("rb") as stream:
                # A pipe reports no size, so the read is bounded too.
                data = stream.read(file.stat().st_size + 1 if file.is_file() else limit + 1)
            if len(data) <= limit:
                return data
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    raise InputError(f"{path} is larger than the limit of {limit:,} bytes")


def text_of(data: bytes, source: object) -> str:
    """The text of a file in UTF-8, or in the encoding that its byte-order mark names."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError:
        raise not_utf_8(source) from None


def not_utf_8(source: object) -> InputError:
    """The error for a file whose bytes cannot be decoded. To guess its encoding would garble names in silence."""
    return InputError(f"cannot read {source} as text: save it as UTF-8")


def check_format(source: object, version: object, newest: int = 1) -> None:
    """Refuse a stored file's format version unless it is one from 1 to `newest`."""
    if type(version) is not int or not 1 <= version <= newest:
        advice = "upgrade schwimmen" if type(version) is int and version > newest else "it is damaged"
        raise InputError(f"{source} has format version {version!r}, and this release reads up to {newest}: {advice}")


def read_settings(path: FilePath, limit: int = MAX_SETTINGS_BYTES) -> dict[str, Any]:
    """The table in a TOML file, or the object in a JSON file."""
    text = text_of(read_bytes(path, limit), path).replace("\r\n", "\n").replace("\r", "\n")
    is_json = Path(path).suffix.lower() == ".json" or text.lstrip().startswith("{")
    if not is_json and _DEEP_KEY.search(text):
        raise InputError(f"{path} has a dotted key past the limit of 32 parts")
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


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[FilePath | None] = ()) -> None:
    """Refuse, before the work, an output that cannot be written, is named twice, or is one of the `inputs`."""
    taken = {_real(path) for path in inputs if path}
    for path in (path for path in outputs if path is not None):
        file = _real(path)
        if file in taken:
            raise InputError(f"cannot write {path}: this command reads or writes that file already")
        if as_path(path).exists() and not file.is_file():
            raise InputError(f"cannot write {path}: it is a folder or a device, not a file")
        if file.exists() and not os.access(file, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only")
        try:
            tempfile.TemporaryFile(dir=file.parent).close()  # permissions alone do not tell
        except OSError:
            raise InputError(f"cannot write {path}: its folder is missing or read-only") from None
        taken.add(file)


def check_kind(path: FilePath | None, kind: str, beginning: bytes) -> None:
    """Refuse to replace a file that is no `kind`. Such a file begins as the regular expression `beginning` says."""
    if path is not None and as_path(path).is_file():
        with as_path(path).open("rb") as stream:
            if (head := stream.read(1024)) and not re.match(beginning, head, re.DOTALL):
                raise InputError(f"cannot write {path}: that would replace a file that is no {kind}")


def _real(path: FilePath) -> Path:
    return Path(os.path.realpath(as_path(path)))


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A stream that becomes the file when the block ends well. A crash or a full disk leaves the old file.

    A symbolic link is written through, and the file keeps its mode.
    """
    check_outputs([path])
    file = _real(path)
    draft = file.with_name(f".{file.name[:50]}.{secrets.randbits(63)}.tmp")
    try:
        with draft.open("xb") as stream:
            with suppress(OSError):  # there is no old file, or its disk knows no modes
                shutil.copymode(file, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: FilePath, data: bytes | str) -> None:
    """Write a file, whole or not at all."""
    try:
        with replacing(path) as stream:
            stream.write(data.encode(errors="backslashreplace") if isinstance(data, str) else data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def write_json(path: FilePath, value: object) -> None:
    """Write indented JSON, whole or not at all."""
    write_whole(path, json.dumps(value, indent=2, allow_nan=False) + "\n")


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Make a folder and keep other writers out. The system releases the lock when the process dies."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder} is in use by another process") from None
    with held:
        for leftover in folder.rglob(".*.tmp"):
            if re.fullmatch(r"\..+\.\d+\.tmp", leftover.name):
                leftover.unlink()
        yield
