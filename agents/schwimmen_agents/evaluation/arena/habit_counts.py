"""Counts each player's habits while the games are played."""

import numpy as np

from schwimmen_agents.evaluation.habits import Habits, Rate
from schwimmen_agents.solving.rollouts import StepMoves, Watcher
from schwimmen_agents.stats.intervals import Moments, return_bounds
from schwimmen_env.actions import KNOCK, PASS, SWAP_ALL
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.envs.step import Step
from schwimmen_env.kernel.api import (
    ACE,
    FEUER,
    SCHNAUZ,
    compiled,
    exchanged,
    half_points,
    inlined,
    ranks_of,
    seat_at,
    slot_cards,
    tens_and_units,
)
from schwimmen_env.kernel.api import layout as o
from schwimmen_env.kernel.api import state as s
from schwimmen_env.options import GameOptions
from schwimmen_env.support.arrays import Array, Bytes, Floats, Ints

ENDINGS = ("thirty_one", "knock", "limit")
_THIRTY_ONE, _KNOCK, _LIMIT = range(len(ENDINGS))


class HabitCounter(Watcher):
    """In each array of rates, the last axis counts the times that something did not and did happen.

    A game with the entrant `added`, whom nobody asked for, counts for it alone. The others' counts go to a spare row.
    """

    def __init__(self, options: GameOptions, entrants: int, added: int | None = None) -> None:
        self._options = options
        self._added = added if entrants > 2 else None  # a single player has no other games
        entrants += 1
        seats, circuits = options.num_players, options.rules.max_circuits
        self._knocks = np.zeros((entrants, circuits, FEUER + 1, 2), np.int64)
        self._lost_knocks = np.zeros((entrants, FEUER + 1, 2), np.int64)
        self._keeps = np.zeros((entrants, FEUER + 1, 2), np.int64)
        self._missed = np.zeros((entrants, 2), np.int64)
        self._missed_and_lost = np.zeros((entrants, 2), np.int64)
        self._lengths = np.zeros((entrants, seats * (circuits + 1), len(ENDINGS)), np.int64)
        self._by_seat = Moments(entrants * seats)
        self._open_sums: Array | float = 0.0
        self._open_counts = np.zeros(entrants)

    def begin(self, batch: BatchEnv, dealers: Ints, seating: Ints) -> None:
        self._rows = np.arange(len(self._missed))
        if self._added in seating[0].tolist():
            self._rows[self._rows != self._added] = self._rows[-1]
        self._dealers, self._seating = dealers, self._rows[seating]
        self._turns = np.zeros(len(seating), np.int64)
        self._missed_in_round = np.zeros(seating.shape, np.int64)

    def after(self, decisions: StepMoves, step: Step) -> None:
        asked = decisions.step.observation, decisions.step.action_mask, decisions.step.seat, decisions.rows
        made = decisions.games, self._rows[decisions.movers], decisions.actions
        _count_decisions(*asked, *made, self._turns, self._knocks, self._keeps, self._missed, self._missed_in_round)
        ended = decisions.games[step.round_over]
        _count_rounds(step.showdowns.games, ended, self._seating, self._turns, self._lengths, self._lost_knocks)
        _count_missed(step.showdowns.games, ended, self._seating, self._missed_in_round, self._missed_and_lost)

    def end(self, returns: Floats) -> None:
        entrants, seats = len(self._missed), self._options.num_players
        deals = np.arange(len(returns))[:, None] // seats
        cells = (deals * entrants + self._seating) * seats + (np.arange(seats) - self._dealers[:, None]) % seats
        sums = np.bincount(cells.ravel(), returns.ravel(), len(returns) * entrants)
        self._open_sums = self._open_sums + sums.reshape(-1, entrants, seats)
        self._open_counts += np.bincount(self._seating[0], minlength=entrants)

    def close_deals(self) -> None:
        """Every lineup has played the current deals. All of a player's games in one seat of a deal are one sample."""
        means = self._open_sums / np.maximum(self._open_counts, 1)[:, None]
        self._by_seat.add(means.reshape(len(means), -1))
        self._open_sums, self._open_counts = 0.0, np.zeros_like(self._open_counts)

    def habits(self) -> list[Habits]:
        """For each entrant."""
        seats = self._options.num_players
        by_seat = self._by_seat.estimates(return_bounds(self._options))
        return [
            Habits(
                knocks={
                    (turn, score): rate
                    for turn, counts in enumerate(self._knocks[index], 1)
                    for score, rate in _by_score(counts).items()
                },
                lost_knocks=_by_score(self._lost_knocks[index]),
                keeps=_by_score(self._keeps[index]),
                missed_31s=_rate(self._missed[index]),
                round_lengths={turns: rounds for turns, rounds in enumerate(lengths.sum(axis=1).tolist()) if rounds},
                endings=dict(zip(ENDINGS, lengths.sum(axis=0).tolist(), strict=True)),
                by_seat=by_seat[index * seats : (index + 1) * seats],
                lost_after_missed_31s=_rate(self._missed_and_lost[index]),
            )
            for index, lengths in enumerate(self._lengths[:-1])
        ]


