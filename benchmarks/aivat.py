"""Measures how many games replays and the control variate save, what they cost, and whether the intervals hold.

    python benchmarks/aivat.py PLAYER [--games N] [--players N] [--episode E] [--coverage RUNS]

PLAYER meets greedy. Give a trained player other than champion:1, which is one of the baselines.
"""

import argparse
import time
from typing import Any

import numpy as np

from schwimmen_agents import evaluate
from schwimmen_agents.evaluation.arena.entrants import enter
from schwimmen_agents.evaluation.arena.games import play_games
from schwimmen_agents.evaluation.arena.schedule import duel_lineup
from schwimmen_env.envs.batch import game_seeds
from schwimmen_env.options import game_options

BASELINES = ("greedy", "counter", None)
SMALL_RUN = 400


def plain_variance(player: str, seats: int, episode: str, games: int) -> float:
    """The variance of one game's return, where every game has a deal of its own."""
    seating = np.tile(duel_lineup(0, 1, seats), (games, 1))
    options, entrants = game_options(seats, "standard", episode), enter([player, "greedy"], 0)
    return float(play_games(options, entrants, game_seeds(0, range(games)), seating)[:, 0].var())


def measure(player: str, games: int, plain: float, **settings: Any) -> tuple[float, float]:
    """The saving that the interval shows, with the pilot's games counted against it, and the milliseconds a game."""
    began = time.process_time()
    result = evaluate(player, "greedy", games=games, **settings)
    played = result.games + result.pilot_games
    saving = plain / (((result.high - result.low) / 2 / 1.96) ** 2 * played)
    cost = 1000 * (time.process_time() - began) / played
    title = f"baseline {result.baselines[0]}" if result.baselines else "replays alone"
    score = f"{result.mean:+.4f} ({result.low:+.4f} to {result.high:+.4f})"
    print(f"{title:24} {score}  {saving:5.1f} times fewer games  {cost:.3f} ms of CPU a game")
    return saving, cost


def coverage(player: str, runs: int, game: dict[str, Any]) -> None:
    truth = evaluate(player, "greedy", games=1_000_000, seed=runs, **game)
    print(f"A long plain run: {truth.mean:+.4f} ({truth.low:+.4f} to {truth.high:+.4f})")
    for corrected in (False, True):
        results = [
            evaluate(player, "greedy", games=SMALL_RUN, seed=seed, control_variate=corrected, **game)
            for seed in range(runs)
        ]
        covered = np.mean([result.low <= truth.mean <= result.high for result in results])
        means = np.array([result.mean for result in results])
        print(
            f"{runs} runs of {SMALL_RUN} games, control variate {corrected}: {covered:.1%} cover it; "
            f"their mean is {means.mean():+.4f} +- {1.96 * means.std(ddof=1) / runs**0.5:.4f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player")
    parser.add_argument("--games", type=int, default=20_000)
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--episode", default="round")
    parser.add_argument("--coverage", type=int, default=0, metavar="RUNS")
    given = parser.parse_args()
    game = {"num_players": given.players, "episode": given.episode}
    plain = plain_variance(given.player, given.players, given.episode, given.games)
    evaluate(given.player, "greedy", games=2, control_variate=True, **game)  # loads and compiles
    replay_saving, replay_cost = measure(given.player, given.games, plain, **game)
    for name in BASELINES:
        saving, cost = measure(given.player, given.games, plain, control_variate=True, baseline=name, **game)
        if saving > replay_saving:
            break_even = (cost - replay_cost) * replay_saving / (saving - replay_saving)
            print(f"{'':24} pays if a game takes the player more than {break_even:.2f} ms")
    if given.coverage:
        coverage(given.player, given.coverage, game)


if __name__ == "__main__":
    main()
