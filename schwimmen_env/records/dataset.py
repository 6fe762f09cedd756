"""Records as arrays, for imitation and offline reinforcement learning."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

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


def to_arrays(records: FilePath | Iterable[Record]) -> Decisions:
    """Every decision in a record file, or in some records. They must share one table size."""
    games, size = _gathered(read_records(records) if isinstance(records, str | os.PathLike) else records)
    names = list(dict.fromkeys(name for record in games for name in record.players))
    decisions = Decisions(
        observations=np.empty((size, observation_size(games[0].options.num_players)), np.int8),
        action_masks=np.empty((size, NUM_ACTIONS), np.int8),
        actions=np.empty(size, np.int64),
        returns=np.empty(size),
        rewards=np.zeros(size),
        terminated=np.zeros(size, bool),
        next_rows=np.full(size, -1),
        games=np.repeat(np.arange(len(games)), [len(record.actions) for record in games]),
        seats=np.empty(size, np.int64),
        players=np.empty(size, np.int64),
        names=names,
    )
    indices, start = {name: index for index, name in enumerate(names)}, 0
    for record in games:
        rows = range(start, start + len(record.actions))
        _fill_in(decisions, record, start)
        _sum_returns(decisions, rows)
        decisions.players[rows] = [indices[record.players[seat]] for seat in decisions.seats[rows]]
        start = rows.stop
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


def _fill_in(decisions: Decisions, record: Record, row: int) -> None:
    latest: dict[int, int] = {}  # each seat's latest row, which takes its rewards
    for game, action in record.replay():
        seat = game.to_move
        if seat is None:
            rewards, finished = game.rewards(), game.finished_seats()
            for paid, at in latest.items():
                decisions.rewards[at] += rewards[paid]
                decisions.terminated[at] |= paid in finished
        elif action is not None:
            decisions.observations[row], decisions.action_masks[row] = game.observe(seat)
            decisions.actions[row], decisions.seats[row] = action, seat
            if seat in latest:
                decisions.next_rows[latest[seat]] = row
            latest[seat] = row
            row += 1


def _sum_returns(decisions: Decisions, rows: range) -> None:
    for row in reversed(rows):
        following = decisions.next_rows[row]
        later = decisions.returns[following] if following >= 0 else 0.0 if decisions.terminated[row] else np.nan
        decisions.returns[row] = decisions.rewards[row] + later
