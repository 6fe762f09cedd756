"""Our environments beside their peers, in one run: random legal play, with the observation built at every step.

    pip install -c constraints.txt -e ".[peers]"
    python benchmarks/speed.py [aec] [batch] [pgx] [observations] [ppo] [trainer] [learning] [scaling] [start]

The contestants of a group take turns, and each figure is the median of its turns.
"""

import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pettingzoo
from groups import run_groups

from schwimmen_env import NUM_ACTIONS, BatchEnv, RandomPlayer, schwimmen_v0
from schwimmen_env.support.threads import usable_cores

Contestant = Callable[[], tuple[int, float]]
"""Plays for a moment. Returns its steps and the seconds that they took."""

GAMES = 4096


def race(contestants: dict[str, Contestant], peer: str, turns: int = 7) -> None:
    """Print each contestant's steps a second, and its ratio to the peer's."""
    rates: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(turns + 1):
        for name, contestant in contestants.items():
            steps, seconds = contestant()
            rates[name].append(steps / seconds)
    for name, (_, *warm) in rates.items():
        ratios = [own / other for own, other in zip(warm, rates[peer][1:], strict=True)]
        spread = f"({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"{name:58} {statistics.median(warm):>13,.0f}/s {statistics.median(ratios):7.2f} times {spread}")
    print(flush=True)


def timed(play: Callable[[], int]) -> Contestant:
    def contestant() -> tuple[int, float]:
        start = time.perf_counter()
        return play(), time.perf_counter() - start

    return contestant


def aec_loop(env: Any, decisions: int, by_space: bool = False) -> int:
    """The documented loop. Dead steps and resets take time, but only decisions count."""
    played = 0
    while played < decisions:
        env.reset()
        for agent in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            mask = observation["action_mask"]
            env.step(env.action_space(agent).sample(mask) if by_space else int(random.choice(mask.nonzero()[0])))
            played += 1
    return played


def rlcard_loop(env: Any, decisions: int) -> int:
    played = 0
    while played < decisions:
        state, _ = env.reset()
        while not env.is_over():
            state, _ = env.step(random.choice(list(state["legal_actions"])))
            played += 1
    return played


def openspiel_loop(game: Any, decisions: int) -> int:
    played = 0
    while played < decisions:
        state = game.new_initial_state()
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                played += 1
            state.apply_action(random.choice(state.legal_actions()))
    return played


def aec() -> None:
    import pyspiel
    import rlcard

    leduc = pettingzoo.make("aec", "classic/leduc_holdem-v4")
    matches, rounds = (schwimmen_v0.env(num_players=2, episode=episode) for episode in ("match", "round"))
    race(
        {
            "AEC, two seats, matches": timed(partial(aec_loop, matches, 60_000)),
            "AEC, two seats, single rounds": timed(partial(aec_loop, rounds, 60_000)),
            "PettingZoo Leduc": timed(partial(aec_loop, leduc, 3_000)),
            "RLCard Leduc": timed(partial(rlcard_loop, rlcard.make("leduc-holdem"), 10_000)),
            "OpenSpiel Leduc": timed(partial(openspiel_loop, pyspiel.load_game("leduc_poker"), 60_000)),
        },
        peer="PettingZoo Leduc",
    )
    peer = "PettingZoo Leduc, actions by action_space.sample"
    race(
        {
            "AEC, two seats, matches, actions by action_space.sample": timed(partial(aec_loop, matches, 20_000, True)),
            peer: timed(partial(aec_loop, leduc, 3_000, True)),
        },
        peer,
    )


def batch_contestant(
    games: int, steps: int, num_players: int = 2, threads: int | None = None, observation: str = "plain"
) -> Contestant:
    """Replays legal actions that were drawn beforehand."""
    env, player = (
        BatchEnv(games, num_players, episode="round", threads=threads, observation=observation),
        RandomPlayer(0),
    )
    step, actions = env.reset(seed=0), []
    for _ in range(steps):
        actions.append(player.act(step.plain_observation, step.action_mask))
        step = env.step(actions[-1])

    def contestant() -> tuple[int, float]:
        env.reset(seed=0)
        start = time.perf_counter()
        for row in actions:
            env.step(row)
        return games * steps, time.perf_counter() - start

    return contestant


