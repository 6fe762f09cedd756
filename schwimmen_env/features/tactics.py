"""Computes the tactical features, which look one exchange ahead against the next seat in play.

`tactics_layout.py` says what each means. Like the other features they name no suit, and a change needs a new
FEATURE_SET. In this file `known` is the set of cards that the next seat is known to hold.
"""

from schwimmen_env.actions import KNOCK, PASS, SWAP_ALL
from schwimmen_env.features import beliefs, hands
from schwimmen_env.features.layout import level
from schwimmen_env.features.tactics_layout import (
    OUTLOOK_AT,
    PER_SUIT,
    SUITS_AT,
    TACTICS_PER_ACTION,
    Line,
    MovedCard,
    Outlook,
    Suit,
)
from schwimmen_env.kernel import layout as o
from schwimmen_env.kernel import marks, reading
from schwimmen_env.kernel.intrinsics.bits import count, load_word, lowest, store_word
from schwimmen_env.kernel.intrinsics.lanes import copy_lanes
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.round import exchanged
from schwimmen_env.kernel.scoring import ACE, FEUER, card_in_slot, in_suit, ranks_of, suit_total
from schwimmen_env.support.arrays import Array, Bytes, Floats

_THRESHOLDS = (34, 40, 42, 54, 60)  # in half points
_TENS = 0b1111000
_MIDDLING_CARD = 9


@compiled
def write_tactics(observation: Bytes, seat: int, unseen: int, cdf: Array, row: Floats) -> None:
    """Fill a row of zeros. `seat` is the next seat in play, and `cdf` the belief about its hand."""
    hand, table = reading.slot_cards(observation, o.HAND), reading.slot_cards(observation, o.TABLE)
    known = reading.known_cards(observation, seat)
    if observation[o.PHASE + 1]:
        _write_cards(observation, seat, hand, table, known, unseen, cdf, row)
    for action in range(0 if observation[o.PHASE + 1] else SWAP_ALL, KNOCK):
        moved = exchanged(hand, table, action)
        at = TACTICS_PER_ACTION * action
        _write_line(hand ^ moved, table ^ moved, known, unseen, int(observation[o.MAY_SWAP_ALL]), cdf, row, at)
    _write_suits(observation, seat, hand, table, known, unseen, cdf, row)
    _write_outlook(observation, seat, hand, known, unseen, cdf, row)


@compiled
def finish_tactics(row: Bytes) -> None:
    """Once the row is bytes: copy what several actions share, and sort the suits' blocks, so that none is named."""
    for swap in range(SWAP_ALL):
        at = TACTICS_PER_ACTION * swap
        store_word(row, at + Line.LAID, load_word(row, TACTICS_PER_ACTION * (swap - swap % 3) + Line.LAID))
        store_word(row, at + Line.TAKEN, load_word(row, TACTICS_PER_ACTION * (swap % 3) + Line.TAKEN))
    copy_lanes(row, TACTICS_PER_ACTION * KNOCK, row, TACTICS_PER_ACTION * PASS)
    for suit in range(1, 4):
        at = SUITS_AT + PER_SUIT * suit
        while at > SUITS_AT and _comes_before(row, at, at - PER_SUIT):
            for byte in range(at, at + PER_SUIT, 8):
                word = load_word(row, byte)
                store_word(row, byte, load_word(row, byte - PER_SUIT))
                store_word(row, byte - PER_SUIT, word)
            at -= PER_SUIT


