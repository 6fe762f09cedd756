"""The one way to make a figure, and learning curves drawn with it."""

import io
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

# Okabe and Ito's colours, which stay apart for colour-blind readers, with a darker yellow. Markers help in print.
_COLOURS = ("#0072B2", "#56B4E9", "#009E73", "#D55E00", "#E69F00", "#CC79A7", "#7A6A00", "#000000", "#6A3D9A")
_MARKERS = "os^vDPX*"
_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.unicode_minus": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "schwimmen",
    "text.parse_math": False,  # a user's name may have dollar signs
}


class Point(NamedTuple):
    """A score, with its interval if it has one."""

    x: float
    value: float
    low: float | None = None
    high: float | None = None


class Chart(NamedTuple):
    """Curves by name, and `baselines` as level lines. A curve's place among `curves` gives it its look."""

    title: str
    x_label: str
    y_label: str
    curves: Mapping[str, Sequence[Point]]
    baselines: Mapping[str, float]


def picture(draw: Callable[[Figure], object], width: float, height: float, kind: str = "png") -> bytes:
    """What `draw` puts on a figure of so many inches, as `png` or `svg`."""
    with matplotlib.rc_context(_STYLE):
        draw(figure := Figure(figsize=(width, height), dpi=130))
        figure.savefig(stream := io.BytesIO(), format=kind, metadata={"Date" if kind == "svg" else "Software": None})
    return stream.getvalue()


def curves_picture(rows: Sequence[Sequence[Chart]]) -> bytes:
    """A PNG of charts. Those in a row share their scale."""

    def draw(figure: Figure) -> None:
        figure.set_layout_engine("constrained")
        lines: dict[str, Any] = {}
        for row, charts in zip(
            figure.subplots(len(rows), len(rows[0]), sharey="row", squeeze=False), rows, strict=True
        ):
            for axes, chart in zip(row, charts, strict=True):
                lines |= _draw_chart(axes, chart)
        if lines.keys() - {""}:
            figure.legend(lines.values(), lines, loc="outside lower center", ncols=min(len(lines), 7), frameon=False)

    return picture(draw, 3 + 4 * len(rows[0]), 3.9 * len(rows) + 0.4)


def _draw_chart(axes: Axes, chart: Chart) -> dict[str, Any]:
    lines = {}
    for (name, points), colour, marker in zip(chart.curves.items(), cycle(_COLOURS), cycle(_MARKERS)):
        if points:
            places, values, lows, highs = zip(*points, strict=True)
            if lows[0] is not None:
                axes.fill_between(places, lows, highs, color=colour, alpha=0.15, linewidth=len(points) == 1)
            (lines[name],) = axes.plot(places, values, color=colour, marker=marker, markersize=4, linewidth=1.4)
    for name, level in chart.baselines.items():
        axes.axhline(level, color="0.4", linestyle="--", linewidth=0.8, zorder=1)
        axes.text(1.005, level, name, transform=axes.get_yaxis_transform(), color="0.4", fontsize=8, va="center")
    if 0 < 10 * axes.dataLim.x0 < axes.dataLim.x1:
        axes.set_xscale("log")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if axes.dataLim.x1 > 1000 else "{x:g}")
    axes.set_title(chart.title, loc="left", fontsize=10, fontweight="bold", wrap=True)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.grid(alpha=0.25)
    return lines
