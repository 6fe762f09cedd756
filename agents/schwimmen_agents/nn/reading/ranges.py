"""A seat's range: a weight for each hand that it may hold, from the model's prior and Bayes' rule.

The hands are listed in rows. A row fixes two cards, and has a weight for each of the 32 cards as the third, so that
the loops over it become vector instructions. The third card is always one that is still hidden.
"""

from typing import NamedTuple

import numpy as np

from schwimmen_agents.nn.linear import aligned_zeros
from schwimmen_agents.nn.reading import layout as d
from schwimmen_agents.nn.reading.layout import Flag
from schwimmen_agents.nn.reading.model import PER_HEAD
from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.features.hands import EVERY_SUIT
from schwimmen_env.kernel.api import compiled, inlined, lowest
from schwimmen_env.support.arrays import Array, Ints

NOISE = 0.04
"""The probability that a move is random instead of the model's choice, so that no move rules a hand out."""

_MAX_ROWS = 4 * 28 + 2 * 64
_CARDS = np.arange(NUM_CARDS)
_SAME_SUIT = (_CARDS[:, None] >> 3 == _CARDS >> 3).astype(np.float32)
_CLASSES = np.array(4 * d.RANK_CLASSES, np.int32)
_SAME_RANK = (_CARDS[:, None] & 7 == _CARDS & 7).astype(np.float32)
_ANY, _SUITED, _RANK, _EXTRA = (NUM_CARDS * term for term in (d.ANY_PAIR, d.SUITED_PAIR, d.RANK_PAIR, d.EXTRA))
_PASS, _KNOCK = NUM_CARDS * d.PASSES, NUM_CARDS * d.KNOCKS


class Range(NamedTuple):
    """The hands that a seat may hold."""

    hidden: Ints
    """The hidden cards that each row fixes. The seat's known cards make them two."""
    weights: Array
    """`(rows, 32)`, and 0 for a card that cannot be the third."""

    @classmethod
    def empty(cls) -> "Range":
        return cls(np.zeros(_MAX_ROWS, np.int64), aligned_zeros(_MAX_ROWS, NUM_CARDS))


def pairs_scratch() -> Array:
    """A buffer for the exponentials of the pairs' scores, by one card, the head and the other card."""
    return aligned_zeros(NUM_CARDS, d.MOVERS_PRIOR * NUM_CARDS)


@compiled
def list_hands(hands: Range, free: int, hidden: int) -> int:
    """Give the weight 1 to each way to take `hidden` cards, 1 to 3, from the set `free`. Returns the rows."""
    if hidden == 1:
        return _add_row(hands, 0, 0, free)
    rows, firsts = 0, free
    while firsts:
        first, firsts = firsts & -firsts, firsts & firsts - 1
        if hidden == 2:
            rows = _add_row(hands, rows, first, firsts)
            continue
        # Three cards have two of a suit, or else two in one half of the deck and the third in the other half.
        suit, half = 255 << (lowest(first) & 24), 0xFFFF << (lowest(first) & 16)
        seconds = firsts & half
        while seconds:
            second, seconds = seconds & -seconds, seconds & seconds - 1
            rows = _add_row(
                hands, rows, first | second, free & ~suit | seconds & suit if second & suit else free & ~half
            )
    return rows


@inlined
def _add_row(hands: Range, rows: int, fixed: int, thirds: int) -> int:
    weights, hands.hidden[rows] = hands.weights[rows], fixed
    for card in range(NUM_CARDS):
        weights[card] = np.uint32(thirds) >> np.uint32(card) & np.uint32(1)
    return rows + (thirds != 0)


@inlined
def alike(first: int, second: int) -> int:
    """The cards that make three of a suit or of a rank with two others, which are given by id."""
    return (255 << (first & 24)) * (first >> 3 == second >> 3) | (EVERY_SUIT << (first & 7)) * (first & 7 == second & 7)


@inlined
def _score_pairs(factors: Array, heads: int, cards: int, pairs: Array) -> None:
    """Fill the rows of `pairs` that belong to `cards`, for the first `heads` of `factors`."""
    while cards:
        first, cards = lowest(cards) & 31, cards & cards - 1
        for head in range(heads):
            own, out = factors[PER_HEAD * head :], pairs[first, NUM_CARDS * head :]
            base = own[_ANY + first]
            low, ten, ace = own[_SUITED + first], own[_SUITED + NUM_CARDS + first], own[_SUITED + 2 * NUM_CARDS + first]
            partners, ranked = own[_SUITED + NUM_CARDS * _CLASSES[first] :], base * own[_RANK + first]
            for card in range(NUM_CARDS):
                suited = low if _CLASSES[card] == 0 else ten if _CLASSES[card] == 1 else ace
                with_suit, with_rank = base * suited * partners[card], ranked * own[_RANK + card]
                factor = with_suit if _SAME_SUIT[first, card] else with_rank if _SAME_RANK[first, card] else base
                out[card] = own[_ANY + card] * factor


@inlined
def _fixed_cards(hands: Range, rows: int, held: int) -> int:
    for row in range(rows):
        held |= hands.hidden[row]
    return held


