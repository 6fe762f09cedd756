"""Writes scenes to a terminal or a pipe, and reads the answers."""

import io
import os
import sys
from collections.abc import Iterable, Sequence
from textwrap import fill

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from schwimmen_agents.play.advice import Hint, MoveProbability
from schwimmen_agents.play.review import CostlyMove
from schwimmen_env.cards import SUIT_SYMBOLS, SUITS
from schwimmen_env.render.moves import card_labels
from schwimmen_env.render.scene import Scene, SeatScene

COMMANDS = {"hint": "hint", "help": "help", "h": "help", "?": "help", "rules": "rules"}
COMMANDS |= dict.fromkeys(("quit", "q", "exit"), "quit")

_MAX_LINE = 4096
_ASCII = str.maketrans(SUIT_SYMBOLS + "●░─…", SUITS + "o#-~")


class Screen:
    """Standard output and input. Colour is for terminals, unless NO_COLOR is set."""

    def __init__(self) -> None:
        for stream in (sys.stdin, sys.stdout):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")
        self.is_interactive = sys.stdin.isatty() and sys.stdout.isatty()
        self._console = Console(color_system=None if os.environ.get("NO_COLOR") else "auto", soft_wrap=True)

    def say(self, line: str | Text = "", style: str = "", end: str = "\n") -> None:
        """Write a line, which is never read as markup."""
        text = Text(line, style) if isinstance(line, str) else line
        if isinstance(line, str):
            text.highlight_regex(r"(10|[789JQKA])?[♥♦]", "red")
        if not self._console.encoding.startswith("utf"):
            text.plain = text.plain.translate(_ASCII)
        # On a closed pipe Rich would exit by itself, so it only formats the line.
        with self._console.capture() as captured:
            self._console.print(text, end=end)
        print(captured.get(), end="", flush=True)

    def ask(self, prompt: str) -> str:
        """One line. Raises EOFError at the end of the input."""
        self.say(prompt, "bold", end=" ")
        line = sys.stdin.readline(_MAX_LINE)
        if not (line and self.is_interactive):
            self.say("".join(filter(str.isprintable, line)))
        if not line:
            raise EOFError
        return line

    def tell(self, scene: Scene) -> None:
        """What has just happened, with a heading at a deal and the hands at a showdown."""
        if scene.phase == "dealers_choice":
            self.say()
            self.say(f"── Round {scene.round} ".ljust(60, "─"), "bold cyan")
        for line in scene.news:
            self.say(line, "bold yellow" if line.endswith(" knocked.") else "")
        if scene.verdict:
            self.say()
            self.say("Showdown", "bold")
            self.show(scene)
            for line in scene.verdict:
                self.say(line, "bold")

    def show(self, scene: Scene) -> None:
        """The seats and the table."""
        width = max(6, *(cell_len(seat.name) for seat in scene.seats))
        self.say()
        for index, seat in enumerate(scene.seats):
            self.say(_seat_line(scene, index, set_cell_size(seat.name, width)))
        if not scene.verdict:
            label = "middle" if scene.phase == "dealers_choice" else "table"
            facts = f"stock {scene.stock}" + (f", passes in a row {scene.passes}" if scene.passes else "")
            self.say()
            self.say(Text.assemble(f"  {label:<{width}}  ", _cards(scene.table), (f"       {facts}", "dim")))
        self.say()

    def show_probabilities(self, name: str, moves: Iterable[MoveProbability]) -> None:
        """List a player's probabilities, except those that round to 0%."""
        likely = [f"{move.words} {move.probability:.0%}" for move in moves if move.probability >= 0.005]
        self.say(f"{name} would play: {', '.join(likely)}")

    def advise(self, hints: Sequence[Hint]) -> None:
        """The best move and why, its equals, and what the others cost."""
        best, *others = hints
        self.say(f"Coach: the best move is {best.words}.")
        self._explain(best.reason)
        if equal := [hint.words for hint in others if not hint.cost]:
            self._explain(f"As good, as far as the coach can tell: {', '.join(equal)}.")
        if costly := [f"{hint.words} {hint.cost:.2f}" for hint in others if hint.cost]:
            self._explain(f"What the others cost: {', '.join(costly)}.")

    def review(self, moves: Iterable[CostlyMove]) -> None:
        """What these moves cost, and why."""
        for move in moves:
            where = f"at the table {card_labels(move.table)}" if move.table else "as dealer"
            self.say(
                f"Coach: with {card_labels(move.hand)} {where}, {move.yours} cost {move.cost:.2f}. Best: {move.best}."
            )
            self._explain(move.reason)

    def _explain(self, text: str) -> None:
        self.say(fill(text, 80, initial_indent="  ", subsequent_indent="  "))


def _cards(cards: list[int | None]) -> Text:
    shown = Text()
    for card in cards:
        if card is None:
            shown.append("[░░░]", "bright_blue on blue")
        else:
            label = card_labels([card])
            shown.append(f"[{label:>3}]", f"{'red3' if label[-1] in '♥♦' else 'grey0'} on bright_white")
        shown.append(" ")
    return shown if cards else Text(" " * 18)


def _seat_line(scene: Scene, index: int, name: str) -> Text:
    seat = scene.seats[index]
    line = Text.assemble(("> " if index == scene.to_move else "  ") + name + "  ", _cards(seat.cards))
    line.append(f"{'' if seat.score is None else format(seat.score, 'g'):>4}   ", "bold")
    if scene.is_match:
        line.append(_tokens(seat))
    notes = [("dealer", "dim", seat.is_dealer), ("knocked", "bold yellow", seat.knocked)]
    notes += [("loses", "bold red", seat.loses), ("wins", "bold green", seat.wins)]
    notes += [(seat.last_move, "dim", bool(seat.last_move) and not seat.knocked and not scene.verdict)]
    line.append(Text(", ").join(Text(note, style) for note, style, applies in notes if applies))
    line.rstrip()
    return line


def _tokens(seat: SeatScene) -> Text:
    if not seat.in_play:
        return Text("out".ljust(10), "dim")
    return Text(("●" * seat.tokens or "swimming").ljust(10), "yellow" if seat.tokens else "bright_blue")
