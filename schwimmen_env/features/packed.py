"""Scores of up to three cards by arithmetic alone, so that the compiler can vectorise a loop over the actions.

For one hand, the tables of `hands.py` are quicker. A packed number has a byte for each suit, which `in_suit` reads.
"""

from schwimmen_env.cards import POINTS
from schwimmen_env.features.hands import EVERY_SUIT, paired_rank
from schwimmen_env.kernel.intrinsics.bits import count
from schwimmen_env.kernel.jit import inlined
from schwimmen_env.kernel.scoring import ACE, FEUER, TRIPLE, in_suit, ranks_of


@inlined
def has(cards: int, rank: int) -> int:
    """Packed: 1 for each suit with a card of `rank` or higher. Such a card makes the sum carry into bit 7."""
    return ((cards & 127 * EVERY_SUIT) + (128 - (1 << rank)) * EVERY_SUIT | cards) >> 7 & EVERY_SUIT


@inlined
def best_cards(cards: int) -> int:
    """Packed: the points of each suit's best card. They rise at the eight, the nine, the ten and the ace."""
    return 7 * has(cards, 0) + has(cards, 1) + has(cards, 2) + has(cards, 3) + has(cards, ACE)


@inlined
def totals(cards: int) -> int:
    """Packed: the points in each suit."""
    points = 0
    for rank in range(8):
        points += POINTS[rank] * (cards >> rank & EVERY_SUIT)
    return points


@inlined
def best_twos(cards: int) -> int:
    """Packed: the points of each suit's best two cards. Only three of a suit exceed 21, and lose their lowest."""
    return totals(cards & cards - (top(totals(cards)) > 21))


@inlined
def top(packed: int) -> int:
    """The highest of the four bytes."""
    return max(in_suit(packed, 0), in_suit(packed, 1), in_suit(packed, 2), in_suit(packed, 3))


@inlined
def suits_at(packed: int, points: int) -> int:
    """All cards of the suits whose byte is `points`."""
    return 255 * (has(packed ^ points * EVERY_SUIT, 0) ^ EVERY_SUIT)


@inlined
def half_points(cards: int) -> int:
    """As `hands.half_points_of_any`."""
    return max(2 * top(totals(cards)), _triple(cards * (count(cards) - count(ranks_of(cards)) == 2)))


@inlined
def half_points_with(cards: int, offered: int) -> int:
    """As `hands.half_points_with`."""
    suited = top(best_twos(cards) + best_cards(offered) & 255 * has(offered, 0))
    return max(2 * suited, _triple(paired_rank(cards) & offered))


@inlined
def _triple(cards: int) -> int:
    return (cards > 0) * TRIPLE + (cards & EVERY_SUIT << ACE > 0) * (FEUER - TRIPLE)


@inlined
def gains(cards: int, offered: int) -> int:
    """The sum over `offered` of the half points that each would add to the score, with the best two of its suit."""
    sums, lead = 0, 2 * best_twos(cards) + (128 - half_points(cards)) * EVERY_SUIT
    for rank in range(8):
        gain = lead + 2 * POINTS[rank] * EVERY_SUIT  # packed, and 128 too high: bit 7 is clear where it is negative
        sums += gain & 127 * (gain >> 7 & offered >> rank & EVERY_SUIT)
    return in_suit(sums, 0) + in_suit(sums, 1) + in_suit(sums, 2) + in_suit(sums, 3)
