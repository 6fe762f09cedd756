"""Benchmark reports from made-up runs."""

import math
import random

from schwimmen_agents.benchmark import Conditions
from schwimmen_agents.benchmark.execution.jobs import Job
from schwimmen_agents.benchmark.results.report import write_report
from schwimmen_agents.benchmark.results.summary import summarise
from schwimmen_agents.benchmark.tasks import find_task


def made_up_report(folder, names, crashes=(), tasks=("round-2p",), seeds=3, points=4):
    """A later name learns more. Each of `crashes` finishes only seed 0. Gives the summary."""
    noise, conditions, runs, baselines = random.Random(0), Conditions(points=points), [], []
    for task in map(find_task, tasks):
        for name, score in (("random", -0.45 * task.sign), ("greedy", 0.38 * task.is_self_play)):
            scores = dict.fromkeys(("score", "low", "high"), score)
            baselines.append(Job(name, task, 0, conditions).heading() | {"status": "finished", **scores})
        for rank, name in enumerate(names, 1):
            for job in (Job(name, task, seed, conditions) for seed in range(seeds)):
                crashed = job.seed and name in crashes
                runs.append(job.failure("ValueError: <nan>") if crashed else _run(job, rank, len(names), noise))
    summary = summarise(runs, baselines)
    write_report(folder, summary, runs=runs, baselines=baselines, duels=[])
    return summary


def _run(job, rank, count, noise):
    curve = []
    for steps in job.curve_steps:
        share = steps / job.conditions.steps
        score = job.task.sign * (0.4 * rank / count * math.sqrt(share) - 0.45) + noise.gauss(0, 0.005)
        curve.append({"steps": steps, "seconds": rank**2 * share, "cpu_seconds": rank**2 * share, "score": score})
    duel = {"mean": 0.3, "low": 0.2, "high": 0.4}
    rest = {"status": "finished", "against_random": duel, "illegal_rate": 0.1, "illegal_rate_final": 0.1}
    return job.heading() | curve[-1] | rest | {"curve": curve}
