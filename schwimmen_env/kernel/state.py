"""Where each fact of a game lies in its int64 array. Sets of cards and of seats are bit masks."""

from schwimmen_env.kernel.intrinsics.bits import lowest
from schwimmen_env.kernel.jit import inlined
from schwimmen_env.support.arrays import Ints

# The options, which never change.
NUM_PLAYERS = 0
LIVES = 1
SWIMMING = 2
MAY_SWAP_ALL = 3
KNOCK_AFTER_MOVE = 4
LAST_TURN = 5
FIRST_TURN_KNOCK = 6
TIES = 7
MAX_CIRCUITS = 8
CARDS = 9  # the set of cards in the deck
IS_MATCH = 10
REWARD_LIVES = 11
NUM_OPTIONS = 12

# The episode.
SEED = 12
GIVEN_DECKS = 13  # how many rounds take their deck from the caller
ROUND = 14  # counted from 0
IN_PLAY = 15
DEALER = 16

# The round.
DEALT_IN = 17  # the seats that began this round; IN_PLAY shrinks at its showdown
PHASE = 18
MOVER = 19
TABLE = 20  # face down during the dealer's choice
DRAWN = 21  # how many cards have left the deck
CIRCUITS = 22
PASSES = 23
KNOCKER = 24
TOOK_MIDDLE = 25
DECISIONS = 26
LOSERS = 27
GONE = 28  # marks: four words
DECK = 32  # a byte per card: four words
SEATS = 36

# Each seat, counted from `seat_at(seat)`.
HAND = 0
TOKENS = 1
PLACE = 2  # 0 until it is settled
RECENT = 3  # four bits for each recent turn, the latest lowest
HOLDS = 4  # marks: four words
DECLINED = 8  # marks: four words
SEAT_SIZE = 12

# Values of PHASE.
DEALERS_CHOICE = 0
TURN = 1
KNOCK_DECISION = 2
ROUND_OVER = 3
EPISODE_OVER = 4

# Values of TIES.
TIES_SHARED = 0
TIES_BY_RANK = 1
TIES_BY_SUIT = 2

# The bits of one turn in RECENT.
SWAPPED = 1
SWAPPED_ALL = 2
PASSED = 4
KNOCKED = 8
RECENT_TURNS = 3

NOBODY = -1


def game_size(num_players: int) -> int:
    """The length of a game's array."""
    return SEATS + SEAT_SIZE * num_players


@inlined
def seat_at(seat: int) -> int:
    """Where a seat's fields begin."""
    # The mask changes no seat. It tells the compiler that the index is not negative, which spares a test per access.
    return SEATS + SEAT_SIZE * (seat & 15)


@inlined
def next_seat(game: Ints, seat: int) -> int:
    """The next seat in play, clockwise."""
    later = game[IN_PLAY] >> (seat + 1) << (seat + 1)
    return lowest(later if later else game[IN_PLAY])
