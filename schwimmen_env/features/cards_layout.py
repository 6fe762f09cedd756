"""Where each card feature lies. They follow the tactical ones. "We" are the observer, "they" the next seat in play."""

from enum import IntEnum

from schwimmen_env.cards import NUM_CARDS


class Plane(IntEnum):
    """Each plane has a byte for each card, in the canonical order that `cards.py` describes."""

    HAND = 0
    TABLE = 1
    THEY_HOLD = 2  # as far as we know
    WE_SHOWED = 3  # our cards that they know
    OUT_OF_REACH = 4  # gone, not in this deck, or known to be in a third hand
    THEY_LEFT = 5  # they left it lying on the table
    THEY_LAID = 6  # they laid it down; higher if in their last two turns
    THEY_JUST_LAID = 7
    THEY_TOOK_LATELY = 8  # in their last three turns; higher if later
    WE_LEFT = 9
    WE_LAID = 10  # higher if in our last turn
    WE_TOOK_LATELY = 11  # in our last two turns; higher if in the last


PER_SWAP = 8
SWAPS_AT = len(Plane) * NUM_CARDS
"""A copy of eight features of each of the ten swaps, in the canonical order of their cards."""
SLOTS_AT = SWAPS_AT + 10 * PER_SWAP
"""For each card of the hand and the table, four flags: its suit in the canonical order."""
ORDER_AT = SLOTS_AT + 6 * 4
"""The true order of the four ten-point ranks, and under `ties="suit"` that of the suits. Both can break a tie."""
CARD_INPUTS = ORDER_AT + 8
"""The bytes from here on are indices, not features."""
NAMES_AT = CARD_INPUTS
"""Each action's id in the canonical order. Actions that differ only by interchangeable suits share one."""
PLACES_AT = NAMES_AT + 16
"""By card id, the card's index in the canonical order."""
CARDS_SIZE = PLACES_AT + NUM_CARDS
