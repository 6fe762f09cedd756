"""Match equity: a rough probability that a seat wins the match, from the tokens that are left."""

from schwimmen_env.kernel.api import compiled, inlined, seat_at
from schwimmen_env.kernel.api import state as s
from schwimmen_env.support.arrays import Floats, Ints


@inlined
def _losses_left(game: Ints, seat: int) -> int:
    """How many more lost rounds put a seat out; 0 if it is out."""
    return int((game[seat_at(seat) + s.TOKENS] + game[s.SWIMMING]) * (game[s.IN_PLAY] >> seat & 1))


@inlined
def win_probability(game: Ints, seat: int) -> float:
    """A seat's probability to win the match, taken as proportional to the square of its losses left."""
    return _after_loss(game, seat, s.NOBODY)


@inlined
def _after_loss(game: Ints, seat: int, loser: int) -> float:
    """The `win_probability` of `seat` once `loser` has lost one more round."""
    total = 0
    for other in range(game[s.NUM_PLAYERS]):
        total += (_losses_left(game, other) - (other == loser)) ** 2
    return (_losses_left(game, seat) - (seat == loser)) ** 2 / total


@compiled
def round_values(before: Ints, showdowns: Ints, values: Floats) -> None:
    """Write how much each round changed each seat's `win_probability`. `before` are the games during those rounds.

    The change is divided by the gap between losing the round and not losing it, so a loss costs about 1.
    """
    for at in range(len(before)):
        game, seats = before[at], before[at, s.NUM_PLAYERS]
        for seat in range(seats):
            spared, others = 0.0, 0
            for other in range(seats):
                if other != seat and _losses_left(game, other):
                    spared, others = spared + _after_loss(game, seat, other), others + 1
            values[at, seat] = 0.0
            if _losses_left(game, seat):
                spared, lost = spared / others, _after_loss(game, seat, seat)
                expected = (others * spared + lost) / (others + 1)
                values[at, seat] = (win_probability(showdowns[at], seat) - expected) / (spared - lost)
