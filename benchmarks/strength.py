"""The strength of the champions, as docs/players.md gives them.

python benchmarks/strength.py [predecessor] [thresholds] [counter] [tokens]
"""

from itertools import product
from typing import Any

import numpy as np
from groups import run_groups
from numpy.typing import ArrayLike

from schwimmen_agents import evaluate, load_player
from schwimmen_agents.players import PlayerLike
from schwimmen_env.kernel import layout
from schwimmen_env.players import SamplingPlayer
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.support.arrays import Floats

SEED, CHAMPION, PREDECESSOR = 2026, "champion:2", "champion:1"
THRESHOLDS = range(19, 31)


def duel(player: str, opponent: PlayerLike, games: int, **game: Any) -> None:
    score = evaluate(player, opponent, games=games, seed=SEED, **game)
    where = " ".join(map(str, game.values()))
    figures = f"{score.mean:+.4f} ({score.low:+.4f} to {score.high:+.4f})"
    print(f"{player} against {score.opponent:10} {where:16} {figures}  {score.games:,} games", flush=True)


def predecessor() -> None:
    for seats in (2, 3, 4, 6, 9):
        duel(CHAMPION, PREDECESSOR, 400_000 // seats, num_players=seats, episode="round")
    for seats, matches in ((2, 20_000), (3, 6_000), (4, 4_000), (6, 2_400), (9, 1_800)):
        duel(CHAMPION, PREDECESSOR, matches, num_players=seats, episode="match")
    for rules in ("french", "pagat", "short"):
        duel(CHAMPION, PREDECESSOR, 100_000, rules=rules)


def thresholds() -> None:
    for seats, games in ((2, 300_000), (4, 400_000)):
        for player, threshold in product((CHAMPION, PREDECESSOR), THRESHOLDS):
            duel(player, f"greedy:{threshold}", games, num_players=seats)


def counter() -> None:
    for seats, rounds, matches in (
        (2, 200_000, 20_000),
        (3, 150_000, 12_000),
        (4, 100_000, 10_000),
        (6, 90_000, 9_000),
        (9, 90_000, 9_000),
    ):
        duel(CHAMPION, "counter", rounds, num_players=seats, episode="round")
        duel(CHAMPION, "counter", matches, num_players=seats, episode="match")
    for seats in (2, 4):
        duel("counter", "greedy", 400_000, num_players=seats)
    for rules in ("french", "pagat"):
        duel(CHAMPION, "counter", 100_000, rules=rules)


class TokenBlind(SamplingPlayer):
    """The champion, told that each round of a match is a single round."""

    name = "itself, blind to tokens"

    def __init__(self) -> None:
        super().__init__(0)
        self._champion = CheckedPlayer(load_player(CHAMPION))

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        rows = np.array(observations)
        rows[:, layout.IS_MATCH] = 0
        return self._champion.choose(rows, np.asarray(action_masks)).distribution()


def tokens() -> None:
    for seats, games in ((2, 150_000), (4, 40_000)):
        duel(CHAMPION, TokenBlind(), games, num_players=seats, episode="match")


if __name__ == "__main__":
    run_groups(__doc__, predecessor, thresholds, counter, tokens)
