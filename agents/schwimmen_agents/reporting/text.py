"""Users' names and tables, as plain text and as CSV."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from schwimmen_env.support.files import FilePath, write_whole


def printable(name: str) -> str:
    """A name with its control characters spelled out, so that it can neither steer a terminal nor break a line."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in name)


def aligned(rows: Sequence[Sequence[object]], text_columns: int = 1) -> str:
    """The first columns are set left, and the figures right."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        for at, cell in enumerate(row):
            gap = " " * (widths[at] - cell_len(cell))
            row[at] = cell + gap if at < text_columns else gap + cell
    return "\n".join("  ".join(row).rstrip() for row in cells)


def write_rows(path: FilePath, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], **dialect: Any) -> None:
    """Write the `columns` of each row as CSV. `dialect` goes to `csv.writer`."""
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows([columns, *([_inert(row.get(key)) for key in columns] for row in rows)])
    write_whole(path, stream.getvalue())


def _inert(cell: object) -> object:
    """A spreadsheet would run a cell that begins like a formula. An apostrophe makes it text."""
    if not isinstance(cell, str):
        return cell
    return "'" * printable(cell).lstrip().startswith(("=", "+", "-", "@")) + printable(cell)
