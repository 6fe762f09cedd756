"""A whole game, hidden cards included, in plain Python values."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from schwimmen_env.cards import Card, card_ids, card_set, members
from schwimmen_env.errors import InputError
from schwimmen_env.kernel import marks
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.scoring import half_points
from schwimmen_env.support.arrays import Ints

PHASES = ("dealers_choice", "turn", "knock_decision", "round_over", "over")


def score(hand: Iterable[Card]) -> float:
    """The score of three cards, given as text or ids: `score(["AH", "KH", "7C"])` is 21.0."""
    cards = card_ids(hand)
    if len(cards) != 3:
        raise InputError(f"a hand has 3 cards, not {len(cards)}")
    return float(half_points(card_set(cards)) / 2)


@dataclass(frozen=True)
class Snapshot:
    """One moment of a game, hidden cards included. Lists go by seat, and hands and table ascend by card id."""

    hands: list[list[int]]
    """Empty for a seat that was not dealt in."""
    table: list[int]
    """During the dealer's choice, the face-down middle."""
    stock: list[int]
    """In the order in which it is drawn."""
    gone: list[int]
    deck: list[int]
    """This round's whole deck, in the order of the deal."""
    lives: list[int]
    """Tokens: a swimmer has 0."""
    in_play: list[bool]
    dealer: int
    to_move: int | None
    knocker: int | None
    phase: str
    passes: int
    circuits: int
    round: int
    """Counted from 0."""


def snapshot_of(game: Ints) -> Snapshot:
    """Read a kernel game."""
    fields = game.tolist()
    deck = game[s.DECK : s.SEATS].view(np.uint8)[: fields[s.CARDS].bit_count()].tolist()
    return Snapshot(
        hands=[list(members(hand)) for hand in fields[s.SEATS + s.HAND :: s.SEAT_SIZE]],
        table=list(members(fields[s.TABLE])),
        stock=deck[fields[s.DRAWN] :],
        gone=np.flatnonzero(game[s.GONE : s.DECK].view(np.uint8) >= marks.REPLACED_EARLIER).tolist(),
        deck=deck,
        lives=fields[s.SEATS + s.TOKENS :: s.SEAT_SIZE],
        in_play=[bool(fields[s.IN_PLAY] >> seat & 1) for seat in range(fields[s.NUM_PLAYERS])],
        dealer=fields[s.DEALER],
        to_move=fields[s.MOVER] if fields[s.PHASE] < s.ROUND_OVER else None,
        knocker=None if fields[s.KNOCKER] == s.NOBODY else fields[s.KNOCKER],
        phase=PHASES[fields[s.PHASE]],
        passes=fields[s.PASSES],
        circuits=fields[s.CIRCUITS],
        round=fields[s.ROUND],
    )