@inlined
def _write_line(
    kept: int, left: int, known: int, unseen: int, may_swap_all: int, cdf: Array, row: Floats, at: int
) -> None:
    """Write the `Line` of an action that leaves the hand `kept` and the table `left`."""
    score, pair = hands.half_points_of_any(kept), hands.top_two(kept)
    next_best = max(score, hands.half_points_of_any(left) * may_swap_all)
    best = second = 0
    their_best, their_safest = 0, FEUER
    for slot in range(3):
        with_card = hands.half_points_with_card(kept, card_in_slot(left, slot))
        best, second = max(best, with_card), max(second, min(best, with_card))
    for slot in range(count(known)):
        with_card = hands.half_points_with_card(kept, card_in_slot(known, slot))
        their_best, their_safest = max(their_best, with_card), min(their_safest, with_card)
    next_best, if_blocked = max(next_best, best), max(score, second)
    drawing = hands.drawing_suits(kept)
    sure_now, sure_after = hands.half_points_of_any(known), beliefs.sure_half_points(known, left, may_swap_all)
    with_ours, spare = hands.half_points_with(known, kept), kept & ~drawing
    row[at + Line.THEIR_KNOCK_FAILS] = 2 * beliefs.prob_below(cdf, 0, sure_now, next_best) - 1
    row[at + Line.AHEAD_AFTER_BOTH_SWAP] = 2 * beliefs.prob_below(cdf, left, sure_after, next_best) - 1
    row[at + Line.NEXT_SWAP_IF_BLOCKED] = level(if_blocked)
    row[at + Line.AHEAD_IF_BLOCKED] = 2 * beliefs.prob_below(cdf, 0, sure_now, if_blocked) - 1
    row[at + Line.WITH_THEIR_BEST_CARD] = max(their_best - score, 0) * (1 / 14)
    row[at + Line.WITH_THEIR_SAFEST_CARD] = max(their_safest - score, 0) * (1 / 14) * (known != 0)
    row[at + Line.THEY_WITH_OUR_CARD] = max(with_ours - sure_now, 0) * (1 / 14) * (known != 0)
    row[at + Line.THEY_NEED_OUR_SPARE] = 2 * beliefs.prob_to_reach(cdf, spare, 0, hands.THREE_SUITED) * (spare != 0)
    row[at + Line.THEY_NEED_ANY_OF_OURS] = 2 * beliefs.prob_to_reach(cdf, kept, with_ours, hands.THREE_SUITED) - 1
    row[at + Line.TABLE_PAIR] = max(hands.top_two(left) - 12, 0) / 8
    row[at + Line.THEIR_RANKS_LEFT] = count(left & _same_ranks(known)) / 1.5
    row[at + Line.OWN_RANKS_LEFT] = count(left & _same_ranks(kept)) / 1.5
    row[at + Line.HOLDS_A_PAIR] = hands.paired_rank(kept) != 0
    row[at + Line.OUTS_TO_A_SUIT] = (count(unseen & drawing) / 2 - 2) if pair > 11 else -2.0
    row[at + Line.AHEAD_WITH_AN_OUT] = 2 * beliefs.prob_below(cdf, left, sure_after, 2 * (pair + _MIDDLING_CARD)) - 1
    row[at + Line.TIE_AFTER_THEIR_SWAP] = 2.5 * beliefs.prob_to_tie(cdf, left, sure_after, score)


@inlined
def _same_ranks(cards: int) -> int:
    return ranks_of(cards) * hands.EVERY_SUIT


@inlined
def _write_cards(
    observation: Bytes, seat: int, hand: int, table: int, known: int, unseen: int, cdf: Array, row: Floats
) -> None:
    """Write each card's `MovedCard` at the first swap that moves it. `finish_tactics` copies it to the others."""
    for index in range(6):
        slot, is_laid = index % 3, index < 3
        card = lowest(card_in_slot(hand if is_laid else table, slot)) & 31
        rank, suit = _same_ranks(1 << card), card >> 3
        at = TACTICS_PER_ACTION * 3 * slot + Line.LAID if is_laid else TACTICS_PER_ACTION * slot + Line.TAKEN
        showed = observation[o.SHOWN + slot] if is_laid else observation[o.OWN_SEAT + o.DECLINED + card]
        row[at + MovedCard.POINTS] = (hands.top_card(1 << card) - 9) / 2
        row[at + MovedCard.THEY_HOLD_ITS_SUIT] = count(in_suit(known, suit)) / 1.5
        row[at + MovedCard.THEY_HOLD_ITS_RANK] = count(known & rank)
        row[at + MovedCard.THEY_COLLECT_ITS_SUIT] = 2 * beliefs.prob_of_suit(cdf, suit)
        row[at + MovedCard.THEY_DECLINED] = observation[reading.block_of(seat) + o.DECLINED + card] / 3
        row[at + MovedCard.WE_SHOWED] = showed / 3
        row[at + MovedCard.RANK_UNSEEN] = count(unseen & rank) - 2.0
        row[at + MovedCard.RANK_IN_SIGHT] = count((hand | table) & rank) - 1.0


