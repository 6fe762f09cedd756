"""Where each tactical feature lies, and what it measures before it is scaled.

A row has a `Line` for each action, a `Suit` for each suit, and the `Outlook`. "We" are the observer, and "they" the
next seat in play. Their cards are those that they are known to hold, and P is a probability from `beliefs.py`.
"""

from enum import IntEnum

from schwimmen_env.actions import NUM_ACTIONS

PER_CARD = 8
PER_SUIT = 16
TACTICS_PER_ACTION = 32
SUITS_AT = NUM_ACTIONS * TACTICS_PER_ACTION
OUTLOOK_AT = SUITS_AT + 4 * PER_SUIT
TACTICS_SIZE = OUTLOOK_AT + 24


class Line(IntEnum):
    """How play could go on after an action. Our "next score" is the best after one more swap with that table."""

    THEIR_KNOCK_FAILS = 0  # P(their present score is below our next score)
    AHEAD_AFTER_BOTH_SWAP = 1  # P(their score after their best swap is below our next score)
    NEXT_SWAP_IF_BLOCKED = 2  # our next score if they take the table card that helps us most
    AHEAD_IF_BLOCKED = 3  # P(their present score is below that)
    WITH_THEIR_BEST_CARD = 4  # what we would gain from the card of theirs that helps us most
    WITH_THEIR_SAFEST_CARD = 5  # the same for the one that helps us least
    THEY_WITH_OUR_CARD = 6  # what they would gain from the card of ours that helps them most
    THEY_NEED_OUR_SPARE = 7  # P(a card outside our best suit would give them 24 or more)
    THEY_NEED_ANY_OF_OURS = 8  # the same for any card of ours
    TABLE_PAIR = 9  # the most points of two table cards of a suit
    THEIR_RANKS_LEFT = 10  # table cards of a rank that they hold
    OWN_RANKS_LEFT = 11  # table cards of a rank that we hold
    HOLDS_A_PAIR = 12  # we hold two cards of one rank
    OUTS_TO_A_SUIT = 13  # unseen cards of the suit in which we have our best two
    AHEAD_WITH_AN_OUT = 14  # P(they end below those two plus 9 points, after their best swap)
    TIE_AFTER_THEIR_SWAP = 15  # P(their best swap gives them exactly our score)
    LAID = 16  # the `MovedCard` that a single swap lays down
    TAKEN = LAID + PER_CARD  # and the one that it takes


class MovedCard(IntEnum):
    """A card that a single swap lays down or takes."""

    POINTS = 0
    THEY_HOLD_ITS_SUIT = 1
    THEY_HOLD_ITS_RANK = 2
    THEY_COLLECT_ITS_SUIT = 3  # P(they have two or three cards of its suit)
    THEY_DECLINED = 4  # its entry in their `declined` field of the observation
    WE_SHOWED = 5  # its entry in our `shown` field, or for a table card in our `declined`
    RANK_UNSEEN = 6  # unseen cards of its rank
    RANK_IN_SIGHT = 7  # cards of its rank in our hand and on the table


class Suit(IntEnum):
    """One suit. The four blocks are sorted by their bytes, so their order does not tell which suit is which."""

    OWN_POINTS = 0
    THEIR_POINTS = 1
    TABLE_POINTS = 2
    OWN_CARDS = 3
    THEIR_CARDS = 4
    TABLE_CARDS = 5
    SHOWN_POINTS = 6  # of our cards that they know
    UNSEEN_CARDS = 7
    ACE_UNSEEN = 8
    TENS_UNSEEN = 9  # unseen cards of ten points
    THEY_LAID = 10  # the points of the best such card, here and in the next three
    THEY_LEFT = 11
    THEY_JUST_TOOK = 12
    THEY_JUST_LAID = 13
    THEIR_CARDS_RETAKEN = 14  # cards that they laid down and hold again
    THEY_COLLECT = 15  # P(they have two or three cards of this suit)


class Outlook(IntEnum):
    """Their hand, and how near the round is to its end."""

    THEY_REACH = 0  # five numbers: P(their score >= 17, 20, 21, 27, 30)
    THEIR_OUTS = 5  # the expected number of unseen cards of the suit that they collect
    THEIR_RANKS_UNSEEN = 6  # cards of a rank that they hold, here and in the next two
    THEIR_RANKS_IN_OUR_HAND = 7
    THEIR_RANKS_DECLINED = 8
    THEIR_LOWEST = 9  # the points of their lowest card
    THEIR_ACES = 10
    THEY_DECLINED = 11  # cards that they laid down or left lying
    CIRCUITS_LEFT = 12
    LAST_CIRCUITS = 13  # four flags: one, two, three, four circuits are left
    OWN_EARLIER_TURNS = 17  # for the two turns before our last, three flags: swapped one, swapped all, passed
    THEY_TOOK_BACK = 23  # in their last turn they took a card that they had laid down