def pgx_contestant(env: Any, steps: int) -> Contestant:
    """Jitted, with auto-reset. Its actions and its random keys are drawn beforehand too."""
    import jax
    from pgx.experimental import auto_reset

    step = jax.jit(jax.vmap(auto_reset(env.step, env.init)))
    first = state = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(0), GAMES))
    inputs, generator = [], np.random.default_rng(0)
    for index in range(steps):
        mask = np.asarray(state.legal_action_mask)
        actions = jax.numpy.asarray((generator.random(mask.shape) * mask).argmax(axis=1), "int32")
        inputs.append((actions, jax.random.split(jax.random.PRNGKey(index + 1), GAMES)))
        state = step(state, *inputs[-1])

    def play() -> int:
        state = first
        for actions, keys in inputs:
            state = step(state, actions, keys)
        jax.block_until_ready(state)
        return GAMES * steps

    return timed(play)


def write_observations(steps: int) -> int:
    for _ in range(steps):
        np.full((GAMES, 256), 1, np.int8)
    return GAMES * steps


def batch() -> None:
    from pgx import make

    race(
        {
            "BatchEnv, 4,096 heads-up rounds": batch_contestant(GAMES, 1000),
            "BatchEnv, the same with features, all cores": batch_contestant(GAMES, 200, observation="features"),
            "Pgx Leduc, 4,096 games": pgx_contestant(make("leduc_holdem"), 200),
            "only filling the observations' bytes": timed(partial(write_observations, 2000)),
        },
        peer="Pgx Leduc, 4,096 games",
    )


def pgx() -> None:
    from pgx import make

    from schwimmen_env.pgx import Schwimmen

    peer = "Pgx Leduc, 4,096 games"
    race(
        {
            "the game in JAX, 4,096 heads-up rounds": pgx_contestant(Schwimmen(2, episode="round"), 200),
            "the game in JAX, 4,096 matches at four seats": pgx_contestant(Schwimmen(), 200),
            peer: pgx_contestant(make("leduc_holdem"), 200),
        },
        peer,
    )


def seat_loop(env: Any, decisions: int) -> int:
    env.reset()
    for _ in range(decisions):
        if env.step(int(random.choice(env.action_masks().nonzero()[0])))[2]:
            env.reset()
    return decisions


def vector_loop(env: Any, actions: Any) -> int:
    """An illegal action is played as a pass."""
    env.reset()
    for row in actions:
        env.step(row)
    return int(actions.size)


def observations() -> None:
    """What each kind costs in heads-up rounds. A single seat's step includes the moves of `greedy`."""
    rounds: dict[str, Any] = {"num_players": 2, "episode": "round"}
    name, actions = "schwimmen_env:Schwimmen-v0", np.random.default_rng(0).integers(12, size=(30, 1024))

    def loop(play: Callable[..., int], env: Any, steps: Any) -> Contestant:
        return timed(partial(play, env, steps))

    interfaces: dict[str, Callable[[str], Contestant]] = {
        "AEC": lambda kind: loop(aec_loop, schwimmen_v0.env(**rounds, observation=kind), 10_000),
        "Gymnasium": lambda kind: loop(seat_loop, gymnasium.make(name, **rounds, observation=kind), 4000),
        "vector of 1,024": lambda kind: loop(
            vector_loop, gymnasium.make_vec(name, 1024, **rounds, observation=kind), actions
        ),
        "BatchEnv of 4,096, one thread": lambda kind: batch_contestant(GAMES, 30, threads=1, observation=kind),
        "BatchEnv of 4,096, all threads": lambda kind: batch_contestant(GAMES, 30, observation=kind),
    }
    for interface, contestant in interfaces.items():
        kinds = ("plain", "plain-float32", "features")
        race({f"{interface}, {kind}": contestant(kind) for kind in kinds}, peer=f"{interface}, features")


