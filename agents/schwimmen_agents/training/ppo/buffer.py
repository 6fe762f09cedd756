"""MaskablePPO's rollout buffer, with a trajectory for each seat."""

from collections.abc import Iterator
from copy import copy
from typing import Any, Self

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
from torch import Tensor

from schwimmen_agents.training.ppo.env import LeagueEnv
from schwimmen_agents.training.rollouts import SeatRollout
from schwimmen_env.support.arrays import Array


class SeatBuffer(MaskableRolloutBuffer):
    """Holds the decisions whose advantages this rollout made known, so their number varies a little."""

    _shuffler: np.random.RandomState

    def __init__(self, *args: Any, env: LeagueEnv, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._env, self._rollout = env, SeatRollout(self.gamma, self.gae_lambda)

    def add(self, *args: Any, action_masks: Any = None, **kwargs: Any) -> None:
        (rows, actions, _, _, values, log_probs), env = args, self._env
        data = rows, actions, log_probs.cpu(), action_masks[0]
        self._rollout.add(env.movers, values.cpu(), env.latest.rewards, env.latest.terminated, *data)

    def compute_returns_and_advantage(self, last_values: Tensor, dones: Array) -> None:
        self.advantages, self.returns, games, data = self._rollout.finish(self._env.latest.seats, last_values.cpu())
        self.observations, self.actions, self.log_probs, self.action_masks = data
        self.values = self.returns - self.advantages
        # Little rides on one move of a long match. Unscaled, the entropy bonus would drown such a table's signal.
        for group in self._env.games.groups:
            if (own := (group.rows.start <= games) & (games < group.rows.stop)).any():
                self.advantages[own] /= np.sqrt(np.mean(self.advantages[own] ** 2)) + 1e-8

    def handed_over(self, seed: int) -> Self:
        """A copy to learn from while this buffer fills again. It shares no random generator with the actor."""
        buffer = copy(self)
        buffer._shuffler = np.random.RandomState(seed)
        return buffer

    def get(self, batch_size: Any = None) -> Iterator[MaskableRolloutBufferSamples]:  # type: ignore[override]
        size = len(self.returns)
        columns = self.observations, self.actions, self.values, self.log_probs, self.advantages, self.returns
        for rows in np.array_split(self._shuffler.permutation(size), max(round(size / batch_size), 1)):
            parts = (torch.from_numpy(column.take(rows, 0)).to(self.device) for column in (*columns, self.action_masks))
            yield MaskableRolloutBufferSamples(*parts)
