"""The plots of the players' habits, as SVG. No user's text goes into them."""

from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from schwimmen_agents.evaluation.habits import Habits, Rate, pooled
from schwimmen_agents.reporting.page import Block, Note, Picture, Section
from schwimmen_agents.reporting.plots import picture
from schwimmen_agents.reporting.text import printable

FEW_CHANCES = 20
_NOTE = f"A pale mark rests on fewer than {FEW_CHANCES} chances. Three of a kind is drawn at 30."
_LAST_TURN = 8
_BLUE, _PALE = "#2a62a8", "#b9cde8"


def habit_plots(players: dict[str, Habits]) -> list[Block]:
    """A section for each kind of plot, with the players side by side on one scale."""
    everyone = list(players.values())
    kinds: dict[str, Callable[[Axes, Habits], None]] = {
        "Knock rate, by score and own turn": _knocks,
        "How often its knock loses": lambda axes, own: _rates(axes, own.lost_knocks, "score at the knock"),
        "Keep rate as dealer": lambda axes, own: _rates(axes, own.keeps, "score of the hand dealt"),
        "Share of its rounds, by length": lambda axes, own: _lengths(axes, own, everyone),
        "Return by seat, with the 95% interval": lambda axes, own: _seats(axes, own, everyone),
    }
    plots = {title: [_plot(name, draw, own) for name, own in players.items()] for title, draw in kinds.items()}
    return [Note(_NOTE), *(Section(title, row, is_open=True) for title, row in plots.items())]


def _plot(name: str, draw: Callable[[Axes, Habits], None], habits: Habits) -> Picture:
    svg = picture(lambda figure: draw(figure.add_axes((0.17, 0.19, 0.8, 0.77)), habits), 4.2, 2.6, "svg")
    return Picture(printable(name), svg)


def _by_whole_score(rates: dict[float, Rate]) -> dict[int, Rate]:
    """Three of a kind, at 30.5, goes with 30."""
    wholes = sorted({int(score) for score in rates})
    return {whole: pooled(rate for score, rate in rates.items() if int(score) == whole) for whole in wholes}


def _knocks(axes: Axes, habits: Habits) -> None:
    counts = np.zeros((2, _LAST_TURN, 33))
    for (turn, score), rate in habits.knocks.items():
        counts[:, min(turn, _LAST_TURN) - 1, int(score)] += rate.count, rate.chances
    shares = np.ma.masked_where(counts[1] == 0, counts[0] / np.maximum(counts[1], 1))
    opacity: Any = np.where(counts[1] < FEW_CHANCES, 0.35, 1.0)
    edges = np.arange(34) - 0.5, np.arange(_LAST_TURN + 1) + 0.5
    mesh = axes.pcolormesh(*edges, shares, vmin=0, vmax=1, cmap="viridis", alpha=opacity, rasterized=True)
    axes.set(xlim=(7.5, 30.5), xlabel="score", ylabel="own turn")
    axes.set_yticks(range(1, _LAST_TURN + 1), [*map(str, range(1, _LAST_TURN)), f"{_LAST_TURN}+"])
    scale = matplotlib.cm.ScalarMappable(mesh.norm, mesh.cmap)
    axes.figure.colorbar(scale, ax=axes, format=PercentFormatter(1), fraction=0.16, pad=0.03)


def _rates(axes: Axes, rates: dict[float, Rate], label: str) -> None:
    by_score = _by_whole_score(rates)
    shares = [rate.count / rate.chances for rate in by_score.values()]
    colours = [_PALE if rate.chances < FEW_CHANCES else _BLUE for rate in by_score.values()]
    # A dot on each stem tells a rate of 0 from a score that never came up.
    axes.vlines(list(by_score), 0, shares, colors=colours, linewidth=2)
    axes.scatter(list(by_score), shares, s=16, c=colours, clip_on=False, zorder=3)
    axes.set(xlim=(7, 33), ylim=(0, 1.02), xlabel=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", alpha=0.25)


def _lengths(axes: Axes, habits: Habits, everyone: Sequence[Habits]) -> None:
    lengths = [other.round_lengths for other in everyone]
    longest, highest = max(map(max, lengths)), max(max(own.values()) / sum(own.values()) for own in lengths)
    rounds = np.array(list(habits.round_lengths.values()))
    axes.bar(list(habits.round_lengths), rounds / rounds.sum(), color=_BLUE)
    axes.set(xlim=(-1, longest + 1), ylim=(0, 1.05 * highest), xlabel="turns of all seats")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _seats(axes: Axes, habits: Habits, everyone: Sequence[Habits]) -> None:
    reach = 1.1 * max(max(-score.low, score.high) for other in everyone for score in other.by_seat)
    seats = range(len(habits.by_seat))
    errors = np.array([(score.mean - score.low, score.high - score.mean) for score in habits.by_seat]).T
    axes.bar(seats, [score.mean for score in habits.by_seat], 0.5, yerr=errors, color=_PALE, ecolor=_BLUE, capsize=4)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set_xticks(seats, ["dealer" if len(seats) < 7 else "0", *(f"+{seat}" for seat in seats[1:])])
    axes.set(xlim=(-0.7, len(seats) - 0.3), ylim=(-reach, reach), xlabel="seat, clockwise from the first dealer")
