"""What one minute of training gives: `python benchmarks/one_minute.py OUT`."""

import argparse
import resource
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_agents import TrainConfig, evaluate, train
from schwimmen_env import SWAP_ALL, GreedyPlayer
from schwimmen_env.kernel import layout
from schwimmen_env.players import DeterministicPlayer
from schwimmen_env.support.arrays import Ints

GAMES = 100_000
SEED = 2026


class MovingThreshold(DeterministicPlayer):
    """A threshold bot that no run meets: its threshold moves with the circuits, and it never swaps all three."""

    def __init__(self, first: int, change: int) -> None:
        self.first, self.change, self.name = first, change, f"{first}{change:+} a circuit"

    def act(self, observations: ArrayLike, action_masks: ArrayLike) -> Ints:
        rows, masks = np.asarray(observations), np.array(action_masks)
        masks[rows[:, layout.PHASE] == 0, SWAP_ALL] = 0
        circuits = np.minimum(10 * rows[:, layout.CIRCUITS] + rows[:, layout.CIRCUITS + 1], 4)
        actions = np.empty(len(rows), np.int64)
        for circuit in np.unique(circuits).tolist():
            now = circuits == circuit
            actions[now] = GreedyPlayer(self.first + self.change * circuit).act(rows[now], masks[now])
        return actions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out
    groups: dict[str, list[DeterministicPlayer]] = {
        "greedy:21 to 29": [GreedyPlayer(threshold) for threshold in range(21, 30)],
        "moving thresholds": [MovingThreshold(28, -2), MovingThreshold(19, +3), MovingThreshold(20, +1)],
    }
    run = train(TrainConfig(seconds=60), out)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{run.steps:,} steps, {memory:.2f} GB at most")
    for name, bots in groups.items():
        worst = min((evaluate(run.out, bot, games=GAMES, seed=SEED) for bot in bots), key=lambda duel: duel.mean)
        print(f"worst of {name}: {worst.opponent} {worst.mean:+.4f} ({worst.low:+.4f} to {worst.high:+.4f})")


if __name__ == "__main__":
    main()
