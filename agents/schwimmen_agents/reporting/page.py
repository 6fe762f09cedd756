"""A report is a list of blocks. It becomes text, a notebook's output, or one web page that needs no other file."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from schwimmen_agents.reporting.charts import PANEL_CURVES, Panel
from schwimmen_agents.reporting.text import aligned, printable
from schwimmen_env.cards import card_id
from schwimmen_env.render.moves import card_labels
from schwimmen_env.render.names import short_names
from schwimmen_env.support.files import FilePath, write_whole

_HEADING = 26


@dataclass(frozen=True)
class Cell:
    """A figure, with its interval in small print. `style` is a class of the page."""

    text: str
    small: str = ""
    style: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.small}".strip()


class ReportTable(NamedTuple):
    """The first `text_columns` name a row. `bars` has each row's low end, value and high end, for the page to draw."""

    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    caption: str = ""
    text_columns: int = 1
    bars: Sequence[Sequence[float]] = ()
    numbered: bool = False

    def __str__(self) -> str:
        rows = [self.header, *self.rows]
        if self.numbered:
            rows = [(str(rank or "#"), *row) for rank, row in enumerate(rows)]
        return f"{self.caption}\n" * bool(self.caption) + aligned(rows, self.text_columns + self.numbered)


class Note(NamedTuple):
    """Lines of text. `style` is a class of the page."""

    text: str
    style: str = "note"

    def __str__(self) -> str:
        return self.text


class CardRows(NamedTuple):
    """A position: rows of cards such as `TH`, and lines of text, each under its label. `command` is there to copy."""

    title: str
    cards: Mapping[str, Sequence[str]]
    lines: Mapping[str, str]
    command: str = ""

    def __str__(self) -> str:
        rows = [
            *((label, card_labels(map(card_id, cards))) for label, cards in self.cards.items()),
            *self.lines.items(),
        ]
        rows += [("Replay", self.command)] * bool(self.command)
        return f"{self.title}\n{aligned([('', *row) for row in rows], 3)}"


class Picture(NamedTuple):
    """An SVG, for the page alone."""

    title: str
    data: bytes


class Section(NamedTuple):
    """Blocks under a heading, for the page alone. With `is_open` true or false the reader can fold it."""

    title: str
    blocks: Sequence["Block"]
    is_open: bool | None = None
    style: str = ""


Block: TypeAlias = ReportTable | Note | CardRows | Picture | Panel | Section


def headings(names: Sequence[str]) -> dict[str, str]:
    """A short heading for each of the ranked `names`. If any had to be shortened, all begin with their rank."""
    labels = short_names(names, _HEADING)
    if all(label == name for name, label in labels.items()):
        return {name: name for name in names}
    return {name: f"{rank}. {labels[name]}" for rank, name in enumerate(names, 1)}


def as_text(blocks: Iterable[Block]) -> str:
    """The tables, notes and cards. Nothing is cut to fit a width."""
    return "\n\n".join(str(block) for block in blocks if isinstance(block, ReportTable | Note | CardRows))


def as_html(blocks: Iterable[Block]) -> str:
    """The tables, notes and cards for a notebook, which brings its own style."""
    return _filled("notebook.html.jinja", blocks=blocks)


def write_page(path: FilePath, title: str, blocks: Iterable[Block]) -> None:
    """Write the blocks as HTML."""
    write_whole(path, _filled("page.html.jinja", title=title, blocks=blocks, panel_curves=PANEL_CURVES))


def _filled(template: str, **values: Any) -> str:
    import jinja2

    loader = jinja2.PackageLoader(__package__)
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    templates.filters.update(printable=printable, base64=lambda data: base64.b64encode(data).decode())
    templates.filters.update(face=lambda card: card_labels([card_id(card)]))
    return templates.get_template(template).render(values)
