"""One player against a table of another."""

from dataclasses import dataclass

import numpy as np

from schwimmen_agents.evaluation.entrants import enter
from schwimmen_agents.evaluation.intervals import Estimate, Moments, return_bounds
from schwimmen_agents.evaluation.seeds import SCORED, deal_seeds
from schwimmen_agents.evaluation.tables import play_games
from schwimmen_agents.players import PlayerLike
from schwimmen_env.errors import whole_number
from schwimmen_env.options import checked_seed, game_options
from schwimmen_env.rules import RulesLike


@dataclass(frozen=True)
class Duel(Estimate):
    """The first player's mean return against a table of the second, with its 95% interval."""

    games: int


def evaluate(
    player: PlayerLike,
    opponent: PlayerLike,
    num_players: int = 2,
    rules: RulesLike = "standard",
    episode: str = "round",
    games: int = 100_000,
    seed: int | None = 0,
    reward: str = "win",
    *,
    batch_size: int = 8192,
) -> Duel:
    """Play each deal once with `player` in every seat, and `opponent` in the others."""
    options = game_options(num_players, rules, episode, reward)
    seats, seed = options.num_players, checked_seed(seed)
    deals = -(-whole_number("games", games, 1) // seats)
    entrants = enter([player, opponent], seed)
    seatings = 1 - np.eye(seats, dtype=np.int64)
    moments, width = Moments(1), max(batch_size // seats, 1)
    for first in range(0, deals, width):
        seeds = deal_seeds(seed, SCORED, first, min(width, deals - first))
        returns = play_games(options, entrants, seeds.repeat(seats), np.tile(seatings, (len(seeds), 1)))
        moments.add(returns.reshape(-1, seats, seats).diagonal(axis1=1, axis2=2).mean(axis=1, keepdims=True))
    score = moments.estimate(return_bounds(options))
    return Duel(score.mean, score.low, score.high, deals * seats)
