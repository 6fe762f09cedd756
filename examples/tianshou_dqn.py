"""Tianshou's DQN learns heads-up rounds against `greedy`, and is saved as a player.

python examples/tianshou_dqn.py --out dqn.onnx
schwimmen eval dqn.onnx greedy
"""

import argparse
from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from schwimmen_env import NUM_ACTIONS, schwimmen_v0
from schwimmen_env.wrappers import SingleSeat

TABLES = 64


class MaskInObservation(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Tianshou reads the legal actions from the observation's `mask`. DQN needs nothing else of `info`."""

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**arguments)
        return {"obs": observation, "mask": info["action_mask"] == 1}, {}

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return {"obs": observation, "mask": info["action_mask"] == 1}, reward, terminated, truncated, {}


def make_env() -> MaskInObservation:
    return MaskInObservation(SingleSeat(schwimmen_v0.env(num_players=2, episode="round", observation="features")))


def train(steps: int, seed: int, out: str) -> None:
    np.random.seed(seed)  # Tianshou explores with NumPy's global generator
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    env, tables = make_env(), DummyVectorEnv([make_env] * TABLES)
    tables.seed(seed * TABLES)
    first = env.reset()[0]["obs"]
    network = Net(state_shape=first.shape, action_shape=NUM_ACTIONS, hidden_sizes=[128, 128])
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space)
    dqn = DQN(
        policy=policy, optim=AdamOptimizerFactory(lr=3e-4), gamma=1.0, n_step_return_horizon=2, target_update_freq=100
    )
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(dqn, tables, VectorReplayBuffer(20_000, TABLES), exploration_noise=True),
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=16 * TABLES,  # the trainer searches its whole buffer for NaN after each
            batch_size=256,
            update_step_num_gradient_steps_per_sample=1 / 32,
            training_fn=lambda epoch, step: policy.set_eps_training(max(0.05, 1 - 5 * step / steps)),
        )
    )
    export(network.model.model, torch.from_numpy(first[None]), out)


def export(layers: torch.nn.Module, example: torch.Tensor, out: str) -> None:
    names: dict[str, Any] = {"input_names": ["observation"], "output_names": ["q_values"]}
    torch.onnx.export(layers, (example,), out, **names, dynamic_axes={"observation": {0: "batch"}}, dynamo=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train Tianshou's DQN against greedy.")
    parser.add_argument("--steps", type=int, default=50_000, help="the learner's decisions")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="dqn.onnx")
    train(**vars(parser.parse_args()))
