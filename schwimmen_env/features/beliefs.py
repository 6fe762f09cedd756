"""What an opponent probably holds, from the cards that it took, laid down and left lying.

Every hand that it could hold is counted, by the suit in which it has two or three cards, and weighted down by each
thing it did that a sensible player with that hand would not. The result is an `odds` table: by suit, by the points of
the best card on offer in that suit, the chance of ending below each rung of the score ladder.
"""

import numpy as np

from schwimmen_env.cards import POINTS
from schwimmen_env.features.hands import best_card, best_two, half_points_of_any, half_points_with, paired_rank
from schwimmen_env.kernel import layout, marks
from schwimmen_env.kernel.intrinsics.bits import count, load_byte
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.reading import block_of, declined_cards, known_cards, seat_field
from schwimmen_env.kernel.scoring import TRIPLE, in_suit, suit_total
from schwimmen_env.support.arrays import Array, Bytes

MIXED = 4
"""Stands in for a suit: hands of three different suits."""

_LOWEST_RUNG = 14  # every lower score shares it
_RUNGS = 20
_OFFERS = 8  # nothing, then 7 to 11 points; padded, so that a rung is one vector
_SUIT_SIZE = (_RUNGS + 1) * _OFFERS
_ODDS_SIZE = 5 * _SUIT_SIZE

_CLEAR_MISTAKE = 0.05
_DOUBTFUL = 0.4
_TOOK_ANOTHER_SUIT = 0.15
_SWAPPED, _PASSED, _KNOCKED = range(3)
# How well each score fits what a seat did last. Nobody holds 31: it would have ended the round.
_FITS = np.array(
    [
        np.interp(np.arange(32), [30, 31], [1.0, 0.0]),
        np.interp(np.arange(32), [21, 25, 28, 30, 31], [1.0, 0.5, 0.15, 0.15, 0.0]),
        np.interp(np.arange(32), [14, 19, 21, 24, 27, 30, 31], [0.005, 0.03, 0.1, 0.6, 1.0, 1.0, 0.0]),
    ]
)
_PASSED_FLAG = 2


def _picks() -> Array:
    """For each set of ranks and number to pick: rows of (ranks, ways), one for each multiset of points, then zeros."""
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


def empty_odds() -> Array:
    """Room for one opponent's odds."""
    return np.zeros(_ODDS_SIZE, np.float32)


@inlined
def _rung(half_points: int) -> int:
    whole = half_points >> 1 if half_points < TRIPLE else half_points - 30
    return min(max(whole - _LOWEST_RUNG, 0), _RUNGS - 1)


@inlined
def _cell(suit: int, rung: int, offer: int) -> int:
    return (suit * _SUIT_SIZE + rung * _OFFERS + offer) & 1023


@compiled
def weigh_hands(observation: Bytes, seat: int, unseen: int, odds: Array) -> None:
    """Fill `odds` for the opponent at `seat`."""
    odds.fill(0)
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
        ways, weight = _weigh_suit(observation, seat, suit, known, unseen, chosen, odds)
        mixed_ways -= ways
        total += weight
    total += _weigh_mixed(observation, seat, known, unseen, max(mixed_ways, 0.0), odds)
    scale = np.float32(1 / total)
    for suit in range(5):
        for cell in range(suit * _SUIT_SIZE, suit * _SUIT_SIZE + _RUNGS * _OFFERS):
            odds[cell + _OFFERS] = odds[cell] + odds[cell + _OFFERS] * scale


