"""Computes rows of features: the hand and table that each action would leave, the situation, and each opponent.

`layout.py` says what each feature means. Our own networks also read the tactical features (`tactics.py`) and the card
features (`cards.py`), which then come first in the row. Stored weights depend on every number here, so a change needs
a new FEATURE_SET.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from schwimmen_env.actions import KNOCK, NUM_ACTIONS, PASS, SWAP_ALL
from schwimmen_env.errors import InputError
from schwimmen_env.features import beliefs, hands
from schwimmen_env.features.cards import write_cards
from schwimmen_env.features.cards_layout import CARDS_SIZE
from schwimmen_env.features.layout import (
    OPPONENTS_AT,
    PER_ACTION,
    PER_OPPONENT,
    SCALE,
    SITUATION_AT,
    Action,
    Opponent,
    Situation,
    feature_size,
    level,
    store_and_clear,
)
from schwimmen_env.features.tactics import finish_tactics, write_tactics
from schwimmen_env.features.tactics_layout import TACTICS_SIZE
from schwimmen_env.kernel import layout as o
from schwimmen_env.kernel import marks, reading
from schwimmen_env.kernel.intrinsics.bits import count, lowest
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.round import exchanged
from schwimmen_env.kernel.scoring import SCHNAUZ, TRIPLE, in_suit, suit_total
from schwimmen_env.state.view import plain_observations, table_size
from schwimmen_env.support.arrays import Array, Bytes, Floats

# The columns of `scratch`, which has a row for each action. A risk is a probability times _CERTAIN.
_HAND, _TABLE, _SCORE, _MAIN_SUITS, _WANTED_SUITS, _RISK_AFTER, _RISK_NOW = range(7)
_CERTAIN = 1 << 30
_RANKS_BY_POINTS = np.array([0b1, 0b10, 0b100, 0b1111000, 0b10000000])  # for 7 to 11 points


def feature_bytes(
    observations: Bytes,
    use_beliefs: bool = True,
    out: Bytes | None = None,
    use_tactics: bool = False,
    use_cards: bool = False,
) -> Bytes:
    """The features of `(B, D)` int8 observations, as bytes. They are written to `out` if given, which may be wider.

    Without `use_beliefs`, the features that rest on a belief about the other hands are constant.
    """
    if use_cards and not use_tactics:
        raise InputError("the card features need the tactical ones")
    start = TACTICS_SIZE * use_tactics + CARDS_SIZE * use_cards
    size = start + feature_size(table_size(observations.shape[1]))
    rows = np.empty((len(observations), size), np.int8) if out is None else out
    if rows.shape[0] != len(observations) or rows.shape[1] < size:
        raise InputError(f"features need an array of shape ({len(observations)}, {size}), not {rows.shape}")
    _write_all(observations, use_beliefs, start, rows, *_scratch(size))
    return rows


def features(observations: ArrayLike) -> NDArray[np.float32]:
    """The features of `(B, D)` observations, as numbers between -2.6 and 2.6."""
    return as_numbers(feature_bytes(plain_observations(observations)))


class FeaturesOfOne:
    """Gives the features of one plain observation. It keeps its scratch buffers, which are slow to allocate."""

    def __init__(self, num_players: int) -> None:
        self._size = feature_size(num_players)
        self._scratch = np.empty((1, self._size), np.int8), *_scratch(self._size)

    def __call__(self, observation: Bytes) -> NDArray[np.float32]:
        numbers = np.empty(self._size, np.float32)
        _write_one(observation[None], numbers, *self._scratch)
        return numbers


def as_numbers(rows: Bytes, out: Array | None = None) -> NDArray[np.float32]:
    """Feature bytes as float32 values."""
    return np.multiply(rows, 1 / SCALE, out=out, dtype=np.float32)


def _scratch(size: int) -> tuple[Floats, Array, Array]:
    return np.zeros(size), np.zeros((NUM_ACTIONS, 7), np.int64), beliefs.empty_cdf()


@compiled
def _write_one(observations: Bytes, numbers: Array, rows: Bytes, values: Floats, scratch: Array, cdf: Array) -> None:
    # With Python's literals, Numba would compile it a second time.
    _write_all(observations, np.bool_(True), np.int64(0), rows, values, scratch, cdf)  # type: ignore[arg-type]
    for at in range(len(numbers)):
        numbers[at] = np.float32(rows[0, at]) * np.float32(1 / SCALE)


@compiled
def _write_all(
    observations: Bytes, use_beliefs: bool, lead: int, rows: Bytes, values: Floats, scratch: Array, cdf: Array
) -> None:
    """Fill `rows`. `lead` is the size of the tactical and card features, which come first, or 0 without them."""
    for at in range(len(rows)):
        observation, row = observations[at], values[lead:]
        unseen = reading.unseen_cards(observation)
        first = _write_actions(observation, unseen, row, scratch)
        in_play, knockers = reading.seats_with(observation, o.IN_PLAY), reading.seats_with(observation, o.KNOCKER)
        knocker = lowest(knockers)
        index = 0
        for seat in range(1, reading.num_seats(observation)):
            if in_play >> seat & 1:
                start = OPPONENTS_AT + PER_OPPONENT * index
                _write_opponent(observation, seat, index == 0, in_play >> seat == 1, seat < knocker, row, start)
                if use_beliefs:
                    beliefs.weigh_hands(observation, seat, unseen, cdf)
                    _write_beliefs(observation, seat, index == 0, seat < knocker, first, cdf, scratch, row, start)
                    if lead and index == 0:
                        write_tactics(observation, seat, unseen, cdf, values)
                index += 1
        _write_situation(observation, unseen, first, scratch, row)
        store_and_clear(row, rows[at, lead:])
        if lead:
            store_and_clear(values[:TACTICS_SIZE], rows[at])
            finish_tactics(rows[at])
        if lead > TACTICS_SIZE:
            write_cards(observation, max(lowest(in_play & ~1) & 15, 1), rows[at])


@inlined
def _write_actions(observation: Bytes, unseen: int, row: Floats, scratch: Array) -> int:
    """Write the `Action` features that need no opponent. Returns the first action that this phase can have."""
    hand, table = reading.slot_cards(observation, o.HAND), reading.slot_cards(observation, o.TABLE)
    shown = reading.known_cards(observation, 0) | table
    first = 0 if observation[o.PHASE + 1] else SWAP_ALL
    before = hands.half_points_of_any(hand)
    for action in range(first, NUM_ACTIONS):
        moved = exchanged(hand, table, action)
        kept, left = hand ^ moved, table ^ moved
        score, total, pair = hands.half_points_of_any(kept), hands.top_total(kept), hands.paired_rank(kept)
        next_best = hands.half_points_with(kept, left)
        main = wanted = suited = outs = gains = 0
        for suit in range(4):
            if not in_suit(kept, suit):
                continue
            two = hands.best_two(kept, suit)
            if suit_total(kept, suit) == total:
                main |= 255 << 8 * suit
                suited = count(in_suit(kept, suit))
            if 2 * (two + hands.best_card(left, suit)) == next_best > score:
                wanted |= 255 << 8 * suit
            for points in range(7, 12):
                cards = count(in_suit(unseen, suit) & _RANKS_BY_POINTS[points - 7])
                gains += cards * max(2 * (two + points) - score, 0)
                outs += cards * (two + points == 31)
        scratch[action, _HAND], scratch[action, _TABLE], scratch[action, _SCORE] = kept, left, score
        scratch[action, _MAIN_SUITS], scratch[action, _WANTED_SUITS] = main, wanted
        scratch[action, _RISK_AFTER] = scratch[action, _RISK_NOW] = _CERTAIN
        at = PER_ACTION * action
        row[at + Action.SWAP + max(action - SWAP_ALL + 1, 0)] = 1.0
        row[at + Action.SCORE] = level(score) if kept else 0.0
        row[at + Action.ENDS_ROUND] = score >= SCHNAUZ
        row[at + Action.HIGH_SCORE] = max(score - 52, 0) / 6
        row[at + Action.GAIN] = (score - before) / 14 if kept else 0.0
        row[at + Action.SUITED_CARDS] = suited - 2.0
        row[at + Action.BEST_PAIR] = (hands.top_two(kept) - 18) / 4
        row[at + Action.BEST_NEXT_SWAP] = level(max(next_best, score))
        row[at + Action.TRIPLE_WAITING] = next_best >= TRIPLE
        row[at + Action.OUTS_TO_31] = outs / 2
        row[at + Action.MEAN_GAIN_FROM_A_CARD] = gains / (3 * count(unseen) + 1)
        row[at + Action.OUTS_TO_TRIPLE] = count(pair & unseen) / 2
        row[at + Action.OWN_SUIT_LEFT] = count(left & main) / 1.5
        row[at + Action.TABLE_SCORE] = level(hands.half_points_of_any(left))
        row[at + Action.HIGH_TABLE_SCORE] = max(hands.half_points_of_any(left) - 46, 0) / 8
        row[at + Action.BEST_CARD_LEFT] = (hands.top_card(left) - 9.5) / 1.5
        row[at + Action.CARD_LAID] = (hands.top_card(hand & moved) - 9) / 2 if moved else 0.0
        row[at + Action.CARDS_SHOWN] = count(kept & shown) / 2
        row[at + Action.POINTS_SHOWN] = hands.top_total(kept & shown) / 20
    return first


@inlined
def _write_opponent(
    observation: Bytes, seat: int, is_next: bool, is_previous: bool, has_turn: bool, row: Floats, at: int
) -> None:
    """Write the `Opponent` block that starts at `at`, but for its beliefs."""
    known, block = reading.known_cards(observation, seat), reading.block_of(seat)
    taken = marks.marked(observation, block + o.HOLDS, marks.JUST_TAKEN)
    laid = reading.declined_cards(observation, seat, marks.JUST_LAID)
    declined = reading.declined_cards(observation, seat, marks.LEFT_LYING) & ~known
    hand, table = reading.slot_cards(observation, o.HAND), reading.slot_cards(observation, o.TABLE)
    its_suits = 0
    for suit in range(4):
        if known and suit_total(known, suit) == hands.top_total(known):
            its_suits |= 255 << 8 * suit
    row[at + Opponent.PRESENT] = 1.0
    row[at + Opponent.IS_NEXT] = is_next
    row[at + Opponent.IS_PREVIOUS] = is_previous
    row[at + Opponent.HAS_TURN] = has_turn
    row[at + Opponent.DEALER_KEPT] = observation[block + o.DEALER] * (1 - 2 * observation[o.TOOK_MIDDLE])
    row[at + Opponent.KNOCKED] = observation[block + o.KNOCKER]
    if _plays_to_win_a_match(observation):
        row[at + Opponent.TOKENS_AHEAD] = (_losses_left(observation, seat) - _losses_left(observation, 0)) / 2
        row[at + Opponent.WOULD_GO_OUT] = _losses_left(observation, seat) == 1
    row[at + Opponent.KNOWN_CARDS] = count(known) / 2
    row[at + Opponent.KNOWN_POINTS] = hands.half_points_of_any(known) / 40
    row[at + Opponent.KNOWN_SUITED] = count(known & its_suits) / 2
    row[at + Opponent.KNOWN_PAIR] = hands.paired_rank(known) != 0
    for turn in range(3):
        for kind in range(3):
            row[at + Opponent.RECENT + 3 * turn + kind] = observation[block + o.RECENT + 4 * turn + kind]
    row[at + Opponent.LAST_LAID] = (hands.top_card(laid) - 9) / 2 if laid else 0.0
    row[at + Opponent.LAST_TAKEN] = (hands.top_card(taken) - 9) / 2 if taken else 0.0
    row[at + Opponent.LAID_OWN_SUIT] = laid & its_suits != 0
    row[at + Opponent.DECLINED_IN_SUIT] = max(hands.top_card(declined & its_suits) - 6, 0) / 4
    row[at + Opponent.SUIT_IN_OUR_HAND] = count(hand & its_suits) / 2
    row[at + Opponent.SUIT_ON_TABLE] = max(hands.top_card(table & its_suits) - 6, 0) / 4
    if is_next:
        for action in range(0 if observation[o.PHASE + 1] else SWAP_ALL, NUM_ACTIONS):
            left = table ^ exchanged(hand, table, action)
            row[PER_ACTION * action + Action.NEXT_IS_SURE_OF] = level(beliefs.sure_half_points(known, left, 0))
            row[PER_ACTION * action + Action.NEXT_SUIT_LEFT] = max(hands.top_card(left & its_suits) - 6, 0) / 4


@inlined
def _write_beliefs(
    observation: Bytes,
    seat: int,
    is_next: bool,
    has_turn: bool,
    first: int,
    cdf: Array,
    scratch: Array,
    row: Floats,
    start: int,
) -> None:
    """Write the beliefs about one opponent, and multiply each action's risks by P(this opponent is not lower)."""
    known = reading.known_cards(observation, seat)
    sure_now = hands.half_points_of_any(known)
    for action in range(first, NUM_ACTIONS):
        gets_to_swap = has_turn and (action != KNOCK or observation[o.LAST_TURN] != 0)
        left, score = scratch[action, _TABLE] if gets_to_swap else 0, scratch[action, _SCORE]
        sure = beliefs.sure_half_points(known, left, observation[o.MAY_SWAP_ALL])
        lower_after = beliefs.prob_below(cdf, left, sure, score)
        lower_now = beliefs.prob_below(cdf, 0, sure_now, score)
        scratch[action, _RISK_AFTER] *= 1 - lower_after
        scratch[action, _RISK_NOW] *= 1 - lower_now
        if action == PASS:
            row[start + Opponent.ENDS_LOWER] = 2 * lower_after - 1
            row[start + Opponent.IS_LOWER] = 2 * lower_now - 1
        if is_next:
            at = PER_ACTION * action
            row[at + Action.NEXT_REACHES_31] = 2 * beliefs.prob_to_reach(cdf, left, sure, SCHNAUZ)
            row[at + Action.NEXT_REACHES_29] = 2 * beliefs.prob_to_reach(cdf, left, sure, 58)
            row[at + Action.NEXT_REACHES_24] = 2 * beliefs.prob_to_reach(cdf, left, sure, 48) - 1
            row[at + Action.NEXT_ENDS_LOWER] = 2 * lower_after - 1
            row[at + Action.NEXT_SHARES_SUIT] = 2 * _prob_of_suits(cdf, scratch[action, _MAIN_SUITS])
            row[at + Action.NEXT_WANTS_THE_SAME] = 2 * _prob_of_suits(cdf, scratch[action, _WANTED_SUITS])
    row[start + Opponent.HAS_24] = 2 * beliefs.prob_to_reach(cdf, 0, sure_now, 48)
    row[start + Opponent.HAS_29] = 2 * beliefs.prob_to_reach(cdf, 0, sure_now, 58)
    row[start + Opponent.HAS_THREE_SUITS] = 2 * beliefs.prob_of_suit(cdf, beliefs.MIXED)


