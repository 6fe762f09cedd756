"""What stock MaskablePPO learns along each path of docs/own-algorithm.md, heads-up against `greedy`.

    python benchmarks/own_algorithm.py readme defaults self-play --seeds 0 1 2

Each run has one thread. Its seconds cover building the model and `learn`.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.env_util import make_vec_env

from schwimmen_agents import evaluate
from schwimmen_agents.training import SchwimmenVecEnv, SelfPlay
from schwimmen_env import schwimmen_v0
from schwimmen_env.wrappers import SingleSeat

GAMES = 50_000
SCORING_SEED = 2026  # nothing was tuned on its deals
SELF_PLAY_SECONDS = 240


def seat() -> SingleSeat:
    return SingleSeat(schwimmen_v0.env(2, episode="round", observation="features"), opponent="greedy")


def tuned(env: Any, seed: int, rate: Callable[[float], float], layers: list[int], **changes: Any) -> MaskablePPO:
    network = {"net_arch": layers, "activation_fn": torch.nn.ReLU}
    settings = {"n_steps": 16, "batch_size": 512, "n_epochs": 4, "gamma": 1, "gae_lambda": 0.7, **changes}
    return MaskablePPO("MlpPolicy", env, rate, policy_kwargs=network, seed=seed, **settings)


def readme(seed: int) -> MaskablePPO:
    return tuned(make_vec_env(seat, 128), seed, lambda left: 6e-3 * left, [32]).learn(200_000)


def defaults(seed: int) -> MaskablePPO:
    return MaskablePPO("MlpPolicy", seat(), seed=seed).learn(200_000)


def self_play(seed: int) -> MaskablePPO:
    end = time.monotonic() + SELF_PLAY_SECONDS

    def left() -> float:
        return max(end - time.monotonic(), 0) / SELF_PLAY_SECONDS

    env = SchwimmenVecEnv(512, observation="features")
    model = tuned(env, seed, lambda _: 6e-3 * left(), [64], batch_size=1024, n_epochs=3, ent_coef=0.01)
    opponents = SelfPlay(others=["greedy"], others_share=0.5)
    return model.learn(10**9, [opponents, ConvertCallback(lambda *_: left() > 0)])


PATHS: dict[str, Callable[[int], MaskablePPO]] = {"readme": readme, "defaults": defaults, "self-play": self_play}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", choices=PATHS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    given = parser.parse_args()
    torch.set_num_threads(1)
    for env in (make_vec_env(seat), SchwimmenVecEnv(8, observation="features")):  # load compiled code off the clock
        MaskablePPO("MlpPolicy", env, n_steps=64, n_epochs=1).learn(1, SelfPlay(others=["greedy"]))
    for path in given.paths:
        for seed in given.seeds:
            start = time.monotonic()
            model = PATHS[path](seed)
            print(f"{path}, seed {seed}: {model.num_timesteps:,} steps in {time.monotonic() - start:.0f} s", flush=True)
            for deterministic in (False, True):
                duel = evaluate(model, "greedy", games=GAMES, seed=SCORING_SEED, deterministic=deterministic)
                print(f"  {deterministic=}: {duel.mean:+.4f} ({duel.low:+.4f} to {duel.high:+.4f})", flush=True)


if __name__ == "__main__":
    main()
