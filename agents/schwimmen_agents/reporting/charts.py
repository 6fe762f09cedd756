"""Lays out charts of learning curves, so that the page and the PNG only have to draw them.

In a laid-out chart, every place is a percentage of the plot's width or height.
"""

import colorsys
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from schwimmen_agents.stats.intervals import Estimate

# The first six are Okabe and Ito's, which stay apart for colour-blind readers. Markers help in print.
_COLOURS = "0072B2", "56B4E9", "009E73", "D55E00", "E69F00", "CC79A7", "6A3D9A", "1A2238", "7A6A00", "B0003A"
_SHAPES, _MOST_MARKERS = 5, 40
_NAME_WIDTH, _NAME_HEIGHT, _LETTER_WIDTH = 32, 7, 2  # the room for a baseline's name
PANEL_CURVES = len(_COLOURS)
"""More curves are spread over several panels with one scale."""


class Chart(NamedTuple):
    """Curves by name, and `baselines` as level lines. A curve's place among `curves` gives it its look."""

    title: str
    x_label: str
    y_label: str
    curves: Mapping[str, Sequence[tuple[float, Estimate]]]
    baselines: Mapping[str, float]
    may_be_log: bool = False
    dotted: Collection[str] = ()
    from_zero: bool = True
    fits_the_end: bool = False
    """The y axis then fits the second half of the curves and the baselines near it, and cuts off what lies beyond."""


class PlacedPoint(NamedTuple):
    """Its place, the ends of its band, and what a pointer on it shows."""

    x: float
    y: float
    low: float
    high: float
    value_text: str
    x_text: str


class Curve(NamedTuple):
    """A line in its band. `markers` are those of its points that get one, of the shape numbered `shape`."""

    name: str
    colour: str
    shape: int
    is_dotted: bool
    points: list[PlacedPoint]
    markers: list[PlacedPoint]


class Baseline(NamedTuple):
    """A level line at `y`. Its name stands on it, from `x` on."""

    name: str
    x: float
    y: float


class Axis(NamedTuple):
    """`ticks` has the label of each value that gets one."""

    label: str
    low: float
    high: float
    ticks: dict[float, str]
    is_log: bool = False

    def place(self, value: float) -> float:
        """How far along the axis a value lies."""
        low, at, high = (math.log(end) if self.is_log else end for end in (self.low, value, self.high))
        return round(100 * (at - low) / (high - low), 2)


class Plot(NamedTuple):
    """A laid-out chart. `others` are the curves of the other panels, which are drawn in grey."""

    x: Axis
    y: Axis
    curves: list[Curve]
    others: list[Curve]
    baselines: list[Baseline]


class Panel(NamedTuple):
    """Plots of the same curves, under one legend."""

    title: str
    plots: list[Plot]


