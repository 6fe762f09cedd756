"""Runs OpenSpiel's MCCFR on a whole tiny round, and holds our best response against OpenSpiel's own.

python benchmarks/openspiel_check.py [ITERATIONS ...]
"""

import argparse

import pyspiel

from schwimmen_agents.solving.exact import best_response
from schwimmen_env import Rules
from schwimmen_env.openspiel import information_states, load_game

TINY = Rules(suits=3, ranks="9TA", max_circuits=1)
TOLERANCE = 1e-6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("iterations", nargs="*", type=int, default=[1000, 10_000, 100_000, 1_000_000])
    checkpoints = sorted(parser.parse_args().iterations)

    game = load_game(rules=TINY)
    # OpenSpiel's cache calls into Python once for each node, which makes a long run many times faster.
    cached = pyspiel.load_game(f"cached_tree(game={game})")
    states = information_states(game)
    print(f"{game}: {len(states):,} information states", flush=True)
    solver = pyspiel.ExternalSamplingMCCFRSolver(cached, seed=0)
    for done, due in zip([0, *checkpoints], checkpoints, strict=False):
        for _ in range(due - done):
            solver.run_iteration()
        policy = solver.average_policy()
        table = {text: policy.get_state_policy(state) for text, state in states.items()}
        ours = best_response(table, TINY)
        print(f"{due:>9,} iterations: exploitability {ours.value:.4f}", flush=True)

    root = cached.new_initial_state()
    for seat, value in enumerate([ours.as_dealer, ours.as_non_dealer]):
        theirs = pyspiel.TabularBestResponse(cached, seat, table).value_from_state(root)
        print(f"best response as player {seat}: ours {value:.12f}, OpenSpiel's {theirs:.12f}, {value - theirs:+.0e}")
        if abs(value - theirs) > TOLERANCE:
            raise SystemExit("the best responses differ")


if __name__ == "__main__":
    main()
