"""A summary as tables, for the terminal and the page alike."""

import math
from typing import Any

from schwimmen_agents.benchmark.algorithms.registry import title
from schwimmen_agents.benchmark.tasks import find_task
from schwimmen_agents.evaluation.stats.aggregates import Figure
from schwimmen_agents.reporting.page import Cell, Note, Table, as_text


def figure_cell(figure: Figure, style: str = "+.3f") -> Cell:
    """A value, and its interval unless it has none or is exact."""
    value, low, high = figure["value"], figure["low"], figure["high"]
    return Cell(f"{value:{style}}", "" if low == high else f"({low:{style}} to {high:{style}})")


def task_table(task_id: str, figures: dict[str, Any]) -> Table:
    """The algorithms on one task, best first, and then the baselines."""
    task = find_task(task_id)
    style = ".3f" if task.is_exact else "+.3f"
    rows: list[list[str | Cell]] = []
    scores = {name: -task.sign * own["iqm"]["value"] for name, own in figures["algorithms"].items() if own["finished"]}
    for name in sorted(figures["algorithms"], key=lambda name: scores.get(name, math.inf)):
        own = figures["algorithms"][name]
        runs = (
            Cell(f"{own['finished']}, {own['failed']} FAILED", "", "failed") if own["failed"] else f"{own['finished']}"
        )
        if name in scores:
            illegal = f"{own['illegal_rate']:.1%} / {own['illegal_rate_final']:.1%}"
            returns = figure_cell(own["iqm"], style), figure_cell(own["against_random"])
            rows.append([title(name), *returns, illegal, f"{own['cpu_seconds']:.1f}", runs])
        else:
            rows.append([title(name), "", "", "", "", runs])
    rows += [[name, figure_cell(score, style), "", "", "", ""] for name, score in figures["baselines"].items()]
    metric = "Exploitability (lower is better)" if task.is_exact else "Return"
    header = ["Algorithm", metric, "Against random", "Illegal: training / final", "CPU s", "Runs"]
    return Table(header, rows, f"{task_id}: {task.summary}")


def ranking(summary: dict[str, Any]) -> list[str]:
    """The algorithms without a failed run, best first."""
    overall = summary["normalised_iqm"]
    return sorted(summary["probability_of_beating"], key=lambda name: -overall.get(name, {"value": 0})["value"])


def overall_table(summary: dict[str, Any]) -> Table:
    overall = {title(name): summary["normalised_iqm"][name] for name in ranking(summary)}
    rows = [(name, figure_cell(score, ".3f")) for name, score in overall.items()]
    bars = [
        [it["value"] if it[end] is None else it[end] for end in ("low", "value", "high")] for it in overall.values()
    ]
    caption = "All tasks: 0 is random's score, and 1 is level with the opponent, or cannot be exploited"
    return Table(["Algorithm", "Normalised score"], rows, caption, bars=bars)


def beating_table(summary: dict[str, Any]) -> Table:
    names, chances = ranking(summary), summary["probability_of_beating"]
    rows: list[list[str | Cell]] = [
        [title(first), *(figure_cell(chances[first][other], ".2f") if other != first else "" for other in names)]
        for first in names
    ]
    return Table(["", *map(title, names)], rows, "The probability that a run of the row beats a run of the column")


def summary_text(summary: dict[str, Any]) -> str:
    """Each task's table, and the overall one if there are several tasks."""
    tables = [task_table(task_id, figures) for task_id, figures in summary["tasks"].items()]
    if len(tables) > 1 and summary["normalised_iqm"]:
        tables.append(overall_table(summary))
    return as_text([*tables, Note("Interquartile means over seeds, with 95% bootstrap intervals from 3 seeds on.")])
