"""TorchRL's PPO learns heads-up rounds against `greedy`, and is saved as a player.

python examples/torchrl_ppo.py --out ppo.onnx
schwimmen eval ppo.onnx greedy
"""

import argparse
from typing import Any

import gymnasium
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.data import Binary, Composite
from torchrl.envs import ExplorationType, GymWrapper, default_info_dict_reader
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from schwimmen_env import NUM_ACTIONS

TABLES, ROLLOUT, EPOCHS, MINIBATCHES = 512, 16, 3, 16


def make_env() -> Any:
    """TorchRL resets finished games itself, and takes the legal actions from `info`."""
    game: dict[str, Any] = {"num_players": 2, "episode": "round", "observation": "features", "opponent": "greedy"}
    tables = gymnasium.make_vec("schwimmen_env:Schwimmen-v0", TABLES, autoreset_mode="Disabled", **game)
    masks = Composite(action_mask=Binary(shape=(TABLES, NUM_ACTIONS), dtype=torch.int8), shape=(TABLES,))
    env = GymWrapper(tables, categorical_action_encoding=True)
    return env.set_info_dict_reader(default_info_dict_reader(["action_mask"], spec=masks))


def train(steps: int, seed: int, out: str) -> None:
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    env = make_env()
    env.set_seed(seed)
    now = env.reset()
    network, values = (MLP(now["observation"].shape[1], size, num_cells=[64, 64]) for size in (NUM_ACTIONS, 1))
    actor = ProbabilisticActor(
        TensorDictSequential(
            TensorDictModule(network, ["observation"], ["logits"]),
            TensorDictModule(torch.Tensor.bool, ["action_mask"], ["mask"]),
        ),
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        default_interaction_type=ExplorationType.RANDOM,  # or `rollout` would always take the most probable action
        return_log_prob=True,
    )
    critic = ValueOperator(values)
    advantages = GAE(gamma=1.0, lmbda=0.8, value_network=critic, average_gae=True)
    loss = ClipPPOLoss(actor, critic, entropy_coeff=0.01)
    optimizer = torch.optim.Adam(loss.parameters(), 1e-3)
    updates = max(steps // (TABLES * ROLLOUT), 1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, updates)
    for update in range(updates):
        with torch.no_grad():
            rollout = env.rollout(ROLLOUT, actor, tensordict=now, auto_reset=False, break_when_any_done=False)
            now = env.maybe_reset(env.step_mdp(rollout[:, -1]))
            samples = advantages(rollout).reshape(-1)
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(samples)).chunk(MINIBATCHES):
                terms = loss(samples[rows])
                optimizer.zero_grad()
                (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
                optimizer.step()
        schedule.step()
        print(f"update {update + 1} of {updates}: {samples['next', 'reward'][samples['next', 'done']].mean():+.3f}")
    names: dict[str, Any] = {"input_names": ["observation"], "output_names": ["logits"]}
    torch.onnx.export(
        network, now["observation"], out, **names, dynamic_axes={"observation": {0: "batch"}}, dynamo=False
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train TorchRL's PPO against greedy.")
    parser.add_argument("--steps", type=int, default=300_000, help="the learner's decisions")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="ppo.onnx")
    train(**vars(parser.parse_args()))
