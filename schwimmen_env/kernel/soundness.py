"""What is true of every game that awaits a decision. A game from outside must pass this before it is played."""

from schwimmen_env.kernel import marks
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.chance import deck_card
from schwimmen_env.kernel.intrinsics.bits import count
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.state import seat_at
from schwimmen_env.support.arrays import Ints

FAULTS = (
    "",
    "its options are those of another game",
    "its phase, seats or counters are out of range",
    "its cards are not the deck's, each in one place",
    "its tokens or its memory of the cards are impossible",
)
SOUND, _OPTIONS, _COUNTERS, _CARDS, _SEATS = range(len(FAULTS))


@compiled
def find_fault(game: Ints, blank: Ints) -> int:
    """An index into FAULTS, or SOUND. `blank` holds the options that the game must have."""
    for field in range(s.NUM_OPTIONS):
        if game[field] != blank[field]:
            return _OPTIONS
    if not _counters_are_sound(game):
        return _COUNTERS
    if not _cards_are_sound(game):
        return _CARDS
    return SOUND if _seats_are_sound(game) else _SEATS


@inlined
def _is_in_play(game: Ints, seat: int) -> bool:
    return bool(0 <= seat < game[s.NUM_PLAYERS] and game[s.IN_PLAY] >> seat & 1 == 1)


@inlined
def _counters_are_sound(game: Ints) -> bool:
    seats = count(game[s.IN_PLAY])
    return bool(
        s.DEALERS_CHOICE <= game[s.PHASE] < s.ROUND_OVER
        and 0 < game[s.IN_PLAY] < 1 << game[s.NUM_PLAYERS]
        and game[s.DEALT_IN] == game[s.IN_PLAY]
        and seats >= (2 if game[s.IS_MATCH] else game[s.NUM_PLAYERS])
        and _is_in_play(game, game[s.DEALER])
        and _is_in_play(game, game[s.MOVER])
        and (game[s.KNOCKER] == s.NOBODY or _is_in_play(game, game[s.KNOCKER]))
        and 0 <= game[s.PASSES] < seats
        and 0 <= game[s.CIRCUITS] <= game[s.MAX_CIRCUITS]
        and 0 <= game[s.DRAWN] <= count(game[s.CARDS])
        and 0 <= game[s.TOOK_MIDDLE] <= 1
        and 0 <= game[s.ROUND] < 1 << 62
    )


@inlined
def _cards_are_sound(game: Ints) -> bool:
    replaced = marks.marked(game, 8 * s.GONE, marks.REPLACED_EARLIER)
    found, total = game[s.TABLE] | replaced, 3 + count(replaced)
    for seat in range(game[s.NUM_PLAYERS]):
        hand = game[seat_at(seat) + s.HAND]
        if count(hand) != (3 if _is_in_play(game, seat) else 0):
            return False
        found, total = found | hand, total + count(hand)
    for position in range(count(game[s.CARDS])):
        if deck_card(game, position) >= 32:
            return False
        if position >= game[s.DRAWN]:
            found, total = found | 1 << deck_card(game, position), total + 1
    return bool(count(game[s.TABLE]) == 3 and found == game[s.CARDS] and total == count(game[s.CARDS]))


@inlined
def _marks_are_sound(game: Ints, at: int, highest: int) -> bool:
    return marks.marked(game, 8 * at, highest + 1) == 0


@inlined
def _seats_are_sound(game: Ints) -> bool:
    for seat in range(game[s.NUM_PLAYERS]):
        at = seat_at(seat)
        fewest, most = (1 - game[s.SWIMMING], game[s.LIVES]) if _is_in_play(game, seat) else (0, 0)
        if not (
            fewest <= game[at + s.TOKENS] <= most
            and _marks_are_sound(game, at + s.HOLDS, marks.JUST_TAKEN)
            and _marks_are_sound(game, at + s.DECLINED, marks.JUST_LAID)
            and marks.marked(game, 8 * (at + s.HOLDS), marks.TAKEN_EARLIER) & ~game[at + s.HAND] == 0
        ):
            return False
    return _marks_are_sound(game, s.GONE, marks.JUST_REPLACED)
