"""The games of a training run, for PPO and QPG alike: every table and opponent side by side, with a row a game."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from schwimmen_agents.players.match_equity import round_values
from schwimmen_agents.training.config import Table, TrainConfig
from schwimmen_agents.training.envs.privileged import privileged_size, write_privileged
from schwimmen_agents.training.league import SELF
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.envs.batch import BatchEnv, game_seeds
from schwimmen_env.envs.seat_batch import SeatBatch
from schwimmen_env.envs.step import Step
from schwimmen_env.features.layout import feature_size
from schwimmen_env.features.rows import feature_bytes
from schwimmen_env.players import Player
from schwimmen_env.support.arrays import Bytes, Flags, Floats, Ints
from schwimmen_env.support.threads import in_parts, usable_cores

_FEATURES_COST = 20  # in steps of a game


class Transitions(NamedTuple):
    """The learner's next decision in each game, and what its last one led to."""

    rows: Bytes
    """The feature bytes of the seat to move, and after them the critic's privileged input."""
    masks: Flags
    seats: Ints
    rewards: Floats
    """`(games, seats)`, as is `terminated`."""
    terminated: Flags
    round_over: Flags


@dataclass(frozen=True)
class Group:
    """The games at one table against one opponent. Without `seat_batch`, the learner plays every seat."""

    opponent: str
    rows: slice
    batch: BatchEnv
    seat_batch: SeatBatch | None
    by_rounds: bool


class TrainingGames:
    """`seating` has a table, an opponent and a number of games for each group."""

    def __init__(self, config: TrainConfig, seating: Sequence[tuple[Table, str, int]], seed: int) -> None:
        self._config, self.count = config, 0
        self._threads = usable_cores() - (config.algorithm == "ppo" and config.overlap)  # one is the learner's
        self.groups: list[Group] = []
        for (table, opponent, games), own_seed in zip(seating, game_seeds(seed, range(len(seating))), strict=True):
            batch = BatchEnv(games, table.players, table.rules, table.episode, table.reward, seed=own_seed, threads=1)
            seat_batch = None if opponent == SELF and config.every_seat else SeatBatch(batch, "random")
            if seat_batch:  # an episode without a decision teaches nothing, and all of a run's scores are the arena's
                seat_batch.drops_episodes = True
            by_rounds = table.by_rounds or (config.algorithm, table.episode, table.reward) == ("qpg", "match", "win")
            self.groups.append(Group(opponent, slice(self.count, self.count + games), batch, seat_batch, by_rounds))
            self.count += games
        self._most_seats = max(group.batch.num_players for group in self.groups)
        self.width = config.network.tactics_size + feature_size(self._most_seats) + privileged_size(config)

    def seat_opponent(self, opponent: str, player: Player) -> None:
        """Put a player in the other seats of that opponent's games."""
        for group in self.groups:
            if group.opponent == opponent and group.seat_batch:
                group.seat_batch.opponent = player

    def step(self, actions: Ints | None) -> Transitions:
        """Play an action in each game, or with `None` deal the first cards."""
        count, by_seat = self.count, (self.count, self._most_seats)
        decisions = np.zeros((count, self.width), np.int8), np.zeros((count, NUM_ACTIONS), bool), np.zeros(count, int)
        whole = Transitions(*decisions, np.zeros(by_seat), np.zeros(by_seat, bool), np.zeros(count, bool))
        for group in self.groups:
            part = Transitions._make(array[group.rows] for array in whole)
            observations = _play(group, None if actions is None else actions[group.rows], part)
            write = partial(self._write_features, observations, part.rows)
            in_parts(write, len(observations), self._threads, _FEATURES_COST)
            write_privileged(self._config, group.batch.save(), part.rows)
        return whole

    def _write_features(self, observations: Bytes, rows: Bytes, part: slice) -> None:
        shape = self._config.network
        feature_bytes(observations[part], shape.beliefs, rows[part], shape.tactics, shape.cards)


def _play(group: Group, actions: Ints | None, out: Transitions) -> Bytes:
    """Step a group's games and fill in `out`, but for its rows. Returns the observations."""
    games, seats = group.seat_batch or group.batch, group.batch.num_players
    before = group.batch.save() if group.by_rounds and actions is not None else None
    step = games.reset() if actions is None else games.step(actions)
    out.masks[:], out.round_over[:] = step.action_mask, step.round_over
    if not isinstance(step, Step):
        out.rewards[:, 0], out.terminated[:, 0] = step.reward, step.terminated
        return step.observation
    out.seats[:], out.rewards[:, :seats], out.terminated[:, :seats] = step.seat, step.rewards, step.terminated
    if before is not None:  # each round is an episode, which pays what it did for the probability of winning the match
        values = np.empty((len(step.showdowns), seats))
        round_values(before[step.round_over], step.showdowns.games, values)
        out.rewards[step.round_over, :seats], out.terminated[step.round_over, :seats] = values, True
    return step.observation
