"""The VecEnv of a training run: every table and opponent side by side, as rows of feature bytes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from schwimmen_agents.nn.weights import NetworkShape
from schwimmen_agents.players.match_equity import round_worths
from schwimmen_agents.training.config import Table, TrainConfig
from schwimmen_agents.training.envs.critic_view import critic_size, write_critic_view
from schwimmen_agents.training.envs.vec_env import MaskedVecEnv
from schwimmen_agents.training.league import SELF
from schwimmen_env.envs.batch import BatchEnv, game_seeds
from schwimmen_env.envs.seat_batch import SeatBatch, SeatStep
from schwimmen_env.envs.step import Step
from schwimmen_env.features.layout import feature_size
from schwimmen_env.features.rows import feature_bytes
from schwimmen_env.players import Player
from schwimmen_env.support.arrays import Array, Bytes
from schwimmen_env.support.threads import in_parts, usable_cores

_FEATURES_COST = 40  # in steps of a game


@dataclass(frozen=True)
class Group:
    """The games at one table against one opponent. Without `seat_batch`, the learner plays every seat."""

    opponent: str
    rows: slice
    batch: BatchEnv
    seat_batch: SeatBatch | None
    by_rounds: bool


class LeagueEnv(MaskedVecEnv):
    """Where the learner plays every seat, a row's steps belong to several trajectories.

    So a step leaves who moved in `movers`, who is to move in `seats`, and `rewards` and `terminated` by seat.
    """

    def __init__(self, config: TrainConfig, seating: Sequence[tuple[Table, str, int]], seed: int) -> None:
        self._config = config
        self.groups: list[Group] = []
        start = 0
        for (table, opponent, games), own_seed in zip(seating, game_seeds(seed, range(len(seating))), strict=True):
            batch = BatchEnv(games, table.players, table.rules, table.episode, table.reward, seed=own_seed, threads=1)
            seat_batch = None if opponent == SELF and config.every_seat else SeatBatch(batch, "random")
            self.groups.append(Group(opponent, slice(start, start + games), batch, seat_batch, table.by_rounds))
            start += games
        self.most_seats = max(group.batch.num_players for group in self.groups)
        self._width = config.network.tactics_size + feature_size(self.most_seats) + critic_size(config.network)
        self.seats = np.zeros(start, np.int64)
        super().__init__(start, spaces.Box(-128, 127, (self._width,), np.int8))

    def seat_opponent(self, opponent: str, player: Player) -> None:
        """Put a player in the other seats of that opponent's games."""
        for group in self.groups:
            if group.opponent == opponent and group.seat_batch:
                group.seat_batch.opponent = player

    def env_method(self, method_name: str, *arguments: Any, **keywords: Any) -> Any:
        # MaskablePPO stacks what it gets, row by row. As one row of `(B, 12)` that costs nothing.
        return [super().env_method(method_name, *arguments, **keywords)]

    def reset(self) -> Array:
        return self._show([(group.seat_batch or group.batch).reset() for group in self.groups])

    def step_wait(self) -> VecEnvStepReturn:
        by_seat = (self.num_envs, self.most_seats)
        self.movers, self.rewards, self.terminated = self.seats.copy(), np.zeros(by_seat), np.zeros(by_seat, bool)
        steps = [_step(group, self._actions[group.rows]) for group in self.groups]
        for group, step in zip(self.groups, steps, strict=True):
            seats = slice(group.batch.num_players) if isinstance(step, Step) else 0
            self.rewards[group.rows, seats] = step.rewards if isinstance(step, Step) else step.reward
            self.terminated[group.rows, seats] = step.terminated
        # The buffer reads those. SB3's Python loops over the games' rewards, dones and infos get nothing to do.
        return self._show(steps), np.zeros(0), np.zeros(0, bool), []

    def _show(self, steps: Sequence[Step | SeatStep]) -> Bytes:
        shape, rows = self._config.network, np.zeros((self.num_envs, self._width), np.int8)
        for group, step in zip(self.groups, steps, strict=True):
            seen, own = step.observation, rows[group.rows]
            in_parts(partial(_write_features, shape, seen, own), len(seen), usable_cores(), _FEATURES_COST)
            if self._config.critic_sees_all:
                write_critic_view(group.batch.save(), own, critic_size(shape))
            self._masks[group.rows] = step.action_mask
            self.seats[group.rows] = step.seat if isinstance(step, Step) else 0
        return rows


def _write_features(shape: NetworkShape, observations: Bytes, rows: Bytes, part: slice) -> None:
    feature_bytes(observations[part], shape.beliefs, rows[part], shape.tactics, shape.cards)


def _step(group: Group, actions: Array) -> Step | SeatStep:
    return step_by_rounds(group.batch, actions) if group.by_rounds else (group.seat_batch or group.batch).step(actions)


def step_by_rounds(batch: BatchEnv, actions: Array) -> Step:
    """A step of matches for the win, in which each round is an episode that pays what it did for the chance to win."""
    before = batch.save()
    step = batch.step(actions)
    rewards, worths = np.zeros_like(step.rewards), np.empty((len(step.showdowns), batch.num_players))
    round_worths(before[step.round_over], step.showdowns.games, worths)
    rewards[step.round_over] = worths
    return replace(step, rewards=rewards, terminated=step.terminated | step.round_over[:, None])
