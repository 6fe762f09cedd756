"""A summary as tables, for the terminal and the page alike."""

from collections.abc import Mapping
from typing import Any

from schwimmen_agents.benchmark.algorithms.registry import title
from schwimmen_agents.benchmark.tasks import find_task
from schwimmen_agents.reporting.page import Block, Cell, Note, Table, as_text, headings
from schwimmen_agents.reporting.text import printable


def figure_cell(figure: Mapping[str, Any], style: str = "+.3f") -> Cell:
    """A value, and its interval unless it has none or is exact."""
    value, low, high = figure["value"], figure["low"], figure["high"]
    return Cell(f"{value:{style}}", "" if low == high else f"({low:{style}} to {high:{style}})")


def failed_runs(own: dict[str, Any]) -> str:
    return f"{own['failed']} of {own['failed'] + own['finished']} runs failed"


def task_table(task_id: str, figures: dict[str, Any]) -> Table:
    """The algorithms on one task, best first, then the baselines. Last, unranked, come those with a failed run."""
    task, algorithms = find_task(task_id), figures["algorithms"]
    style = ".3f" if task.is_exact else "+.3f"
    sound = {name: own for name, own in algorithms.items() if not own["failed"]}
    rows: list[list[str | Cell]] = [
        [
            title(name),
            figure_cell(own["iqm"], style),
            figure_cell(own["against_random"]),
            f"{own['illegal_rate']:.1%} / {own['illegal_rate_final']:.1%}",
            f"{own['cpu_seconds']:.1f}",
            f"{own['finished']}",
        ]
        for name, own in sorted(sound.items(), key=lambda entry: -task.sign * entry[1]["iqm"]["value"])
    ]
    rows += [[name, figure_cell(score, style), "", "", "", ""] for name, score in figures["baselines"].items()]
    rows += [
        [
            title(name),
            Cell("not ranked", f"({failed_runs(own)})", "failed"),
            "",
            "",
            "",
            f"{own['finished']}, {own['failed']} FAILED",
        ]
        for name, own in algorithms.items()
        if name not in sound
    ]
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
    return Table(["Algorithm", "Normalised score"], rows, caption, bars=bars, numbered=True)


def beating_table(summary: dict[str, Any]) -> Table:
    names, chances = ranking(summary), summary["probability_of_beating"]
    labels = list(headings([title(name) for name in names]).values())
    rows: list[list[str | Cell]] = [
        [label, *(figure_cell(chances[first][other], ".2f") if other != first else "" for other in names)]
        for first, label in zip(names, labels, strict=True)
    ]
    return Table(["Algorithm", *labels], rows, "The probability that a run of the row beats a run of the column")


def left_out(summary: dict[str, Any]) -> list[Note]:
    """Who has no figure over all tasks, if anyone."""
    names = dict.fromkeys(name for figures in summary["tasks"].values() for name in figures["algorithms"])
    missing = ", ".join(printable(title(name)) for name in names if name not in summary["probability_of_beating"])
    return [Note(f"Not ranked over all tasks, for a failed or missing run: {missing}")] if missing else []


def summary_text(summary: dict[str, Any]) -> str:
    """Each task's table, and the overall one if there are several tasks."""
    blocks: list[Block] = [task_table(task_id, figures) for task_id, figures in summary["tasks"].items()]
    if len(blocks) > 1 and summary["normalised_iqm"]:
        blocks += [overall_table(summary), *left_out(summary)]
    return as_text([*blocks, Note("Interquartile means over seeds, with 95% bootstrap intervals from 3 seeds on.")])