@inlined
def _prob_of_suits(cdf: Array, cards: int) -> float:
    probability = 0.0
    for suit in range(4):
        probability += beliefs.prob_of_suit(cdf, suit) * (cards >> 8 * suit & 1)
    return probability


@inlined
def _safety(risk: int) -> float:
    """The root spreads out the small risks of a large table."""
    return float(1.5 - 3 * np.sqrt(max(risk, 0) / _CERTAIN))


@inlined
def _plays_to_win_a_match(observation: Bytes) -> bool:
    return bool(observation[o.IS_MATCH] > observation[o.REWARD_LIVES])


@inlined
def _losses_left(observation: Bytes, seat: int) -> int:
    return int(reading.seat_field(observation, seat, o.TOKENS) + observation[o.SWIMMING])


@inlined
def _write_situation(observation: Bytes, unseen: int, first: int, scratch: Array, row: Floats) -> None:
    """Write the `Situation` block, and each action's safety, now that the risks cover all opponents."""
    best_score, least_risk = 0, _CERTAIN
    for action in range(first, NUM_ACTIONS):
        row[PER_ACTION * action + Action.SAFE_AFTER_SWAPS] = _safety(scratch[action, _RISK_AFTER])
        row[PER_ACTION * action + Action.SAFE_NOW] = _safety(scratch[action, _RISK_NOW])
        if action != KNOCK and (action != SWAP_ALL or observation[o.MAY_SWAP_ALL]):
            best_score, least_risk = (
                max(best_score, scratch[action, _SCORE]),
                min(least_risk, scratch[action, _RISK_AFTER]),
            )
    in_play, knockers = reading.seats_with(observation, o.IN_PLAY), reading.seats_with(observation, o.KNOCKER)
    players, hidden = count(in_play), 0
    for seat in range(1, reading.num_seats(observation)):
        hidden += (3 - count(reading.known_cards(observation, seat))) * (in_play >> seat & 1)
    stock = count(unseen) - hidden
    circuits = reading.tens_and_units(observation, o.CIRCUITS)
    dealer = lowest(reading.seats_with(observation, o.DEALER)) & 15
    at = SITUATION_AT
    row[at + Situation.DEALERS_CHOICE] = observation[o.PHASE]
    row[at + Situation.KNOCK_DECISION] = observation[o.PHASE + 2]
    row[at + Situation.KNOCKED] = knockers != 0
    row[at + Situation.LAST_TURNS_LEFT] = (
        count(in_play & ((knockers & -knockers) - 1) & ~1) / players * 2 if knockers else 0.0
    )
    row[at + Situation.DEALER_KEPT] = (dealer == 0) * (1 - 2 * observation[o.TOOK_MIDDLE])
    row[at + Situation.TURNS_TO_DEALER] = count(in_play & ((2 << dealer) - 2)) / players * 2
    row[at + Situation.FIRST_CIRCUIT] = circuits == 0
    row[at + Situation.CIRCUITS] = min(circuits, 8) / 4
    row[at + Situation.CIRCUITS_RUN_OUT] = (
        max(3 - reading.tens_and_units(observation, o.MAX_CIRCUITS) + circuits, 0) / 2
    )
    row[at + Situation.PASSES] = observation[o.PASSES] / (players - 1) if players > 1 else 0.0
    row[at + Situation.PASS_RENEWS] = observation[o.PASSES] == players - 1
    row[at + Situation.STOCK] = stock / 15
    row[at + Situation.STOCK_IS_OUT] = stock < 3
    row[at + Situation.HEADS_UP] = players == 2
    row[at + Situation.PLAYERS] = (players - 2) / 4
    row[at + Situation.SHARE_OF_TABLE] = 4 / max(players, 2) - 1
    row[at + Situation.NO_SWAP_ALL] = 1 - observation[o.MAY_SWAP_ALL]
    row[at + Situation.KNOCK_AFTER_MOVE] = observation[o.KNOCK_AFTER_MOVE]
    row[at + Situation.NO_LAST_TURN] = 1 - observation[o.LAST_TURN]
    row[at + Situation.TIES_BROKEN] = observation[o.TIES] + observation[o.TIES + 1]
    row[at + Situation.BEST_SCORE] = level(best_score)
    row[at + Situation.BEST_SAFETY] = _safety(least_risk)
    for kind in range(3):
        row[at + Situation.OWN_LAST_TURN + kind] = observation[o.OWN_SEAT + o.RECENT + kind]
    if _plays_to_win_a_match(observation):
        _write_standing(observation, in_play, row, at)


@inlined
def _write_standing(observation: Bytes, in_play: int, row: Floats, at: int) -> None:
    """Write how the match stands. In a single round, or with the round reward, tokens do not matter."""
    own, fewest, most, squares = _losses_left(observation, 0), 10, 0, 0
    for seat in range(1, reading.num_seats(observation)):
        if in_play >> seat & 1:
            theirs = _losses_left(observation, seat)
            fewest, most, squares = min(fewest, theirs), max(most, theirs), squares + theirs * theirs
    row[at + Situation.IS_MATCH] = 1.0
    row[at + Situation.LOSSES_LEFT] = own / 4
    row[at + Situation.WOULD_GO_OUT] = own == 1
    row[at + Situation.FEWEST_OF_OTHERS] = fewest / 4
    row[at + Situation.MOST_OF_OTHERS] = most / 4
    row[at + Situation.CHANCE_TO_WIN] = 2 * own * own / (own * own + squares + 1e-9)
    row[at + Situation.SHARE_OF_MATCH] = 2 / reading.num_seats(observation)
