"""Times the exact best response on `mini`, and measures what the hidden cards and the knock are worth to it.

python benchmarks/exact_values.py [PLAYER ...] [--time-only]
"""

import argparse
import time

import numpy as np

from schwimmen_agents.solving.exact import best_response
from schwimmen_agents.solving.exact.bounds import ANY_ACTION, find_bounds
from schwimmen_agents.solving.exact.lines import DEALER
from schwimmen_agents.solving.exact.positions import HALVES, NO_POSITION
from schwimmen_agents.solving.exact.response import as_policy, whole_tree
from schwimmen_agents.solving.exact.walk import Walk
from schwimmen_env import KNOCK, NUM_ACTIONS
from schwimmen_env.options import game_options
from schwimmen_env.support.arrays import Floats

MINI = game_options(2, "mini", "round")


def altered_value(player: str, allowed: int = ANY_ACTION, sees_all: bool = False) -> float:
    tree, policy = whole_tree(MINI), as_policy(player, MINI.rules)
    walks = [Walk(tree, policy, seat, find_bounds(tree.layers, seat, allowed)) for seat in range(2)]
    return sum(walk.value(sees_all) for walk in walks) / 2


def open_card_values(no_knock: int | None = None) -> Floats:
    """The dealer's value of each deal if both seats saw all cards and played perfectly. One seat may not knock."""
    values = np.zeros(1)
    for layer in reversed(whole_tree(MINI).layers):
        sign = np.where(layer.movers == DEALER, 1, -1)
        after = np.where(layer.successors == NO_POSITION, layer.rewards / HALVES, values[layer.successors])
        legal = layer.legal[:, None] >> np.arange(NUM_ACTIONS) & 1 == 1
        legal[layer.movers == no_knock, KNOCK] = False
        values = sign * (sign[:, None] * after).max(axis=1, where=legal, initial=-1)
    return values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs="*", default=["random", "greedy", "counter", "champion:1"])
    parser.add_argument("--time-only", action="store_true")
    arguments = parser.parse_args()
    for player in arguments.players:
        wall, cpu = time.perf_counter(), time.process_time()
        found = best_response(player)
        times = f"{time.perf_counter() - wall:.1f} s ({time.process_time() - cpu:.1f} s of CPU)"
        print(f"{player}: {found.value:.4f} in {times}, {found.states:,} states asked", flush=True)
        if not arguments.time_only:
            print(f"  if the responder saw all cards: {altered_value(player, sees_all=True):.4f}")
            print(f"  if it could not knock:      {altered_value(player, ANY_ACTION ^ 1 << KNOCK):.4f}", flush=True)
    if not arguments.time_only:
        values = open_card_values()
        print(f"with open cards the dealer wins {values.mean():.4f}")
        for seat in range(2):
            barred = open_card_values(no_knock=seat)
            changed = (barred != values).mean()
            print(f"  if seat {seat} could not knock: {barred.mean():.4f}, and {changed:.1%} of the deals change")


if __name__ == "__main__":
    main()
