"""Where each feature lies in a row, and what it means. A feature is stored as a byte: its value times SCALE.

`level(score)` is `(score - 21) / 7`. `P` is a probability under the belief of `beliefs.py`. The manual's tables are
made from the docstrings here.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.kernel.jit import inlined
from schwimmen_env.support.arrays import Bytes, Floats

FEATURE_SET = 1
SCALE = 50
PER_ACTION = 32
SITUATION = 32
PER_OPPONENT = 32
SITUATION_AT = NUM_ACTIONS * PER_ACTION
OPPONENTS_AT = SITUATION_AT + SITUATION


class Action(IntEnum):
    """The hand and table that an action would leave. NEXT is the next seat in play."""

    SWAP = 0
    """flag: the action is a single swap"""
    SWAP_ALL = 1
    """flag: it swaps all three cards"""
    PASS = 2
    """flag: it is a pass"""
    KNOCK = 3
    """flag: it is a knock"""
    SCORE = 4
    """`level(score)` of the hand"""
    ENDS_ROUND = 5
    """flag: the hand is 31 or Feuer"""
    HIGH_SCORE = 6
    """`max(score - 26, 0) / 3`"""
    GAIN = 7
    """`(score - score before the action) / 7`"""
    SUITED_CARDS = 8
    """`n - 2`, for the hand's `n` cards in its best suit"""
    BEST_PAIR = 9
    """`(points - 18) / 4`, for the hand's best two cards of one suit"""
    BEST_NEXT_SWAP = 10
    """`level` of the best score after at most one more single swap with that table"""
    TRIPLE_WAITING = 11
    """flag: such a swap reaches three of a kind or better"""
    OUTS_TO_31 = 12
    """`n / 2`, for the `n` unseen cards that would make 31"""
    MEAN_GAIN_FROM_A_CARD = 13
    """`2 * sum(gain) / (3 * n + 1)`, over the `n` unseen cards and what each would add to the score in a suit"""
    OUTS_TO_TRIPLE = 14
    """`n / 2`, for the `n` unseen cards that would make three of a kind"""
    OWN_SUIT_LEFT = 15
    """`n / 1.5`, for the `n` table cards of the hand's best suit"""
    TABLE_SCORE = 16
    """`level(score)` of the table"""
    HIGH_TABLE_SCORE = 17
    """`max(score - 23, 0) / 4` of the table"""
    BEST_CARD_LEFT = 18
    """`(points - 9.5) / 1.5`, for the table's best card"""
    CARD_LAID = 19
    """`(points - 9) / 2`, for the best card that the action lays down; 0 for none"""
    CARDS_SHOWN = 20
    """`n / 2`, for the `n` cards of the hand that the others know"""
    POINTS_SHOWN = 21
    """`points / 20`, for the best total of those cards in one suit"""
    NEXT_IS_SURE_OF = 22
    """`level` of the score that NEXT reaches with its known cards and one single swap"""
    NEXT_SUIT_LEFT = 23
    """`max(points - 6, 0) / 4`, for the best table card of NEXT's known suit"""
    NEXT_REACHES_31 = 24
    """`2 * P(NEXT has 31 or more after its best swap)`"""
    NEXT_REACHES_29 = 25
    """`2 * P(NEXT has 29 or more after its best swap)`"""
    NEXT_REACHES_24 = 26
    """`2 * P(NEXT has 24 or more after its best swap) - 1`"""
    NEXT_ENDS_LOWER = 27
    """`2 * P(NEXT is below this hand after its best swap) - 1`"""
    NEXT_SHARES_SUIT = 28
    """`2 * P(NEXT has two or three cards of this hand's best suit)`"""
    NEXT_WANTS_THE_SAME = 29
    """`2 * P(NEXT has two or three cards of the suit of this hand's best next swap)`"""
    SAFE_AFTER_SWAPS = 30
    """`1.5 - 3 * sqrt(P(this hand is the lowest after every opponent has made its best swap))`"""
    SAFE_NOW = 31
    """`1.5 - 3 * sqrt(P(this hand is the lowest against the opponents' present hands))`"""


