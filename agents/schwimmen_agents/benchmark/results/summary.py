"""Turns stored runs into the figures of a report. The result is plain data, and is stored as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from schwimmen_agents.benchmark.execution.jobs import OPPONENTS
from schwimmen_agents.benchmark.formats import ResultDict
from schwimmen_agents.benchmark.tasks import BASELINES, Task, find_task
from schwimmen_agents.stats.aggregates import interquartile_mean, performance_profile, probability_of_beating
from schwimmen_agents.stats.intervals import Estimate
from schwimmen_env.support.arrays import Floats

_THRESHOLDS = 33


def summarise(runs: list[ResultDict], baselines: list[ResultDict], duels: Sequence[ResultDict] = ()) -> dict[str, Any]:
    """Figures for each task, and over all of them.

    Failed runs are counted, and left out of a task's figures. An algorithm with one gets no overall figure, since
    that would be the figure of its luckier runs.
    """
    grouped: dict[Task, dict[str, list[ResultDict]]] = {}
    for run in runs + [result for result in baselines if result["status"] == "finished"]:
        task = find_task(f"{run['task']}-v{run['task_version']}")
        grouped.setdefault(task, {}).setdefault(run["algorithm"], []).append(run)
    levels = {
        task: {name: _baseline(*own.pop(name)) for name in BASELINES if name in own} for task, own in grouped.items()
    }
    tasks = {
        task.id: {
            "metric": task.metric,
            "baselines": levels[task],
            "algorithms": {name: _on_one_task(own) for name, own in by_name.items()},
            "head_to_head": _head_to_head(task, duels),
        }
        for task, by_name in grouped.items()
    }

    failed = {run["algorithm"] for run in runs if run["status"] != "finished"}
    complete = [name for name in dict.fromkeys(run["algorithm"] for run in runs) if name not in failed]
    scores = {name: {task: _column(by_name[name]) for task, by_name in grouped.items()} for name in complete}
    randoms = {task: own["random"]["value"] if "random" in own else 0.0 for task, own in levels.items()}
    # On every task a score of 0 is level with the opponent, or cannot be exploited.
    scalable = scores if all(task.sign * score < 0 for task, score in randoms.items()) else {}
    scaled = {name: [1 - own[task] / randoms[task] for task in own] for name, own in scalable.items()}
    overall = {name: _as_json(interquartile_mean(own)) for name, own in scaled.items()}
    upward = {name: [task.sign * own for task, own in scores[name].items()] for name in scores}
    beats: dict[str, dict[str, Any]] = {name: {} for name in scores}
    for first, second in combinations(scores, 2):
        wins = probability_of_beating(upward[first], upward[second])
        beats[first][second] = _as_json(wins)
        beats[second][first] = _as_json(Estimate(1 - wins.mean, 1 - wins.high, 1 - wins.low))
    return {"tasks": tasks, "normalised_iqm": overall, "probability_of_beating": beats, "profiles": _profiles(scaled)}


def as_estimate(stored: Mapping[str, Any]) -> Estimate:
    """A `value` with its `low` and `high` in a summary. If it has no interval, both ends are the value."""
    return Estimate(*(stored["value"] if stored[key] is None else stored[key] for key in ("value", "low", "high")))


def _as_json(it: Estimate) -> dict[str, Any]:
    low, high = (None, None) if np.isnan(it.low) else (it.low, it.high)
    return {"value": it.mean, "low": low, "high": high}


def _baseline(result: ResultDict) -> dict[str, Any]:
    return {"value": result["score"], "low": result["low"], "high": result["high"]}


def _column(rows: Sequence[ResultDict], key: str = "score") -> Floats:
    return np.array([row[key] for row in rows])


def _profiles(scaled: dict[str, list[Floats]]) -> dict[str, list[dict[str, Any]]]:
    """The thresholds are quantiles of all runs, so that they lie close where the runs do."""
    if not scaled:
        return {}
    everyone = np.concatenate([runs for own in scaled.values() for runs in own])
    thresholds = np.unique([everyone.min() - 1e-3, *np.quantile(everyone, np.linspace(0, 1, _THRESHOLDS))])
    profiles = {
        name: zip(thresholds, performance_profile(own, thresholds), strict=True) for name, own in scaled.items()
    }
    return {name: [{"threshold": float(at), **_as_json(it)} for at, it in own] for name, own in profiles.items()}


def _head_to_head(task: Task, duels: Sequence[ResultDict]) -> dict[str, dict[str, Any]]:
    pairs: dict[str, dict[str, list[ResultDict]]] = {}
    for duel in duels:
        if (duel["task"], duel["task_version"], duel["status"]) == (task.name, task.version, "finished"):
            pairs.setdefault(duel["algorithm"], {}).setdefault(duel["other"], []).append(duel)
    return {name: {other: _over_seeds(own, "mean") for other, own in row.items()} for name, row in pairs.items()}


def _over_seeds(results: Sequence[ResultDict], key: str = "score") -> dict[str, Any]:
    """More seeds do not bring the sampled method's two estimates closer, so the interval spans both."""
    found = interquartile_mean([_column(results, key)])
    if any("low_estimate" in result for result in results):
        low, high = (np.array([it.get(f"{end}_estimate", it[key]) for it in results]) for end in ("low", "high"))
        found = replace(found, low=interquartile_mean([low]).low, high=interquartile_mean([high]).high)
    return _as_json(found)


def _on_one_task(runs: list[ResultDict]) -> dict[str, Any]:
    finished = [run for run in runs if run["status"] == "finished"]
    counts = {"finished": len(finished), "failed": len(runs) - len(finished)}
    if not finished:
        return counts
    met = [key for key in OPPONENTS if all(key in run for run in finished)]  # the first release met only random
    return counts | {
        "iqm": _over_seeds(finished),
        **{key: _over_seeds([run[key] for run in finished], "mean") for key in met},
        "beat_random": sum(run["against_random"]["low"] > 0 for run in finished),
        **_means(finished, "illegal_rate", "illegal_rate_final", "seconds", "cpu_seconds"),
        "curve": [
            {"steps": points[0]["steps"], **_means(points, "seconds", "cpu_seconds"), **_over_seeds(points)}
            for points in zip(*(run["curve"] for run in finished), strict=True)
        ],
    }


def _means(rows: Sequence[ResultDict], *keys: str) -> dict[str, float]:
    return {key: float(_column(rows, key).mean()) for key in keys}
