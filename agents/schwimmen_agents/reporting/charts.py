"""Learning curves as data: their looks, panels and scales, which the page and the PNG share."""

import colorsys
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from schwimmen_agents.stats.intervals import Estimate

# The first six are Okabe and Ito's, which stay apart for colour-blind readers. Markers help in print.
_COLOURS = (
    "#0072B2",
    "#56B4E9",
    "#009E73",
    "#D55E00",
    "#E69F00",
    "#CC79A7",
    "#6A3D9A",
    "#1A2238",
    "#7A6A00",
    "#B0003A",
)
_MARKERS = 5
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


class Scale(NamedTuple):
    """An axis, with the label of each tick."""

    low: float
    high: float
    ticks: dict[float, str]
    is_log: bool = False

    def percent(self, value: float) -> float:
        """How far along the axis a value lies."""
        low, at, high = (math.log(end) if self.is_log else end for end in (self.low, value, self.high))
        return round(100 * (at - low) / (high - low), 2)


class Look(NamedTuple):
    colour: str
    marker: int


class Panel(NamedTuple):
    """Charts of the same curves on one scale of scores. Those without a look are other panels', and drawn in grey."""

    title: str
    charts: list[tuple[Chart, Scale]]
    y: Scale
    looks: dict[str, Look]


def panels(charts: Sequence[Chart]) -> Iterator[Panel]:
    """As many as it takes to tell the curves apart. The first chart gives the title and the names."""
    first = charts[0]
    estimates = [estimate for chart in charts for curve in chart.curves.values() for _, estimate in curve]
    scores = [score for it in estimates for score in (it.mean, it.low, it.high)]
    y = _linear([*scores, *first.baselines.values()] or [0], 6)
    scaled = [(chart, _along(chart)) for chart in charts]
    names = list(first.curves)
    count = math.ceil(len(names) / PANEL_CURVES)
    groups = [names[len(names) * at // count : len(names) * (at + 1) // count] for at in range(count)]
    looks = [
        {name: _look(place, lap) for place, name in enumerate(group) if first.curves[name]}
        for lap, group in enumerate(groups)
    ]
    drawn = [own for own in looks if own]
    for number, own in enumerate(drawn, 1):
        yield Panel(first.title + f" ({number}/{len(drawn)})" * (len(drawn) > 1), scaled, y, own)


def _look(place: int, lap: int) -> Look:
    """From panel to panel the hues turn a little and the markers move on, so that no look comes twice."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(_COLOURS[place][1:])))
    turned = colorsys.hls_to_rgb((hue - 0.037 * lap) % 1, lightness, saturation)
    return Look(f"#{bytes(round(255 * part) for part in turned).hex()}", (place + lap) % _MARKERS)


def _along(chart: Chart) -> Scale:
    places = [x for curve in chart.curves.values() for x, _ in curve] or [1]
    low, high = min(places) / 1.15, max(places) * 1.15
    if chart.may_be_log and 0 < 10 * low < high:
        factors = (1, 2, 5) if high < 40 * low else (1, 3) if high < 300 * low else (1,)
        ticks = [factor * 10.0**power for power in range(-3, 9) for factor in factors]
        return Scale(low, high, _labelled(ticks, low, high), is_log=True)
    return _linear([0] * chart.from_zero + places, 5)


def _linear(values: Sequence[float], ticks: int) -> Scale:
    from matplotlib.ticker import MaxNLocator  # by need: printing a score should not wait for it

    margin = 0.04 * (max(values) - min(values)) or 0.1
    low, high = min(values) - margin, max(values) + margin
    return Scale(low, high, _labelled(MaxNLocator(ticks, steps=[1, 2, 5, 10]).tick_values(low, high), low, high))


def _labelled(ticks: Sequence[float], low: float, high: float) -> dict[float, str]:
    from matplotlib.ticker import EngFormatter

    inside = [round(float(tick), 9) + 0.0 for tick in ticks if low <= tick <= high]
    return {tick: EngFormatter(sep="")(tick) if tick >= 1000 else f"{tick:g}" for tick in inside}
