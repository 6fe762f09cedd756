"""Neural fictitious self-play (Heinrich and Silver 2016, "Deep reinforcement learning from self-play in
imperfect-information games").

For each episode a seat follows its best response, an epsilon-greedy DQN, with probability `anticipatory`, and otherwise
its average policy. The DQN learns from all transitions. The average policy learns to imitate the best responses, and
is the result. Both seats share the two networks.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from optuna import Trial

from schwimmen_agents.benchmark.self_play.base import Rate, SelfPlayAlgorithm, Size, adam, log_policy
from schwimmen_agents.settings import Count, Share
from schwimmen_env import NUM_ACTIONS, Step
from schwimmen_env.support.arrays import Array, Flags, Ints

_PENDING, _TERMINAL = -1, -2  # in place of a decision's successor


class Memory:
    """Decisions by row. Half-precision inputs halve its size."""

    def __init__(self, capacity: int, inputs: int) -> None:
        self.capacity, self.seen = capacity, 0
        self.observations = torch.from_numpy(np.zeros((capacity, inputs), np.float16))  # takes memory as it fills
        self.masks, self.actions = np.zeros((capacity, NUM_ACTIONS), np.int8), np.zeros(capacity, np.int64)

    def write(self, rows: Ints, observations: Array, masks: Array, actions: Ints) -> None:
        self.observations.index_copy_(0, torch.from_numpy(rows), torch.from_numpy(observations).half())
        self.masks[rows], self.actions[rows] = masks, actions

    def read(self, rows: Ints) -> tuple[torch.Tensor, Array, torch.Tensor]:
        observations = self.observations.index_select(0, torch.from_numpy(rows))
        return observations, self.masks[rows], torch.from_numpy(self.actions[rows, None])

    def draw(self, generator: np.random.Generator, count: int) -> Ints:
        return generator.integers(min(self.seen, self.capacity), size=count)


@dataclass(eq=False)
class NFSP(SelfPlayAlgorithm):
    """Epsilon falls to 0 over the budget."""

    anticipatory: Rate = 0.5
    """The paper's eta."""
    rl_learning_rate: Rate = 3e-3
    sl_learning_rate: Rate = 3e-3
    epsilon: Share = 0.05
    batch_size: Size = 512
    learn_every: Count = 512
    """Decisions between gradient steps."""
    target_update_interval: Count = 4096
    """Decisions between refits of the target network."""
    replay_capacity: Size = 100_000
    reservoir_capacity: Size = 250_000

    state: ClassVar[tuple[str, ...]] = (
        *("policy", "q", "target", "sl_optimiser", "rl_optimiser", "rewards", "successors"),
        *(f"{it}.{part}" for it in ("replay", "reservoir") for part in ("seen", "observations", "masks", "actions")),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.q, self.target = self.new_network(), self.new_network()
        self.sl_optimiser, self.rl_optimiser = adam(self.policy), adam(self.q)
        capacity = max(self.replay_capacity, 8 * self.env.num_envs)  # no pending decision may be overwritten
        self.replay = Memory(capacity, self.env.observation_size)
        self.rewards, self.successors = np.zeros(capacity, np.float32), np.full(capacity, _PENDING)
        """For each row of `replay`: what followed, and the row of the same seat's next decision."""
        self.reservoir = Memory(self.reservoir_capacity, self.env.observation_size)

    def learn(self, steps: int) -> None:
        env, step = self.env, self.env.reset()
        games, pending = np.arange(env.num_envs), np.full(step.terminated.shape, _PENDING)
        responds = self.generator.random(pending.shape) < self.anticipatory
        while (began := env.steps) < steps:
            is_response = responds[games, step.seat]
            actions = self.act(step, is_response)
            self.add_to_reservoir(step, actions, np.flatnonzero(is_response))
            pending[games, step.seat] = self.add_to_replay(step, actions, pending[games, step.seat])
            step = env.step(actions)
            last = step.terminated & (pending != _PENDING)
            self.rewards[pending[last]], self.successors[pending[last]] = step.rewards[last], _TERMINAL
            pending[step.terminated] = _PENDING
            responds[step.terminated] = self.generator.random(step.terminated.sum()) < self.anticipatory
            for _ in range(began // self.learn_every, env.steps // self.learn_every):
                self.learn_best_response()
                self.learn_average_policy()
            if began // self.target_update_interval < env.steps // self.target_update_interval:
                self.target.load_state_dict(self.q.state_dict())

    @torch.no_grad()
    def act(self, step: Step, is_response: Flags) -> Ints:
        actions, masks = np.empty(len(is_response), np.int64), step.action_mask
        average = log_policy(self.policy(step.observation[~is_response])[0], masks[~is_response])
        actions[~is_response] = self.sample(average.exp())
        values = self.q(step.observation[is_response])[0].numpy()
        explores = self.generator.random(len(values)) < self.epsilon * (1 - self.env.progress)
        values[explores] = self.generator.random((explores.sum(), NUM_ACTIONS))
        actions[is_response] = np.where(masks[is_response], values, -np.inf).argmax(axis=1)
        return actions

    def add_to_replay(self, step: Step, actions: Ints, earlier: Ints) -> Ints:
        """A circular buffer. The new rows are the successors of the `earlier` ones."""
        rows = (self.replay.seen + np.arange(len(actions))) % self.replay.capacity
        self.replay.write(rows, step.observation, step.action_mask, actions)
        self.replay.seen += len(rows)
        self.rewards[rows], self.successors[rows] = 0, _PENDING
        self.successors[earlier[earlier != _PENDING]] = rows[earlier != _PENDING]
        return rows

    def add_to_reservoir(self, step: Step, actions: Ints, games: Ints) -> None:
        """Reservoir sampling: it holds an even sample of all that it was ever given."""
        numbers, capacity = self.reservoir.seen + np.arange(len(games)), self.reservoir.capacity
        rows = np.where(numbers < capacity, numbers, self.generator.integers(numbers + 1))
        rows, firsts = np.unique(rows, return_index=True)
        rows, kept = rows[rows < capacity], games[firsts[rows < capacity]]
        self.reservoir.write(rows, step.observation[kept], step.action_mask[kept], actions[kept])
        self.reservoir.seen += len(games)

    def learn_best_response(self) -> None:
        rows = self.replay.draw(self.generator, self.batch_size)
        if not len(rows := rows[self.successors[rows] != _PENDING]):
            return
        targets, goes_on = self.rewards[rows], self.successors[rows] != _TERMINAL
        with torch.no_grad():
            observations, masks, _ = self.replay.read(self.successors[rows[goes_on]])
            targets[goes_on] += np.where(masks, self.target(observations)[0], -np.inf).max(axis=1)
        observations, _, actions = self.replay.read(rows)
        loss = (self.q(observations)[0].gather(1, actions)[:, 0] - torch.from_numpy(targets)).square().mean()
        self.descend(self.rl_optimiser, loss, self.annealed(self.rl_learning_rate), "rl_loss")

    def learn_average_policy(self) -> None:
        if self.reservoir.seen:
            observations, masks, actions = self.reservoir.read(self.reservoir.draw(self.generator, self.batch_size))
            loss = -log_policy(self.policy(observations)[0], masks).gather(1, actions).mean()
            self.descend(self.sl_optimiser, loss, self.annealed(self.sl_learning_rate), "sl_loss")

    def annealed(self, rate: float) -> float:
        """Both networks chase moving targets, so their rates fall only in the last fifth of the budget."""
        return rate * min(5 * (1 - self.env.progress), 1)

    @staticmethod
    def search_space(trial: Trial) -> dict[str, Any]:
        return {
            "rl_learning_rate": trial.suggest_float("rl_learning_rate", 1e-4, 1e-2, log=True),
            "sl_learning_rate": trial.suggest_float("sl_learning_rate", 5e-4, 2e-2, log=True),
            "anticipatory": trial.suggest_float("anticipatory", 0.05, 1, log=True),
            "epsilon": trial.suggest_float("epsilon", 5e-3, 0.3, log=True),
        }
