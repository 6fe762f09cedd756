"""The report's pictures, as PNG."""

import io
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, StrMethodFormatter

from schwimmen_agents.benchmark.algorithms.built_in import BUILT_IN
from schwimmen_agents.benchmark.algorithms.registry import title
from schwimmen_agents.benchmark.results.tables import ranking
from schwimmen_agents.benchmark.tasks import find_task

# Okabe and Ito's colours, which stay apart for colour-blind readers, with a darker yellow. Markers help in print.
_COLOURS = ("#0072B2", "#56B4E9", "#009E73", "#D55E00", "#E69F00", "#CC79A7", "#7A6A00", "#000000", "#6A3D9A")
_MARKERS = "os^vDPX*"
_GREY = "#666666"


def _styles(summary: dict[str, Any]) -> dict[str, dict[str, str]]:
    """A built-in algorithm looks the same in every report."""
    names = dict.fromkeys([*BUILT_IN, *next(iter(summary["tasks"].values()))["algorithms"]])
    looks = zip(names, cycle(_COLOURS), cycle(_MARKERS))
    return {name: {"color": colour, "marker": marker} for name, colour, marker in looks}


def curves_picture(summary: dict[str, Any]) -> bytes:
    """A row for each task: the interquartile mean and its band, against steps and against CPU time."""
    tasks, styles = summary["tasks"], _styles(summary)
    figure = Figure(figsize=(11, 3.9 * len(tasks) + 0.7), layout="constrained")
    lines: dict[str, Any] = {}
    rows = figure.subplots(len(tasks), 2, sharey="row", squeeze=False)
    for (by_steps, by_time), (task_id, figures) in zip(rows, tasks.items(), strict=True):
        task = find_task(task_id)
        for name, own in figures["algorithms"].items():
            if own["finished"]:
                lines[name] = _draw_curve(by_steps, own["curve"], "steps", styles[name])
                trained = [point for point in own["curve"] if point["steps"]]
                _draw_curve(by_time, trained, "cpu_seconds", styles[name])
        for axes in (by_steps, by_time):
            _draw_yardsticks(axes, figures["yardsticks"])
            _tidy(axes)
        by_steps.set_title(f"{task_id}: {task.summary}", loc="left", fontsize=10, fontweight="bold")
        by_steps.set_ylabel("exact exploitability (lower is better)" if task.is_exact else "return")
        by_steps.set_xlabel("steps")
        by_steps.set_xlim(left=0)
        by_steps.xaxis.set_major_formatter(EngFormatter(sep=""))
        by_time.set_xlabel("training time, CPU seconds on one thread")
        _log_time(by_time)
    if lines:
        labels = [title(name) for name in lines]
        figure.legend(lines.values(), labels, loc="outside lower center", ncols=min(len(lines), 7), frameon=False)
    return _png(figure)


def _draw_curve(axes: Axes, curve: list[dict[str, Any]], along: str, style: dict[str, Any]) -> Any:
    places = [point[along] for point in curve]
    if curve[0]["low"] is not None:
        lows, highs = [point["low"] for point in curve], [point["high"] for point in curve]
        axes.fill_between(places, lows, highs, color=style["color"], alpha=0.15, linewidth=0)
        if len(curve) == 1:
            axes.vlines(places, lows, highs, color=style["color"])
    return axes.plot(places, [point["value"] for point in curve], markersize=4, linewidth=1.4, **style)[0]


def _draw_yardsticks(axes: Axes, yardsticks: dict[str, Any]) -> None:
    for name, score in yardsticks.items():
        axes.axhline(score["value"], color=_GREY, linestyle="--", linewidth=0.8, zorder=1)
        place = {"xycoords": axes.get_yaxis_transform(), "xytext": (3, 0), "textcoords": "offset points"}
        axes.annotate(name, (1, score["value"]), color=_GREY, fontsize=8, va="center", **place)  # type: ignore[arg-type]


def _log_time(axes: Axes) -> None:
    if axes.dataLim.x0 > 0 and axes.dataLim.x1 > 10 * axes.dataLim.x0:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())


def overall_picture(summary: dict[str, Any]) -> bytes:
    """Each algorithm's normalised interquartile mean over all tasks, with its interval."""
    names, styles = ranking(summary), _styles(summary)
    figure = Figure(figsize=(8, 0.35 * len(names) + 0.9), layout="constrained")
    axes = figure.subplots()
    for row, name in enumerate(names):
        score = summary["normalised_iqm"][name]
        if score["low"] is not None:
            axes.hlines(row, score["low"], score["high"], color=styles[name]["color"], linewidth=8, alpha=0.35)
        axes.plot(score["value"], row, color=styles[name]["color"], marker=styles[name]["marker"])
    axes.set_yticks(range(len(names)), [title(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlabel("normalised score: interquartile mean and 95% interval")
    _tidy(axes)
    return _png(figure)


def _tidy(axes: Axes) -> None:
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def _png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=130, metadata={"Software": None})
    return stream.getvalue()
