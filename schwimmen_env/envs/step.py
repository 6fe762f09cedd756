"""What a batch returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.features.kinds import PLAIN, ObservationKind
from schwimmen_env.kernel import many
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.layout import observation_size
from schwimmen_env.state.result import result_of, results_of
from schwimmen_env.support.arrays import Array, Bytes, Flags, Floats, Ints


def _result(name: str) -> Any:
    return property(lambda showdowns: showdowns.results[name])


@dataclass(frozen=True)
class Showdowns:
    """Rounds as they ended, before the next deal. Arrays have a row per round, most with a column per seat.

    `losers`, `went_out` and `dealt_in` are flags. -1 stands for no card or knocker, and 0 for no score or place.
    """

    games: Ints
    """The kernel's arrays."""
    observation_kind: ObservationKind = PLAIN

    round = _result("round")
    dealer = _result("dealer")
    knocker = _result("knocker")
    hands = _result("hands")
    table = _result("table")
    scores = _result("scores")
    tokens = _result("tokens")
    placing = _result("placing")
    losers = _result("losers")
    went_out = _result("went_out")

    def __len__(self) -> int:
        return len(self.games)

    @cached_property
    def results(self) -> dict[str, Array]:
        """The arrays from `round` to `went_out`, by name."""
        return results_of(self.games)

    @property
    def num_players(self) -> int:
        return (int(self.games.shape[1]) - s.SEATS) // s.SEAT_SIZE

    @property
    def dealt_in(self) -> Flags:
        return self.results["scores"] > 0

    @property
    def decks(self) -> Bytes:
        """`(rounds, cards)`: each round's deck in the order of the deal."""
        size = int(self.games[0, s.CARDS]).bit_count() if len(self) else 0
        return self.games[:, s.DECK : s.SEATS].copy().view(np.int8)[:, :size]

    @property
    def observations(self) -> Array:
        """`(rounds, seats, D)`: each seat's last observation of the round."""
        return np.stack([self.observe(seat) for seat in range(self.num_players)], axis=1)

    def observe(self, seat: int) -> Array:
        """`(rounds, D)`: one seat's last observation of each round."""
        if seat not in range(self.num_players):
            raise InputError(f"seat must be from 0 to {self.num_players - 1}, not {seat!r}")
        plain = observe_rows(self.games, np.arange(len(self)), np.full(len(self), seat, np.int64))[0]
        return self.observation_kind.convert(plain)


@dataclass(frozen=True)
class Step:
    """One row for each game that was stepped. The arrays are the caller's to keep."""

    observation: Array
    """`(B, D)`: what the seat to move knows."""
    action_mask: Bytes
    """`(B, 12)`"""
    seat: Ints
    """`(B,)`: the seat to move."""
    rewards: Floats
    """`(B, num_players)`: from the action just played."""
    terminated: Flags
    """`(B, num_players)`: that action ended this seat's episode."""
    done: Flags
    """`(B,)`: it ended the whole episode, and the observation is the next one's first."""
    round_over: Flags
    """`(B,)`: it ended a round."""
    illegal: Flags
    """`(B,)`: it was illegal and played as a pass."""
    showdowns: Showdowns
    """The rounds that ended: one for each true entry of `round_over`, in order."""
    plain_observation: Bytes
    """`observation` as plain int8, which is what a player's `act` takes."""

    def result(self, row: int) -> dict[str, Any]:
        """How the round in one row ended, as the AEC environment's `info` has it."""
        if not self.round_over[row]:
            raise InputError(f"no round ended in row {row} at this step")
        return result_of(self.showdowns.games[np.count_nonzero(self.round_over[:row])])


def observe_rows(games: Ints, rows: Ints, seats: Ints) -> tuple[Bytes, Bytes]:
    """Observations and masks from kernel games. The caller vouches for the rows and seats."""
    num_players = (games.shape[1] - s.SEATS) // s.SEAT_SIZE
    observations = np.empty((len(rows), observation_size(num_players)), np.int8)
    masks = np.empty((len(rows), NUM_ACTIONS), np.int8)
    many.observe_games(games, rows, seats, observations, masks)
    return observations, masks
