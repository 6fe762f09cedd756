"""A belief about an opponent's hand, from the cards that it took, laid down and left lying.

Every hand that it could hold gets a weight, which is lower for each of its moves that a sensible player with that hand
would not have made. Hands are grouped by the suit in which they have two or three cards. The result is a table `cdf`:
its entry for (suit, score bin, offer) is the probability that the hand is in that group, and scores below that bin
after its best swap for a card of that suit. The offer is that card's points less 6, or 0 for no such card.
"""

import numpy as np

from schwimmen_env.cards import POINTS
from schwimmen_env.features.hands import BEST, best_card, best_two, half_points_of_any, half_points_with, paired_rank
from schwimmen_env.kernel import layout, marks
from schwimmen_env.kernel.intrinsics.bits import count, load_byte
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.reading import block_of, declined_cards, known_cards, seat_field
from schwimmen_env.kernel.scoring import SUIT_POINTS, TRIPLE, in_suit, suit_total
from schwimmen_env.support.arrays import Array, Bytes

MIXED = 4
"""The group of the hands with three different suits. It follows the groups of the four suits."""

_LOWEST_SCORE = 14  # of bin 0, which has every lower score too
_BINS = 20
_OFFERS = 6  # nothing, then 7 to 11 points
_BIN_SIZE = 32  # the offers of the five groups, padded to whole vectors
# By half points: a bin for each whole score up to 30, and then one each for 30.5, 31 and Feuer.
_WHOLE_SCORES = np.array([half >> 1 if half < TRIPLE else half - 30 for half in range(256)])
_SCORE_BINS = np.clip(_WHOLE_SCORES - _LOWEST_SCORE, 0, _BINS - 1).astype(np.uint8)
# By the ranks that the table has in a suit, its offer.
_OFFER = np.maximum(BEST[0] - 6, 0).astype(np.uint8)
# By the ranks that a hand has in a suit and by the offer, the bin of its score after its best swap.
_SWAPPED_BINS = _SCORE_BINS[2 * np.maximum(SUIT_POINTS[:, None], BEST[1][:, None] + [0, 7, 8, 9, 10, 11])]

# Factors on a hand's weight, for a move that does not fit it.
_CLEAR_MISTAKE = 0.05
_DOUBTFUL = 0.4
_TOOK_ANOTHER_SUIT = 0.15
_SWAPPED, _PASSED, _KNOCKED = range(3)
# By the seat's last move and its score, a factor on the weight. Nobody holds 31: it would have ended the round.
_FITS = np.array(
    [
        np.interp(np.arange(32), [30, 31], [1.0, 0.0]),
        np.interp(np.arange(32), [21, 25, 28, 30, 31], [1.0, 0.5, 0.15, 0.15, 0.0]),
        np.interp(np.arange(32), [14, 19, 21, 24, 27, 30, 31], [0.005, 0.03, 0.1, 0.6, 1.0, 1.0, 0.0]),
    ]
)
_PASSED_FLAG = 2


def _picks() -> Array:
    """The ways to pick up to three from a set of ranks, with picks of equal points counted together.

    `table[ranks, number]` has a row (the ranks of one such pick, how many picks have its points), then rows of zeros.
    """
    table = np.zeros((256, 4, 24, 2), np.uint8)
    subsets = [subset for subset in range(256) if subset.bit_count() <= 3]
    points = {subset: tuple(POINTS[rank] for rank in range(8) if subset >> rank & 1) for subset in subsets}
    for ranks in range(256):
        found: dict[tuple[int, ...], list[int]] = {}
        for subset in subsets:
            if not subset & ~ranks:
                found.setdefault(points[subset], [subset, 0])[1] += 1
        filled = [0] * 4
        for key, row in found.items():
            table[ranks, len(key), filled[len(key)]] = row
            filled[len(key)] += 1
    return table


_PICKS = _picks()


def empty_cdf() -> Array:
    """An array for `weigh_hands` to fill."""
    return np.zeros((_BINS + 1) * _BIN_SIZE, np.float32)


@inlined
def _score_bin(half_points: int) -> int:
    return load_byte(_SCORE_BINS, half_points & 255)


@inlined
def _cell(suit: int, score_bin: int, offer: int) -> int:
    return score_bin * _BIN_SIZE + suit * _OFFERS + offer


@compiled
def weigh_hands(observation: Bytes, seat: int, unseen: int, cdf: Array) -> None:
    """Fill `cdf` for the opponent at `seat`, whose hidden cards are among the set `unseen`."""
    cdf.fill(0)
    known = known_cards(observation, seat)
    hidden = 3 - count(known)
    latest = 0
    for mark in range(marks.TAKEN_EARLIER, marks.JUST_TAKEN + 1):
        latest = marks.marked(observation, block_of(seat) + layout.HOLDS, mark) or latest
    chosen = latest if count(latest) == 1 else 0
    mixed_ways, total = 1.0, 0.0
    for picked in range(hidden):
        mixed_ways *= (count(unseen) - picked) / (picked + 1)
    for suit in range(4):
        ways, weight = _weigh_suit(observation, seat, suit, known, unseen, chosen, cdf)
        mixed_ways -= ways
        total += weight
    total += _weigh_mixed(observation, seat, known, unseen, max(mixed_ways, 0.0), cdf)
    scale = np.float32(1 / total)
    for cell in range(_BINS * _BIN_SIZE):
        cdf[cell + _BIN_SIZE] = cdf[cell] + cdf[cell + _BIN_SIZE] * scale


