"""The score of a hand. Scores are in half points, so that 30.5 is an integer."""

import numpy as np

from schwimmen_env.cards import POINTS
from schwimmen_env.kernel.intrinsics.bits import count, lowest
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.state import TIES_BY_RANK, TIES_BY_SUIT

TRIPLE = 61
SCHNAUZ = 62
FEUER = 64
ACE = 7

SUIT_POINTS = np.array([sum(POINTS[rank] for rank in range(8) if ranks >> rank & 1) for ranks in range(256)], np.int8)
"""The whole points of a set of ranks."""


@inlined
def in_suit(cards: int, suit: int) -> int:
    """The set of ranks that `cards` has in one suit."""
    return cards >> 8 * suit & 255


@inlined
def suit_total(cards: int, suit: int) -> int:
    """The whole points that `cards` has in one suit."""
    return np.int64(SUIT_POINTS[in_suit(cards, suit)])  # type: ignore[return-value]


@inlined
def ranks_of(cards: int) -> int:
    """The set of ranks among `cards`."""
    return (cards | cards >> 8 | cards >> 16 | cards >> 24) & 255


@inlined
def half_points(hand: int) -> int:
    """Twice the score of a hand of three."""
    ranks = ranks_of(hand)
    if count(ranks) == 1:
        return FEUER if ranks == 1 << ACE else TRIPLE
    return 2 * max(suit_total(hand, 0), suit_total(hand, 1), suit_total(hand, 2), suit_total(hand, 3))


@inlined
def card_in_slot(cards: int, slot: int) -> int:
    """The card in slot 0, 1 or 2 of three cards, as a set of one."""
    # Arithmetic, not branches: the processor cannot predict a slot.
    cards &= cards - (slot > 0)
    cards &= cards - (slot > 1)
    return cards & -cards


@compiled
def strength(hand: int, ties: int) -> int:
    """Orders hands at a showdown: the score first, then whatever breaks a tie."""
    score = half_points(hand)
    tiebreak = 0
    if score == TRIPLE or ties == TIES_BY_RANK:
        first = lowest(hand) & 7
        second = lowest(card_in_slot(hand, 1)) & 7
        third = lowest(card_in_slot(hand, 2)) & 7
        high, low = max(first, second, third), min(first, second, third)
        tiebreak = 64 * high + 8 * (first + second + third - high - low) + low
    elif ties == TIES_BY_SUIT:
        for suit in range(4):
            if 2 * suit_total(hand, suit) == score:
                tiebreak = max(tiebreak, 3 - suit)
    return 512 * score + tiebreak
