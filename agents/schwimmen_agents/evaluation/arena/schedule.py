"""Who sits where."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from schwimmen_env.envs.batch import game_seeds
from schwimmen_env.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Schedule:
    """Lineups that all play the same deals, each deal once for every turn of the table."""

    lineups: Sequence[Sequence[int]]
    """For each lineup, the index of the entrant in each place, clockwise."""
    scored_places: int = 1
    """This many places of each lineup get a score, from the first."""
    shuffled: bool = False
    """Each deal puts the places in a new order."""

    @property
    def seats(self) -> int:
        return len(self.lineups[0])

    @property
    def games_per_deal(self) -> int:
        return self.seats * len(self.lineups)

    @property
    def scores_per_deal(self) -> int:
        return self.scored_places * len(self.lineups)

    def places(self, seed: int, first: int, count: int) -> Ints:
        """`(deals, replays, seats)`: the place that sits in each seat, for `count` deals from number `first`."""
        seats = np.arange(self.seats)
        order = np.tile(seats, (count, 1))
        if self.shuffled:
            order = game_seeds(seed, np.arange(first * self.seats, (first + count) * self.seats))
            order = order.reshape(count, self.seats).argsort()
        return order[:, (seats - seats[:, None]) % self.seats]


def duel_lineup(player: int, opponent: int, seats: int) -> list[int]:
    """One entrant, and another in all the other places."""
    return [player] + [opponent] * (seats - 1)


def by_place(returns: Floats, places: Ints) -> Floats:
    """`(deals, places)`: each place's mean return over the replays of each deal."""
    deals, _, seats = places.shape
    cells = places + seats * np.arange(deals)[:, None, None]
    return np.asarray(np.bincount(cells.ravel(), returns.ravel()).reshape(deals, seats) / seats)
