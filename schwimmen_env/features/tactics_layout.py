"""Where each tactical feature lies. They come before a row's other features. THEY are the next seat in play."""

from enum import IntEnum

from schwimmen_env.actions import NUM_ACTIONS

PER_CARD = 8
PER_SUIT = 16
TACTICS_PER_ACTION = 32
SUITS_AT = NUM_ACTIONS * TACTICS_PER_ACTION
OUTLOOK_AT = SUITS_AT + 4 * PER_SUIT
TACTICS_SIZE = OUTLOOK_AT + 24


class Line(IntEnum):
    """How play could go on after an action. A single swap also has the `Card` that it lays and the one it takes."""

    THEIR_KNOCK_FAILS = 0
    AHEAD_AFTER_BOTH_SWAP = 1
    NEXT_SWAP_IF_BLOCKED = 2
    AHEAD_IF_BLOCKED = 3
    WITH_THEIR_BEST_CARD = 4
    WITH_THEIR_SAFEST_CARD = 5
    THEY_WITH_OUR_CARD = 6
    THEY_NEED_OUR_SPARE = 7
    THEY_NEED_ANY_OF_OURS = 8
    TABLE_PAIR = 9
    THEIR_RANKS_LEFT = 10
    OWN_RANKS_LEFT = 11
    HOLDS_A_PAIR = 12
    OUTS_TO_A_SUIT = 13
    AHEAD_WITH_AN_OUT = 14
    TIE_AFTER_THEIR_SWAP = 15
    LAID = 16
    TAKEN = LAID + PER_CARD


class Card(IntEnum):
    """A card in the hand or on the table."""

    POINTS = 0
    THEY_HOLD_ITS_SUIT = 1
    THEY_HOLD_ITS_RANK = 2
    THEY_COLLECT_ITS_SUIT = 3
    THEY_DECLINED = 4
    WE_SHOWED = 5
    RANK_UNSEEN = 6
    RANK_IN_SIGHT = 7


class Suit(IntEnum):
    """One suit. The four are sorted by these bytes, which names none of them."""

    OWN_POINTS = 0
    THEIR_POINTS = 1
    TABLE_POINTS = 2
    OWN_CARDS = 3
    THEIR_CARDS = 4
    TABLE_CARDS = 5
    SHOWN_POINTS = 6
    UNSEEN_CARDS = 7
    ACE_UNSEEN = 8
    TENS_UNSEEN = 9
    THEY_LAID = 10
    THEY_LEFT = 11
    THEY_JUST_TOOK = 12
    THEY_JUST_LAID = 13
    THEIR_CARDS_RETAKEN = 14
    THEY_COLLECT = 15


class Outlook(IntEnum):
    """Their hand, and the end of the round."""

    THEY_REACH = 0  # five scores
    THEIR_OUTS = 5
    THEIR_RANKS_UNSEEN = 6
    THEIR_RANKS_IN_OUR_HAND = 7
    THEIR_RANKS_DECLINED = 8
    THEIR_LOWEST = 9
    THEIR_ACES = 10
    THEY_DECLINED = 11
    CIRCUITS_LEFT = 12
    LAST_CIRCUITS = 13  # four flags
    OWN_EARLIER_TURNS = 17  # three flags for each of two turns
    THEY_TOOK_BACK = 23