@compiled
def apply_prior(hands: Range, rows: int, held: int, factors: Array, pairs: Array) -> None:
    """Multiply each weight by the prior whose head begins `factors`. The seat then `held` these cards besides."""
    _score_pairs(factors, 1, _fixed_cards(hands, rows, held), pairs)
    for row in range(rows):
        two, weights = held | hands.hidden[row], hands.weights[row]
        a, b = lowest(two) & 31, lowest(two & two - 1) & 31
        with_a, with_b, extra, made = (
            pairs[a],
            pairs[b],
            factors[_EXTRA + a] * factors[_EXTRA + b],
            np.uint32(alike(a, b)),
        )
        own = with_a[b]
        for c in range(NUM_CARDS):
            bonus = extra * factors[_EXTRA + c]
            weights[c] *= own * with_a[c] * with_b[c] * (bonus if made >> np.uint32(c) & 1 else np.float32(1))


@compiled
def apply_move(hands: Range, rows: int, decision: Ints, factors: Array, pairs: Array) -> None:
    """Bayes' rule: multiply each weight by the probability of the decision's move with that hand."""
    held, laid, move, flags = decision[d.HELD], decision[d.LAID], decision[d.MOVE], decision[d.FLAGS]
    _score_pairs(factors, d.MOVERS_PRIOR, _fixed_cards(hands, rows, held), pairs)
    may_swap, swaps_all = np.float32(flags >> Flag.MAY_SWAP & 1), np.float32(flags >> Flag.MAY_SWAP_ALL & 1)
    may_knock, one = np.float32(flags >> Flag.MAY_KNOCK & 1), np.float32(1)
    floor, trust = np.float32(NOISE / (9 * may_swap + swaps_all + 1 + may_knock)), np.float32(1 - NOISE)
    is_0, is_1, is_2 = np.float32(move == 0), np.float32(move == 1), np.float32(move == 2)
    is_pass, is_knock = np.float32(move == d.PASSES), np.float32(move == d.KNOCKS)
    lay_0, lay_1, lay_2 = _EXTRA, PER_HEAD + _EXTRA, 2 * PER_HEAD + _EXTRA
    pass_extra, knock_extra = PER_HEAD * d.PASSES + _EXTRA, PER_HEAD * d.KNOCKS + _EXTRA
    for row in range(rows):
        two, weights = held | hands.hidden[row], hands.weights[row]
        a = lowest(laid or two) & 31  # in a swap, the card that was laid down
        b = lowest(two ^ 1 << a) & 31
        with_a, with_b, made = pairs[a], pairs[b], np.uint32(alike(a, b))
        ab_0, ab_1, ab_2 = with_a[b], with_a[NUM_CARDS + b], with_a[2 * NUM_CARDS + b]
        a_0, a_1, a_2 = factors[lay_0 + a], factors[lay_1 + a], factors[lay_2 + a]
        b_0, b_1, b_2 = factors[lay_0 + b], factors[lay_1 + b], factors[lay_2 + b]
        ab_pass, ab_knock = with_a[_PASS + b], with_a[_KNOCK + b] * may_knock
        made_pass = factors[pass_extra + a] * factors[pass_extra + b]
        made_knock = factors[knock_extra + a] * factors[knock_extra + b]
        for c in range(NUM_CARDS):
            is_made = made >> np.uint32(c) & 1
            pass_bonus, knock_bonus = made_pass * factors[pass_extra + c], made_knock * factors[knock_extra + c]
            passes = ab_pass * with_a[_PASS + c] * with_b[_PASS + c] * (pass_bonus if is_made else one)
            knocks = ab_knock * with_a[_KNOCK + c] * with_b[_KNOCK + c] * (knock_bonus if is_made else one)
            take_0, take_1, take_2 = a_0 * with_b[c], a_1 * with_b[NUM_CARDS + c], a_2 * with_b[2 * NUM_CARDS + c]
            lays_b = b_0 * with_a[c] + b_1 * with_a[NUM_CARDS + c] + b_2 * with_a[2 * NUM_CARDS + c]
            lays_c = ab_0 * factors[lay_0 + c] + ab_1 * factors[lay_1 + c] + ab_2 * factors[lay_2 + c]
            total = may_swap * (take_0 + take_1 + take_2 + lays_b + lays_c) + swaps_all + passes + knocks
            played = is_0 * take_0 + is_1 * take_1 + is_2 * take_2 + is_pass * passes + is_knock * knocks
            weights[c] *= floor + trust * (played / total)


@compiled
def total_weight(hands: Range, rows: int) -> float:
    """The sum of all weights."""
    total = 0.0
    for row in range(rows):
        total += np.float64(row_sum(hands.weights[row]))
    return total


@inlined
def row_sum(weights: Array) -> np.float32:
    """The sum of 32 numbers, in four parts that need not wait for each other."""
    first = second = third = fourth = np.float32(0)
    for rank in range(8):
        first, second = first + weights[rank], second + weights[8 + rank]
        third, fourth = third + weights[16 + rank], fourth + weights[24 + rank]
    return (first + second) + (third + fourth)
