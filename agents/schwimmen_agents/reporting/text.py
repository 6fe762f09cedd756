"""Users' names and tables, as plain text."""

from collections.abc import Sequence

from rich.cells import cell_len


def printable(name: str) -> str:
    """A name with its control characters spelled out, so that it can neither steer a terminal nor break a line."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in name)


def aligned(rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """The first columns are set left, and the figures right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        for at, cell in enumerate(row):
            gap = " " * (widths[at] - cell_len(cell))
            row[at] = cell + gap if at < text_columns else gap + cell
    return "\n".join("  ".join(row).rstrip() for row in cells)