def _rate(counts: Ints) -> Rate:
    return Rate(int(counts[1]), int(counts.sum()))


def _by_score(counts: Ints) -> dict[float, Rate]:
    return {half / 2: _rate(counts[half]) for half in np.flatnonzero(counts.any(axis=1)).tolist()}


@compiled
def _count_decisions(
    observations: Bytes,
    masks: Bytes,
    seats: Ints,
    rows: Ints,
    games: Ints,
    movers: Ints,
    actions: Ints,
    turns: Ints,
    knocks: Ints,
    keeps: Ints,
    missed: Ints,
    missed_in_round: Ints,
) -> None:
    for at, row in enumerate(rows):
        observation, mover, action = observations[row], movers[at], actions[at]
        hand, table = slot_cards(observation, o.HAND), slot_cards(observation, o.TABLE)
        if observation[o.PHASE + s.DEALERS_CHOICE]:
            keeps[mover, half_points(hand), int(action == PASS)] += 1
        if masks[row, KNOCK]:
            knocks[mover, tens_and_units(observation, o.CIRCUITS), half_points(hand), int(action == KNOCK)] += 1
        if observation[o.PHASE + s.TURN]:
            turns[games[at]] += 1
            if _offers_31(hand, table, masks[row]):
                let_go = int(half_points(hand ^ exchanged(hand, table, action)) < SCHNAUZ)
                missed[mover, let_go] += 1
                missed_in_round[games[at], seats[row]] += let_go


@inlined
def _offers_31(hand: int, table: int, mask: Bytes) -> bool:
    if ranks_of(hand | table) >> ACE:
        for action in range(SWAP_ALL + 1):
            if mask[action] and half_points(hand ^ exchanged(hand, table, action)) >= SCHNAUZ:
                return True
    return False


@compiled
def _count_rounds(showdowns: Ints, games: Ints, seating: Ints, turns: Ints, lengths: Ints, lost_knocks: Ints) -> None:
    for at, index in enumerate(games):
        game, knocker = showdowns[at], showdowns[at, s.KNOCKER]
        ending = _LIMIT if knocker == s.NOBODY else _KNOCK
        for seat in range(game[s.NUM_PLAYERS]):
            if game[s.DEALT_IN] >> seat & 1 and half_points(game[seat_at(seat) + s.HAND]) >= SCHNAUZ:
                ending = _THIRTY_ONE
        for seat in range(game[s.NUM_PLAYERS]):
            if _is_first_seat_of_its_player(game, seating[index], seat):
                lengths[seating[index, seat], turns[index], ending] += 1
        if knocker != s.NOBODY:
            score = half_points(game[seat_at(knocker) + s.HAND])
            lost_knocks[seating[index, knocker], score, game[s.LOSERS] >> knocker & 1] += 1
        turns[index] = 0


@compiled
def _count_missed(showdowns: Ints, games: Ints, seating: Ints, missed_in_round: Ints, missed_and_lost: Ints) -> None:
    for at, index in enumerate(games):
        for seat in range(seating.shape[1]):
            missed_and_lost[seating[index, seat], showdowns[at, s.LOSERS] >> seat & 1] += missed_in_round[index, seat]
            missed_in_round[index, seat] = 0


@inlined
def _is_first_seat_of_its_player(game: Ints, seating: Ints, seat: int) -> bool:
    for earlier in range(seat):
        if game[s.DEALT_IN] >> earlier & 1 and seating[earlier] == seating[seat]:
            return False
    return bool(game[s.DEALT_IN] >> seat & 1)
