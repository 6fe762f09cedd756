"""Reads a round's moves so far, as in `keep, swap 7C AH, knock`, into decisions with their seats."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile

from schwimmen_env.actions import KNOCK, PASS, SWAP_ALL
from schwimmen_env.cards import Card, card_ids, card_text
from schwimmen_env.errors import InputError
from schwimmen_env.options import GameOptions
from schwimmen_env.rules import MAX_CIRCUITS, Rules
from schwimmen_env.state.words import MOVE_WORDS, words_of

SWAP_ONE = -1
"""In place of a swap's action id, which depends on hidden cards."""

_VOCABULARY = {"on", *(word for phrases in MOVE_WORDS.values() for phrase in phrases for word in phrase.split())}
_ASKS_FOR_KNOCK = "knock?"


@dataclass(frozen=True)
class TypedMove:
    """One decision, as everybody saw it."""

    label: str
    """How a message names it."""
    seat: int
    """Counted from the dealer."""
    phase: str
    action: int
    cards: tuple[int, ...] = ()
    """The two cards of a swap, or else the table before the move, if it was given."""
    renews_table: bool = False


@contextmanager
def naming(label: str) -> Iterator[None]:
    """Puts `label` before the message of an InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{label}: {error}") from None


def typed_cards(cards: str | Sequence[Card], rules: Rules) -> tuple[int, ...]:
    """Distinct cards of the rules' deck."""
    ids = card_ids([word.upper() for word in words_of(cards)] if isinstance(cards, str) else cards)
    if foreign := [card for card in ids if card not in rules.deck]:
        raise InputError(f"these rules have no {' '.join(map(card_text, foreign))}")
    return tuple(ids)


def read_moves(moves: str | Sequence[str], options: GameOptions) -> tuple[list[TypedMove], int]:
    """Every decision from the dealer's choice on, and the seat that decides next, counted from the dealer."""
    lines = _lines(moves, options)
    asks_for_knock = bool(lines) and lines[-1].lower() == _ASKS_FOR_KNOCK
    reader = _Reader(options)
    for number, line in enumerate(lines[: len(lines) - asks_for_knock], 1):
        label = f"move {number} ({line[:40]})"
        with naming(label):
            reader.read(label, words_of(line))
    if not asks_for_knock:
        reader.reach_turn()
        return reader.moves, (reader.turns + 1) % options.num_players
    if not reader.may_knock:
        raise InputError(f'{_ASKS_FOR_KNOCK!r} must follow a move after which a knock is allowed (knock="after_move")')
    return reader.moves, reader.seat


def _lines(moves: str | Sequence[str], options: GameOptions) -> list[str]:
    parts = re.split(r"[,;|\n]", moves) if isinstance(moves, str) else moves
    if not isinstance(parts, Sequence) or not all(isinstance(part, str) for part in parts):
        raise InputError(f'moves must be text, as in "keep, swap 7C AH, knock", or a list of texts, not {moves!r}')
    lines = [part.strip() for part in parts if part.strip()]
    if len(lines) > 2 * options.num_players * (MAX_CIRCUITS + 1):
        raise InputError(f"no round has as many as {len(lines):,} moves")
    return lines


class _Reader:
    """Follows whose decision it is, which no card has a say in. The kernel judges the moves later."""

    def __init__(self, options: GameOptions) -> None:
        self.options = options
        self.moves: list[TypedMove] = []
        self.turns = self.passes = 0
        self.knocked = self.may_knock = False

    @property
    def seat(self) -> int:
        return self.turns % self.options.num_players

    def read(self, label: str, words: list[str]) -> None:
        said = list(takewhile(_VOCABULARY.__contains__, words))
        text, rest = " ".join(said), words[len(said) :]
        # A bare "pass" or "all" is a turn, since the decisions in between may be left out.
        if not self.moves and not rest and text in MOVE_WORDS["dealers_choice"].keys() - MOVE_WORDS["turn"].keys():
            self.moves.append(TypedMove(label, 0, "dealers_choice", MOVE_WORDS["dealers_choice"][text]))
        elif self.may_knock and not rest and text in MOVE_WORDS["knock_decision"].keys() - {"pass", "p"}:
            self._decide_on_knock(label, MOVE_WORDS["knock_decision"][text])
        elif (action := MOVE_WORDS["turn"].get(text.removesuffix(" on"))) is not None:
            self._take_turn(label, action, rest)
        elif not said and len(rest) == 2:
            self._take_turn(label, SWAP_ONE, rest)
        else:
            first = "" if self.moves else "keep, take, "
            raise InputError(f"this is no move here. Write {first}swap and two cards, all, pass or knock, with commas")

    def reach_turn(self) -> None:
        """Fills in what may be left out: that the dealer kept the hand, and that a seat did not knock."""
        if not self.moves:
            self.moves.append(TypedMove("the deal", 0, "dealers_choice", PASS))
        if self.may_knock:
            self._decide_on_knock(self.moves[-1].label, PASS)

    def _decide_on_knock(self, label: str, action: int) -> None:
        self.moves.append(TypedMove(label, self.seat, "knock_decision", action))
        self.knocked, self.may_knock = action == KNOCK, False

    def _take_turn(self, label: str, action: int, words: list[str]) -> None:
        rules, seats = self.options.rules, self.options.num_players
        cards = typed_cards(" ".join(words), rules)
        if action != SWAP_ONE and len(cards) not in (0, 3):
            hint = "the three cards that it took" if action == SWAP_ALL else "the three cards that lay on the table"
            raise InputError(f"this move may name {hint}, not {len(cards)}")
        self.reach_turn()
        self.knocked |= action == KNOCK
        self.passes = self.passes + 1 if action == PASS and not self.knocked else 0
        self.may_knock = (
            rules.knock == "after_move" and not self.knocked and (rules.first_turn_knock or self.turns >= seats)
        )
        self.turns += 1
        self.moves.append(TypedMove(label, self.seat, "turn", action, cards, renews_table=self.passes == seats))
        self.passes %= seats
