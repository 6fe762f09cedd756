"""Everyone against everyone, on the same deals."""

from itertools import combinations, permutations
from typing import Any

from schwimmen_agents.evaluation.arena.entrants import Players, named, unused_name
from schwimmen_agents.evaluation.arena.run import Arena
from schwimmen_agents.evaluation.arena.schedule import Schedule, duel_lineup
from schwimmen_agents.evaluation.arena.seeds import stream_seed
from schwimmen_agents.evaluation.arena.settings import Settings
from schwimmen_agents.evaluation.results import Tournament
from schwimmen_agents.stats.intervals import Estimate, return_bounds
from schwimmen_agents.stats.ratings import RatingTally
from schwimmen_env.errors import InputError
from schwimmen_env.options import game_options
from schwimmen_env.players import RandomPlayer
from schwimmen_env.rules import RulesLike

MAX_ENTRANTS = 200


def tournament(
    players: Players,
    num_players: int = 2,
    rules: RulesLike = "standard",
    episode: str = "round",
    games: int = 20_000,
    seed: int | None = 0,
    reward: str = "win",
    **settings: Any,
) -> Tournament:
    """Play a duel of `games` for each pair. `random` joins if it is missing, since the ratings count from it."""
    field = named(players)
    if not 1 <= len(field) <= MAX_ENTRANTS:
        raise InputError(f"a tournament takes 1 to {MAX_ENTRANTS} players, not {len(field)}")
    anchor = next((index for index, (_, player) in enumerate(field) if _is_random(player)), len(field))
    added = anchor if anchor == len(field) else None
    if added is not None:
        field.append((unused_name("random", dict(field)), "random"))
    if len(field) == 1:
        raise InputError("a tournament needs a player besides random")
    options = game_options(num_players, rules, episode, reward)
    # Heads-up, B against A is the duel of A against B. At a larger table it is another game.
    pairings = list((combinations if options.num_players == 2 else permutations)(range(len(field)), 2))
    schedule = Schedule([duel_lineup(one, other, options.num_players) for one, other in pairings])
    arena = Arena(dict(field), schedule, options, seed, Settings(**settings))
    tally = RatingTally(len(field), pairings, max(map(abs, return_bounds(options))))
    outcome, names = arena.run(games, tally.add, added), arena.names

    played = dict(zip(pairings, outcome.scores, strict=True))
    scores = {
        (names[one], names[other]): played.get((one, other)) or _mirrored(played[other, one])
        for one, other in permutations(range(len(names)), 2)
    }
    ratings = zip(names, tally.ratings(anchor, stream_seed(arena.seed, "bootstrap")), strict=True)
    best_first = dict(sorted(ratings, key=lambda rated: -rated[1].mean))
    uninvited = None if added is None else names[added]
    return outcome.deliver(Tournament(names, scores, best_first, added=uninvited, **vars(outcome.conditions)))


def _is_random(player: object) -> bool:
    return player.strip().lower() == "random" if isinstance(player, str) else type(player) is RandomPlayer


def _mirrored(score: Estimate) -> Estimate:
    return Estimate(0.0 - score.mean, -score.high, -score.low)
