"""What a batch returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.features.kinds import PLAIN, ObservationKind
from schwimmen_env.kernel import many
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.layout import observation_size
from schwimmen_env.state.snapshot import result_of
from schwimmen_env.support.arrays import Array, Bytes, Flags, Floats, Ints


@dataclass(frozen=True)
class Showdowns:
    """Rounds as they ended, before the next deal. Arrays have a row per round, most with a column per seat."""

    games: Ints
    """The kernel's arrays."""
    observation_kind: ObservationKind = PLAIN

    def __len__(self) -> int:
        return len(self.games)

    @property
    def num_players(self) -> int:
        return (int(self.games.shape[1]) - s.SEATS) // s.SEAT_SIZE

    @property
    def hands(self) -> Ints:
        """`(rounds, seats, 3)` card ids, ascending; -1 for a seat that was not dealt in."""
        return _three_cards(self._by_seat(s.HAND))

    @property
    def table(self) -> Ints:
        """`(rounds, 3)` card ids, ascending."""
        return _three_cards(self.games[:, s.TABLE])

    @property
    def scores(self) -> Floats:
        """0 for a seat that was not dealt in."""
        hands = self._by_seat(s.HAND)
        scores = np.empty(hands.shape)
        many.score_hands(hands.reshape(-1), scores.reshape(-1))
        return scores

    @property
    def losers(self) -> Flags:
        return self._seat_flags(s.LOSERS)

    @property
    def dealt_in(self) -> Flags:
        return self._seat_flags(s.DEALT_IN)

    @property
    def went_out(self) -> Flags:
        return self.dealt_in & ~self._seat_flags(s.IN_PLAY)

    @property
    def tokens(self) -> Ints:
        return self._by_seat(s.TOKENS)

    @property
    def placing(self) -> Ints:
        """From 1; 0 while a seat's place is open."""
        return self._by_seat(s.PLACE)

    @property
    def dealer(self) -> Ints:
        return self.games[:, s.DEALER].copy()

    @property
    def knocker(self) -> Ints:
        """-1 if nobody knocked."""
        return self.games[:, s.KNOCKER].copy()

    @property
    def round(self) -> Ints:
        return self.games[:, s.ROUND].copy()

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

    def _by_seat(self, field: int) -> Ints:
        return self.games[:, s.SEATS + field :: s.SEAT_SIZE].copy()

    def _seat_flags(self, field: int) -> Flags:
        return (self.games[:, field, None] >> np.arange(self.num_players) & 1).astype(np.bool_)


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
    plain_observation: Bytes = None  # type: ignore[assignment]
    """`observation` as plain int8, which is what a player's `act` takes."""

    def result(self, row: int) -> dict[str, Any]:
        """How the round in one row ended, as the AEC environment's `info` has it."""
        if not self.round_over[row]:
            raise InputError(f"no round ended in row {row} at this step")
        return result_of(self.showdowns.games[np.count_nonzero(self.round_over[:row])])


def _three_cards(sets: Ints) -> Ints:
    """The ids in each set of three cards, along a new last axis; -1 for an empty set."""
    second = sets & (sets - 1)
    rests = np.stack([sets, second, second & (second - 1)], axis=-1)
    return np.frexp(rests & -rests)[1].astype(np.int64) - 1


def observe_rows(games: Ints, rows: Ints, seats: Ints) -> tuple[Bytes, Bytes]:
    """Observations and masks from kernel games. The caller vouches for the rows and seats."""
    num_players = (games.shape[1] - s.SEATS) // s.SEAT_SIZE
    observations = np.empty((len(rows), observation_size(num_players)), np.int8)
    masks = np.empty((len(rows), NUM_ACTIONS), np.int8)
    many.observe_games(games, rows, seats, observations, masks)
    return observations, masks
