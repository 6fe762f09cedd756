"""A summary as tables, for the terminal and the page alike."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from schwimmen_agents.benchmark.algorithms.registry import title
from schwimmen_agents.benchmark.execution.jobs import OPPONENTS
from schwimmen_agents.benchmark.results.summary import as_estimate
from schwimmen_agents.benchmark.tasks import Task, find_task
from schwimmen_agents.reporting.page import Block, Cell, Note, ReportTable, as_text, headings
from schwimmen_agents.reporting.text import printable


def figure_cell(stored: Mapping[str, Any], digits: int = 3, is_signed: bool = True) -> Cell:
    """A value of a summary, and its interval unless it has none or is exact."""
    value, interval = (text if is_signed else text.replace("+", "") for text in as_estimate(stored).figures(digits))
    return Cell(value, "" if stored["low"] == stored["high"] else f"({interval})")


def failed_runs(own: dict[str, Any]) -> str:
    return f"{own['failed']} of {own['failed'] + own['finished']} runs failed"


def metric_label(task: Task) -> str:
    """What a task's score is, and whether it is exact."""
    kinds = {"exact": "exact", "sampled": "estimated", "search": "lower bound"}
    return f"Exploitability, {kinds[task.method]}" if task.is_self_play else "Return"


def _best_first(task: Task, figures: dict[str, Any]) -> dict[str, Any]:
    sound = [(name, own) for name, own in figures["algorithms"].items() if not own["failed"]]
    return dict(sorted(sound, key=lambda entry: -task.sign * entry[1]["iqm"]["value"]))


def task_table(task_id: str, figures: dict[str, Any]) -> ReportTable:
    """The algorithms on one task, best first, then the baselines. Last, unranked, come those with a failed run."""
    task = find_task(task_id)
    score_cell, sound = partial(figure_cell, is_signed=not task.is_self_play), _best_first(task, figures)
    # In self-play the two stronger opponents take random's column.
    met = ["against_greedy", "against_champion"] if task.is_self_play else ["against_random"]
    met = [key for key in met if any(key in own for own in sound.values())] or ["against_random"]
    shows_illegal = not task.needs_every_seat or any(own["illegal_rate"] for own in sound.values())
    others = [*(f"Against {OPPONENTS[key]}" for key in met), *["Illegal: training / final"] * shows_illegal, "CPU s"]
    rows: list[list[str | Cell]] = [
        [
            title(name),
            score_cell(own["iqm"]),
            *(figure_cell(own[key]) if key in own else "" for key in met),
            *[f"{own['illegal_rate']:.1%} / {own['illegal_rate_final']:.1%}"] * shows_illegal,
            f"{own['cpu_seconds']:.1f}",
            f"{own['finished']}",
        ]
        for name, own in sound.items()
    ]
    blanks = [""] * len(others)
    rows += [[name, score_cell(score), *blanks, ""] for name, score in figures["baselines"].items()]
    for name, own in figures["algorithms"].items():
        if name not in sound:
            unranked = Cell("not ranked", f"({failed_runs(own)})", "failed")
            rows.append([title(name), unranked, *blanks, f"{own['finished']}, {own['failed']} FAILED"])
    caption = f"{task_id}: {task.summary}" + " (lower is better)" * task.is_self_play
    return ReportTable(["Algorithm", metric_label(task), *others, "Runs"], rows, caption)


def head_to_head_table(task_id: str, figures: dict[str, Any]) -> ReportTable:
    won = figures["head_to_head"]
    names = [name for name in dict.fromkeys([*_best_first(find_task(task_id), figures), *won]) if name in won]
    return _matrix(names, won, figure_cell, f"{task_id}: what the row's player wins from the column's")


def _matrix(names: list[str], figures: dict[str, Any], cell: Callable[[Any], Cell], caption: str) -> ReportTable:
    labels = list(headings([title(name) for name in names]).values())
    rows: list[list[str | Cell]] = [
        [label, *(cell(figures[first][other]) if other in figures[first] else "" for other in names)]
        for first, label in zip(names, labels, strict=True)
    ]
    return ReportTable(["Algorithm", *labels], rows, caption)


def ranking(summary: dict[str, Any]) -> list[str]:
    """The algorithms without a failed run, best first."""
    overall = summary["normalised_iqm"]
    return sorted(summary["probability_of_beating"], key=lambda name: -overall.get(name, {"value": 0})["value"])


def overall_table(summary: dict[str, Any]) -> ReportTable:
    overall = {title(name): summary["normalised_iqm"][name] for name in ranking(summary)}
    rows = [(name, figure_cell(score, is_signed=False)) for name, score in overall.items()]
    bars = [(it.low, it.mean, it.high) for it in map(as_estimate, overall.values())]
    caption = "All tasks: 0 is random's score, and 1 is level with the opponent, or cannot be exploited"
    return ReportTable(["Algorithm", "Normalised score"], rows, caption, bars=bars, numbered=True)


def beating_table(summary: dict[str, Any]) -> ReportTable:
    caption = "The probability that a run of the row outscores a run of the column"
    cell = partial(figure_cell, digits=2, is_signed=False)
    return _matrix(ranking(summary), summary["probability_of_beating"], cell, caption)


def left_out(summary: dict[str, Any]) -> list[Note]:
    """Who has no figure over all tasks, if anyone."""
    names = dict.fromkeys(name for figures in summary["tasks"].values() for name in figures["algorithms"])
    missing = ", ".join(printable(title(name)) for name in names if name not in summary["probability_of_beating"])
    return [Note(f"Not ranked over all tasks, for a failed or missing run: {missing}")] if missing else []


def summary_text(summary: dict[str, Any]) -> str:
    """What `schwimmen bench` prints."""
    return as_text(summary_blocks(summary))


def summary_blocks(summary: dict[str, Any]) -> list[Block]:
    """Each task's table, and the overall one if there are several tasks."""
    blocks: list[Block] = [task_table(task_id, figures) for task_id, figures in summary["tasks"].items()]
    if len(blocks) > 1 and summary["normalised_iqm"]:
        blocks += [overall_table(summary), *left_out(summary)]
    return [*blocks, Note("Interquartile means over seeds, with 95% bootstrap intervals from 3 seeds on.")]