@inlined
def _write_suits(
    observation: Bytes, seat: int, hand: int, table: int, known: int, unseen: int, cdf: Array, row: Floats
) -> None:
    shown = reading.known_cards(observation, 0)
    laid = reading.declined_cards(observation, seat, marks.LAID_EARLIER)
    left = reading.declined_cards(observation, seat, marks.LEFT_LYING) & ~laid & ~known
    just_laid = reading.declined_cards(observation, seat, marks.JUST_LAID)
    just_took = marks.marked(observation, reading.block_of(seat) + o.HOLDS, marks.JUST_TAKEN)
    for suit in range(4):
        at = SUITS_AT + PER_SUIT * suit
        row[at + Suit.OWN_POINTS] = suit_total(hand, suit) / 15
        row[at + Suit.THEIR_POINTS] = suit_total(known, suit) / 15
        row[at + Suit.TABLE_POINTS] = suit_total(table, suit) / 15
        row[at + Suit.OWN_CARDS] = count(in_suit(hand, suit)) / 2
        row[at + Suit.THEIR_CARDS] = count(in_suit(known, suit)) / 2
        row[at + Suit.TABLE_CARDS] = count(in_suit(table, suit)) / 2
        row[at + Suit.SHOWN_POINTS] = suit_total(shown, suit) / 15
        row[at + Suit.UNSEEN_CARDS] = count(in_suit(unseen, suit)) / 2 - 2.5
        row[at + Suit.ACE_UNSEEN] = in_suit(unseen, suit) >> ACE
        row[at + Suit.TENS_UNSEEN] = count(in_suit(unseen, suit) & _TENS) / 2 - 1.5
        row[at + Suit.THEY_LAID] = _best_points(laid & ~known, suit)
        row[at + Suit.THEY_LEFT] = _best_points(left, suit)
        row[at + Suit.THEY_JUST_TOOK] = _best_points(just_took, suit)
        row[at + Suit.THEY_JUST_LAID] = _best_points(just_laid, suit)
        row[at + Suit.THEIR_CARDS_RETAKEN] = count(in_suit(known & laid, suit))
        row[at + Suit.THEY_COLLECT] = 2 * beliefs.prob_of_suit(cdf, suit)


@inlined
def _best_points(cards: int, suit: int) -> float:
    return max(hands.best_card(cards, suit) - 5, 0) / 4


@inlined
def _comes_before(row: Bytes, first: int, second: int) -> bool:
    for byte in range(PER_SUIT):
        if row[first + byte] != row[second + byte]:
            return bool(row[first + byte] > row[second + byte])
    return False


@inlined
def _write_outlook(observation: Bytes, seat: int, hand: int, known: int, unseen: int, cdf: Array, row: Floats) -> None:
    at, sure, outs, their_lowest = OUTLOOK_AT, hands.half_points_of_any(known), 0.0, 12
    for index, half_points in enumerate(_THRESHOLDS):
        row[at + Outlook.THEY_REACH + index] = 2 * beliefs.prob_to_reach(cdf, 0, sure, half_points) - 1
    for suit in range(4):
        outs += beliefs.prob_of_suit(cdf, suit) * count(in_suit(unseen, suit))
    for slot in range(count(known)):
        their_lowest = min(their_lowest, hands.top_card(card_in_slot(known, slot)))
    declined = reading.declined_cards(observation, seat, marks.LEFT_LYING) & ~known
    just_took = marks.marked(observation, reading.block_of(seat) + o.HOLDS, marks.JUST_TAKEN)
    left = reading.tens_and_units(observation, o.MAX_CIRCUITS) - reading.tens_and_units(observation, o.CIRCUITS)
    row[at + Outlook.THEIR_OUTS] = outs / 2 - 2
    row[at + Outlook.THEIR_RANKS_UNSEEN] = count(unseen & _same_ranks(known)) / 3
    row[at + Outlook.THEIR_RANKS_IN_OUR_HAND] = count(hand & _same_ranks(known)) / 1.5
    row[at + Outlook.THEIR_RANKS_DECLINED] = count(declined & _same_ranks(known)) / 1.5
    row[at + Outlook.THEIR_LOWEST] = (12 - their_lowest) / 3
    row[at + Outlook.THEIR_ACES] = count(known & hands.EVERY_SUIT << ACE)
    row[at + Outlook.THEY_DECLINED] = count(declined) / 5
    row[at + Outlook.CIRCUITS_LEFT] = 2 - min(left, 20) / 10
    for circuit in range(4):
        row[at + Outlook.LAST_CIRCUITS + circuit] = left == circuit + 1
    for turn in range(2):
        for kind in range(3):
            flag = observation[o.OWN_SEAT + o.RECENT + 4 * (turn + 1) + kind]
            row[at + Outlook.OWN_EARLIER_TURNS + 3 * turn + kind] = flag
    row[at + Outlook.THEY_TOOK_BACK] = just_took & reading.declined_cards(observation, seat, marks.LAID_EARLIER) != 0
