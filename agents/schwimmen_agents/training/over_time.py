"""How beatable a run was as it learned: the same attack on several of its checkpoints."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from schwimmen_agents.nn.checkpoints import FORMAT_VERSION, checkpoint_steps, run_checkpoints
from schwimmen_agents.reporting.page import Cell, Table
from schwimmen_agents.reporting.plots import Chart, Point, curves_picture
from schwimmen_agents.training.exploiter import Exploitability, exploit
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.options import game_options
from schwimmen_env.rules import RulesLike, rules_name
from schwimmen_env.support.files import FilePath, as_path, write_json, write_whole

MAX_POINTS = 1000
_KINDS = {"exact": "exact", "estimate": "estimated", "lower_bound": "lower bound"}


def exploit_over_time(
    run: FilePath,
    method: str = "search",
    num_players: int = 2,
    rules: RulesLike = "standard",
    episode: str = "round",
    reward: str = "win",
    *,
    points: int = 5,
    seed: int = 0,
    **attack: Any,
) -> dict[int, Exploitability]:
    """`exploit` on up to `points` evenly spread checkpoints, by their steps. Each gets the whole budget in `attack`.

    After each one, the run folder's `exploitability-METHOD.json` and `.png` are written anew.
    """
    options, checkpoints = game_options(num_players, rules, episode, reward), run_checkpoints(run)
    if attack.get("out") is not None:
        raise InputError("--over-time keeps no responder: leave out --out")
    places = np.linspace(len(checkpoints) - 1, 0, whole_number("--over-time", points, 1, MAX_POINTS))
    chosen = {checkpoint_steps(checkpoints[at]): checkpoints[at] for at in np.unique(places.round().astype(int))}
    found: dict[int, Exploitability] = {}
    for steps, file in chosen.items():
        found[steps] = latest = exploit(file, method, num_players, rules, episode, reward, seed=seed, **attack)
        stored = {"format": FORMAT_VERSION, "method": method, "seed": seed, **asdict(options), "points": listed(found)}
        write_json(report_file(run, method, ".json"), stored)
        curve = [Point(at, it.value, it.low, it.high) for at, it in found.items()]
        title = f"{options.num_players} seats, {rules_name(options.rules)}, method: {method}"
        label = f"exploitability a {options.episode}, {_KINDS[latest.kind]}"
        chart = Chart(title, "learner's decisions", label, {"": curve}, {"equilibrium": 0})
        write_whole(report_file(run, method, ".png"), curves_picture([[chart]]))
    return found


def over_time_text(found: dict[int, Exploitability]) -> str:
    """A table of the points."""
    rows = [
        (f"{steps:,}", Cell(f"{it.value:+.4f}", "" if it.kind == "exact" else f"({it.low:+.4f} to {it.high:+.4f})"))
        for steps, it in found.items()
    ]
    return str(Table(["Steps", f"Exploitability, {_KINDS[found[max(found)].kind]}"], rows))


def listed(found: dict[int, Exploitability]) -> list[dict[str, Any]]:
    """The points as JSON values. Their steps are `checkpoint`, since a result's `steps` are the responder's."""
    return [{"checkpoint": steps, **result.to_dict()} for steps, result in found.items()]


def report_file(run: FilePath, method: str, suffix: str) -> Path:
    return as_path(run) / f"exploitability-{method.strip().lower()}{suffix}"
