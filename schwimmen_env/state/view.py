"""An observation decoded into plain Python values, for hand-written players."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_env.cards import NUM_CARDS, RANKS
from schwimmen_env.errors import InputError
from schwimmen_env.kernel import layout as o
from schwimmen_env.kernel import marks
from schwimmen_env.options import MAX_PLAYERS, MIN_PLAYERS
from schwimmen_env.rules import TIES, Rules
from schwimmen_env.state.snapshot import PHASES, score
from schwimmen_env.support.arrays import Bytes

_KINDS = ("swap", "swap_all", "pass", "knock")
_TABLE_SIZES = {o.observation_size(players): players for players in range(MIN_PLAYERS, MAX_PLAYERS + 1)}


@dataclass(frozen=True)
class Turn:
    """What everyone saw of one turn."""

    kind: str
    """`"swap"`, `"swap_all"`, `"pass"` or `"knock"`. A knock after a move shows only in `SeatView.knocked`."""
    took: list[int]
    """The cards taken in it that the seat has held ever since."""
    laid: list[int]
    """The cards laid down in it, but for those that the seat has laid down again since."""


@dataclass(frozen=True)
class SeatView:
    """What everyone knows about one seat in this round."""

    in_play: bool
    tokens: int
    is_dealer: bool
    knocked: bool
    to_move: bool
    holds: list[int]
    """Cards that it took from the table and still has."""
    laid_down: list[int]
    """Cards that it has put on the table."""
    left_lying: list[int]
    """Other cards that were on the table at one of its turns and that it did not take then."""
    recent: list[Turn]
    """Its last three turns, latest first."""


@dataclass(frozen=True)
class View:
    """What one seat knows. Cards are ids, ascending. Seats are counted clockwise from the observer, who is 0."""

    hand: list[int]
    table: list[int]
    """Empty during the dealer's choice."""
    gone: list[int]
    """Cards of replaced tables."""
    seats: list[SeatView]
    phase: str
    """`"dealers_choice"`, `"turn"`, `"knock_decision"` or `"over"`."""
    passes: int
    circuits: int
    dealer_took_middle: bool
    rules: Rules
    episode: str
    reward: str

    @property
    def num_players(self) -> int:
        return len(self.seats)

    @property
    def me(self) -> SeatView:
        return self.seats[0]

    @property
    def opponents(self) -> list[SeatView]:
        """Clockwise, seats that are out included."""
        return self.seats[1:]

    @property
    def score(self) -> float:
        """The score of the hand, or 0 without one."""
        return score(self.hand) if self.hand else 0.0

    @property
    def dealer(self) -> int:
        return [seat.is_dealer for seat in self.seats].index(True)

    @property
    def knocker(self) -> int | None:
        return next((index for index, seat in enumerate(self.seats) if seat.knocked), None)

    @property
    def unseen(self) -> list[int]:
        """The cards that are in the stock, face down, or hidden in another hand."""
        seen = {*self.hand, *self.table, *self.gone, *(card for seat in self.seats for card in seat.holds)}
        return [card for card in self.rules.deck if card not in seen]


@cache
def observation_highs(num_players: int) -> Bytes:
    """The largest value of each byte of an observation. The array is shared: do not write to it."""
    fields = o.COMMON_FIELDS + o.OPPONENT_FIELDS * (num_players - 1)
    return np.repeat([field.high for field in fields], [field.size for field in fields]).astype(np.int8)


def plain_observations(observations: ArrayLike) -> Bytes:
    """`(B, D)` observations as contiguous int8. Any type will do, if it holds the game's own numbers."""
    rows = np.asarray(observations)
    if rows.ndim != 2 or rows.dtype.kind not in "iuf":
        raise InputError(f"expected observations of shape (B, D), not {rows.dtype} of shape {rows.shape}")
    highs = observation_highs(table_size(rows.shape[1]))
    if rows.dtype != np.int8 and not ((rows >= 0) & (rows <= highs) & (rows == rows.round())).all():
        raise InputError(
            "these are not plain Schwimmen observations: they have fractions or values out of range, as if they were "
            "normalised. Give the observations as the environment made them"
        )
    return np.ascontiguousarray(rows, np.int8)


def table_size(observation_size: int) -> int:
    """The number of players that observations of this length come from."""
    if observation_size not in _TABLE_SIZES:
        lengths = ", ".join(map(str, _TABLE_SIZES))
        raise InputError(f"an observation has one of the lengths {lengths}, not {observation_size}")
    return _TABLE_SIZES[observation_size]


