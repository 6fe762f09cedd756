"""Times our CFR beside OpenSpiel's MCCFR on `tiny`, and holds our best response against OpenSpiel's own.

python benchmarks/openspiel_check.py [ITERATIONS ...]
"""

import argparse
import time

import pyspiel

from schwimmen_agents.solving.cfr import solve
from schwimmen_agents.solving.exact import best_response
from schwimmen_env.openspiel import information_states, load_game

TARGET, TOLERANCE = 0.01, 1e-6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("iterations", nargs="*", type=int, default=[100_000, 900_000, 1_000_000])
    checkpoints = sorted(parser.parse_args().iterations)

    solve("tiny", iterations=1)  # loads the compiled code
    began = time.process_time()
    solution = solve("tiny", exploitability=TARGET)
    spent, iterations = time.process_time() - began, solution.curve[-1].iterations
    found = best_response(solution, "tiny").value
    print(
        f"ours: exploitability {found:.4f} after {iterations} iterations, {spent:.3f} s of CPU with building the tree"
    )

    game = load_game(rules="tiny")
    # OpenSpiel's cache calls into Python once for each node, which makes a long run many times faster.
    cached = pyspiel.load_game(f"cached_tree(game={game})")
    states = information_states(game)
    print(f"{game}: {len(states):,} information states", flush=True)
    solver, spent = pyspiel.ExternalSamplingMCCFRSolver(cached, seed=0), 0.0
    for done, due in zip([0, *checkpoints], checkpoints, strict=False):
        began = time.process_time()
        for _ in range(due - done):
            solver.run_iteration()
        spent += time.process_time() - began
        policy = solver.average_policy()
        table = {text: policy.get_state_policy(state) for text, state in states.items()}
        ours = best_response(table, "tiny")
        print(f"MCCFR: exploitability {ours.value:.4f} after {due:,} iterations, {spent:.1f} s of CPU", flush=True)

    root = cached.new_initial_state()
    for seat, value in enumerate([ours.as_dealer, ours.as_non_dealer]):
        theirs = pyspiel.TabularBestResponse(cached, seat, table).value_from_state(root)
        print(f"best response as player {seat}: ours {value:.12f}, OpenSpiel's {theirs:.12f}, {value - theirs:+.0e}")
        if abs(value - theirs) > TOLERANCE:
            raise SystemExit("the best responses differ")


if __name__ == "__main__":
    main()
