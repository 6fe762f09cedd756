"""Games as SVG, which is how Pgx shows a state in a notebook."""

import math

import jax
import numpy as np
import svgwrite
from pgx._src.visualizer import global_config

from schwimmen_env.cards import members
from schwimmen_env.pgx.state import DEALERS_CHOICE, SHOWDOWN, Game
from schwimmen_env.render.moves import card_labels

WIDTH, LINE = 380, 22
COLOURS = {"light": ("white", "black"), "dark": ("#1e1e1e", "whitesmoke")}


def drawing(games: Game, color_theme: str | None, scale: float | None) -> str:
    """One game, or a batch of them in a grid."""
    games = jax.device_get(games)
    panels = [rows_of(jax.tree.map(lambda leaf, at=at: leaf[at], games)) for at in np.ndindex(games.phase.shape)]
    across, height = math.ceil(math.sqrt(len(panels))), LINE * (len(panels[0]) + 1)
    size = np.array([WIDTH * across, height * math.ceil(len(panels) / across)])
    paper, ink = COLOURS[color_theme or global_config.color_theme]
    svg = svgwrite.Drawing(size=(size * (scale or global_config.scale)).tolist(), fill=ink, font_family="sans-serif")
    svg.viewbox(0, 0, *size.tolist())
    for index, rows in enumerate(panels):
        left, top = WIDTH * (index % across), height * (index // across)
        svg.add(svg.rect((left, top), (WIDTH, height), fill=paper, stroke="gray"))
        for line, row in enumerate(rows, 1):
            for indent, text in zip((10, 85, 190), row, strict=True):
                svg.add(svg.text(text, (left + indent, top + LINE * line), font_size=14))
    return str(svg.tostring())


def rows_of(game: Game) -> list[tuple[str, str, str]]:
    """A name, the cards and a note, for the table and for each seat."""
    match = game.match
    table = "middle" if game.phase == DEALERS_CHOICE else "table"
    rows = [(table, card_labels(members(game.table)), f"round {match.round + 1}, stock {len(members(game.stock))}")]
    for seat, hand in enumerate(game.hands):
        pointer = " ◀" if seat == game.mover and game.phase != SHOWDOWN else ""
        notes = [f"tokens {match.tokens[seat]}" if match.in_play[seat] else "out"]
        notes += [note for note, holder in (("dealer", match.dealer), ("knocked", game.knocker)) if holder == seat]
        rows.append((f"seat {seat}{pointer}", card_labels(members(hand)), ", ".join(notes)))
    return rows
