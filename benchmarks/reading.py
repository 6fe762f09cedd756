"""How well and how fast champion:3 reads hands, as docs/training-methods.md gives it.

OMP_NUM_THREADS=1 python benchmarks/reading.py [log_loss] [speed]
"""

import math
import timeit
from functools import partial

import numpy as np
from groups import run_groups

from schwimmen_agents import load_player
from schwimmen_agents.nn.reading.reader import Reader
from schwimmen_agents.training.config import trained_weights
from schwimmen_env import BatchEnv, decode
from schwimmen_env.kernel.api import state as s
from schwimmen_env.players.checked import CheckedPlayer

SEED, CHAMPION, ROUNDS = 2026, "champion:3", 4000


def log_loss() -> None:
    """At the champion's decisions in heads-up rounds, where one or two of the opponent's cards are hidden."""
    reader, champion = Reader(trained_weights(CHAMPION).opponent_model), load_player(CHAMPION, SEED)
    for name in (CHAMPION, "champion:2", "champion:1", "greedy", "counter", "random"):
        batch, opponent = BatchEnv(ROUNDS, 2, episode="round", seed=SEED), load_player(name, SEED + 1)
        step, games, sums = batch.reset(), np.arange(ROUNDS), np.zeros((ROUNDS, 3))
        while len(rows := np.flatnonzero(~step.done)):
            games, seen, ours = games[rows], (step.observation[rows], step.action_mask[rows]), step.seat[rows] == 0
            for game, observation, state in zip(games[ours], seen[0][ours], batch.save(games[ours]), strict=True):
                if len(decode(observation).seats[1].holds) in (1, 2):
                    hands = reader.their_range(observation)
                    sums[game] += 1, math.log(len(hands)), -math.log(hands[state[s.seat_at(1) + s.HAND]])
            step = batch.step(np.where(ours, champion.act(*seen), opponent.act(*seen)), games)
        # The decisions of a round are alike, so the bootstrap draws whole rounds.
        totals = np.random.default_rng(SEED).multinomial(ROUNDS, [1 / ROUNDS] * ROUNDS, 1000) @ sums
        (decisions, uniform, loss), (low, high) = sums.sum(0), np.quantile(totals[:, 2] / totals[:, 0], [0.025, 0.975])
        print(f"{name:10} uniform {uniform / decisions:.2f}, read {loss / decisions:.2f} ({low:.2f} to {high:.2f})")


def speed() -> None:
    """Decisions a second, on positions from the champion's heads-up rounds against itself."""
    batch, champion = BatchEnv(4096, 2, episode="round", seed=SEED), load_player(CHAMPION, SEED)
    step = batch.reset()
    for _ in range(60):
        step = batch.step(champion.act(step.observation, step.action_mask))
    for name in (CHAMPION, "champion:2"):
        ask = partial(CheckedPlayer(load_player(name)).choose, step.observation, step.action_mask)
        print(f"{name} {batch.num_games / np.median(timeit.repeat(ask, number=1, repeat=15)):,.0f}")


if __name__ == "__main__":
    run_groups(__doc__, log_loss, speed)