def panels(charts: Sequence[Chart]) -> Iterator[Panel]:
    """As many as it takes to tell the curves apart. The first chart gives the title, names and y label."""
    first, names = charts[0], list(charts[0].curves)
    y = _linear_axis(first.y_label, _y_values(first) or [0], 6)
    levels = {name: y.place(level) for name, level in first.baselines.items() if y.low <= level <= y.high}
    count = math.ceil(len(names) / PANEL_CURVES)
    groups = [names[len(names) * at // count : len(names) * (at + 1) // count] for at in range(count)]
    drawn = [group for group in groups if any(first.curves[name] for name in group)]

    def plot(chart: Chart, own: list[str]) -> Plot:
        x, mine, others = _x_axis(chart), list[Curve](), list[Curve]()
        for lap, group in enumerate(groups):
            for index, name in enumerate(group):
                points = [_point(at, it, x, y, chart.x_label) for at, it in chart.curves[name]]
                markers = [it for it in points[:: -(len(points) // _MOST_MARKERS + 1)] if 0 <= it.y <= 100]
                curve = Curve(name, _colour(index, lap), (index + lap) % _SHAPES, name in chart.dotted, points, markers)
                if first.curves[name]:
                    (mine if group is own else others).append(curve)
        return Plot(x, y, mine, others, list(_baselines(levels, mine)))

    for number, own in enumerate(drawn, 1):
        yield Panel(first.title + f" ({number}/{len(drawn)})" * (len(drawn) > 1), [plot(it, own) for it in charts])


def _baselines(levels: Mapping[str, float], curves: Sequence[Curve]) -> Iterator[Baseline]:
    """Each name gets the first place from the left that no curve or other name comes near, or else the roomiest."""
    lefts = np.arange(2, 100 - _NAME_WIDTH + 1, _NAME_WIDTH)
    spans = lefts[:, None] + np.arange(_NAME_WIDTH)
    lines = [([it.x for it in own.points], [it.y for it in own.points]) for own in curves if own.points]
    taken = [np.interp(spans, x, y, np.inf, np.inf) for x, y in lines]
    for name, level in levels.items():
        room = np.min([np.full(spans.shape, _NAME_HEIGHT), *(abs(it - level) for it in taken)], axis=0)
        left = lefts[room[:, : _LETTER_WIDTH * len(name)].min(axis=1).argmax()]
        taken.append(np.where(spans[:, :1] == left, level, np.inf).repeat(_NAME_WIDTH, axis=1))
        yield Baseline(name, float(left), level)


def _y_values(chart: Chart) -> list[float]:
    """All that the y axis must show."""
    curves = [curve[len(curve) // 2 * chart.fits_the_end :] for curve in chart.curves.values()]
    scores = [score for curve in curves for _, it in curve for score in (it.mean, it.low, it.high)]
    if not (scores and chart.fits_the_end):
        return [*scores, *chart.baselines.values()]
    reach = (max(scores) - min(scores)) / 2 or math.inf
    return [*scores, *(it for it in chart.baselines.values() if min(scores) - reach <= it <= max(scores) + reach)]


def _point(at: float, score: Estimate, x: Axis, y: Axis, unit: str) -> PlacedPoint:
    value, interval = score.figures(3)
    digits = ",.0f" if at >= 100 else ".3g"
    texts = value if score.low == score.high else f"{value} ({interval})", f"at {at:{digits}} {unit}"
    return PlacedPoint(x.place(at), y.place(score.mean), y.place(score.low), y.place(score.high), *texts)


def _colour(index: int, lap: int) -> str:
    """From panel to panel the hues turn a little, so that no colour comes twice."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(_COLOURS[index])))
    turned = colorsys.hls_to_rgb((hue - 0.037 * lap) % 1, lightness, saturation)
    return f"#{bytes(round(255 * part) for part in turned).hex()}"


def _x_axis(chart: Chart) -> Axis:
    values = [x for curve in chart.curves.values() for x, _ in curve] or [1]
    low, high = min(values) / 1.15, max(values) * 1.15
    if chart.may_be_log and 0 < 10 * low < high:
        factors = (1, 2, 5) if high < 40 * low else (1, 3) if high < 300 * low else (1,)
        ticks = [factor * 10.0**power for power in range(-3, 9) for factor in factors]
        return Axis(f"{chart.x_label} (log scale)", low, high, _labelled(ticks, low, high), is_log=True)
    return _linear_axis(chart.x_label, [0] * chart.from_zero + values, 5)


def _linear_axis(label: str, values: Sequence[float], ticks: int) -> Axis:
    from matplotlib.ticker import MaxNLocator  # by need: printing a score should not wait for it

    margin = 0.04 * (max(values) - min(values)) or 0.1
    low, high = min(values) - margin, max(values) + margin
    return Axis(label, low, high, _labelled(MaxNLocator(ticks, steps=[1, 2, 5, 10]).tick_values(low, high), low, high))


def _labelled(ticks: Sequence[float], low: float, high: float) -> dict[float, str]:
    from matplotlib.ticker import EngFormatter

    inside = [round(float(tick), 9) + 0.0 for tick in ticks if low <= tick <= high]
    return {tick: EngFormatter(sep="")(tick) if tick >= 1000 else f"{tick:g}" for tick in inside}
