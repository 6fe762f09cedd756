"""What everyone at the table can remember about each card.

A set of marks is four words, one per suit, with a byte per rank. That is their form in the observation too, so
observing only copies them, and one addition ages a whole suit.
"""

from schwimmen_env.arrays import Array, Ints
from schwimmen_env.kernel.bits import SPREAD, load_word
from schwimmen_env.kernel.jit import inlined
from schwimmen_env.kernel.scoring import in_suit

# A seat's HOLDS. A mark falls by one with each of that seat's turns, down to TAKEN_EARLIER.
TAKEN_EARLIER = 1
JUST_TAKEN = 4

# A seat's DECLINED. A mark falls likewise, down to LAID_EARLIER.
LEFT_LYING = 1
LAID_EARLIER = 2
JUST_LAID = 5

# GONE. A mark falls with each new table.
NOT_IN_DECK = 1
REPLACED_EARLIER = 2
JUST_REPLACED = 3

_ONES = 0x0101010101010101


@inlined
def _at_least(word: int, mark: int) -> int:
    """1 in each byte that holds `mark` or more. Marks stay below 8."""
    return (word + (8 - mark) * _ONES) >> 3 & _ONES


@inlined
def set_marks(game: Ints, at: int, cards: int, mark: int) -> None:
    """Give `cards` a mark in place of the one that they had."""
    for suit in range(4):
        chosen = SPREAD[in_suit(cards, suit)]
        game[at + suit] = game[at + suit] & ~(7 * chosen) | mark * chosen


@inlined
def mark_left_lying(game: Ints, at: int, cards: int) -> None:
    """Mark those of `cards` that have no mark yet."""
    for suit in range(4):
        game[at + suit] |= LEFT_LYING * (SPREAD[in_suit(cards, suit)] & ~_at_least(game[at + suit], 1))


@inlined
def age_marks(game: Ints, at: int, floor: int) -> None:
    """Lower by one each mark above `floor`."""
    for suit in range(4):
        game[at + suit] -= _at_least(game[at + suit], floor + 1)


@inlined
def marked(row: Array, byte: int, mark: int) -> int:
    """The set of cards with `mark` or more, from the 32 marks at a byte of an observation or a game."""
    cards = 0
    for suit in range(4):
        flags = _at_least(load_word(row, byte + 8 * suit), mark)
        flags |= flags >> 7
        flags |= flags >> 14
        flags |= flags >> 28
        cards |= (flags & 255) << 8 * suit
    return cards
