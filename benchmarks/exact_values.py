"""Times the exact best response on `mini`, and measures what the hidden cards and the knock are worth to it.

python benchmarks/exact_values.py [PLAYER ...] [--time-only]
"""

import argparse
import time

from schwimmen_agents.evaluation.exact import best_response
from schwimmen_agents.evaluation.exact.prospects import ANY_ACTION, find_prospects
from schwimmen_agents.evaluation.exact.response import as_subject, whole_tree
from schwimmen_agents.evaluation.exact.walk import Walk
from schwimmen_env import KNOCK
from schwimmen_env.options import game_options

MINI = game_options(2, "mini", "round")


def altered_value(player: str, allowed: int = ANY_ACTION, sees_all: bool = False) -> float:
    tree, subject = whole_tree(MINI), as_subject(player, MINI.rules)
    walks = [Walk(tree, subject, seat, find_prospects(tree.layers, seat, allowed)) for seat in range(2)]
    return sum(walk.value(sees_all) for walk in walks) / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs="*", default=["random", "greedy", "counter", "champion"])
    parser.add_argument("--time-only", action="store_true")
    arguments = parser.parse_args()
    for player in arguments.players:
        wall, cpu = time.perf_counter(), time.process_time()
        found = best_response(player)
        times = f"{time.perf_counter() - wall:.1f} s ({time.process_time() - cpu:.1f} s of CPU)"
        print(f"{player}: {found.value:.4f} in {times}, {found.states:,} states asked", flush=True)
        if not arguments.time_only:
            print(f"  if the reply saw all cards: {altered_value(player, sees_all=True):.4f}")
            print(f"  if it could not knock:      {altered_value(player, ANY_ACTION ^ 1 << KNOCK):.4f}", flush=True)


if __name__ == "__main__":
    main()
