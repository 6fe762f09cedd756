"""Writes records one by one, so that memory does not grow with their number."""

from pathlib import Path
from types import TracebackType
from typing import Self

from schwimmen_env.errors import InputError
from schwimmen_env.records.line import record_line
from schwimmen_env.records.record import Record
from schwimmen_env.support.files import FilePath, replacing


class RecordWriter:
    """`with RecordWriter(path) as writer: writer.write(record)`.

    The file gets its name when the block ends. After an error, whatever was at `path` is still there.
    """

    def __init__(self, path: FilePath) -> None:
        self._path = Path(path)
        if self._path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")

    def __enter__(self) -> Self:
        self._file = replacing(self._path)
        try:
            self._stream = self._file.__enter__()
        except OSError as error:
            raise InputError(f"cannot write {self._path}: {error.strerror}") from None
        return self

    def write(self, record: Record) -> None:
        """Add one game. It is taken on trust: `record.check()` replays it."""
        self._stream.write(record_line(record).encode("ascii"))

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._file.__exit__(kind, error, traceback)
