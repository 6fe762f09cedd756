"""Writes records one by one, so that memory does not grow with their number."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from schwimmen_env.records.line import record_line
from schwimmen_env.records.reading import line_value, parsed_lines, read_records
from schwimmen_env.records.record import Record
from schwimmen_env.support.files import FilePath, as_path, check_outputs, replacing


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
    """A record file that commands add their games to, also at the same time. No game in it is ever lost."""

    def __init__(self, path: FilePath) -> None:
        check_outputs([path])
        self._path, self._saved = as_path(path).resolve(), ""
        if sum(1 for _ in self._lines()):  # a file of another kind is refused before any game is played
            next(read_records(path))

    def save(self, record: Record) -> None:
        """Add a game that is under way, in place of its earlier state."""
        self._rewrite(Counter([hash(self._saved)]), [record_line(record)])
        self._saved = record_line(record)

    @contextmanager
    def evaluation(self) -> Iterator[Callable[[Record], None]]:
        """A function that takes games. When the block ends, however it ends, the file ends with them.

        A game that the file holds already moves there, so the same evaluation run twice leaves each game once. A full
        disk is raised only after the block, which may be earning a score.
        """
        descriptor, draft = tempfile.mkstemp(".jsonl", f"{self._path.stem[:50]}-", self._path.parent)
        failures: list[OSError] = []

        def write(record: Record) -> None:
            try:
                line = record_line(record).encode()
                while line and not failures:
                    line = line[os.write(descriptor, line) :]
            except OSError as error:
                failures.append(error)

        try:
            yield write
        finally:
            os.close(descriptor)
            try:
                if failures:
                    raise failures[0]
                self._add(Path(draft))
            except OSError as error:
                raise OSError(f"cannot write {self._path}: {error.strerror}. The games so far are in {draft}") from None

    def _add(self, draft: Path) -> None:
        if draft.stat().st_size:
            known = set(map(hash, self._lines()))
            with draft.open() as lines:
                repeated = Counter(key for key in map(hash, lines) if key in known)
                lines.seek(0)
                self._rewrite(repeated, lines)
        draft.unlink()

    def _rewrite(self, outdated: Counter[int], new: Iterable[str]) -> None:
        """`outdated` counts the lines to leave out, by their hashes."""
        from filelock import FileLock

        with FileLock(self._path.with_name(f".{self._path.name[:50]}.lock")), replacing(self._path) as stream:
            for line in self._lines():
                if outdated[hash(line)]:
                    outdated[hash(line)] -= 1
                else:
                    stream.write(line.encode())
            stream.writelines(map(str.encode, new))

    def _lines(self) -> Iterable[str]:
        def as_written(text: str) -> str:
            line_value(text)  # there can be millions, too many to replay
            return text.replace(',"source":"eval"}', "}") + "\n"  # a mark that one release wrote

        return parsed_lines(self._path, as_written) if self._path.exists() and self._path.stat().st_size else ()
