"""Writes a benchmark's files: its page, its curves, CSV and JSON."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from schwimmen_agents.benchmark.algorithms.built_in import BUILT_IN
from schwimmen_agents.benchmark.algorithms.registry import PUBLISHED, title
from schwimmen_agents.benchmark.execution.jobs import OPPONENTS
from schwimmen_agents.benchmark.formats import FORMAT_VERSION, ResultDict
from schwimmen_agents.benchmark.results import tables
from schwimmen_agents.benchmark.results.summary import as_estimate
from schwimmen_agents.benchmark.tasks import find_task
from schwimmen_agents.reporting.charts import Chart, panels
from schwimmen_agents.reporting.page import Block, Note, ReportTable, Section, write_page
from schwimmen_agents.reporting.plots import curves_picture
from schwimmen_agents.reporting.text import write_rows
from schwimmen_env.support.files import write_json, write_whole

_WHICH = ("algorithm", "task", "task_version", "seed")
_RUN_COLUMNS = (
    *(*_WHICH, "status", "metric", "score", "low", "high", "against_random"),
    *("illegal_rate", "illegal_rate_final", "steps", "seconds", "cpu_seconds"),
    *("against_greedy", "against_champion", "player"),
)
_CURVE_COLUMNS = (*_WHICH, "steps", "seconds", "cpu_seconds", "score", "low", "high")
_SUMMARY_COLUMNS = ("measure", "task", "algorithm", "other", "value", "low", "high", "finished", "failed")

_STATISTICS = (
    "Figures are interquartile means over seeds. Intervals and bands are 95% stratified bootstrap intervals. "
    "They need 3 seeds, and with fewer than about 10 they are too narrow. A round pays at most ±0.5 heads-up."
)
_METHODS = {
    "sampled": "An estimated exploitability lies midway between a low and a high estimate. Its interval spans both.",
    "search": "A lower bound is what a small search wins. The true exploitability may be far higher.",
}
_COLUMNS = (
    "An illegal action is played as a pass, in training and in scoring. Its rate is given over all of training, "
    "and for the final policy. CPU seconds are a run's mean training time on one thread, without scoring."
)
_FAILED = "An algorithm with a failed run is not ranked. Its dotted curve shows only the runs that finished."
_CURVES = "Point at a marker, or tap it, for its value. Untick a name to hide its curve."
_DUELS = (
    "Players of the same seed meet, and each cell is the interquartile mean over the seeds. "
    "Published runs come without their players, and so meet no others."
)
_PROFILES = "The share of an algorithm's runs whose normalised score lies above a threshold. Higher is better."
_PAIRS = "Averaged over tasks. No interval is shown where all resamples agree; with few seeds that is no certainty."


def write_report(folder: Path, summary: dict[str, Any], **results: list[ResultDict]) -> None:
    """`results` are the `runs`, `baselines` and `duels`. The data go first, so that a failed picture spares them."""
    runs = results["runs"]
    write_json(folder / "results.json", {"format_version": FORMAT_VERSION, **summary, **results})
    # The first release stored no interval with a point, and the run's own must not stand in for it.
    points = (run | {"low": None, "high": None} | point for run in runs for point in run.get("curve", []))
    for name, columns, rows in (
        ("runs", _RUN_COLUMNS, (run | {key: run.get(key, {}).get("mean") for key in OPPONENTS} for run in runs)),
        ("curves", _CURVE_COLUMNS, points),
        ("summary", _SUMMARY_COLUMNS, _summary_rows(summary)),
    ):
        write_rows(folder / f"{name}.csv", columns, rows, lineterminator="\n")
    write_page(folder / "report.html", "benchmark", _page(runs, results["baselines"] + results["duels"], summary))
    write_whole(folder / "curves.png", curves_picture([curve_charts(summary, task_id) for task_id in summary["tasks"]]))


def _everyone(summary: dict[str, Any]) -> list[str]:
    """Every chart lists all names in one order, so that each keeps its look."""
    names = {name for each in summary["tasks"].values() for name in each["algorithms"]}
    ours = [prefix + name for prefix in (PUBLISHED, "") for name in BUILT_IN if prefix + name in names]
    return [*ours, *sorted(names.difference(ours))]


def _label(name: str, own: dict[str, Any]) -> str:
    return f"{title(name)} ({tables.failed_runs(own)})" if own.get("failed") else title(name)


def profile_chart(summary: dict[str, Any]) -> Chart:
    curves = {
        title(name): [(it["threshold"], as_estimate(it)) for it in summary["profiles"].get(name, [])]
        for name in _everyone(summary)
    }
    return Chart("Performance profiles", "normalised score", "share of runs above it", curves, {}, from_zero=False)


def curve_charts(summary: dict[str, Any], task_id: str) -> list[Chart]:
    task, figures = find_task(task_id), summary["tasks"][task_id]
    entries = {name: figures["algorithms"].get(name, {}) for name in _everyone(summary)}
    curves = {_label(name, own): own.get("curve", []) for name, own in entries.items()}
    dotted = [_label(name, own) for name, own in entries.items() if own.get("failed")]

    def chart(key: str, x_label: str) -> Chart:
        points = {
            name: [(it[key], as_estimate(it)) for it in curve if it["steps"] or key == "steps"]
            for name, curve in curves.items()
        }
        levels = {name: score["value"] for name, score in figures["baselines"].items()}
        metric = tables.metric_label(task).lower() + " (lower is better)" * task.is_self_play
        return Chart(f"{task_id}: {task.summary}", x_label, metric, points, levels, key != "steps", dotted)

    return [chart("steps", "steps"), chart("cpu_seconds", "CPU seconds of training")]


def _curves(summary: dict[str, Any]) -> Iterator[Block]:
    """The values stand in a table too, for a reader without a pointer."""
    for task_id, figures in summary["tasks"].items():
        yield from panels(curve_charts(summary, task_id))
        if curves := {_label(name, own): own["curve"] for name, own in figures["algorithms"].items() if "curve" in own}:
            header = ["Algorithm", *(f"{point['steps']:,}" for point in next(iter(curves.values())))]
            table = ReportTable(header, [(name, *map(tables.figure_cell, curve)) for name, curve in curves.items()])
            yield Section(f"The values of {task_id}, by steps", [table], is_open=False)


def _page(runs: list[ResultDict], others: list[ResultDict], summary: dict[str, Any]) -> Iterator[Block]:
    shared, seeds = runs[0]["conditions"], sorted({run["seed"] for run in runs})
    inputs = "the shared features" if shared["inputs"] == "features" else "plain observations"
    inputs += ", where the built-in algorithms have the card network" * (shared["network"] == "cards")
    span = f"{seeds[0]} to {seeds[-1]}" if len(seeds) > 2 and seeds[-1] - seeds[0] < len(seeds) else str(seeds)[1:-1]
    yield Note(
        f"{shared['steps']:,} steps a run in {shared['n_envs']} games side by side, on {inputs}. Seeds: {span}. "
        f"A final return rests on {shared['games']:,} arena games, and every other duel on a tenth. {_STATISTICS}"
    )
    methods = dict.fromkeys(task.method for task in map(find_task, summary["tasks"]) if task.is_self_play)
    yield from (Note(_METHODS[method]) for method in methods if method in _METHODS)
    if failures := [_failure(run) for run in runs + others if run["status"] == "failed"]:
        yield Section(f"Failed: {len(failures)}", [Note(_FAILED, "failed"), *failures])
    yield from map(Note, dict.fromkeys(f"{title(run['algorithm'])}: {run['note']}." for run in runs if "note" in run))
    if curves := list(_curves(summary)):
        yield Section("Learning curves", [Note(_CURVES), *curves])
    yield Section("Final scores", [*(tables.task_table(*entry) for entry in summary["tasks"].items()), Note(_COLUMNS)])
    if summary["normalised_iqm"]:
        profiles: list[Block] = [*panels([profile_chart(summary)]), Note(_PROFILES)]
        yield Section("Over all tasks", [tables.overall_table(summary), *tables.left_out(summary), *profiles])
    duels = [tables.head_to_head_table(*entry) for entry in summary["tasks"].items() if entry[1]["head_to_head"]]
    unkept = {title(run["algorithm"]): run["why_no_player"] for run in runs if "why_no_player" in run}
    if duels or unkept:
        reasons = (Note(f"{name} left no player: {why}.") for name, why in unkept.items())
        yield Section("Head to head", [*duels, *[Note(_DUELS)] * bool(duels), *reasons])
    if len(summary["probability_of_beating"]) > 1:
        yield Section("Who outscores whom", [tables.beating_table(summary), Note(_PAIRS)])
    settings = {title(run["algorithm"]): _listed(run["settings"]) or "its defaults" for run in runs}
    settings["Versions"] = "; in other runs ".join(
        sorted({_listed(run["versions"]) for run in runs if "versions" in run})
    )
    yield Section("Settings", [Section(name, [Note(text)], is_open=False) for name, text in settings.items() if text])


def _failure(run: ResultDict) -> Section:
    heading = f"{title(run['algorithm'])} on {run['task']}, seed {run['seed']}: {run['error']}"
    return Section(heading, [Note(run["traceback"], "code")], is_open=False)


def _listed(values: dict[str, Any]) -> str:
    return ", ".join(
        f"{name} {f'{value:.3g}' if isinstance(value, float) else value}" for name, value in values.items()
    )


def _summary_rows(summary: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for task, figures in summary["tasks"].items():
        for name, own in figures["algorithms"].items():
            counts = {key: own[key] for key in ("finished", "failed")}
            for measure in (key for key in ("iqm", *OPPONENTS) if key in own):
                yield {"measure": measure, "task": task, "algorithm": name, **own[measure], **counts}
        for name, score in figures["baselines"].items():
            yield {"measure": "baseline", "task": task, "algorithm": name, **score}
        for name, won in figures["head_to_head"].items():
            for other, figure in won.items():
                yield {"measure": "head_to_head", "task": task, "algorithm": name, "other": other, **figure}
    for name, score in summary["normalised_iqm"].items():
        yield {"measure": "normalised_iqm", "algorithm": name, **score}
    for name, row in summary["probability_of_beating"].items():
        for other, figure in row.items():
            yield {"measure": "probability_of_beating", "algorithm": name, "other": other, **figure}
