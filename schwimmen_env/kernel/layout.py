"""The observation as a table of named slices: a common part, then one equal block per opponent, clockwise."""

from typing import NamedTuple

from schwimmen_env.kernel.marks import JUST_LAID, JUST_REPLACED, JUST_TAKEN


class Field(NamedTuple):
    """One slice of the observation. Its values run from 0 to `high`."""

    name: str
    size: int
    high: int
    meaning: str


SEAT_FIELDS = (
    Field(
        "recent", 12, 1, "its last three turns, latest first, each as flags: swapped one, swapped all, passed, knocked"
    ),
    Field("in_play", 1, 1, "it is not out"),
    Field("tokens", 1, 9, "its tokens; a swimmer has 0"),
    Field("dealer", 1, 1, "it dealt this round"),
    Field("knocker", 1, 1, "it has knocked"),
    Field("to_move", 1, 1, "the pending decision is its own"),
    Field(
        "declined",
        32,
        JUST_LAID,
        "by card id: 5, 4, 3 it laid the card down one, two, three of its turns ago; 2 earlier, or in the dealer's "
        "choice; 1 it never laid the card down, but left it lying on a turn",
    ),
)
OPPONENT_FIELDS = (
    *SEAT_FIELDS,
    Field(
        "holds",
        32,
        JUST_TAKEN,
        "by card id: it holds the card, taken 4, 3, 2 one, two, three of its turns ago; 1 earlier",
    ),
)
COMMON_FIELDS = (
    Field("hand", 36, 1, "three slots in ascending card id, each as 8 rank flags and 4 suit flags"),
    Field("table", 36, 1, "likewise; all 0 while the middle lies face down"),
    Field("shown", 3, JUST_TAKEN, "by hand slot: what the others have as `holds` for this card"),
    Field(
        "gone", 32, JUST_REPLACED, "by card id: 3 on the table replaced last, 2 on an earlier one, 1 not in this deck"
    ),
    Field("phase", 3, 1, "flags: dealer's choice, turn, knock decision; all 0 once the episode is over"),
    Field("passes", 1, 8, "passes in a row"),
    Field("circuits", 2, 10, "circuits completed, as tens and units"),
    Field("took_middle", 1, 1, "the dealer took the middle"),
    Field("lives", 1, 9, "rule: tokens at the start"),
    Field("swimming", 1, 1, "rule"),
    Field("swap_all", 1, 1, "rule"),
    Field("knock_after_move", 1, 1, 'rule: `knock="after_move"`'),
    Field("last_turn", 1, 1, "rule"),
    Field("first_turn_knock", 1, 1, "rule"),
    Field("ties", 2, 1, "rule, as flags: by rank, by suit"),
    Field("max_circuits", 2, 10, "rule, as tens and units"),
    Field("match", 1, 1, '`episode="match"`'),
    Field("reward_lives", 1, 1, '`reward="lives"`'),
    *SEAT_FIELDS,
)


def slices(fields: tuple[Field, ...]) -> dict[str, slice]:
    """Where each field lies, counted from the first."""
    found, start = {}, 0
    for field in fields:
        found[field.name] = slice(start, start + field.size)
        start += field.size
    return found


COMMON = slices(COMMON_FIELDS)
OPPONENT = slices(OPPONENT_FIELDS)
COMMON_SIZE = sum(field.size for field in COMMON_FIELDS)
OPPONENT_SIZE = sum(field.size for field in OPPONENT_FIELDS)

# Numba reads plain integers, not dictionaries.
HAND: int = COMMON["hand"].start
TABLE: int = COMMON["table"].start
SHOWN: int = COMMON["shown"].start
GONE: int = COMMON["gone"].start
PHASE: int = COMMON["phase"].start
PASSES: int = COMMON["passes"].start
CIRCUITS: int = COMMON["circuits"].start
TOOK_MIDDLE: int = COMMON["took_middle"].start
LIVES: int = COMMON["lives"].start
SWIMMING: int = COMMON["swimming"].start
MAY_SWAP_ALL: int = COMMON["swap_all"].start
KNOCK_AFTER_MOVE: int = COMMON["knock_after_move"].start
LAST_TURN: int = COMMON["last_turn"].start
FIRST_TURN_KNOCK: int = COMMON["first_turn_knock"].start
TIES: int = COMMON["ties"].start
MAX_CIRCUITS: int = COMMON["max_circuits"].start
IS_MATCH: int = COMMON["match"].start
REWARD_LIVES: int = COMMON["reward_lives"].start
OWN_SEAT: int = COMMON["recent"].start

# Counted from OWN_SEAT, or from the start of an opponent's block.
RECENT: int = OPPONENT["recent"].start
IN_PLAY: int = OPPONENT["in_play"].start
TOKENS: int = OPPONENT["tokens"].start
DEALER: int = OPPONENT["dealer"].start
KNOCKER: int = OPPONENT["knocker"].start
TO_MOVE: int = OPPONENT["to_move"].start
DECLINED: int = OPPONENT["declined"].start
HOLDS: int = OPPONENT["holds"].start

SLOT_SIZE = 12
SLOT_SUIT = 8


def observation_size(num_players: int) -> int:
    """The length of an observation."""
    return COMMON_SIZE + OPPONENT_SIZE * (num_players - 1)


def state_size(num_players: int) -> int:
    """The length of the full state: seat 0's observation, each hand, the middle and the stock."""
    return observation_size(num_players) + 32 * (num_players + 2)