def ppo() -> None:
    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

    from schwimmen_agents.training import SchwimmenVecEnv

    torch.set_num_threads(1)
    rollout = 32_768

    def stock(env: VecEnv) -> Contestant:
        """The same network, rollout, minibatches and epochs, whatever the environment."""
        model = MaskablePPO("MlpPolicy", env, n_steps=rollout // env.num_envs, batch_size=2048, n_epochs=2, seed=0)
        return timed(lambda: model.learn(rollout).num_timesteps)

    one = partial(gymnasium.make, "schwimmen_env:Schwimmen-v0", num_players=2, episode="round")
    peer = "stock MaskablePPO, DummyVecEnv of 8"
    race(
        {
            "stock MaskablePPO, SchwimmenVecEnv of 2,048": stock(SchwimmenVecEnv(2048, seed=0)),
            peer: stock(DummyVecEnv([one] * 8)),
        },
        peer,
        turns=3,
    )


def trainer() -> None:
    """The default run's updates, beside the rate at which the processor could do only their multiplications."""
    import torch

    from schwimmen_agents.training import TrainConfig
    from schwimmen_agents.training.ppo.learner import Learner

    config = TrainConfig()
    learner, layers = Learner(config), config.network.layers
    policy = sum(math.prod(sizes) * (NUM_ACTIONS if name == "action" else 1) for name, sizes in layers.items())
    critic = sum(array.size for name, array in learner.state().items() if name.startswith("policy/critic"))
    # Once to play; then in each epoch once forwards and twice that backwards. Earlier selves only play.
    a_step = (policy + critic) * (1 + 3 * config.n_epochs) + policy * config.past_selves
    square = torch.rand(1024, 1024)

    def multiply() -> int:
        torch.set_num_threads(usable_cores())
        return int(sum(len(square @ square) ** 3 for _ in range(40)) / a_step)

    def update(learner: Learner) -> int:
        torch.set_num_threads(config.threads)
        before = learner.steps
        for _ in range(32):
            learner.update(progress=0)
        return learner.steps - before

    limit = f"the limit: {a_step:,.0f} multiply-adds a step, all cores"
    contestants = {
        "schwimmen train, default settings": timed(partial(update, learner)),
        "with Adam, and so without overlap": timed(partial(update, Learner(config.changed(optimiser="adam")))),
    }
    race({**contestants, limit: timed(multiply)}, peer=limit)


def learning() -> None:
    """The first budget with which three default runs all reach +0.10 against `greedy`, and Adam with that budget."""
    from schwimmen_agents import TrainConfig, train

    def worst(name: str, config: TrainConfig) -> float:
        with tempfile.TemporaryDirectory() as out:  # no setting was tuned on these seeds, which also deal the scoring
            runs = [train(config.changed(seed=seed), Path(out, str(seed))) for seed in (101, 102, 103)]
        scores = ", ".join(f"{run.mean:+.3f} ({run.low:+.3f} to {run.high:+.3f}) in {run.steps:,}" for run in runs)
        print(f"{name}, {config.seconds:.0f} s: {scores} steps", flush=True)
        return min(run.mean for run in runs)

    for seconds in (5, 7, 10, 14, 20):
        if worst("default settings", TrainConfig(seconds=seconds)) >= 0.10:
            break
    worst("Adam", TrainConfig(seconds=seconds, optimiser="adam"))
    print()


def scaling() -> None:
    print("nanoseconds a step, as one thread / all threads")
    for games in (1, 16, 256, 4096, 65_536, 1_000_000):
        cells = []
        for seats in (2, 4, 9):
            costs = []
            for threads in (1, None):
                contestant = batch_contestant(games, min(max(500_000 // games, 6), 2000), seats, threads)
                costs.append(
                    statistics.median(1e9 * seconds / steps for steps, seconds in (contestant() for _ in range(3)))
                )
            cells.append(f"{seats} seats {costs[0]:7,.0f} / {costs[1]:7,.0f}")
        print(f"{games:>9,} games   " + "   ".join(cells), flush=True)
    print()


def start() -> None:
    first_step = (
        "from schwimmen_env import schwimmen_v0; env = schwimmen_v0.env(); env.reset(); env.last(); env.step(10)"
    )
    commands = {
        "import the game and make a first step": [sys.executable, "-c", first_step],
        "schwimmen --help": [str(Path(sys.executable).with_name("schwimmen")), "--help"],
    }
    for name, command in commands.items():
        print(f"{name:58} {statistics.median(seconds_to_run(command) for _ in range(5)):6.2f} s")
    with tempfile.TemporaryDirectory() as cache:
        every_interface = f"{first_step}; from schwimmen_env import BatchEnv; b = BatchEnv(1); b.reset(); b.step([10])"
        seconds = seconds_to_run([sys.executable, "-c", every_interface], NUMBA_CACHE_DIR=cache)
    print(f"{'first compile, AEC and batch':58} {seconds:6.2f} s")


def seconds_to_run(command: list[str], **variables: str) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env={**os.environ, **variables})
    return time.perf_counter() - began


if __name__ == "__main__":
    run_groups(__doc__, aec, batch, pgx, observations, ppo, trainer, learning, scaling, start)
