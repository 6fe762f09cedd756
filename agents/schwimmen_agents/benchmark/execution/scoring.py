"""How a player is scored on a task."""

from pathlib import Path
from tempfile import TemporaryDirectory

from schwimmen_agents.benchmark.execution.jobs import ROUGH, HeadToHead, Job, Result
from schwimmen_agents.evaluation import Estimate, evaluate
from schwimmen_agents.exploitability.sampler import Sampler
from schwimmen_agents.players import PlayerLike, load_player
from schwimmen_agents.solving.exact import best_response
from schwimmen_agents.solving.ranges.determinization import ALL_HANDS
from schwimmen_agents.solving.ranges.public import policy_of
from schwimmen_agents.solving.search.lookahead import SearchSettings
from schwimmen_env.actions import NUM_ACTIONS

# These belong to the tasks' version 1. A smaller search than `schwimmen exploit`'s gets more games in the time.
_SEARCH = SearchSettings(((NUM_ACTIONS, 6), (3, 24), (2, 48)), ALL_HANDS, 1e-9, 0.02, 0.05, 0.0, 0, 0.012, 1.4)
_ARENA_GAMES_FOR_ONE = {"sampled": 2500, "search": 100}
_ROUGH_ATTACK = 4
_EFFORT = 2.0  # less leaves the two estimates of a policy that mixes its moves far apart


def score(job: Job, player: PlayerLike, is_final: bool = True) -> Result:
    """`score`, `low` and `high`. The sampled method adds the two estimates that its score lies between."""
    task, games = job.task, job.conditions.games
    if task.opponent is not None:
        found = duel(job, player, task.opponent, games if is_final else games // ROUGH)
        return {"score": found.mean, "low": found.low, "high": found.high}
    method = task.method if is_final else task.curve_method or task.method
    if method == "exact":
        return dict.fromkeys(("score", "low", "high"), best_response(player, task.rules).value)
    samples = max(games // _ARENA_GAMES_FOR_ONE[method] // (1 if is_final else _ROUGH_ATTACK), 4)
    sampler = Sampler(policy_of(player), task.options, job.stream("scoring"), samples, None, lambda *_: None)
    if method == "search":
        found = sampler.search(_SEARCH)[0]
        return {"score": found.mean, "low": found.low, "high": found.high}
    found, (low, high), _ = sampler.sampled(_EFFORT)
    return {"score": found.mean, "low": found.low, "high": found.high, "low_estimate": low, "high_estimate": high}


def duel(job: Job | HeadToHead, player: PlayerLike, opponent: PlayerLike, games: int) -> Estimate:
    task = job.task
    return evaluate(player, opponent, task.num_players, task.rules, task.episode, games, job.stream("scoring"))


def head_to_head(job: HeadToHead) -> Result:
    """The players are loaded from their files, as a user's commands load them."""
    with TemporaryDirectory() as folder:
        for name, data in job.players.items():
            Path(folder, name).write_bytes(data)
        players = {name: load_player(Path(folder, name), 0, job.task.deterministic) for name in job.players}
    found = {f"{a} {b}": duel(job, players[a], players[b], job.conditions.games // ROUGH) for a, b in job.pairs}
    return {"duels": {pair: {"mean": it.mean, "low": it.low, "high": it.high} for pair, it in found.items()}}
