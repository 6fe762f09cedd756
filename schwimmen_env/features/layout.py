"""Where each feature lies in a row. A feature is stored as a byte: its value times SCALE."""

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
    SWAP_ALL = 1
    PASS = 2
    KNOCK = 3
    SCORE = 4
    ENDS_ROUND = 5
    HIGH_SCORE = 6
    GAIN = 7
    SUITED_CARDS = 8
    BEST_PAIR = 9
    BEST_NEXT_SWAP = 10
    TRIPLE_WAITING = 11
    OUTS_TO_31 = 12
    MEAN_GAIN_FROM_A_CARD = 13
    OUTS_TO_TRIPLE = 14
    OWN_SUIT_LEFT = 15
    TABLE_SCORE = 16
    HIGH_TABLE_SCORE = 17
    BEST_CARD_LEFT = 18
    CARD_LAID = 19
    CARDS_SHOWN = 20
    POINTS_SHOWN = 21
    NEXT_IS_SURE_OF = 22
    NEXT_SUIT_LEFT = 23
    NEXT_REACHES_31 = 24
    NEXT_REACHES_29 = 25
    NEXT_REACHES_24 = 26
    NEXT_ENDS_LOWER = 27
    NEXT_SHARES_SUIT = 28
    NEXT_WANTS_THE_SAME = 29
    SAFE_AFTER_SWAPS = 30
    SAFE_NOW = 31


class Situation(IntEnum):
    """The round, the rules and the match."""

    DEALERS_CHOICE = 0
    KNOCK_DECISION = 1
    KNOCKED = 2
    LAST_TURNS_LEFT = 3
    DEALER_KEPT = 4
    TURNS_TO_DEALER = 5
    FIRST_CIRCUIT = 6
    CIRCUITS = 7
    CIRCUITS_RUN_OUT = 8
    PASSES = 9
    PASS_RENEWS = 10
    STOCK = 11
    STOCK_IS_OUT = 12
    HEADS_UP = 13
    PLAYERS = 14
    SHARE_OF_TABLE = 15
    NO_SWAP_ALL = 16
    KNOCK_AFTER_MOVE = 17
    NO_LAST_TURN = 18
    TIES_BROKEN = 19
    BEST_SCORE = 20
    BEST_SAFETY = 21
    OWN_LAST_TURN = 22  # three flags
    IS_MATCH = 25
    LOSSES_LEFT = 26
    WOULD_GO_OUT = 27
    FEWEST_OF_OTHERS = 28
    MOST_OF_OTHERS = 29
    CHANCE_TO_WIN = 30
    SHARE_OF_MATCH = 31


class Opponent(IntEnum):
    """One opponent in play."""

    PRESENT = 0
    IS_NEXT = 1
    IS_PREVIOUS = 2
    HAS_TURN = 3
    DEALER_KEPT = 4
    KNOCKED = 5
    TOKENS_AHEAD = 6
    WOULD_GO_OUT = 7
    KNOWN_CARDS = 8
    KNOWN_POINTS = 9
    KNOWN_SUITED = 10
    KNOWN_PAIR = 11
    RECENT = 12  # three flags for each of three turns
    LAST_LAID = 21
    LAST_TAKEN = 22
    LAID_OWN_SUIT = 23
    DECLINED_IN_SUIT = 24
    SUIT_IN_OUR_HAND = 25
    SUIT_ON_TABLE = 26
    ENDS_LOWER = 27
    IS_LOWER = 28
    HAS_24 = 29
    HAS_29 = 30
    HAS_THREE_SUITS = 31


def feature_size(num_players: int) -> int:
    """The length of a row of features."""
    return OPPONENTS_AT + PER_OPPONENT * (num_players - 1)


@inlined
def as_byte(value: float) -> Any:
    """A feature as it is stored. The odd half keeps round fractions off the boundary, where a sum's order shows."""
    return np.int8(np.int32(min(max(value * SCALE + 128.4999, 1.0), 255.0)) - np.int32(128))


@inlined
def store_and_clear(values: Floats, row: Bytes) -> None:
    """Features are gathered as numbers and stored in one pass, which can use vector instructions."""
    for at in range(len(values)):
        row[at], values[at] = as_byte(values[at]), 0.0


@inlined
def level(half_points: int) -> float:
    """A score, centred on 21."""
    return (half_points - 42) * (1 / 14)
