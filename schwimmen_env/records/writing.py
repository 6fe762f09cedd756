"""Writes records one by one, so that memory does not grow with their number."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, Self

from schwimmen_env.records.line import record_line
from schwimmen_env.records.reading import checked_record, parsed_lines
from schwimmen_env.records.record import Record
from schwimmen_env.support.files import FilePath, as_path, check_outputs, replacing

_BY_EVAL = re.compile(r'"source":\s*"eval"\s*}$')


class RecordWriter:
    """`with RecordWriter(path) as writer: writer.write(record)`.

    The file gets its name when the block ends. After an error, whatever was at `path` is still there.
    """

    def __init__(self, path: FilePath) -> None:
        self._path = as_path(path)

    def __enter__(self) -> Self:
        self._file = replacing(self._path)
        self._stream = self._file.__enter__()
        return self

    def write(self, record: Record) -> None:
        """Add one game. It is taken on trust: `record.check()` replays it."""
        self._stream.write(record_line(record).encode("ascii"))

    def __exit__(self, *error: Any) -> None:
        self._file.__exit__(*error)


class SharedRecords:
    """A file that commands add their games to, also at the same time. One with anything else in it is refused."""

    def __init__(self, path: FilePath) -> None:
        check_outputs([path])
        self._path, self._saved = as_path(path).resolve(), ""
        self._others = {line for line in self._lines() if not _BY_EVAL.search(line)}

    def save(self, record: Record) -> None:
        """Add a game, or bring the one saved before up to date."""
        outdated = [self._saved]  # once only: another game may read the same
        self._rewrite(lambda line: line in outdated and bool(outdated.pop()), [record_line(record)])
        self._saved = record_line(record)

    @contextmanager
    def evaluation(self) -> Iterator[Callable[[Record], None]]:
        """A function that takes games. When the block ends well, they replace those of an earlier evaluation."""
        repeated: set[str] = set()  # the first release left its games unmarked

        def write(record: Record) -> None:
            repeated.update(self._others & {record_line(record)})
            draft.write(record_line(record, source="eval"))

        with tempfile.TemporaryFile("w+", dir=self._path.parent) as draft:
            yield write
            draft.seek(0)
            self._rewrite(lambda line: line in repeated or _BY_EVAL.search(line), draft)

    def _rewrite(self, is_outdated: Callable[[str], object], new: Iterable[str]) -> None:
        from filelock import FileLock

        with FileLock(self._path.with_name(f".{self._path.name[:50]}.lock")), replacing(self._path) as stream:
            stream.writelines(map(str.encode, chain((old for old in self._lines() if not is_outdated(old)), new)))

    def _lines(self) -> Iterable[str]:
        def vetted(text: str) -> str:
            if not _BY_EVAL.search(text):  # there can be millions of those
                checked_record(text)
            return text + "\n"

        return parsed_lines(self._path, vetted) if self._path.exists() and self._path.stat().st_size else ()
