"""The strength of the champions, as docs/players.md gives them.

python benchmarks/strength.py [predecessors] [thresholds] [counter] [tokens]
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

SEED, CHAMPION, PREDECESSORS = 2026, "champion:3", ("champion:2", "champion:1")
THRESHOLDS = range(19, 31)
SIZES = {2: (100_000, 10_000), 3: (120_000, 12_000), 4: (100_000, 24_000), 6: (90_000, 6_000), 9: (90_000, 3_600)}
"""By the number of seats: how many rounds, and how many matches."""


def duel(player: str, opponent: PlayerLike, games: int, **game: Any) -> None:
    score = evaluate(player, opponent, games=games, seed=SEED, **game)
    where = " ".join(map(str, game.values()))
    figures = f"{score.mean:+.4f} ({score.low:+.4f} to {score.high:+.4f})"
    print(f"{player} against {score.opponent:10} {where:16} {figures}  {score.games:,} games", flush=True)


def predecessors() -> None:
    opponent = PREDECESSORS[0]
    for seats, (rounds, matches) in SIZES.items():
        duel(CHAMPION, opponent, rounds, num_players=seats, episode="round")
        duel(CHAMPION, opponent, matches, num_players=seats, episode="match")
    for rules in ("french", "pagat", "short"):
        duel(CHAMPION, opponent, 60_000, rules=rules)
    duel(CHAMPION, PREDECESSORS[1], 100_000)
    duel(*PREDECESSORS, 200_000)


def thresholds() -> None:
    """The best threshold is chosen on other deals than those that give the figure."""
    for player, (seats, games) in product((CHAMPION, *PREDECESSORS), ((2, 300_000), (4, 400_000))):
        trials = {it: evaluate(player, f"greedy:{it}", seats, games=games // 10, seed=0).mean for it in THRESHOLDS}
        duel(player, f"greedy:{min(trials, key=trials.__getitem__)}", games, num_players=seats)


def counter() -> None:
    for seats in (2, 4):
        duel(CHAMPION, "counter", 60_000, num_players=seats)
        duel("counter", "greedy", 400_000, num_players=seats)


class TokenBlind(SamplingPlayer):
    """champion:2, told that each round of a match is a single round."""

    name = "itself, blind to tokens"

    def __init__(self) -> None:
        super().__init__(0)
        self._champion = CheckedPlayer(load_player(PREDECESSORS[0]))

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        rows = np.array(observations)
        rows[:, layout.IS_MATCH] = 0
        return self._champion.choose(rows, np.asarray(action_masks)).distribution()


def tokens() -> None:
    for seats, games in ((2, 150_000), (4, 40_000)):
        duel(PREDECESSORS[0], TokenBlind(), games, num_players=seats, episode="match")


if __name__ == "__main__":
    run_groups(__doc__, predecessors, thresholds, counter, tokens)
