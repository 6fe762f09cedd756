"""Match equity: what the tokens that are left are worth."""

from schwimmen_env.kernel.api import compiled, inlined, seat_at
from schwimmen_env.kernel.api import state as s
from schwimmen_env.support.arrays import Floats, Ints


@inlined
def _losses_left(game: Ints, seat: int) -> int:
    """How many more lost rounds put a seat out; 0 if it is out."""
    return int((game[seat_at(seat) + s.TOKENS] + game[s.SWIMMING]) * (game[s.IN_PLAY] >> seat & 1))


@inlined
def chance_to_win(game: Ints, seat: int) -> float:
    """A seat's rough chance to win the match. Between equals it goes with the square of the losses one can take."""
    return _chance_after_loss(game, seat, s.NOBODY)


@inlined
def _chance_after_loss(game: Ints, seat: int, loser: int) -> float:
    total = 0
    for other in range(game[s.NUM_PLAYERS]):
        total += (_losses_left(game, other) - (other == loser)) ** 2
    return (_losses_left(game, seat) - (seat == loser)) ** 2 / total


@compiled
def round_worths(before: Ints, showdowns: Ints, worths: Floats) -> None:
    """What each round did for each seat's chance to win its match. `before` are the games at any time in those rounds.

    The unit is the seat's stake, so that as in a single round, losing costs about 1 more than not losing.
    """
    for at in range(len(before)):
        game, seats = before[at], before[at, s.NUM_PLAYERS]
        for seat in range(seats):
            spared, others = 0.0, 0
            for other in range(seats):
                if other != seat and _losses_left(game, other):
                    spared, others = spared + _chance_after_loss(game, seat, other), others + 1
            worths[at, seat] = 0.0
            if _losses_left(game, seat):
                spared, lost = spared / others, _chance_after_loss(game, seat, seat)
                expected = (others * spared + lost) / (others + 1)
                worths[at, seat] = (chance_to_win(showdowns[at], seat) - expected) / (spared - lost)
