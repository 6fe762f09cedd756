"""Times the analysis of 1,000 heads-up rounds, and shows how many games grade a player beside how many score it.

python benchmarks/analysis.py [PLAYER]
python benchmarks/analysis.py --coach    # times the hints, and counts the charges of one who follows them
"""

import sys
import time

import numpy as np

from schwimmen_agents import analyze, evaluate
from schwimmen_agents.evaluation.analysis import analysis_text
from schwimmen_agents.evaluation.analysis.results import loss_per_round
from schwimmen_agents.play.advice import hints, load_coach
from schwimmen_agents.play.review import costly_moves
from schwimmen_agents.play.session import Session, seat_players
from schwimmen_env.options import game_options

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


def follow_the_coach(seats: int, rules: str, rounds: int) -> None:
    """Play the top hint against champions. The review gets players of its own, so it judges each position again."""
    table, reviewers = ((seat_players(["champion"], seats, True), load_coach("champion")) for _ in range(2))
    seconds, charges = [], 0
    for seed in range(rounds):
        session = Session(game_options(seats, rules, "round"), table[0], seed)
        while not session.game.is_over:
            if session.waiting_for == "person":
                start = time.process_time()
                session.play(hints(session.so_far(), *table)[0].action)
                seconds.append(time.process_time() - start)
            else:
                session.advance()
        charges += len(costly_moves(session.record(), *reviewers))
    times = f"first {seconds[0]:.2f}, median {np.median(seconds):.2f}, slowest of the others {max(seconds[1:]):.2f}"
    print(f"{seats} seats, {rules}: {charges} charges in {rounds} rounds. CPU seconds of {len(seconds)} hints: {times}")


if __name__ == "__main__":
    if sys.argv[1:] == ["--coach"]:
        for game in ((2, "standard", 100), (2, "mini", 20), (4, "standard", 20), (9, "standard", 30)):
            follow_the_coach(*game)
    else:
        main()
