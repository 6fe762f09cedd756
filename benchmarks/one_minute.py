"""What one minute of default training gives, for three seeds: `python benchmarks/one_minute.py OUT`."""

import argparse
import json
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_agents import evaluate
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
    for seed in ("0", "1", "2"):
        flags = ["--players", "2", "--seconds", "60", "--seed", seed, "--out", str(out / seed), "--json"]
        done = subprocess.run(
            [sys.executable, "-m", "schwimmen_agents", "train", *flags], check=True, capture_output=True
        )
        result = json.loads(done.stdout)
        memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
        print(f"seed {seed}: {result['steps'] / result['seconds']:,.0f} decisions a second, {memory:.2f} GB at most")
        for name, bots in groups.items():
            worst = min((evaluate(out / seed, bot, games=GAMES, seed=SEED) for bot in bots), key=lambda duel: duel.mean)
            print(f"  worst of {name}: {worst.opponent} {worst.mean:+.4f} ({worst.low:+.4f} to {worst.high:+.4f})")


if __name__ == "__main__":
    main()
