"""Why plain observations learn slowly, and how far they get, heads-up against `greedy`.

    python benchmarks/plain_observations.py imitate
    python benchmarks/plain_observations.py ppo plain.zip --layers 128 128 --steps 2998272

`ppo` goes on from its file if that exists, so it can be stopped and started again.
"""

import argparse
from itertools import pairwise
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO
from torch import nn

from schwimmen_agents import evaluate, load_player
from schwimmen_agents.training import SchwimmenVecEnv
from schwimmen_env import NUM_ACTIONS, BatchEnv

GAMES = 512
POINT_EVERY = 61 * 16 * GAMES  # about half a million steps


def imitate(observation: str, layers: list[int]) -> None:
    """The easy task: the network is told the move of `greedy` in each position, and never sees a position twice."""
    torch.manual_seed(0)
    batch, greedy = BatchEnv(GAMES, 2, episode="round", seed=0, observation=observation), load_player("greedy")
    hidden = [part for sizes in pairwise([batch.observation_size, *layers]) for part in (nn.Linear(*sizes), nn.ReLU())]
    network = nn.Sequential(*hidden, nn.Linear(layers[-1], NUM_ACTIONS))
    optimiser, step, agreed = torch.optim.Adam(network.parameters(), 2e-3), batch.reset(), []
    for _ in range(2000):
        moves = torch.as_tensor(greedy.act(step.plain_observation, step.action_mask))
        logits = network(torch.from_numpy(step.observation)).masked_fill(torch.from_numpy(step.action_mask == 0), -1e9)
        agreed.append((logits.argmax(1) == moves).float().mean().item())
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, moves).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        step = batch.step(moves)
    shares = ", ".join(f"{sum(agreed[end - 20 : end]) / 20:.0%} after {end * GAMES:,}" for end in (200, 2000))
    print(f"{observation} {layers}: {shares}", flush=True)


def ppo(file: Path, layers: list[int], steps: int) -> None:
    env = SchwimmenVecEnv(GAMES, observation="plain-float32")
    network = {"net_arch": {"pi": layers, "vf": [64, 64]}, "activation_fn": nn.ReLU}
    model = MaskablePPO("MlpPolicy", env, 2e-3, 16, 1024, 2, 1.0, 0.8, ent_coef=0.01, policy_kwargs=network, seed=0)
    if file.exists():
        model = MaskablePPO.load(file, env)
    while model.num_timesteps < steps:
        model.set_random_seed(model.num_timesteps)
        env.seed(model.num_timesteps)
        model.set_env(env)  # deals anew, so that a restart changes nothing
        model.learn(POINT_EVERY, reset_num_timesteps=False).save(file)
        duel = evaluate(model, "greedy", games=4000, seed=2026)
        print(f"{model.num_timesteps:,} steps: {duel.mean:+.3f} ({duel.low:+.3f} to {duel.high:+.3f})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=("imitate", "ppo"))
    parser.add_argument("file", nargs="?", type=Path, default="plain.zip")
    parser.add_argument("--layers", nargs="+", type=int, default=[128, 128])
    parser.add_argument("--steps", type=int, default=2_998_272)
    given = parser.parse_args()
    torch.set_num_threads(1)
    if given.task == "ppo":
        ppo(given.file, given.layers, given.steps)
    else:
        imitate("features", [32])
        for layers in ([64, 64], [256, 256]):
            imitate("plain-float32", layers)


if __name__ == "__main__":
    main()
