"""How a player is scored on a task."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from schwimmen_agents.benchmark.execution.jobs import ROUGH, HeadToHead, Job
from schwimmen_agents.benchmark.formats import ResultDict
from schwimmen_agents.evaluation import Estimate, evaluate
from schwimmen_agents.exploitability import exploit
from schwimmen_agents.players import PlayerLike, load_player
from schwimmen_agents.solving.ranges.public import policy_of

# These belong to version 1 of the tasks, and never change. With less effort, the sampled method's two estimates lie far
# apart for a policy that mixes its moves.
ATTACK_SETTINGS: dict[str, dict[str, Any]] = {"exact": {}, "sampled": {"effort": 2.0}, "search": {"search": "small"}}
ARENA_GAMES_PER_SAMPLE = {"sampled": 2500, "search": 100}
_ROUGH_ATTACK = 4  # a point of the curve gets this many times fewer samples than the final score


def score(job: Job, player: PlayerLike, is_final: bool = True) -> ResultDict:
    """`score`, `low` and `high`. The sampled method adds the two estimates that its score lies between."""
    task, games = job.task, job.conditions.games
    if task.opponent is not None:
        played = duel(job, player, task.opponent, games if is_final else games // ROUGH)
        return {"score": played.mean, "low": played.low, "high": played.high}
    method = task.method if is_final else task.curve_method or task.method
    settings: dict[str, Any] = ATTACK_SETTINGS[method] | {"seed": job.stream("scoring")}
    if method != "exact":
        settings["games"] = max(games // ARENA_GAMES_PER_SAMPLE[method] // (1 if is_final else _ROUGH_ATTACK), 4)
    if method == "search":
        policy_of(player)  # without probabilities the search would win less, and so flatter the player
    found = exploit(player, method, task.num_players, task.rules, task.episode, **settings)
    estimates = {key: value for key, value in found.details.items() if key.endswith("_estimate")}
    return {"score": found.value, "low": found.low, "high": found.high, **estimates}


def duel(job: Job, player: PlayerLike, opponent: PlayerLike, games: int) -> Estimate:
    task = job.task
    return evaluate(player, opponent, task.num_players, task.rules, task.episode, games, job.stream("scoring"))


def head_to_head(job: HeadToHead) -> ResultDict:
    """The players are loaded from their files, as a user's commands load them."""
    with TemporaryDirectory() as folder:
        for name, data in job.players.items():
            Path(folder, name).write_bytes(data)
        players = {name: load_player(Path(folder, name), 0, job.task.deterministic) for name in job.players}
    found = {f"{a} {b}": duel(job, players[a], players[b], job.conditions.games // ROUGH) for a, b in job.pairs}
    return {"duels": {pair: {"mean": it.mean, "low": it.low, "high": it.high} for pair, it in found.items()}}
