"""Train stock MaskablePPO through the PettingZoo AEC environment. Put your own wrappers in `make_env`.

SB3 expects one agent's trajectory. Feeding it every seat's steps as one stream loses the result of all but the last
mover, and runs the advantage across players. So one seat learns here, and the others move inside its `step`.

    python examples/pettingzoo_maskable_ppo.py --steps 200000 --opponent greedy
"""

import argparse
from typing import Any

import gymnasium
import numpy as np
from pettingzoo import AECEnv
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from schwimmen_env import Player, schwimmen_v0
from schwimmen_env.players import rule_player

LEARNER = "player_0"


def make_env() -> AECEnv[str, Any, Any]:
    """The game. A wrapper must leave the keys `observation` and `action_mask` in place."""
    return schwimmen_v0.env(num_players=2, episode="round")


def until_learner(env: AECEnv[str, Any, Any], opponent: Player) -> tuple[Any, float, bool, bool, dict[str, Any]]:
    """Move the other seats, and return the learner's `last()`: its reward sums up all since its previous action."""
    while env.agent_selection != LEARNER:
        agent = env.agent_selection
        if env.terminations[agent] or env.truncations[agent]:
            env.step(None)
        else:
            own = env.unwrapped.observe(agent)  # its own seat's view, and free of the learner's wrappers
            assert own is not None
            env.step(opponent.act(own["observation"][None], own["action_mask"][None])[0])
    return env.last()


class LearnerSeat(gymnasium.Env[Any, Any]):
    """One seat of an AEC environment as a Gymnasium environment."""

    def __init__(self, env: AECEnv[str, Any, Any], opponent: Player) -> None:
        self.env, self.opponent = env, opponent
        spaces: Any = env.observation_space(LEARNER)
        self.observation_space, self.action_space = spaces["observation"], env.action_space(LEARNER)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        terminated = truncated = True
        while terminated or truncated:  # an episode can end before the learner's first decision
            self.env.reset(seed=int(self.np_random.integers(2**63)))
            self.observed, self.carried, terminated, truncated, _ = until_learner(self.env, self.opponent)
        return self.observed["observation"], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.env.step(action)
        self.observed, reward, terminated, truncated, info = until_learner(self.env, self.opponent)
        reward, self.carried = reward + self.carried, 0.0
        return self.observed["observation"], reward, terminated, truncated, dict(info)

    def action_masks(self) -> Any:
        return self.observed["action_mask"].astype(bool)


def new_model(opponent: Player, seed: int) -> MaskablePPO:
    """An untrained MaskablePPO on 32 tables."""
    tables = make_vec_env(lambda: LearnerSeat(make_env(), opponent), n_envs=32, seed=seed)
    settings: dict[str, Any] = {"n_steps": 32, "batch_size": 256, "n_epochs": 4, "learning_rate": 1e-3}
    return MaskablePPO("MlpPolicy", tables, gamma=1.0, ent_coef=0.01, seed=seed, device="cpu", **settings)


def score(model: MaskablePPO, opponent: Player, episodes: int) -> tuple[float, float]:
    """The mean return and half its 95% interval. Episodes without a decision count too, or it would be biased."""
    env, returns = make_env(), np.zeros(episodes)
    for episode in range(episodes):
        env.reset(seed=episode)
        while True:
            observed, reward, terminated, truncated, _ = until_learner(env, opponent)
            returns[episode] += reward
            if terminated or truncated:
                break
            env.step(model.predict(observed["observation"], action_masks=observed["action_mask"])[0])
    return float(returns.mean()), float(1.96 * returns.std(ddof=1) / np.sqrt(episodes))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Train stock MaskablePPO through the AEC environment.")
    parser.add_argument("--steps", type=int, default=200_000, help="the learner's decisions")
    parser.add_argument("--opponent", default="greedy", help="random, greedy or greedy:K")
    parser.add_argument("--episodes", type=int, default=2000, help="for each score")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args(arguments)
    opponent = rule_player(given.opponent, given.seed)
    model = new_model(opponent, given.seed)
    print("before: {:+.3f} ± {:.3f}".format(*score(model, opponent, given.episodes)), flush=True)
    model.learn(given.steps)
    print("after:  {:+.3f} ± {:.3f}".format(*score(model, opponent, given.episodes)))


if __name__ == "__main__":
    main()