@inlined
def _weigh_suit(
    observation: Bytes, seat: int, suit: int, known: int, unseen: int, chosen: int, cdf: Array
) -> tuple[float, float]:
    """Add the hands with two or three cards of one suit. Returns how many there are, and their weight.

    `chosen` is the card that the seat last took in a single swap, if it still has it.
    """
    held, hidden = in_suit(known, suit), 3 - count(known)
    laid = best_card(declined_cards(observation, seat, marks.LAID_EARLIER) & ~known, suit)
    left = best_card(declined_cards(observation, seat, marks.LEFT_LYING) & ~known, suit)
    fits = _last_turn(observation, seat)
    for_chosen = _TOOK_ANOTHER_SUIT if chosen and not in_suit(chosen, suit) else 1.0
    for_left = _CLEAR_MISTAKE if left > best_card(known, suit) else _DOUBTFUL
    all_ways = all_weight = 0.0
    for picked in range(max(2 - count(held), 0), hidden + 1):
        off_suit = 1 if picked == hidden else count(unseen) - count(in_suit(unseen, suit))
        for row in range(_PICKS.shape[2]):
            ways = float(_PICKS[in_suit(unseen, suit), picked & 3, row, 1])
            if not ways:
                break
            ranks = held | load_byte(_PICKS[in_suit(unseen, suit), picked & 3, row], 0)
            total = suit_total(ranks, 0)
            spare = total - best_two(ranks, 0)
            for_declined = min(_CLEAR_MISTAKE if laid > spare else 1.0, for_left if left > spare else 1.0)
            weight = ways * off_suit * _FITS[fits, total & 31] * for_chosen * for_declined
            all_ways += ways * off_suit
            all_weight += weight
            for offer in range(_OFFERS):
                cdf[_cell(suit, load_byte(_SWAPPED_BINS[ranks], offer) + 1, offer)] += weight
    return all_ways, all_weight


@inlined
def _weigh_mixed(observation: Bytes, seat: int, known: int, unseen: int, ways: float, cdf: Array) -> float:
    """Add the `ways` hands of three suits, which are weak or three of a kind. Returns their weight."""
    pair = paired_rank(known)
    triples = count(pair & unseen) if count(known) == 2 else 0
    triple_weight = triples * _FITS[_last_turn(observation, seat), 30]
    weight = max(ways - triples, 0.0) * _FITS[_last_turn(observation, seat), 11] + 1e-9
    if known and not pair:
        weight *= _TOOK_ANOTHER_SUIT
    for offer in range(2):
        cdf[_cell(MIXED, _score_bin(TRIPLE) + 1, offer)] += triple_weight
    cdf[_cell(MIXED, 1, 0)] += weight
    for points in range(17, 22):
        # With a turn left, such a hand pairs up some suit. If all of it is known, `sure_half_points` says how well.
        cdf[_cell(MIXED, _score_bin(2 * points if count(known) < 3 else 0) + 1, 1)] += weight / 5
    return float(weight + triple_weight)


@inlined
def _last_turn(observation: Bytes, seat: int) -> int:
    if seat_field(observation, seat, layout.KNOCKER):
        return _KNOCKED
    return _PASSED if seat_field(observation, seat, layout.RECENT + _PASSED_FLAG) else _SWAPPED


@inlined
def sure_half_points(known: int, table: int, may_swap_all: int) -> int:
    """Twice the score that a seat with `known` cards is sure to reach from `table`."""
    return max(half_points_of_any(known), half_points_with(known, table), half_points_of_any(table) * may_swap_all)


@inlined
def _prob_below_bin(cdf: Array, table: int, score_bin: int) -> float:
    probability = float(cdf[_cell(MIXED, score_bin, 1 if table else 0)])
    for suit in range(4):
        probability += cdf[_cell(suit, score_bin, load_byte(_OFFER, in_suit(table, suit)))]
    return probability


@inlined
def _probs_below_and_up_to(cdf: Array, table: int, sure: int, half_points: int) -> tuple[float, float]:
    score_bin, floor = _score_bin(half_points), _score_bin(sure)
    below = _prob_below_bin(cdf, table, score_bin) * (floor < score_bin)
    return below, _prob_below_bin(cdf, table, score_bin + 1) * (floor <= score_bin)


@inlined
def prob_below(cdf: Array, table: int, sure: int, half_points: int) -> float:
    """P(the opponent's score < `half_points` / 2) after its best swap with `table`. A tie counts half.

    `table` is 0 for no swap. `sure` is the least that it reaches, from `sure_half_points`.
    """
    below, up_to = _probs_below_and_up_to(cdf, table, sure, half_points)
    return (below + up_to) / 2


@inlined
def prob_to_tie(cdf: Array, table: int, sure: int, half_points: int) -> float:
    """P(the opponent's score = `half_points` / 2), with the arguments of `prob_below`."""
    below, up_to = _probs_below_and_up_to(cdf, table, sure, half_points)
    return up_to - below


@inlined
def prob_to_reach(cdf: Array, table: int, sure: int, half_points: int) -> float:
    """P(the opponent's score >= `half_points` / 2), with the arguments of `prob_below`."""
    return 1 - _prob_below_bin(cdf, table, _score_bin(half_points) * (sure < half_points))  # nothing is below bin 0


@inlined
def prob_of_suit(cdf: Array, suit: int) -> float:
    """The probability that the opponent has two or three cards of a suit, or for MIXED three different suits."""
    return float(cdf[_cell(suit, _BINS, 0)])