class Situation(IntEnum):
    """The round, the rules and the match. `seats` is the number of seats in play."""

    DEALERS_CHOICE = 0
    """flag: the phase is the dealer's choice"""
    KNOCK_DECISION = 1
    """flag: the phase is the knock decision"""
    KNOCKED = 2
    """flag: a seat has knocked"""
    LAST_TURNS_LEFT = 3
    """`2 * n / seats`, for the `n` seats that move after the observer and before the knocker"""
    DEALER_KEPT = 4
    """0 unless the observer dealt; then -1 if it has taken the middle, and else 1"""
    TURNS_TO_DEALER = 5
    """`2 * n / seats`, where the dealer's turn is the `n`th from now; 0 for the dealer"""
    FIRST_CIRCUIT = 6
    """flag: no circuit is complete"""
    CIRCUITS = 7
    """`min(circuits completed, 8) / 4`"""
    CIRCUITS_RUN_OUT = 8
    """0.5 in the last circuit but one, 1 in the last"""
    PASSES = 9
    """`passes in a row / (seats - 1)`"""
    PASS_RENEWS = 10
    """flag: one more pass renews the table"""
    STOCK = 11
    """`n / 15`, for the `n` cards in the stock and in a face-down middle"""
    STOCK_IS_OUT = 12
    """flag: those are fewer than three"""
    HEADS_UP = 13
    """flag: two seats are in play"""
    PLAYERS = 14
    """`(seats - 2) / 4`"""
    SHARE_OF_TABLE = 15
    """`4 / seats - 1`"""
    NO_SWAP_ALL = 16
    """flag: the rules have `swap_all=False`"""
    KNOCK_AFTER_MOVE = 17
    """flag: they have `knock="after_move"`"""
    NO_LAST_TURN = 18
    """flag: they have `last_turn=False`"""
    TIES_BROKEN = 19
    """flag: they break ties, by rank or by suit"""
    BEST_SCORE = 20
    """the highest `score` feature among the pass and the swaps that the rules have"""
    BEST_SAFETY = 21
    """the highest `safe_after_swaps` among those"""
    OWN_LAST_TURN = 22
    """three flags for the observer's last turn: swapped one, swapped all, passed"""
    IS_MATCH = 25
    """flag: a match with `reward="win"`. Otherwise the rest of this block is 0"""
    LOSSES_LEFT = 26
    """`n / 4`, where `n` more lost rounds would put the observer out"""
    WOULD_GO_OUT = 27
    """flag: that `n` is 1"""
    FEWEST_OF_OTHERS = 28
    """`n / 4`, for the lowest such `n` among the opponents in play"""
    MOST_OF_OTHERS = 29
    """`n / 4`, for the highest"""
    CHANCE_TO_WIN = 30
    """`2 * n^2 / sum(m^2)`, for the observer's `n` and the like number `m` of every seat in play"""
    SHARE_OF_MATCH = 31
    """`2 / num_players`"""


class Opponent(IntEnum):
    """One opponent in play."""

    PRESENT = 0
    """flag: this block has an opponent"""
    IS_NEXT = 1
    """flag: it moves right after the observer"""
    IS_PREVIOUS = 2
    """flag: it moves right before the observer"""
    HAS_TURN = 3
    """flag: no knock keeps it from another turn"""
    DEALER_KEPT = 4
    """0 unless it dealt; then -1 if it has taken the middle, and else 1"""
    KNOCKED = 5
    """flag: it has knocked"""
    TOKENS_AHEAD = 6
    """with `is_match`: `(its tokens - the observer's) / 2`"""
    WOULD_GO_OUT = 7
    """with `is_match`, a flag: one lost round would put it out"""
    KNOWN_CARDS = 8
    """`n / 2`, for the `n` cards that it is known to hold"""
    KNOWN_POINTS = 9
    """`score / 20` of those cards"""
    KNOWN_SUITED = 10
    """`n / 2`, for the `n` of them in its known suit, which is the one where they have most points"""
    KNOWN_PAIR = 11
    """flag: two of them have one rank"""
    RECENT = 12
    """its last three turns, latest first, each as flags: swapped one, swapped all, passed"""
    LAST_LAID = 21
    """`(points - 9) / 2`, for the best card that it laid down in its last turn; 0 for none"""
    LAST_TAKEN = 22
    """the same for the best card that it took then"""
    LAID_OWN_SUIT = 23
    """flag: it laid down a card of its known suit then"""
    DECLINED_IN_SUIT = 24
    """`max(points - 6, 0) / 4`, for the best card of that suit that it laid down or left lying"""
    SUIT_IN_OUR_HAND = 25
    """`n / 2`, for the observer's `n` cards of that suit"""
    SUIT_ON_TABLE = 26
    """`max(points - 6, 0) / 4`, for the best table card of that suit"""
    ENDS_LOWER = 27
    """`2 * P(it is below the observer after its best swap) - 1`"""
    IS_LOWER = 28
    """`2 * P(it is below the observer now) - 1`"""
    HAS_24 = 29
    """`2 * P(it has 24 or more)`"""
    HAS_29 = 30
    """`2 * P(it has 29 or more)`"""
    HAS_THREE_SUITS = 31
    """`2 * P(its cards are of three suits)`"""


def feature_size(num_players: int) -> int:
    """The length of a row of features."""
    return OPPONENTS_AT + PER_OPPONENT * (num_players - 1)


@inlined
def as_byte(value: float) -> Any:
    """Round a feature to its byte. With 0.4999 for 0.5, rounding errors in a sum cannot tip a round value over."""
    return np.int8(np.int32(min(max(value * SCALE + 128.4999, 1.0), 255.0)) - np.int32(128))


@inlined
def store_and_clear(values: Floats, row: Bytes) -> None:
    """Round `values` into `row`, and set them to 0. One pass for all can use vector instructions."""
    for at in range(len(values)):
        row[at], values[at] = as_byte(values[at]), 0.0


@inlined
def level(half_points: int) -> float:
    """`(score - 21) / 7`."""
    return (half_points - 42) * (1 / 14)
