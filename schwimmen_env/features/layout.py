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
    """flag: a single swap"""
    SWAP_ALL = 1
    """flag"""
    PASS = 2
    """flag"""
    KNOCK = 3
    """flag"""
    SCORE = 4
    """the hand's score, as a level"""
    ENDS_ROUND = 5
    """flag: it is 31 or Feuer"""
    HIGH_SCORE = 6
    """what it has above 26, over 3"""
    GAIN = 7
    """what the action adds to it, over 7"""
    SUITED_CARDS = 8
    """cards in its best suit, less 2"""
    BEST_PAIR = 9
    """the most points of two cards of a suit, less 18, over 4"""
    BEST_NEXT_SWAP = 10
    """the best score after at most one more swap with that table, as a level"""
    TRIPLE_WAITING = 11
    """flag: such a swap reaches three of a kind or better"""
    OUTS_TO_31 = 12
    """unseen cards that would make 31, over 2"""
    MEAN_GAIN_FROM_A_CARD = 13
    """about two thirds of the points that an unseen card would add in a suit, on average"""
    OUTS_TO_TRIPLE = 14
    """unseen cards that would make three of a kind, over 2"""
    OWN_SUIT_LEFT = 15
    """table cards of the hand's best suit, over 1.5"""
    TABLE_SCORE = 16
    """the table's score, as a level"""
    HIGH_TABLE_SCORE = 17
    """what it has above 23, over 4"""
    BEST_CARD_LEFT = 18
    """points of the table's best card, less 9.5, over 1.5"""
    CARD_LAID = 19
    """points of the best card laid down, less 9, over 2"""
    CARDS_SHOWN = 20
    """cards of the hand that the others know, over 2"""
    POINTS_SHOWN = 21
    """their best total in a suit, over 20"""
    NEXT_IS_SURE_OF = 22
    """the score that NEXT reaches with its known cards and a swap, as a level"""
    NEXT_SUIT_LEFT = 23
    """points above 6 of the best table card in NEXT's known suit, over 4"""
    NEXT_REACHES_31 = 24
    """belief: twice the chance that NEXT has 31 after its best swap"""
    NEXT_REACHES_29 = 25
    """belief: the same for 29 or more"""
    NEXT_REACHES_24 = 26
    """belief: the same for 24 or more, less 1"""
    NEXT_ENDS_LOWER = 27
    """belief: twice the chance that NEXT is then below the hand, less 1"""
    NEXT_SHARES_SUIT = 28
    """belief: twice the chance that NEXT collects the hand's best suit"""
    NEXT_WANTS_THE_SAME = 29
    """belief: twice the chance that NEXT collects the suit of the best next swap"""
    SAFE_AFTER_SWAPS = 30
    """belief: 1.5 less three times the root of the chance to be lowest after the others' best swaps"""
    SAFE_NOW = 31
    """belief: the same against their present hands"""


class Situation(IntEnum):
    """The round, the rules and the match."""

    DEALERS_CHOICE = 0
    """flag of the phase"""
    KNOCK_DECISION = 1
    """flag of the phase"""
    KNOCKED = 2
    """flag: a seat has knocked"""
    LAST_TURNS_LEFT = 3
    """seats between the observer and the knocker, over half the seats in play"""
    DEALER_KEPT = 4
    """if the observer dealt: -1 once it has taken the middle, else 1"""
    TURNS_TO_DEALER = 5
    """turns until the dealer's, over half the seats in play"""
    FIRST_CIRCUIT = 6
    """flag"""
    CIRCUITS = 7
    """circuits completed, up to 8, over 4"""
    CIRCUITS_RUN_OUT = 8
    """0.5 in the last circuit but one, 1 in the last"""
    PASSES = 9
    """passes in a row, over the number of opponents in play"""
    PASS_RENEWS = 10
    """flag: one more pass renews the table"""
    STOCK = 11
    """cards in the stock and a face-down middle, over 15"""
    STOCK_IS_OUT = 12
    """flag: fewer than three"""
    HEADS_UP = 13
    """flag: two seats are in play"""
    PLAYERS = 14
    """seats in play, less 2, over 4"""
    SHARE_OF_TABLE = 15
    """4 over the seats in play, less 1"""
    NO_SWAP_ALL = 16
    """flag of a rule"""
    KNOCK_AFTER_MOVE = 17
    """flag of a rule"""
    NO_LAST_TURN = 18
    """flag of a rule"""
    TIES_BROKEN = 19
    """flag of a rule"""
    BEST_SCORE = 20
    """the best `score` of a pass or a swap that the rules have"""
    BEST_SAFETY = 21
    """belief: the best `safe_after_swaps` of those"""
    OWN_LAST_TURN = 22
    """flags: swapped one, swapped all, passed"""
    IS_MATCH = 25
    """flag: a match with `reward="win"`. Otherwise the rest of this block is 0"""
    LOSSES_LEFT = 26
    """lost rounds that would put the observer out, over 4"""
    WOULD_GO_OUT = 27
    """flag: one would"""
    FEWEST_OF_OTHERS = 28
    """the lowest such count among the opponents, over 4"""
    MOST_OF_OTHERS = 29
    """the highest, over 4"""
    CHANCE_TO_WIN = 30
    """twice the observer's share of the squares of these counts"""
    SHARE_OF_MATCH = 31
    """2 over `num_players`"""


class Opponent(IntEnum):
    """One opponent in play."""

    PRESENT = 0
    """flag: this block has an opponent"""
    IS_NEXT = 1
    """flag"""
    IS_PREVIOUS = 2
    """flag"""
    HAS_TURN = 3
    """flag: no knock keeps it from another turn"""
    DEALER_KEPT = 4
    """if it dealt: -1 once it has taken the middle, else 1"""
    KNOCKED = 5
    """flag"""
    TOKENS_AHEAD = 6
    """with `is_match`: its tokens less the observer's, over 2"""
    WOULD_GO_OUT = 7
    """with `is_match`, a flag: one lost round would put it out"""
    KNOWN_CARDS = 8
    """cards that it is known to hold, over 2"""
    KNOWN_POINTS = 9
    """their score, over 20"""
    KNOWN_SUITED = 10
    """those in its known suit, where they have most points, over 2"""
    KNOWN_PAIR = 11
    """flag: two of them have one rank"""
    RECENT = 12
    """its last three turns, latest first, each as flags: swapped one, swapped all, passed"""
    LAST_LAID = 21
    """points of the best card that it laid down in its last turn, less 9, over 2"""
    LAST_TAKEN = 22
    """the same for the cards that it took"""
    LAID_OWN_SUIT = 23
    """flag: it laid down a card of its known suit then"""
    DECLINED_IN_SUIT = 24
    """points above 6 of the best card of that suit that it laid down or left lying, over 4"""
    SUIT_IN_OUR_HAND = 25
    """the observer's cards of that suit, over 2"""
    SUIT_ON_TABLE = 26
    """points above 6 of the best table card of that suit, over 4"""
    ENDS_LOWER = 27
    """belief: twice the chance that it is below the observer after its best swap, less 1"""
    IS_LOWER = 28
    """belief: the same for its present hand"""
    HAS_24 = 29
    """belief: twice the chance that it has 24 or more"""
    HAS_29 = 30
    """belief: the same for 29"""
    HAS_THREE_SUITS = 31
    """belief: twice the chance that its cards are of three suits"""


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