@inlined
def _weigh_suit(
    observation: Bytes, seat: int, suit: int, known: int, unseen: int, chosen: int, odds: Array
) -> tuple[float, float]:
    """Add the hands with two or three cards of one suit. Returns how many there are, and their weight."""
    held, hidden = in_suit(known, suit), 3 - count(known)
    laid = best_card(declined_cards(observation, seat, marks.LAID_EARLIER) & ~known, suit)
    left = best_card(declined_cards(observation, seat, marks.LEFT_LYING) & ~known, suit)
    fits = _last_turn(observation, seat)
    all_ways = all_weight = 0.0
    for picked in range(max(2 - count(held), 0), hidden + 1):
        off_suit = 1 if picked == hidden else count(unseen) - count(in_suit(unseen, suit))
        for row in range(_PICKS.shape[2]):
            ways = float(_PICKS[in_suit(unseen, suit), picked & 3, row, 1])
            if not ways:
                break
            ranks = held | load_byte(_PICKS[in_suit(unseen, suit), picked & 3, row], 0)
            total, kept = suit_total(ranks, 0), best_two(ranks, 0)
            all_ways += ways * off_suit
            weight = ways * off_suit * _FITS[fits, total & 31]
            if chosen and not in_suit(chosen, suit):
                weight *= _TOOK_ANOTHER_SUIT
            if laid > total - kept:
                weight *= _CLEAR_MISTAKE
            elif left > total - kept:
                weight *= _CLEAR_MISTAKE if left > best_card(known, suit) else _DOUBTFUL
            all_weight += weight
            odds[_cell(suit, _rung(2 * total) + 1, 0)] += weight
            for offer in range(1, 6):
                odds[_cell(suit, _rung(2 * max(total, kept + offer + 6)) + 1, offer)] += weight
    return all_ways, all_weight


@inlined
def _weigh_mixed(observation: Bytes, seat: int, known: int, unseen: int, ways: float, odds: Array) -> float:
    """Add the hands of three suits: weak ones, or three of a kind. Returns their weight."""
    pair = paired_rank(known)
    triples = count(pair & unseen) if count(known) == 2 else 0
    triple_weight = triples * _FITS[_last_turn(observation, seat), 30]
    weight = max(ways - triples, 0.0) * _FITS[_last_turn(observation, seat), 11] + 1e-9
    if known and not pair:
        weight *= _TOOK_ANOTHER_SUIT
    for offer in range(2):
        odds[_cell(MIXED, _rung(TRIPLE) + 1, offer)] += triple_weight
    odds[_cell(MIXED, 1, 0)] += weight
    for points in range(17, 22):
        # With a turn left, such a hand pairs up some suit. If all of it is known, `sure_half_points` says how well.
        odds[_cell(MIXED, _rung(2 * points if count(known) < 3 else 0) + 1, 1)] += weight / 5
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
def _chance_below_rung(odds: Array, table: int, rung: int) -> float:
    chance = float(odds[_cell(MIXED, rung, 1 if table else 0)])
    for suit in range(4):
        chance += odds[_cell(suit, rung, max(best_card(table, suit) - 6, 0))]
    return chance


@inlined
def _chances_below_and_up_to(odds: Array, table: int, sure: int, half_points: int) -> tuple[float, float]:
    rung, floor = _rung(half_points), _rung(sure)
    below = _chance_below_rung(odds, table, rung) * (floor < rung)
    return below, _chance_below_rung(odds, table, rung + 1) * (floor <= rung)


@inlined
def chance_below(odds: Array, table: int, sure: int, half_points: int) -> float:
    """The chance that it is below a score after its best swap with `table` (0 for no swap). A tie counts half."""
    below, up_to = _chances_below_and_up_to(odds, table, sure, half_points)
    return (below + up_to) / 2


@inlined
def chance_to_tie(odds: Array, table: int, sure: int, half_points: int) -> float:
    """The chance that it has just that score after its best swap with `table`."""
    below, up_to = _chances_below_and_up_to(odds, table, sure, half_points)
    return up_to - below


@inlined
def chance_to_reach(odds: Array, table: int, sure: int, half_points: int) -> float:
    """The chance that it has a score or more after its best swap with `table`."""
    return 1.0 if sure >= half_points else 1 - _chance_below_rung(odds, table, _rung(half_points))


@inlined
def chance_of_suit(odds: Array, suit: int) -> float:
    """The chance that it has two or three cards of a suit."""
    return float(odds[_cell(suit, _RUNGS, 0)])
