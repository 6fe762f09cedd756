"""One player against a table of another, and tables with a different player in each seat."""

from itertools import permutations
from typing import Any

from schwimmen_agents.evaluation.arena.entrants import Players, named
from schwimmen_agents.evaluation.arena.run import Arena
from schwimmen_agents.evaluation.arena.schedule import Schedule, duel_lineup
from schwimmen_agents.evaluation.arena.settings import Settings
from schwimmen_agents.evaluation.results import Duel, MixedTable
from schwimmen_agents.players import PlayerLike
from schwimmen_agents.stats.intervals import Estimate, Moments, return_bounds
from schwimmen_env.errors import InputError
from schwimmen_env.options import MAX_PLAYERS, MIN_PLAYERS, game_options
from schwimmen_env.rules import RulesLike


def evaluate(
    player: PlayerLike,
    opponent: PlayerLike,
    num_players: int = 2,
    rules: RulesLike = "standard",
    episode: str = "round",
    games: int = 100_000,
    seed: int | None = 0,
    reward: str = "win",
    **settings: Any,
) -> Duel:
    """Play each deal once with `player` in every seat, and `opponent` in the others. See `Settings` for the rest."""
    options = game_options(num_players, rules, episode, reward)
    schedule = Schedule([duel_lineup(0, 1, options.num_players)])
    arena = Arena([player, opponent], schedule, options, seed, Settings(**settings))
    outcome = arena.run(games)
    score, uncorrected = outcome.scores[0], outcome.uncorrected[0]
    first, second = arena.entrants
    if first.is_same_as(second) and first.gives_probabilities and uncorrected.mean == 0:
        # A deal's replays are all one game, so the score is exact.
        score = uncorrected = Estimate(0.0, 0.0, 0.0)
    duel = Duel(score.mean, score.low, score.high, first.name, second.name, uncorrected, **vars(outcome.conditions))
    return outcome.deliver(duel)


def mixed_table(
    players: Players,
    rules: RulesLike = "standard",
    episode: str = "round",
    games: int = 100_000,
    seed: int | None = 0,
    reward: str = "win",
    shuffle_seats: bool = False,
    **settings: Any,
) -> MixedTable:
    """Seat the players clockwise, and play each deal once for every turn of that table.

    With `shuffle_seats`, each deal seats them in a new order, so that nobody always sits behind the same player.
    """
    seats = len(named(players))
    if not MIN_PLAYERS <= seats <= MAX_PLAYERS:
        raise InputError(f"a mixed table takes {MIN_PLAYERS} to {MAX_PLAYERS} players, not {seats}")
    schedule = Schedule([range(seats)], scored_places=seats, shuffled=shuffle_seats)
    arena = Arena(players, schedule, game_options(seats, rules, episode, reward), seed, Settings(**settings))
    ones, others = map(list, zip(*permutations(range(seats), 2), strict=True))
    paired, (least, most) = Moments(len(ones)), return_bounds(arena.options)
    outcome = arena.run(games, lambda _, deals: paired.add(deals[:, ones] - deals[:, others]))
    scores = dict(zip(arena.names, outcome.scores, strict=True))
    differences = dict(zip(permutations(arena.names, 2), paired.estimates((least - most, most - least)), strict=True))
    table = MixedTable(arena.names, scores, bool(shuffle_seats), differences, **vars(outcome.conditions))
    return outcome.deliver(table)
