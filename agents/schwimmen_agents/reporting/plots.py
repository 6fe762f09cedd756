"""The one way to make a figure, and learning curves drawn with it."""

import io
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from schwimmen_agents.reporting.charts import Chart, Plot, panels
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
    names = [[curve.name for curve in panel.plots[0].curves if curve.name] for panel in drawn]
    labels = short_names((name for own in names for name in own), 3 * _LETTERS_A_LINE)
    legends = [[_wrapped(labels[name]) for name in own] for own in names]
    columns = max(_LETTERS_A_LINE // (max(map(len, labels.values()), default=0) + 4), 1)
    heights = [
        _CHART_HEIGHT * len(panel.plots) + _LINE_HEIGHT * (len("\n".join(legend).splitlines()) / columns + 2)
        for panel, legend in zip(drawn, legends, strict=True)
    ]

    def draw(figure: Figure) -> None:
        figure.set_layout_engine("constrained")
        parts = figure.subfigures(len(drawn), height_ratios=heights, squeeze=False)[:, 0]
        for part, panel, legend in zip(parts, drawn, legends, strict=True):
            part.suptitle(_wrapped(panel.title), fontsize=11, fontweight="bold")
            for axes, plot in zip(part.subplots(len(panel.plots), squeeze=False)[:, 0], panel.plots, strict=True):
                handles = _draw_plot(axes, plot)
            if legend:
                part.legend(handles, legend, loc="outside lower center", ncols=columns, frameon=False, columnspacing=1)

    if not drawn:
        return picture(lambda figure: figure.text(0, 0, "No run finished."), _WIDTH, 1)
    return picture(draw, _WIDTH, sum(heights))


def _wrapped(text: str) -> str:
    """Letters that the font lacks are spelled out, since their boxes would all look alike."""
    font = get_font(findfont(FontProperties()))
    spelled = "".join(letter if font.get_char_index(ord(letter)) else ascii(letter)[1:-1] for letter in text)
    return textwrap.fill(spelled, _LETTERS_A_LINE)


def _draw_plot(axes: Axes, plot: Plot) -> list[Any]:
    handles = []
    for curve in plot.others:
        axes.plot([it.x for it in curve.points], [it.y for it in curve.points], color="0.85", linewidth=1, zorder=1)
    for curve in plot.curves:
        x, y, low, high = ([point[field] for point in curve.points] for field in range(4))
        axes.fill_between(x, low, high, color=curve.colour, alpha=0.15, linewidth=4 * (len(x) == 1))
        style = "os^vD"[curve.shape] + (":" if curve.is_dotted else "--" if curve.shape % 2 else "-")
        marked = [it in curve.markers for it in curve.points]
        handles += axes.plot(x, y, style, color=curve.colour, markersize=4, markevery=marked)
    for name, left, level in plot.baselines:
        axes.axhline(level, color="0.4", linestyle="--", linewidth=0.8, zorder=1)
        axes.text(left, level, name, color="0.3", va="center", bbox={"color": "white", "pad": 1}, zorder=1.5)
    for axis, own in ((axes.xaxis, plot.x), (axes.yaxis, plot.y)):
        axis.set_ticks(list(map(own.place, own.ticks)), own.ticks.values())
    axes.set(xlim=(0, 100), ylim=(0, 100), xlabel=_wrapped(plot.x.label), ylabel=textwrap.fill(plot.y.label, 34))
    axes.grid(alpha=0.25)
    return handles
