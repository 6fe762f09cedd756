"""A rollout buffer that follows each seat's own trajectory."""

from typing import Any

import numpy as np
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from torch import Tensor

from schwimmen_agents.training.envs.league_env import LeagueEnv
from schwimmen_env.kernel.api import compiled
from schwimmen_env.support.arrays import Array, Flags, Floats, Ints


class SeatBuffer(MaskableRolloutBuffer):
    """Runs each advantage from a seat's decision to that same seat's next, with the rewards that fell in between."""

    def __init__(self, *args: Any, env: LeagueEnv, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._env = env
        self._seats = np.zeros((self.buffer_size + 1, self.n_envs), np.int64)
        self._rewards = np.zeros((self.buffer_size, self.n_envs, env.most_seats))
        self._terminated = np.zeros(self._rewards.shape, bool)

    def add(self, *args: Any, **kwargs: Any) -> None:
        outcome = self._env.outcome
        self._seats[self.pos], self._seats[self.pos + 1] = outcome.seat, outcome.next_seat
        self._rewards[self.pos], self._terminated[self.pos] = outcome.rewards, outcome.terminated
        super().add(*args, **kwargs)

    def compute_returns_and_advantage(self, last_values: Tensor, dones: Array) -> None:
        values = np.concatenate([self.values, last_values.cpu().numpy().reshape(1, -1)])
        self.advantages = seat_advantages(
            values,
            self._seats,
            self._rewards,
            self._terminated,
            self._env.learning_seats(),
            self.gamma,
            self.gae_lambda,
        )
        self.returns = self.advantages + self.values
        # Little rides on one move of a long match. Unscaled, the entropy bonus would drown such a table's signal.
        for group in self._env.groups:
            self.advantages[:, group.rows] /= np.sqrt(np.mean(self.advantages[:, group.rows] ** 2)) + 1e-8


def seat_advantages(
    values: Array, seats: Ints, rewards: Floats, terminated: Flags, learners: Ints, gamma: float, gae_lambda: float
) -> Array:
    """Generalised advantage estimates `(T, B)`. `values` and `seats` have one more row, for the pending decision.

    With several `learners` in a game, a seat's last decision has no successor to take a value from, and gets 0. All of
    the last circuit does, whatever its outcome: keeping just those that ended an episode would bias the gradient.
    """
    advantages = np.zeros(rewards.shape[:2], np.float32)
    room = np.zeros((3, rewards.shape[2]))
    _run_backwards(values, seats, rewards, terminated, learners, float(gamma), float(gae_lambda), room, advantages)
    return advantages


@compiled
def _run_backwards(
    values: Array,
    seats: Ints,
    rewards: Floats,
    terminated: Flags,
    learners: Ints,
    gamma: float,
    gae_lambda: float,
    room: Floats,
    advantages: Array,
) -> None:
    steps, games = advantages.shape
    ahead, gathered, known = room[0], room[1], room[2]  # by seat: its next decision's return, and rewards until then
    for game in range(games):
        room.fill(0)
        ahead[seats[steps, game]], known[seats[steps, game]] = values[steps, game], 1
        for step in range(steps - 1, -1, -1):
            for seat in range(learners[game]):
                if terminated[step, game, seat]:
                    ahead[seat], gathered[seat], known[seat] = 0, 0, 1
                gathered[seat] += rewards[step, game, seat]
            seat, value = seats[step, game], values[step, game]
            if known[seat] and step <= steps - learners[game]:
                advantages[step, game] = gathered[seat] + gamma * ahead[seat] - value
            ahead[seat], gathered[seat], known[seat] = value + gae_lambda * advantages[step, game], 0, 1
