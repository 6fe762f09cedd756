"""A summary as tables of text, for the terminal and the page alike."""

from typing import Any, NamedTuple

from schwimmen_agents.benchmark.algorithms.registry import title
from schwimmen_agents.benchmark.tasks import find_task
from schwimmen_agents.evaluation.stats.aggregates import Figure
from schwimmen_agents.reporting.text import aligned


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]


def figure_text(figure: Figure, style: str = "+.3f") -> str:
    """A value, and its interval unless it has none or is exact."""
    value = f"{figure['value']:{style}}"
    if figure["low"] is None or figure["low"] == figure["high"]:
        return value
    return f"{value} ({figure['low']:{style}} to {figure['high']:{style}})"


def task_table(task_id: str, figures: dict[str, Any]) -> Table:
    """The algorithms on one task, best first, and then the yardsticks."""
    task = find_task(task_id)
    style = ".3f" if task.is_exact else "+.3f"
    scored = {name: own for name, own in figures["algorithms"].items() if own["finished"]}
    rows = [
        [
            title(name),
            figure_text(own["iqm"], style),
            figure_text(own["against_random"]),
            f"{own['illegal_rate']:.1%} / {own['illegal_rate_final']:.1%}",
            f"{own['cpu_seconds']:.1f}",
            f"{own['finished']}" + (f", {own['failed']} FAILED" if own["failed"] else ""),
        ]
        for name, own in sorted(scored.items(), key=lambda entry: -task.sign * entry[1]["iqm"]["value"])
    ]
    rows += [
        [title(name), "", "", "", "", f"0, {own['failed']} FAILED"]
        for name, own in figures["algorithms"].items()
        if name not in scored
    ]
    rows += [[name, figure_text(score, style), "", "", "", ""] for name, score in figures["yardsticks"].items()]
    metric = "Exploitability (lower is better)" if task.is_exact else "Return"
    header = ["Algorithm", metric, "Against random", "Illegal: training / final", "CPU s", "Runs"]
    return Table(f"{task_id}: {task.summary}", header, rows)


def ranking(summary: dict[str, Any]) -> list[str]:
    """The algorithms without a failed run, best first."""
    overall = summary["normalised_iqm"]
    return sorted(summary["probability_of_beating"], key=lambda name: -overall.get(name, {"value": 0})["value"])


def overall_table(summary: dict[str, Any]) -> Table:
    overall = summary["normalised_iqm"]
    rows = [[title(name), figure_text(overall[name], ".3f")] for name in ranking(summary) if name in overall]
    caption = "All tasks: 0 is random's score, and 1 is level with the opponent, or cannot be exploited"
    return Table(caption, ["Algorithm", "Normalised score"], rows)


def beating_table(summary: dict[str, Any]) -> Table:
    names, chances = ranking(summary), summary["probability_of_beating"]
    rows = [
        [title(first), *(figure_text(chances[first][other], ".2f") if other != first else "" for other in names)]
        for first in names
    ]
    return Table("The probability that a run of the row beats a run of the column", ["", *map(title, names)], rows)


def as_text(summary: dict[str, Any]) -> str:
    """Each task's table, and the overall one if there are several tasks."""
    tables = [task_table(task_id, figures) for task_id, figures in summary["tasks"].items()]
    if len(tables) > 1 and summary["normalised_iqm"]:
        tables.append(overall_table(summary))
    note = "Interquartile means over seeds, with 95% bootstrap intervals from 3 seeds on."
    return "\n\n".join([*map(_captioned, tables), note])


def _captioned(table: Table) -> str:
    return f"{table.caption}\n{aligned([table.header, *table.rows], len(table.header))}"
