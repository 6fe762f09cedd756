"""Records as episodes and as arrays, for imitation and offline reinforcement learning."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.layout import observation_size
from schwimmen_env.records.reading import read_records
from schwimmen_env.records.record import Record
from schwimmen_env.support.arrays import Bytes, Flags, Floats, Ints
from schwimmen_env.support.files import FilePath

MAX_OBSERVATION_BYTES = 1 << 32


@dataclass(frozen=True)
class Decisions:
    """One row for each decision, in the order of play."""

    observations: Bytes
    """`(N, D)`: what the mover knew."""
    action_masks: Bytes
    """`(N, 12)`"""
    actions: Ints
    returns: Floats
    """The mover's rewards from here to the end of its episode, undiscounted. NaN if the record stops before that."""
    rewards: Floats
    """The mover's rewards from here up to its next decision, or to the end of its episode."""
    terminated: Flags
    """The mover's episode ended before it had another decision."""
    next_rows: Ints
    """The row of the mover's next decision in this game, or -1."""
    games: Ints
    """Which record the row is from, counted from 0."""
    seats: Ints
    players: Ints
    """The mover, as an index into `names`."""
    names: list[str]

    def __len__(self) -> int:
        return len(self.actions)


@dataclass
class SeatEpisode:
    """One seat's part in a recorded game."""

    moves: list[int] = field(default_factory=list)
    """Which of the record's actions are its decisions."""
    observed: list[tuple[Bytes, Bytes]] = field(default_factory=list)
    """Its observation and mask at each decision, and then where its episode or the record ends."""
    rewards: list[float] = field(default_factory=lambda: [0.0])
    """What it was paid before its first decision, and then after each."""
    terminated: bool = False


def episodes_of(record: Record) -> list[SeatEpisode]:
    """The episode of each seat."""
    episodes, move = [SeatEpisode() for _ in record.players], 0
    for game, action in record.replay():
        if (seat := game.to_move) is None:
            for episode, reward in zip(episodes, game.rewards(), strict=True):
                episode.rewards[-1] += reward
            for finished in game.finished_seats():
                episodes[finished].observed.append(game.observe(finished))
                episodes[finished].terminated = True
        elif action is not None:
            episodes[seat].moves.append(move)
            episodes[seat].observed.append(game.observe(seat))
            episodes[seat].rewards.append(0.0)
            move += 1
    for seat, episode in enumerate(episodes):
        if not episode.terminated:
            episode.observed.append(game.observe(seat))
    return episodes


def to_arrays(records: FilePath | Iterable[Record]) -> Decisions:
    """Every decision in a record file, or in some records. They must share one table size."""
    games, size = _gathered(read_records(records) if isinstance(records, str | os.PathLike) else records)
    names = list(dict.fromkeys(name for record in games for name in record.players))
    decisions = Decisions(
        observations=np.empty((size, observation_size(games[0].options.num_players)), np.int8),
        action_masks=np.empty((size, NUM_ACTIONS), np.int8),
        actions=np.array([action for record in games for action in record.actions], np.int64),
        returns=np.empty(size),
        rewards=np.empty(size),
        terminated=np.empty(size, bool),
        next_rows=np.empty(size, np.int64),
        games=np.repeat(np.arange(len(games)), [len(record.actions) for record in games]),
        seats=np.empty(size, np.int64),
        players=np.empty(size, np.int64),
        names=names,
    )
    indices, start = {name: index for index, name in enumerate(names)}, 0
    for record in games:
        for seat, episode in enumerate(episodes_of(record)):
            _fill_in(decisions, episode, start, seat, indices[record.players[seat]])
        start += len(record.actions)
    return decisions


def _gathered(records: Iterable[Record]) -> tuple[list[Record], int]:
    """The records and their number of decisions, if they fit one array."""
    games: list[Record] = []
    size = 0
    for record in records:
        games.append(record)
        size += len(record.actions)
        seats, expected = record.options.num_players, games[0].options.num_players
        if seats != expected:
            raise InputError(f"game {len(games)} has {seats} seats and the first {expected}: convert each size apart")
        if size * observation_size(seats) > MAX_OBSERVATION_BYTES:
            raise InputError(
                f"the observations would pass the limit of {MAX_OBSERVATION_BYTES:,} bytes at game {len(games):,}: "
                "convert the records in parts, as with itertools.islice"
            )
    if not games:
        raise InputError("there are no records to convert")
    return games, size


def _fill_in(decisions: Decisions, episode: SeatEpisode, start: int, seat: int, player: int) -> None:
    """Write an episode's rows, from its last decision backwards. `start` is the first row of its game."""
    next_row, total = -1, 0.0 if episode.terminated else np.nan
    for index, move in reversed(list(enumerate(episode.moves))):
        row, reward = start + move, episode.rewards[index + 1]
        total += reward
        decisions.observations[row], decisions.action_masks[row] = episode.observed[index]
        decisions.rewards[row], decisions.returns[row] = reward, total
        decisions.next_rows[row], decisions.terminated[row] = next_row, episode.terminated and next_row < 0
        decisions.seats[row], decisions.players[row] = seat, player
        next_row = row