def decode(observation: ArrayLike) -> View:
    """Read one flat observation."""
    values = _checked(observation).tolist()
    hand = _slots(values, o.HAND)
    shown = [0] * NUM_CARDS
    for slot, card in enumerate(hand):
        shown[card] = values[o.SHOWN + slot]
    blocks = [values[o.OWN_SEAT : o.COMMON_SIZE] + shown]
    blocks += [values[start : start + o.OPPONENT_SIZE] for start in range(o.COMMON_SIZE, len(values), o.OPPONENT_SIZE)]
    gone, phase = values[o.COMMON["gone"]], values[o.COMMON["phase"]]
    deck = tuple(card for card, mark in enumerate(gone) if mark != marks.NOT_IN_DECK)
    return View(
        hand=hand,
        table=_slots(values, o.TABLE),
        gone=[card for card, mark in enumerate(gone) if mark >= marks.REPLACED_EARLIER],
        seats=[_seat(block) for block in blocks],
        phase=PHASES[phase.index(1)] if any(phase) else PHASES[-1],
        passes=values[o.PASSES],
        circuits=10 * values[o.CIRCUITS] + values[o.CIRCUITS + 1],
        dealer_took_middle=bool(values[o.TOOK_MIDDLE]),
        rules=_rules(tuple(values[o.LIVES : o.IS_MATCH]), deck),
        episode="match" if values[o.IS_MATCH] else "round",
        reward="lives" if values[o.REWARD_LIVES] else "win",
    )


def _checked(observation: ArrayLike) -> Bytes:
    if isinstance(observation, dict):
        raise InputError('decode takes the flat array: pass observation["observation"]')
    try:
        array = np.asarray(observation)
    except ValueError:
        raise InputError("decode takes one flat row of numbers, not rows of different lengths") from None
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise InputError(f"decode takes one flat row of numbers, not {array.dtype} of shape {array.shape}")
    if not ((array >= 0) & (array <= observation_highs(table_size(len(array))))).all() or not array[o.LIVES]:
        raise InputError("this is not a Schwimmen observation: it has values out of range")
    if array.dtype.kind == "f" and (array % 1).any():
        raise InputError("this is not a plain Schwimmen observation: it has fractions, as if it were normalised")
    return array.astype(np.int8)


def _slots(values: list[int], start: int) -> list[int]:
    slots = [values[at : at + o.SLOT_SIZE] for at in range(start, start + 3 * o.SLOT_SIZE, o.SLOT_SIZE)]
    if any(any(slot) and (sum(slot[: o.SLOT_SUIT]), sum(slot[o.SLOT_SUIT :])) != (1, 1) for slot in slots):
        raise InputError("this is not a Schwimmen observation: a card has no single rank and suit")
    return [8 * slot[o.SLOT_SUIT :].index(1) + slot.index(1) for slot in slots if any(slot)]


def _seat(block: list[int]) -> SeatView:
    holds = {card: mark for card, mark in enumerate(block[o.OPPONENT["holds"]]) if mark}
    declined = {card: mark for card, mark in enumerate(block[o.OPPONENT["declined"]]) if mark}
    recent = block[o.OPPONENT["recent"]]
    turns = [recent[start : start + len(_KINDS)] for start in range(0, len(recent), len(_KINDS))]
    return SeatView(
        in_play=bool(block[o.IN_PLAY]),
        tokens=block[o.TOKENS],
        is_dealer=bool(block[o.DEALER]),
        knocked=bool(block[o.KNOCKER]),
        to_move=bool(block[o.TO_MOVE]),
        holds=list(holds),
        laid_down=[card for card, mark in declined.items() if mark >= marks.LAID_EARLIER],
        left_lying=[card for card, mark in declined.items() if mark == marks.LEFT_LYING],
        recent=[
            Turn(
                _KINDS[flags.index(1)],
                took=[card for card, mark in holds.items() if mark == marks.JUST_TAKEN - age],
                laid=[card for card, mark in declined.items() if mark == marks.JUST_LAID - age],
            )
            for age, flags in enumerate(turns)
            if any(flags)
        ],
    )


@cache
def _rules(fields: tuple[int, ...], deck: tuple[int, ...]) -> Rules:
    lives, swimming, swap_all, after_move, last_turn, first_turn_knock, by_rank, by_suit, tens, units = fields
    return Rules(
        lives=lives,
        swimming=bool(swimming),
        swap_all=bool(swap_all),
        knock="after_move" if after_move else "instead",
        last_turn=bool(last_turn),
        first_turn_knock=bool(first_turn_knock),
        ties=TIES[2 if by_suit else by_rank],
        max_circuits=10 * tens + units,
        suits=len({card // 8 for card in deck}),
        ranks="".join(RANKS[card] for card in deck if card < 8),
    )
