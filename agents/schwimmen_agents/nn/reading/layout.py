"""The sizes of the opponent model, and where each feature of the ranges lies. Stored weights depend on all of it.

"We" are the observer, and "they" the one other seat in play. "Our range" is what our own moves tell of our hand.
"""

from enum import IntEnum

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.features.cards_layout import CARDS_SIZE
from schwimmen_env.features.tactics_layout import TACTICS_SIZE

# A decision is a row of words. The first are sets of cards that everyone knows, which the model reads with the flags.
TABLE, MOVER_SHOWS, OTHER_SHOWS, GONE, MOVER_LAID, OTHER_LAID, JUST_LAID, JUST_TAKEN, FLAGS = range(9)
PLANES = FLAGS
# HELD is the mover's hand without the cards that are still hidden now, and OTHER_HELD the same for the other seat.
# MOVER is 0 for the observer. MOVE is the head of the move that was made, and LAID the cards that it laid down.
# ENTRY is where the model's outputs are kept.
HELD, OTHER_HELD, MOVER, MOVE, LAID, ENTRY, DECISION_SIZE = range(9, 16)


class Flag(IntEnum):
    """The bits of a decision's FLAGS."""

    MAY_SWAP = 0
    MAY_SWAP_ALL = 1
    MAY_KNOCK = 2
    AFTER_KNOCK = 3
    PASS_RENEWS = 4
    IS_DEALER = 5
    TOOK_MIDDLE = 6  # two: the other seat did, the mover did
    LAST_MOVE = 8  # three: the latest turn swapped one, swapped all, passed
    CIRCUITS = 11  # eight: how many are completed, up to seven or more
    CIRCUITS_LEFT = 19  # four: one to four are left
    STOCK_IS_OUT = 23
    SMALL_DECK = 24
    KNOCK_AFTER_MOVE = 25
    LAST_TURN = 26
    TIES = 27  # two: by rank, by suit


NUM_FLAGS = 32

# The model has a head for taking each of the three table cards, for passing and for knocking, and one for each seat's
# prior. A head gives every card six terms, of which `model.py` says how they make a hand's logit.
PASSES, KNOCKS, MOVERS_PRIOR, OTHERS_PRIOR, HEADS = range(3, 8)
SWAPS_ALL = HEADS
ANY_PAIR, RANK_PAIR, EXTRA, SUITED_PAIR, TERMS = 0, 1, 2, 3, 6
RANK_CLASSES = (0, 0, 0, 1, 1, 1, 1, 2)
"""By rank: below ten points, ten points, the ace. A card has a SUITED_PAIR term for a partner of each class."""
MAX_TERM = 5.0
"""Terms stay below this in size, so that a hand's weight fits a float32."""
UNITS, CARD_UNITS, DEPTH = 128, 64, 2
PUBLIC = 8 * PLANES + NUM_FLAGS
MODEL_LAYERS = {
    "suit": (8 * PLANES, UNITS),
    **{f"summary{depth}": (UNITS + PUBLIC, UNITS) for depth in range(DEPTH)},
    **{f"mixed{depth}": (2 * UNITS, UNITS) for depth in range(DEPTH)},
    "prior": (UNITS, 2 * 8 * TERMS),
    "held": (UNITS, 2 * CARD_UNITS),
    "card": (8 + PLANES + 1, CARD_UNITS),
    "taken": (UNITS + 8, 3 * CARD_UNITS),
    "swap": (CARD_UNITS, TERMS),
    "stay": (CARD_UNITS, 2 * TERMS),
}
"""Each linear layer's inputs and outputs."""


class Prospect(IntEnum):
    """What the ranges say of the hand and table that an action would leave.

    An out is a card that would give us three of a suit or of a rank, or a better three of a suit. A spare card is the
    only one of its suit in a hand.
    """

    THEIR_TRIPLE = 0  # P(they hold two cards of a rank that is on the table)
    THEIR_SPARE_IS_AN_OUT = 1  # the expected number of outs among their spare cards
    THEY_HOLD_OUTS = 2  # the same among all their cards
    OUTS_IN_STOCK = 3  # the expected share of the stock that is outs
    THEY_HOLD_LAID_SUIT = 4  # the expected number of their cards of the suits that we lay down
    WE_BLOCK_A_TRIPLE = 5  # P(they hold two cards of a rank that we hold)
    THEY_REACH_27 = 6  # P(they have 27 or more after their best swap)
    THEY_PAIR_A_SPARE = 7  # the expected number of their spare cards whose suit is on the table
    LOOKS_LOWER = 8  # in our range, P(the score is below this hand's)
    LOOKS_LIKE_ITS_SUIT = 9  # in our range, P(two or three cards of this hand's best suit)
    LOOKS_LIKE_24 = 10  # in our range, P(24 or more after the best swap with this table)
    LOOKS_LIKE_31 = 11  # the same for 31
    LOOKS_LIKE_ITS_PAIR = 12  # in our range, P(two cards of the rank that this hand has twice)
    HIDDEN_CARDS_GUESSED = 13  # in our range, the expected number of the hidden cards that this hand keeps
    LAID_CARDS_GUESSED = 14  # the same for those that we lay down
    LOOKS_LIKE_LAID_SUIT = 15  # in our range, P(two or three cards of a suit that we lay down)


READING_AT = TACTICS_SIZE + CARDS_SIZE
"""Where the features of the ranges begin in a row. The places below count from there."""
PER_PROSPECT = len(Prospect)
RANGES_AT = NUM_ACTIONS * PER_PROSPECT
"""By card, in canonical order: P(they hold it), P(it is their spare card), and in our range P(we hold it)."""
SEATS_AT = RANGES_AT + 3 * NUM_CARDS
"""For them and then for us: P(two or three cards) of each suit, P(score >= t) for ten t, -log P(moves), and a 1."""
PER_SEAT = 16
RANGE_INPUTS = SEATS_AT + 2 * PER_SEAT - RANGES_AT
PENDING_AT = RANGES_AT + RANGE_INPUTS
"""No features: the words of the pending decision up to HELD, here the whole hand, from which the model learns."""
READING_SIZE = PENDING_AT + 8 * (HELD + 1)
