"""Writes a benchmark's files: its page, its curves, CSV and JSON."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from schwimmen_agents.benchmark.algorithms.built_in import BUILT_IN
from schwimmen_agents.benchmark.algorithms.registry import PUBLISHED, title
from schwimmen_agents.benchmark.execution.jobs import OPPONENTS
from schwimmen_agents.benchmark.formats import FORMAT_VERSION, ResultDict
from schwimmen_agents.benchmark.results import tables
from schwimmen_agents.benchmark.results.summary import STANDINGS, as_estimate
from schwimmen_agents.benchmark.results.verdict import verdicts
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
    *("against_greedy", "against_champion", "player", *STANDINGS, "clip_fraction", "processor", "code"),
)
_CURVE_COLUMNS = (*_WHICH, "steps", "seconds", "cpu_seconds", "score", "low", "high")
_SUMMARY_COLUMNS = ("measure", "task", "algorithm", "other", "value", "low", "high", "finished", "failed")

_METHODS = {
    "sampled": "An estimated exploitability lies midway between a low and a high estimate. Its interval spans both, "
    "but that of a paired difference does not.",
    "search": "A lower bound is what a small search wins. The true exploitability may be far higher.",
    "population": "In self-play at four seats, the return is that among three players drawn from a fixed population. "
    "The deviation gain is what one seat wins by a small search at a table of the policy's own copies.",
}
_COLUMNS = (
    "An illegal action is played as a pass, in training and in scoring. Its rate is given over all of training, "
    "and for the final policy. The clip fraction is the share of PPO's samples outside its clip range. CPU seconds are "
    "a run's mean training time on one thread, without scoring, and compare only on one processor."
)
_DIFFERENCES = (
    "A difference is the mean over the seeds, so it need not equal the gap between two interquartile means. "
    "A shaded cell's interval leaves out 0: blue if the row is better, and orange if it is worse."
)
_FAILED = "An algorithm with a failed run is not ranked. Its dotted curve shows only the runs that finished."
_CURVES = (
    "Point at a marker, or tap it, for its value. Untick a name to hide its curve. "
    "The axis fits the second half of training, so a curve may come in from beyond its edge."
)
_DUELS = (
    "Players of the same seed meet, and each cell is the interquartile mean over the seeds. "
    "A published algorithm meets yours with its one shipped player."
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
    dotted = [_label(name, own) for name, own in entries.items() if own.get("failed")]
    levels = {name: score["value"] for name, score in figures["baselines"].items()}
    metric = tables.metric_label(task).lower() + " (lower is better)" * task.is_attacked

    def chart(key: str, x_label: str, processor: str | None = None) -> Chart:
        points = {
            _label(name, own): [
                (it[key], as_estimate(it)) for it in own.get("curve", []) if it["steps"] or not processor
            ]
            * (processor in (None, own.get("processor")))
            for name, own in entries.items()
        }
        heading = f"{task_id}: {task.summary}"
        return Chart(heading, x_label, metric, points, levels, bool(processor), dotted, fits_the_end=True)

    by_time = [chart("cpu_seconds", f"CPU seconds of training on {it}", it) for it in tables.processors(figures)]
    return [chart("steps", "steps"), *by_time]


def _curves(summary: dict[str, Any]) -> Iterator[Block]:
    """The values stand in a table too, for a reader without a pointer."""
    for task_id, figures in summary["tasks"].items():
        yield from panels(curve_charts(summary, task_id))
        if curves := {_label(name, own): own["curve"] for name, own in figures["algorithms"].items() if "curve" in own}:
            steps = [f"{point['steps']:,}" for point in next(iter(curves.values()))]
            rows = [[at, *map(tables.figure_cell, points)] for at, *points in zip(steps, *curves.values(), strict=True)]
            table = ReportTable(["Steps", *curves], rows)
            yield Section(f"The values of {task_id}, by steps", [table], is_open=False)


def _page(runs: list[ResultDict], others: list[ResultDict], summary: dict[str, Any]) -> Iterator[Block]:
    shared, seeds = runs[0]["conditions"], sorted({run["seed"] for run in runs})
    inputs = "the shared features" if shared["inputs"] == "features" else "plain observations"
    inputs += ", where the built-in algorithms have the card network" * (shared["network"] == "cards")
    span = f"{seeds[0]} to {seeds[-1]}" if len(seeds) > 2 and seeds[-1] - seeds[0] < len(seeds) else str(seeds)[1:-1]
    yield from verdicts(summary)
    if failures := [_failure(run) for run in runs + others if run["status"] == "failed"]:
        yield Section(f"Failed: {len(failures)}", [Note(_FAILED, "failed"), *failures])
    yield from map(Note, dict.fromkeys(f"{title(run['algorithm'])}: {run['note']}." for run in runs if "note" in run))
    tasks = summary["tasks"].items()
    methods = dict.fromkeys(task.method for task in map(find_task, summary["tasks"]) if task.is_self_play)
    made = f"{shared['steps']:,} steps a run in {shared['n_envs']} games side by side, on {inputs}. Seeds: {span}."
    notes = [Note(f"{made} {tables.STATISTICS}"), *(Note(_METHODS[method]) for method in methods if method in _METHODS)]
    yield Section("Final scores", [*(tables.task_table(*entry) for entry in tasks), *notes])
    compared = [table(*entry) for entry in tasks for table in (tables.differences_table, tables.baselines_table)]
    if compared := [table for table in compared if table.rows]:
        yield Section("Paired differences", [*compared, Note(_DIFFERENCES)])
    if curves := list(_curves(summary)):
        yield Section("Learning curves", [Note(_CURVES), *curves])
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
    if details := [table for entry in tasks if (table := tables.details_table(*entry)).rows]:
        yield Section("Other measurements", [*details, Note(_COLUMNS)])
    settings = {title(run["algorithm"]): _listed(run["settings"]) or "its defaults" for run in runs}
    codes = dict.fromkeys(f"{title(run['algorithm'])} {run['code']}" for run in runs if "code" in run)
    settings["Hashes of the code"] = ", ".join(codes)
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
            for measure in (key for key in ("iqm", *OPPONENTS, *STANDINGS) if key in own):
                yield {"measure": measure, "task": task, "algorithm": name, **own[measure], **counts}
        for name, score in figures["baselines"].items():
            yield {"measure": "baseline", "task": task, "algorithm": name, **score}
        for measure in ("head_to_head", "differences", "baseline_differences"):
            yield from _pair_rows(figures, measure, task=task)
    for name, score in summary["normalised_iqm"].items():
        yield {"measure": "normalised_iqm", "algorithm": name, **score}
    for measure in ("probability_of_beating", "differences"):
        yield from _pair_rows(summary, measure)


def _pair_rows(figures: dict[str, Any], measure: str, **more: str) -> Iterator[dict[str, Any]]:
    for name, row in figures[measure].items():
        for other, figure in row.items():
            yield {"measure": measure, "algorithm": name, "other": other, **figure, **more}
