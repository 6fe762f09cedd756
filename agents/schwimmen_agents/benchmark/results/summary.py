"""Turns stored runs into the figures of a report. The result is plain data, and is stored as it is."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np

from schwimmen_agents.benchmark.execution.jobs import OPPONENTS
from schwimmen_agents.benchmark.formats import ResultDict
from schwimmen_agents.benchmark.tasks import BASELINES, Task, find_task
from schwimmen_agents.stats.aggregates import (
    Figure,
    interquartile_mean,
    performance_profile,
    probability_of_beating,
)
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
    marks = {
        task: {name: _figure(*own.pop(name)) for name in BASELINES if name in own} for task, own in grouped.items()
    }
    tasks = {
        task.id: {
            "metric": task.metric,
            "baselines": marks[task],
            "algorithms": {name: _on_one_task(own) for name, own in by_name.items()},
            "head_to_head": _head_to_head(task, duels),
        }
        for task, by_name in grouped.items()
    }

    failed = {run["algorithm"] for run in runs if run["status"] != "finished"}
    complete = [name for name in dict.fromkeys(run["algorithm"] for run in runs) if name not in failed]
    scores = {name: {task: _scores(by_name[name]) for task, by_name in grouped.items()} for name in complete}
    randoms = {task: own["random"]["value"] if "random" in own else 0.0 for task, own in marks.items()}
    # On every task a score of 0 is level with the opponent, or cannot be exploited.
    scalable = scores if all(task.sign * score < 0 for task, score in randoms.items()) else {}
    scaled = {name: [1 - own[task] / randoms[task] for task in own] for name, own in scalable.items()}
    overall = {name: interquartile_mean(own) for name, own in scaled.items()}
    upward = {name: [task.sign * own for task, own in scores[name].items()] for name in scores}
    beats: dict[str, dict[str, Figure]] = {name: {} for name in scores}
    for first, second in permutations(scores, 2):
        known = beats[second].get(first)
        beats[first][second] = _opposite(known) if known else probability_of_beating(upward[first], upward[second])
    return {"tasks": tasks, "normalised_iqm": overall, "probability_of_beating": beats, "profiles": _profiles(scaled)}


def _profiles(scaled: dict[str, list[Floats]]) -> dict[str, list[dict[str, Any]]]:
    """The thresholds are quantiles of all runs, so that they lie close where the runs do."""
    if not scaled:
        return {}
    everyone = np.concatenate([runs for own in scaled.values() for runs in own])
    thresholds = np.unique([everyone.min() - 1e-3, *np.quantile(everyone, np.linspace(0, 1, _THRESHOLDS))])
    return {
        name: [
            {"threshold": at, **it}
            for at, it in zip(thresholds.tolist(), performance_profile(own, thresholds), strict=True)
        ]
        for name, own in scaled.items()
    }


def _head_to_head(task: Task, duels: Sequence[ResultDict]) -> dict[str, dict[str, Figure]]:
    means: dict[tuple[str, str], list[float]] = {}
    for duel in duels:
        if (duel["task"], duel["task_version"], duel["status"]) == (task.name, task.version, "finished"):
            means.setdefault((duel["algorithm"], duel["other"]), []).append(duel["mean"])
    table: dict[str, dict[str, Figure]] = {}
    for (name, other), own in means.items():
        table.setdefault(name, {})[other] = interquartile_mean([np.array(own)])
    return table


def _over_seeds(results: list[ResultDict]) -> Figure:
    """More seeds do not bring the sampled method's two estimates closer, so the interval spans both."""
    figure = interquartile_mean([_scores(results)])
    if any("low_estimate" in result for result in results):
        low, high = (np.array([it.get(f"{end}_estimate", it["score"]) for it in results]) for end in ("low", "high"))
        figure["low"], figure["high"] = interquartile_mean([low])["low"], interquartile_mean([high])["high"]
    return figure


def _figure(result: ResultDict) -> Figure:
    return {"value": result["score"], "low": result["low"], "high": result["high"]}


def _scores(runs: list[ResultDict]) -> Floats:
    return np.array([run["score"] for run in runs])


def _opposite(chance: Figure) -> Figure:
    low, high = (None if end is None else 1 - end for end in (chance["high"], chance["low"]))
    return {"value": 1 - chance["value"], "low": low, "high": high}


def _on_one_task(runs: list[ResultDict]) -> dict[str, Any]:
    finished = [run for run in runs if run["status"] == "finished"]
    counts = {"finished": len(finished), "failed": len(runs) - len(finished)}
    if not finished:
        return counts
    met = [key for key in OPPONENTS if all(key in run for run in finished)]  # the first release met only random
    return counts | {
        "iqm": _over_seeds(finished),
        **{key: interquartile_mean([np.array([run[key]["mean"] for run in finished])]) for key in met},
        "beat_random": sum(run["against_random"]["low"] > 0 for run in finished),
        **_means(finished, "illegal_rate", "illegal_rate_final", "seconds", "cpu_seconds"),
        "curve": [
            {"steps": points[0]["steps"], **_means(points, "seconds", "cpu_seconds")} | dict(_over_seeds(points))
            for points in map(list, zip(*(run["curve"] for run in finished), strict=True))
        ],
    }


def _means(rows: list[ResultDict], *keys: str) -> dict[str, float]:
    return {key: float(np.mean([row[key] for row in rows])) for key in keys}
