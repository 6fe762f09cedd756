"""The one way to make a figure, and learning curves drawn with it."""

import io
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from schwimmen_agents.reporting.charts import Chart, Panel, Scale, panels
from schwimmen_env.render.names import short_names

_STYLE: Any = {
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.unicode_minus": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "schwimmen",
    "text.parse_math": False,  # a user's name may have dollar signs
}
# In inches. One narrow column keeps the text readable when a phone shrinks the picture.
_WIDTH, _CHART_HEIGHT, _LINE_HEIGHT = 5.6, 3.0, 0.25
_LETTERS_A_LINE = 48


def picture(draw: Callable[[Figure], object], width: float, height: float, kind: str = "png") -> bytes:
    """What `draw` puts on a figure of about so many inches, as `png` or `svg`. It grows rather than cut a text."""
    with matplotlib.rc_context(_STYLE):
        draw(figure := Figure(figsize=(width, height), dpi=130))
        unstamped = {"Date" if kind == "svg" else "Software": None}
        figure.savefig(stream := io.BytesIO(), format=kind, metadata=unstamped, bbox_inches="tight", pad_inches=0.05)
    return stream.getvalue()


def curves_picture(groups: Sequence[Sequence[Chart]]) -> bytes:
    """A PNG of charts. Those in a group have the same curves, and share a scale and a legend."""
    drawn = [panel for charts in groups for panel in panels(charts)]
    labels = short_names((name for panel in drawn for name in panel.looks), 3 * _LETTERS_A_LINE)
    legends = [[_wrapped(labels[name]) for name in panel.looks if name] for panel in drawn]
    columns = [max(_LETTERS_A_LINE // (max(map(len, legend), default=0) + 4), 1) for legend in legends]
    lines = [
        sum(label.count("\n") + 1 for label in legend) / count for legend, count in zip(legends, columns, strict=True)
    ]
    heights = [
        _CHART_HEIGHT * len(panel.charts) + _LINE_HEIGHT * (count + 2)
        for panel, count in zip(drawn, lines, strict=True)
    ]

    def draw(figure: Figure) -> None:
        figure.set_layout_engine("constrained")
        parts = figure.subfigures(len(drawn), height_ratios=heights, squeeze=False)[:, 0]
        for part, panel, legend, count in zip(parts, drawn, legends, columns, strict=True):
            part.suptitle(_wrapped(panel.title), fontsize=11, fontweight="bold")
            for axes, (chart, x) in zip(
                part.subplots(len(panel.charts), squeeze=False)[:, 0], panel.charts, strict=True
            ):
                handles = _draw_chart(axes, chart, x, panel)
            if legend:
                part.legend(handles, legend, loc="outside lower center", ncols=count, frameon=False, columnspacing=1)

    if not drawn:
        return picture(lambda figure: figure.text(0, 0, "No run finished."), _WIDTH, 1)
    return picture(draw, _WIDTH, sum(heights))


def _wrapped(text: str) -> str:
    """Letters that the font lacks are spelled out, since their boxes would all look alike."""
    font = get_font(findfont(FontProperties()))
    spelled = "".join(letter if font.get_char_index(ord(letter)) else ascii(letter)[1:-1] for letter in text)
    return textwrap.fill(spelled, _LETTERS_A_LINE)


def _draw_chart(axes: Axes, chart: Chart, x: Scale, panel: Panel) -> list[Any]:
    handles = []
    for name, points in chart.curves.items():
        places, values, lows, highs = np.array([(at, it.mean, it.low, it.high) for at, it in points]).reshape(-1, 4).T
        if name not in panel.looks:
            axes.plot(places, values, color="0.85", linewidth=1, zorder=1)
            continue
        colour, marker = panel.looks[name]
        axes.fill_between(places, lows, highs, color=colour, alpha=0.15, linewidth=4 * (len(points) == 1))
        style = "os^vD"[marker] + (":" if name in chart.dotted else "-")
        handles += axes.plot(places, values, style, color=colour, markersize=4, markevery=len(points) // 40 + 1)
    for index, (name, level) in enumerate(chart.baselines.items()):
        axes.axhline(level, color="0.4", linestyle="--", linewidth=0.8, zorder=1)
        place, side = (0.01, "left") if index % 2 else (1, "right")
        axes.text(place, level, name, transform=axes.get_yaxis_transform(), color="0.3", ha=side, va="bottom")
    axes.set(xscale="log" if x.is_log else "linear", xlabel=_wrapped(chart.x_label + " (log scale)" * x.is_log))
    axes.set_ylabel(textwrap.fill(chart.y_label, 34))
    axes.set_xticks(list(x.ticks), x.ticks.values())
    axes.set_yticks(list(panel.y.ticks), panel.y.ticks.values())
    axes.set(xlim=x[:2], ylim=panel.y[:2])
    axes.minorticks_off()
    axes.grid(alpha=0.25)
    return handles
