"""What everyone at the table can remember about each card.

A set of marks is a byte per card, in four words. That is their form in the observation too, so observing copies them.
"""

from schwimmen_env.kernel.intrinsics.lanes import fill_lanes, lanes_from, lower_lanes
from schwimmen_env.kernel.jit import inlined
from schwimmen_env.support.arrays import Array, Ints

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


@inlined
def set_marks(game: Ints, at: int, cards: int, mark: int) -> None:
    """Give `cards` a mark in place of the one that they had."""
    fill_lanes(game, 8 * at, cards, mark)


@inlined
def mark_left_lying(game: Ints, at: int, cards: int) -> None:
    """Mark those of `cards` that have no mark yet."""
    fill_lanes(game, 8 * at, cards & ~lanes_from(game, 8 * at, LEFT_LYING), LEFT_LYING)


@inlined
def age_marks(game: Ints, at: int, floor: int) -> None:
    """Lower by one each mark above `floor`."""
    lower_lanes(game, 8 * at, floor)


@inlined
def marked(row: Array, byte: int, mark: int) -> int:
    """The set of cards with `mark` or more, from the 32 marks at a byte of an observation or a game."""
    return lanes_from(row, byte, mark)
