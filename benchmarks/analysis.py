"""Times the analysis of 1,000 heads-up rounds, and shows how many games grade a player beside how many score it.

python benchmarks/analysis.py [PLAYER]
"""

import sys
import time

import numpy as np

from schwimmen_agents import analyze, evaluate
from schwimmen_agents.evaluation.analysis import analysis_text
from schwimmen_agents.evaluation.analysis.results import loss_per_round

GAMES, CHAMPION = 1000, "champion:1"


def main() -> None:
    player = sys.argv[1] if sys.argv[1:] else "greedy"
    analyze(player, opponent=CHAMPION, judge=CHAMPION, games=2, worst=1)  # loads and compiles
    wall, cpu = time.perf_counter(), time.process_time()
    found = analyze(player, opponent=CHAMPION, judge=CHAMPION, games=GAMES, seed=1, worst=10)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{analysis_text(found)}\n\n{GAMES:,} rounds in {wall:.1f} s ({cpu:.1f} s of CPU)")
    print(f"Its score against {CHAMPION}: {evaluate(player, CHAMPION, games=40_000).mean:+.3f}")
    print("Games, and the median half-width of the interval: of the loss, of the loss against the judge, of a score")
    table = found.decisions
    by_game = [np.bincount(table["game"] - 1, table[costs], GAMES) for costs in ("cost", "judge_cost")]
    for games in (20, 50, 100, 200):
        losses = [[loss_per_round(part, np.ones(games)) for part in costs.reshape(-1, games)] for costs in by_game]
        losses.append([evaluate(player, CHAMPION, games=games, seed=seed) for seed in range(9)])
        print(games, *(f"{np.median([it.high - it.low for it in each]) / 2:.3f}" for each in losses))


if __name__ == "__main__":
    main()
