"""Computes rows of features: the hand and table that each action would leave, the situation, and each opponent.

`layout.py` says what each feature means. Our own networks also read the tactical features (`tactics.py`) and the card
features (`cards.py`), which then come first in the row. Stored weights depend on every number here, so a change needs
a new FEATURE_SET.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from schwimmen_env.actions import KNOCK, NUM_ACTIONS, PASS, SWAP_ALL
from schwimmen_env.errors import InputError
from schwimmen_env.features import beliefs, hands, packed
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
    as_byte,
    feature_size,
    level,
    store_and_clear,
)
from schwimmen_env.features.tactics import finish_tactics, write_tactics
from schwimmen_env.features.tactics_layout import TACTICS_SIZE
from schwimmen_env.kernel import layout as o
from schwimmen_env.kernel import marks, reading
from schwimmen_env.kernel.intrinsics.bits import count, lowest, multiply_add
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.round import exchanged
from schwimmen_env.kernel.scoring import SCHNAUZ, TRIPLE, ranks_of
from schwimmen_env.state.view import plain_observations, table_size
from schwimmen_env.support.arrays import Array, Bytes, Floats

# `scratch` is a run of columns, each with a lane for every action, so that a loop over the actions becomes vector
# instructions. Such a loop has no branch and no look-up, and runs over all lanes. A risk is a probability times
# _CERTAIN. The columns from _WORDS on collect the `Action` features, eight bytes to a word.
_LANES = 16
_TABLE, _SCORE, _TABLE_SCORE, _SURE, _MAIN_SUITS, _WANTED_SUITS, _RISK_AFTER, _RISK_NOW, _WORDS = range(0, 144, _LANES)
# So the actions' part of a row of floats is free, and holds columns of probabilities.
_LOWER_AFTER, _LOWER_NOW, _REACHES_31, _REACHES_29, _REACHES_24 = range(0, 80, _LANES)
_WORDS_PER_ACTION = PER_ACTION // 8
_CERTAIN = 1 << 30
_CHUNK = 16  # rows of bytes that are turned into numbers at a time, while they are in the cache
_TENS, _ACES = 0b1111000 * hands.EVERY_SUIT, 0b10000000 * hands.EVERY_SUIT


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
    plain = plain_observations(observations)
    return FeatureWriter(table_size(plain.shape[1])).of_many(plain)


class FeatureWriter:
    """Gives features as numbers. It keeps its scratch buffers, so threads must not share it."""

    def __init__(self, num_players: int) -> None:
        self._size = feature_size(num_players)
        self._scratch = np.empty((_CHUNK, self._size), np.int8), *_scratch(self._size)

    def of_one(self, observation: Bytes) -> Array:
        return self.of_many(observation[None]).ravel()

    def of_many(self, observations: Bytes, out: Array | None = None) -> NDArray[np.float32]:
        numbers = np.empty((len(observations), self._size), np.float32) if out is None else out
        _write_numbers(observations, numbers, *self._scratch)
        return numbers


def as_numbers(rows: Bytes) -> NDArray[np.float32]:
    """Feature bytes as float32 values."""
    return np.multiply(rows, 1 / SCALE, dtype=np.float32)


def _scratch(size: int) -> tuple[Floats, Array, Array]:
    return np.zeros(size), np.zeros(_WORDS + _WORDS_PER_ACTION * _LANES, np.int64), beliefs.empty_cdf()


@compiled
def _write_numbers(plain: Bytes, numbers: Array, rows: Bytes, values: Floats, scratch: Array, cdf: Array) -> None:
    for start in range(0, len(plain), _CHUNK):
        chunk = plain[start : start + _CHUNK]
        # With Python's literals, Numba would compile it a second time.
        _write_all(chunk, np.bool_(True), np.int64(0), rows, values, scratch, cdf)  # type: ignore[arg-type]
        for at in range(len(chunk)):
            source, target = rows[at], numbers[start + at]
            for index in range(len(source)):
                target[index] = np.float32(source[index]) * np.float32(1 / SCALE)


@compiled
def _write_all(
    observations: Bytes, use_beliefs: bool, lead: int, rows: Bytes, values: Floats, scratch: Array, cdf: Array
) -> None:
    """Fill `rows`. `lead` is the size of the tactical and card features, which come first, or 0 without them."""
    for at in range(len(observations)):
        observation, row = observations[at], values[lead:]
        unseen = reading.unseen_cards(observation)
        first = 0 if observation[o.PHASE + 1] else SWAP_ALL  # the first action that this phase can have
        _write_actions(observation, unseen, scratch)
        in_play, knockers = reading.seats_with(observation, o.IN_PLAY), reading.seats_with(observation, o.KNOCKER)
        knocker = lowest(knockers)
        index = 0
        for seat in range(1, reading.num_seats(observation)):
            if in_play >> seat & 1:
                start = OPPONENTS_AT + PER_OPPONENT * index
                _write_opponent(
                    observation, seat, index == 0, in_play >> seat == 1, seat < knocker, scratch, row, start
                )
                if use_beliefs:
                    beliefs.weigh_hands(observation, seat, unseen, cdf)
                    _write_beliefs(observation, seat, index == 0, seat < knocker, first, cdf, scratch, row, start)
                    if lead and index == 0:
                        write_tactics(observation, seat, unseen, cdf, values)
                index += 1
        _write_situation(observation, unseen, first, scratch, row)
        _store_actions(scratch, first, rows[at, lead : lead + SITUATION_AT].view(np.int64))
        store_and_clear(row[SITUATION_AT:], rows[at, lead + SITUATION_AT :])
        if lead:
            store_and_clear(values[:TACTICS_SIZE], rows[at])
            finish_tactics(rows[at])
        if lead > TACTICS_SIZE:
            write_cards(observation, max(lowest(in_play & ~1) & 15, 1), rows[at])


@inlined
def _put(scratch: Array, action: int, feature: int, value: float) -> None:
    """Set an `Action` feature, once."""
    at = _WORDS + _LANES * (feature >> 3) + action
    scratch[at] = multiply_add(int(as_byte(value)) & 255, 1 << 8 * (feature & 7), scratch[at])


@inlined
def _store_actions(scratch: Array, first: int, words: Array) -> None:
    for action in range(NUM_ACTIONS):
        for word in range(_WORDS_PER_ACTION):
            words[_WORDS_PER_ACTION * action + word] = scratch[_WORDS + _LANES * word + action] * (action >= first)


@inlined
def _write_actions(observation: Bytes, unseen: int, scratch: Array) -> None:
    """Fill `scratch` anew, with the `Action` features that need no opponent."""
    hand, table = reading.slot_cards(observation, o.HAND), reading.slot_cards(observation, o.TABLE)
    shown = reading.known_cards(observation, 0) | table
    before = hands.half_points_of_any(hand)
    scratch[_WORDS:] = 0
    for action in range(_LANES):
        moved = exchanged(hand, table, action)
        kept, left = hand ^ moved, table ^ moved
        totals, twos, offers = packed.totals(kept), packed.best_twos(kept), packed.best_cards(left)
        score, table_score, held = packed.half_points(kept), packed.half_points(left), 255 * packed.has(kept, 0)
        next_best, main = packed.half_points_with(kept, left), held & packed.suits_at(totals, packed.top(totals))
        wanted = held & packed.suits_at(2 * (twos + offers), next_best) if next_best > score else 0
        outs = unseen & (packed.suits_at(twos, 21) & _TENS | packed.suits_at(twos, 20) & _ACES)
        scratch[_TABLE + action], scratch[_SCORE + action], scratch[_TABLE_SCORE + action] = left, score, table_score
        scratch[_MAIN_SUITS + action], scratch[_WANTED_SUITS + action] = main, wanted
        scratch[_RISK_AFTER + action] = scratch[_RISK_NOW + action] = _CERTAIN
        scratch[_WORDS + action] = SCALE << 8 * max(action - SWAP_ALL + 1, 0)  # the flag for its kind
        _put(scratch, action, Action.SCORE, level(score) if kept else 0.0)
        _put(scratch, action, Action.ENDS_ROUND, score >= SCHNAUZ)
        _put(scratch, action, Action.HIGH_SCORE, max(score - 52, 0) / 6)
        _put(scratch, action, Action.GAIN, (score - before) / 14 if kept else 0.0)
        _put(scratch, action, Action.SUITED_CARDS, count(kept) - count(held) / 8 - 1 if kept else -2.0)
        _put(scratch, action, Action.BEST_PAIR, (packed.top(twos) - 18) / 4)
        _put(scratch, action, Action.BEST_NEXT_SWAP, level(max(next_best, score)))
        _put(scratch, action, Action.TRIPLE_WAITING, next_best >= TRIPLE)
        _put(scratch, action, Action.OUTS_TO_31, count(outs) / 2)
        _put(scratch, action, Action.MEAN_GAIN_FROM_A_CARD, packed.gains(kept, unseen & held) / (3 * count(unseen) + 1))
        _put(scratch, action, Action.OUTS_TO_TRIPLE, count(hands.paired_rank(kept) & unseen) / 2)
        _put(scratch, action, Action.OWN_SUIT_LEFT, count(left & main) / 1.5)
        _put(scratch, action, Action.TABLE_SCORE, level(table_score))
        _put(scratch, action, Action.HIGH_TABLE_SCORE, max(table_score - 46, 0) / 8)
        _put(scratch, action, Action.BEST_CARD_LEFT, (packed.top(offers) - 9.5) / 1.5)
        _put(scratch, action, Action.CARD_LAID, (packed.best_cards(ranks_of(hand & moved)) - 9) / 2 if moved else 0.0)
        _put(scratch, action, Action.CARDS_SHOWN, count(kept & shown) / 2)
        _put(scratch, action, Action.POINTS_SHOWN, packed.top(packed.totals(kept & shown)) / 20)


@inlined
def _write_opponent(
    observation: Bytes,
    seat: int,
    is_next: bool,
    is_previous: bool,
    has_turn: bool,
    scratch: Array,
    row: Floats,
    at: int,
) -> None:
    """Write the `Opponent` block that starts at `at`, but for its beliefs. Fill the column _SURE for this seat."""
    known, block = reading.known_cards(observation, seat), reading.block_of(seat)
    taken = marks.marked(observation, block + o.HOLDS, marks.JUST_TAKEN)
    laid = reading.declined_cards(observation, seat, marks.JUST_LAID)
    declined = reading.declined_cards(observation, seat, marks.LEFT_LYING) & ~known
    hand, table = reading.slot_cards(observation, o.HAND), reading.slot_cards(observation, o.TABLE)
    its_suits = packed.suits_at(packed.totals(known), max(hands.top_total(known), 1))
    sure_now = hands.half_points_of_any(known)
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
    row[at + Opponent.KNOWN_POINTS] = sure_now / 40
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
    for action in range(_LANES):
        scratch[_SURE + action] = max(sure_now, packed.half_points_with(known, scratch[_TABLE + action]))
    for action in range(_LANES if is_next else 0):
        best = packed.best_cards(ranks_of(scratch[_TABLE + action] & its_suits))
        _put(scratch, action, Action.NEXT_IS_SURE_OF, level(scratch[_SURE + action]))
        _put(scratch, action, Action.NEXT_SUIT_LEFT, max(best - 6, 0) / 4)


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
        left, sure, score = 0, sure_now, scratch[_SCORE + action]
        if has_turn and (action != KNOCK or observation[o.LAST_TURN]):
            left = scratch[_TABLE + action]
            sure = max(scratch[_SURE + action], scratch[_TABLE_SCORE + action] * observation[o.MAY_SWAP_ALL])
        row[_LOWER_AFTER + action] = beliefs.prob_below(cdf, left, sure, score)
        row[_LOWER_NOW + action] = beliefs.prob_below(cdf, 0, sure_now, score)
        if is_next:
            row[_REACHES_31 + action] = beliefs.prob_to_reach(cdf, left, sure, SCHNAUZ)
            row[_REACHES_29 + action] = beliefs.prob_to_reach(cdf, left, sure, 58)
            row[_REACHES_24 + action] = beliefs.prob_to_reach(cdf, left, sure, 48)
    for action in range(_LANES):
        scratch[_RISK_AFTER + action] *= 1 - row[_LOWER_AFTER + action]
        scratch[_RISK_NOW + action] *= 1 - row[_LOWER_NOW + action]
    of_suit = beliefs.prob_of_suit
    shares = of_suit(cdf, 0), of_suit(cdf, 1), of_suit(cdf, 2), of_suit(cdf, 3)
    for action in range(_LANES if is_next else 0):
        _put(scratch, action, Action.NEXT_REACHES_31, 2 * row[_REACHES_31 + action])
        _put(scratch, action, Action.NEXT_REACHES_29, 2 * row[_REACHES_29 + action])
        _put(scratch, action, Action.NEXT_REACHES_24, 2 * row[_REACHES_24 + action] - 1)
        _put(scratch, action, Action.NEXT_ENDS_LOWER, 2 * row[_LOWER_AFTER + action] - 1)
        _put(scratch, action, Action.NEXT_SHARES_SUIT, 2 * _prob_of_suits(shares, scratch[_MAIN_SUITS + action]))
        _put(scratch, action, Action.NEXT_WANTS_THE_SAME, 2 * _prob_of_suits(shares, scratch[_WANTED_SUITS + action]))
    row[start + Opponent.ENDS_LOWER] = 2 * row[_LOWER_AFTER + PASS] - 1
    row[start + Opponent.IS_LOWER] = 2 * row[_LOWER_NOW + PASS] - 1
    row[start + Opponent.HAS_24] = 2 * beliefs.prob_to_reach(cdf, 0, sure_now, 48)
    row[start + Opponent.HAS_29] = 2 * beliefs.prob_to_reach(cdf, 0, sure_now, 58)
    row[start + Opponent.HAS_THREE_SUITS] = 2 * beliefs.prob_of_suit(cdf, beliefs.MIXED)


@inlined
def _prob_of_suits(shares: tuple[float, ...], cards: int) -> float:
    probability = 0.0
    for suit in range(4):
        probability += shares[suit] * (cards >> 8 * suit & 1)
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
    for action in range(_LANES):
        _put(scratch, action, Action.SAFE_AFTER_SWAPS, _safety(scratch[_RISK_AFTER + action]))
        _put(scratch, action, Action.SAFE_NOW, _safety(scratch[_RISK_NOW + action]))
    best_score, least_risk = 0, _CERTAIN
    for action in range(first, KNOCK):
        if action != SWAP_ALL or observation[o.MAY_SWAP_ALL]:
            best_score = max(best_score, scratch[_SCORE + action])
            least_risk = min(least_risk, scratch[_RISK_AFTER + action])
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
