"""Where each card feature lies. They follow the tactical features. THEY are the next seat in play."""

from enum import IntEnum

from schwimmen_env.cards import NUM_CARDS


class Plane(IntEnum):
    """A byte for each card, at the card's place in the canonical order."""

    HAND = 0
    TABLE = 1
    THEY_HOLD = 2
    WE_SHOWED = 3
    OUT_OF_REACH = 4
    THEY_LEFT = 5
    THEY_LAID = 6
    THEY_JUST_LAID = 7
    THEY_TOOK_LATELY = 8
    WE_LEFT = 9
    WE_LAID = 10
    WE_TOOK_LATELY = 11


PER_SWAP = 8
SWAPS_AT = len(Plane) * NUM_CARDS
"""The main features of the ten swaps once more, in the canonical order of their cards."""
SLOTS_AT = SWAPS_AT + 10 * PER_SWAP
"""A flag for the suit of each card of the hand and the table."""
ORDER_AT = SLOTS_AT + 6 * 4
"""What the canonical order hides: how the ten-point ranks break ties, and the suits where they do."""
CARD_INPUTS = ORDER_AT + 8
"""The bytes from here on are indices, not features."""
NAMES_AT = CARD_INPUTS
"""Each action's id in the canonical order. Actions that differ only by two like suits share one."""
PLACES_AT = NAMES_AT + 16
"""Each card's place."""
CARDS_SIZE = PLACES_AT + NUM_CARDS
