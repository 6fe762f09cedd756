"""What the first example of docs/own-algorithm.md learns, heads-up against `greedy`, with one thread.

python benchmarks/own_algorithm.py
"""

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from schwimmen_agents import evaluate
from schwimmen_env import schwimmen_v0
from schwimmen_env.wrappers import SingleSeat

STEPS, GAMES = 200_000, 50_000
SCORING_SEED = 2026  # nothing was tuned on its deals


def seat() -> SingleSeat:
    return SingleSeat(schwimmen_v0.env(2, episode="round", observation="features"), opponent="greedy")


def trained(seed: int) -> MaskablePPO:
    return MaskablePPO(
        "MlpPolicy",
        make_vec_env(seat, 128),
        lambda left: 6e-3 * left,
        n_steps=16,
        batch_size=512,
        n_epochs=4,
        gamma=1,
        gae_lambda=0.7,
        policy_kwargs={"net_arch": [32], "activation_fn": torch.nn.ReLU},
        seed=seed,
    ).learn(STEPS)


def main() -> None:
    torch.set_num_threads(1)
    for seed in range(3):
        model = trained(seed)
        for deterministic in (False, True):
            duel = evaluate(model, "greedy", games=GAMES, seed=SCORING_SEED, deterministic=deterministic)
            print(f"{seed=}, {deterministic=}: {duel.mean:+.4f} ({duel.low:+.4f} to {duel.high:+.4f})", flush=True)


if __name__ == "__main__":
    main()
