"""Train stock MaskablePPO through the PettingZoo AEC environment. Put your own wrappers in `make_env`.

    python examples/pettingzoo_maskable_ppo.py --steps 200000 --opponent greedy --out model.zip

Do not use the wrapper of PettingZoo's SB3 tutorial here: it ends worse than `random`. It feeds SB3 every seat's steps
as one trajectory, so the advantage runs across players. With `SingleSeat` one seat learns, and the others move inside
its `step`. docs/training-methods.md has what this reaches.
"""

import argparse
from typing import Any

import torch
from pettingzoo import AECEnv
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from schwimmen_agents import evaluate
from schwimmen_agents.training import SelfPlay
from schwimmen_env import schwimmen_v0
from schwimmen_env.wrappers import SingleSeat


def make_env() -> AECEnv[str, Any, Any]:
    """The game. If a wrapper changes the observations, see docs/your-own-player.md on how to score the model."""
    return schwimmen_v0.env(num_players=2, episode="round", observation="features")


def new_model(opponent: Any, seed: int) -> MaskablePPO:
    """An untrained MaskablePPO on 128 tables."""
    tables = make_vec_env(lambda: SingleSeat(make_env(), opponent), n_envs=128)
    settings: dict[str, Any] = {"n_steps": 16, "batch_size": 512, "n_epochs": 4, "gamma": 1.0, "gae_lambda": 0.7}
    settings["policy_kwargs"] = {"net_arch": [32], "activation_fn": torch.nn.ReLU}
    return MaskablePPO("MlpPolicy", tables, lambda left: 6e-3 * left, seed=seed, device="cpu", **settings)


def score(model: MaskablePPO, opponent: Any, episodes: int) -> tuple[float, float]:
    """The mean return in the arena, and half its 95% interval."""
    duel = evaluate(model, opponent, games=episodes)
    return duel.mean, (duel.high - duel.low) / 2


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Train stock MaskablePPO through the AEC environment.")
    parser.add_argument("--steps", type=int, default=200_000, help="the learner's decisions")
    parser.add_argument("--opponent", default="greedy", help="any player's name")
    parser.add_argument("--self-play", action="store_true", help="train against itself, and only score on --opponent")
    parser.add_argument("--episodes", type=int, default=20_000, help="for each score")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="maskable_ppo.zip", help="a player for `schwimmen eval`")
    given = parser.parse_args(arguments)
    torch.set_num_threads(1)  # so small a network gains nothing from more
    model = new_model(given.opponent, given.seed)
    print("before: {:+.3f} ± {:.3f}".format(*score(model, given.opponent, given.episodes)), flush=True)
    model.learn(given.steps, callback=SelfPlay() if given.self_play else None).save(given.out)
    print("after:  {:+.3f} ± {:.3f}".format(*score(model, given.opponent, given.episodes)))


if __name__ == "__main__":
    main()
