"""Scores of sets of cards, for rule players and features. A set is a bit mask; half points are twice the score."""

import numpy as np

from schwimmen_env.cards import POINTS
from schwimmen_env.kernel.intrinsics.bits import count, lowest
from schwimmen_env.kernel.jit import inlined
from schwimmen_env.kernel.scoring import ACE, FEUER, TRIPLE, half_points, in_suit, suit_total

EVERY_SUIT = 0x01010101
"""`EVERY_SUIT << rank` is the set of the four cards of a rank."""

THREE_SUITED = 48
"""In half points: the least that three cards of a suit score, and more than any two."""

BEST = np.array(
    [
        [sum([POINTS[rank] for rank in range(7, -1, -1) if ranks >> rank & 1][:most]) for ranks in range(256)]
        for most in (1, 2)
    ],
    np.int64,
)
"""By a set of ranks, the points of its best card in row 0, and of its best two in row 1."""


@inlined
def best_card(cards: int, suit: int) -> int:
    """The points of the best card in a suit, or 0."""
    return int(BEST[0, in_suit(cards, suit)])


@inlined
def best_two(cards: int, suit: int) -> int:
    """The points of the best two cards in a suit, as far as there are any."""
    return int(BEST[1, in_suit(cards, suit)])


@inlined
def top_card(cards: int) -> int:
    """The points of the best card in any suit."""
    return max(best_card(cards, 0), best_card(cards, 1), best_card(cards, 2), best_card(cards, 3))


@inlined
def top_two(cards: int) -> int:
    """The most points that two cards of one suit give."""
    return max(best_two(cards, 0), best_two(cards, 1), best_two(cards, 2), best_two(cards, 3))


@inlined
def drawing_suits(cards: int) -> int:
    """All cards of the suits in which `cards` have their best two."""
    suits, pair = 0, top_two(cards)
    for suit in range(4):
        suits |= (best_two(cards, suit) == pair) * 255 << 8 * suit
    return suits


@inlined
def top_total(cards: int) -> int:
    """The highest total in one suit."""
    return max(suit_total(cards, 0), suit_total(cards, 1), suit_total(cards, 2), suit_total(cards, 3))


@inlined
def paired_rank(cards: int) -> int:
    """If two of up to three `cards` share a rank, the set of all four cards of that rank; else 0."""
    twice = (cards & cards >> 8 | cards & cards >> 16 | cards & cards >> 24) & 0xFFFFFF
    return EVERY_SUIT << (lowest(twice) & 7) if twice else 0


@inlined
def half_points_of_any(cards: int) -> int:
    """Twice the score that up to three cards are sure to give."""
    return half_points(cards) if count(cards) == 3 else 2 * top_total(cards)


@inlined
def half_points_with_card(cards: int, card: int) -> int:
    """`half_points_with` for a set of one card or none, which is quicker."""
    at = lowest(card) & 31
    if count(cards & EVERY_SUIT << (at & 7)) >= 2 and card:
        return FEUER if at & 7 == ACE else TRIPLE
    return 2 * (best_two(cards, at >> 3) + best_card(card, at >> 3)) * (card != 0)


@inlined
def half_points_with(cards: int, offered: int) -> int:
    """Twice the best score that one of `offered` makes with two of `cards`; 0 if nothing is offered."""
    best = 0
    for suit in range(4):
        best = max(best, (best_two(cards, suit) + best_card(offered, suit)) * (in_suit(offered, suit) > 0))
    pair = paired_rank(cards)
    if pair & offered:
        return max(2 * best, FEUER if pair >> ACE & 1 else TRIPLE)
    return 2 * best
