"""Turns stored runs into the figures of a report. The result is plain data, and is stored as it is."""

from itertools import permutations
from typing import Any

import numpy as np

from schwimmen_agents.benchmark.execution.jobs import Result
from schwimmen_agents.benchmark.tasks import Task, find_task
from schwimmen_agents.evaluation.stats.aggregates import Figure, interquartile_mean, probability_of_beating
from schwimmen_env.support.arrays import Floats


def task_of(result: Result) -> Task:
    return find_task(f"{result['task']}-v{result['task_version']}")


def summarise(runs: list[Result], yardsticks: list[Result]) -> dict[str, Any]:
    """Figures for each task, and over all of them.

    Failed runs are counted, and left out of a task's figures. An algorithm with one gets no overall figure, since
    that would be the figure of its luckier runs.
    """
    names = list(dict.fromkeys(run["algorithm"] for run in runs))
    grouped: dict[Task, dict[str, list[Result]]] = {}
    for run in runs:
        grouped.setdefault(task_of(run), {}).setdefault(run["algorithm"], []).append(run)
    marks = {
        task: {
            result["algorithm"]: {"value": result["score"], "low": result["low"], "high": result["high"]}
            for result in yardsticks
            if task_of(result) == task and result["status"] == "finished"
        }
        for task in grouped
    }
    tasks = {
        task.id: {
            "metric": task.metric,
            "yardsticks": marks[task],
            "algorithms": {name: _on_one_task(own) for name, own in by_name.items()},
        }
        for task, by_name in grouped.items()
    }

    complete = [name for name in names if all(run["status"] == "finished" for run in runs if run["algorithm"] == name)]
    scores = {name: {task: _scores(grouped[task][name]) for task in grouped} for name in complete}
    randoms = {task: marks[task].get("random", {}).get("value", 0.0) for task in grouped}
    overall = {}
    if all(task.sign * score < 0 for task, score in randoms.items()):
        # On every task a score of 0 is level with the opponent, or cannot be exploited.
        overall = {
            name: interquartile_mean([1 - own / randoms[task] for task, own in scores[name].items()])
            for name in complete
        }
    upward = {name: [task.sign * own for task, own in scores[name].items()] for name in complete}
    beats: dict[str, dict[str, Figure]] = {name: {} for name in complete}
    for first, second in permutations(complete, 2):
        known = beats[second].get(first)
        beats[first][second] = _opposite(known) if known else probability_of_beating(upward[first], upward[second])
    return {"tasks": tasks, "normalised_iqm": overall, "probability_of_beating": beats}


def _scores(runs: list[Result]) -> Floats:
    return np.array([run["score"] for run in runs])


def _opposite(chance: Figure) -> Figure:
    low, high = (None if end is None else 1 - end for end in (chance["high"], chance["low"]))
    return {"value": 1 - chance["value"], "low": low, "high": high}


def _on_one_task(runs: list[Result]) -> dict[str, Any]:
    finished = [run for run in runs if run["status"] == "finished"]
    counts = {"finished": len(finished), "failed": len(runs) - len(finished)}
    if not finished:
        return counts
    against_random = [run["against_random"] for run in finished]
    return counts | {
        "iqm": interquartile_mean([_scores(finished)]),
        "against_random": interquartile_mean([np.array([duel["mean"] for duel in against_random])]),
        "beat_random": sum(duel["low"] > 0 for duel in against_random),
        **_means(finished, "illegal_rate", "illegal_rate_final", "seconds", "cpu_seconds"),
        "curve": [
            {"steps": points[0]["steps"], **_means(points, "seconds", "cpu_seconds")}
            | dict(interquartile_mean([_scores(points)]))
            for points in map(list, zip(*(run["curve"] for run in finished), strict=True))
        ],
    }


def _means(rows: list[Result], *keys: str) -> dict[str, float]:
    return {key: float(np.mean([row[key] for row in rows])) for key in keys}
