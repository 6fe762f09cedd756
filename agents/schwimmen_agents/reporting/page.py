"""A report is a list of blocks. It prints as text, or becomes one web page that needs no other file or script."""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import NamedTuple, TypeAlias

from schwimmen_agents.reporting.text import aligned, printable
from schwimmen_env.support.files import FilePath, write_whole


@dataclass(frozen=True)
class Cell:
    """A figure, with its interval in small print. `style` is a class of the page."""

    text: str
    small: str = ""
    style: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.small}".strip()


class Table(NamedTuple):
    """The first `text_columns` name a row. `bars` has each row's low end, value and high end, for the page to draw."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    caption: str = ""
    text_columns: int = 1
    bars: Sequence[Sequence[float]] = ()

    def __str__(self) -> str:
        return f"{self.caption}\n" * bool(self.caption) + aligned([self.header, *self.rows], self.text_columns)


class Note(NamedTuple):
    """Lines of text. `style` is a class of the page."""

    text: str
    style: str = "note"

    def __str__(self) -> str:
        return self.text


class Picture(NamedTuple):
    """For the page alone."""

    title: str
    data: bytes
    kind: str = "png"


class Section(NamedTuple):
    """Blocks under a heading, for the page alone. With `is_open` true or false the reader can fold it."""

    title: str
    blocks: Sequence["Block"]
    is_open: bool | None = None


Block: TypeAlias = Table | Note | Picture | Section


def as_text(blocks: Iterable[Block]) -> str:
    """The tables and notes. Nothing is cut to fit a width."""
    return "\n\n".join(str(block) for block in blocks if isinstance(block, Table | Note))


def write_page(path: FilePath, title: str, blocks: Iterable[Block]) -> None:
    """Write the blocks as HTML."""
    import jinja2

    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    templates.filters.update(printable=printable, base64=lambda data: base64.b64encode(data).decode())
    template = templates.from_string(files(__package__).joinpath("page.html.jinja").read_text("utf-8"))
    write_whole(path, template.render(title=title, blocks=blocks))
