"""How well and how fast champion:3 reads hands, as docs/training-methods.md gives it.

OMP_NUM_THREADS=1 python benchmarks/reading.py [log_loss] [speed]
"""

import math
import time

import numpy as np
from groups import run_groups

from schwimmen_agents import load_player
from schwimmen_agents.nn.reading.reader import Reader
from schwimmen_agents.training.config import trained_weights
from schwimmen_env import BatchEnv, decode
from schwimmen_env.kernel.api import state as s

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
    """Decisions a second in the champion's heads-up rounds against itself.

    Each position is met once and in the order of play, since the reader caches what it computed at earlier turns.
    """
    batch, names = BatchEnv(1024, 2, episode="round", seed=SEED), (CHAMPION, "champion:2")
    players, step, seconds = [load_player(name, SEED) for name in names], batch.reset(), np.zeros((120, 2))
    for turn in range(len(seconds)):
        for index, player in reversed(list(enumerate(players))):
            started = time.perf_counter()
            actions = player.act(step.observation, step.action_mask)
            seconds[turn, index] = time.perf_counter() - started
        step = batch.step(actions)
    for name, median in zip(names, np.median(seconds[60:], axis=0), strict=True):  # by then the rounds are of all ages
        print(f"{name} {batch.num_games / median:,.0f}")


if __name__ == "__main__":
    run_groups(__doc__, log_loss, speed)
