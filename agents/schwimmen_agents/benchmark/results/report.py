"""Writes a benchmark's files: one page that needs no other file and runs no script, its pictures, CSV and JSON."""

import base64
import csv
import io
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from schwimmen_agents.benchmark.algorithms.registry import title
from schwimmen_agents.benchmark.execution.jobs import FORMAT_VERSION, Result
from schwimmen_agents.benchmark.results import plots, tables
from schwimmen_env.support.files import write_json, write_whole

_WHICH = ("algorithm", "task", "task_version", "seed")
_RUN_COLUMNS = (
    *(*_WHICH, "status", "metric", "score", "low", "high", "against_random"),
    *("illegal_rate", "illegal_rate_final", "steps", "seconds", "cpu_seconds"),
)
_CURVE_COLUMNS = (*_WHICH, "steps", "seconds", "cpu_seconds", "score")
_SUMMARY_COLUMNS = ("measure", "task", "algorithm", "other", "value", "low", "high")


def write_report(folder: Path, runs: list[Result], yardsticks: list[Result], summary: dict[str, Any]) -> None:
    """The data go first, so that they are there whatever happens to the pictures."""
    everything = {"format_version": FORMAT_VERSION, **summary, "runs": runs, "yardsticks": yardsticks}
    write_json(folder / "results.json", everything)
    flat = (run | {"against_random": run.get("against_random", {}).get("mean")} for run in runs)
    _write_csv(folder / "runs.csv", _RUN_COLUMNS, flat)
    _write_csv(folder / "curves.csv", _CURVE_COLUMNS, (run | point for run in runs for point in run.get("curve", [])))
    _write_csv(folder / "summary.csv", _SUMMARY_COLUMNS, _summary_rows(summary))

    curves = plots.curves_picture(summary)
    write_whole(folder / "curves.png", curves)
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    templates.filters["png"] = lambda data: f"data:image/png;base64,{base64.b64encode(data).decode()}"
    page = templates.from_string(files(__package__).joinpath("report.html.jinja").read_text("utf-8")).render(
        summary=summary,
        tables=tables,
        title=title,
        curves=curves,
        overall=plots.overall_picture(summary) if summary["normalised_iqm"] else None,
        conditions=runs[0]["conditions"],
        seeds=sorted({run["seed"] for run in runs}),
        settings={run["algorithm"]: run["settings"] for run in runs},
        failures=[result for result in runs + yardsticks if result["status"] == "failed"],
        versions=sorted({_listed(run["versions"]) for run in runs if "versions" in run}),
        listed=_listed,
    )
    write_whole(folder / "report.html", page.encode(errors="replace"))


def _listed(values: dict[str, Any]) -> str:
    return ", ".join(
        f"{name} {f'{value:.3g}' if isinstance(value, float) else value}" for name, value in values.items()
    )


def _summary_rows(summary: dict[str, Any]) -> Iterable[dict[str, Any]]:
    for task, figures in summary["tasks"].items():
        for name, own in figures["algorithms"].items():
            for measure in ("iqm", "against_random") if own["finished"] else ():
                yield {"measure": measure, "task": task, "algorithm": name, **own[measure]}
        for name, score in figures["yardsticks"].items():
            yield {"measure": "yardstick", "task": task, "algorithm": name, **score}
    for name, score in summary["normalised_iqm"].items():
        yield {"measure": "normalised_iqm", "algorithm": name, **score}
    for name, chances in summary["probability_of_beating"].items():
        for other, chance in chances.items():
            yield {"measure": "probability_of_beating", "algorithm": name, "other": other, **chance}


def _write_csv(path: Path, columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
    """The only text of a user's in a cell is `module:Class`, which cannot begin like a spreadsheet's formula."""
    stream = io.StringIO()
    writer = csv.DictWriter(stream, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_whole(path, stream.getvalue())
