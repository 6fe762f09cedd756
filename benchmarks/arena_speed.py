"""Times a million heads-up rounds in the arena, and shows that its memory does not grow with the games.

python benchmarks/arena_speed.py [GAMES]
"""

import resource
import sys
import time

from schwimmen_agents import evaluate

DUELS = (("greedy:27", "greedy"), ("random", "greedy"), ("counter", "greedy"), ("champion:1", "greedy"))


def main() -> None:
    games = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    for player, opponent in DUELS:
        evaluate(player, opponent, games=games // 50)  # loads and compiles
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        wall, cpu = time.perf_counter(), time.process_time()
        evaluate(player, opponent, games=games)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
        print(f"{player} against {opponent}: {games:,} rounds in {wall:.1f} s ({cpu:.1f} s of CPU), {grown:+.0f} MB")


if __name__ == "__main__":
    main()
