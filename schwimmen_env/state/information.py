"""Information states: all that one seat has seen in a round, in order.

    seat 1 holds 7C 9C AS | keep 7C 9C AS / TC JC 7S | swap 7C 9C TC / JC 7S AS

Seats are counted from the dealer. Each later part is one decision, by anyone: its kind, then the seat's own hand and
the table after it. Policy tables are keyed by this text, so it never changes.
"""

from collections.abc import Iterable
from functools import lru_cache

from schwimmen_env.actions import SWAP_ALL
from schwimmen_env.cards import card_text
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.intrinsics.bits import lowest
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.state import seat_at
from schwimmen_env.support.arrays import Ints

KINDS = ("swap", "swap-all", "pass", "knock", "take", "keep", "holds")
THREE_CARDS = 15
"""The bits of `packed` cards."""

_TAKE, _HOLDS = KINDS.index("take"), KINDS.index("holds")


@inlined
def packed(cards: int) -> int:
    """A set of three cards as their ids, five bits each."""
    second_on = cards & (cards - 1)
    return lowest(cards) | lowest(second_on) << 5 | lowest(second_on & (second_on - 1)) << 10


@inlined
def kind_of(action: int) -> int:
    """What everyone sees of a turn's action, as an index of KINDS."""
    return max(action - SWAP_ALL + 1, 0)


@compiled
def key_of_deal(game: Ints, seat: int) -> int:
    """The observation key of what a seat sees of the deal. A key packs one of KINDS, a hand and a table in a number."""
    return (_HOLDS << THREE_CARDS | packed(game[seat_at(seat) + s.HAND])) << THREE_CARDS


@compiled
def key_after(game: Ints, seat: int, action: int) -> int:
    """The observation key of what a seat sees of the action that has just been played."""
    kind = _TAKE + (action != SWAP_ALL) if game[s.DECISIONS] == 1 else kind_of(action)
    return (kind << THREE_CARDS | packed(game[seat_at(seat) + s.HAND])) << THREE_CARDS | packed(game[s.TABLE])


def read_key(key: int) -> tuple[int, list[int], list[int]]:
    """An observation key's kind, hand and table. At the deal there is no table yet."""
    kind, cards = key >> 2 * THREE_CARDS, [key >> 5 * slot & 31 for slot in range(6)]
    return kind, cards[3:], [] if kind == _HOLDS else cards[:3]


@lru_cache(maxsize=1 << 16)
def _key_text(key: int) -> str:
    kind, hand, table = read_key(key)
    return " ".join([KINDS[kind], *map(card_text, hand), *(["/"] if table else []), *map(card_text, table)])


def information_state(seat: int, keys: Iterable[int]) -> str:
    """The text for a seat, counted from the dealer, and its observation keys from the deal on."""
    return f"seat {seat} {' | '.join(map(_key_text, keys))}"
