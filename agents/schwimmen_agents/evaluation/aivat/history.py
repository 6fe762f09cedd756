"""The decisions of whole rounds, with the position in which each was made."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from schwimmen_env.actions import SWAP_ALL
from schwimmen_env.kernel.api import state as s
from schwimmen_env.support.arrays import Flags, Floats, Ints


class History(NamedTuple):
    """A row for each decision."""

    games: Ints
    positions: Ints
    """The kernel's arrays."""
    actions: Ints
    probabilities: Floats
    fast_seats: Flags
    """`(decisions, seats)`: the fast entrant sits there."""

    def take(self, rows: Ints) -> "History":
        return History(*(column[rows] for column in self))  # type: ignore[arg-type]

    def telling_decisions(self) -> Ints:
        """`(decisions, seats)`: the row of each seat's last earlier decision that tells of its hand, or -1.

        The rows of a round must lie together, in order.
        """
        rows = np.arange(len(self.games))
        took_middle = (self.positions[:, s.PHASE] == s.DEALERS_CHOICE) & (self.actions == SWAP_ALL)
        latest = np.full((len(rows) + 1, self.fast_seats.shape[1]), -1)
        latest[rows + 1, self.positions[:, s.MOVER]] = np.where(took_middle, -1, rows)
        latest = np.maximum.accumulate(latest[:-1])
        return np.where(latest >= (rows - self.positions[:, s.DECISIONS])[:, None], latest, -1)


def joined(parts: Sequence[History]) -> History:
    """The parts as one, game by game, each in the order of its decisions."""
    whole = History(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    return whole.take(np.argsort(whole.games, kind="stable"))
