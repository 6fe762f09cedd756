"""The picture of a run's learning curve."""

import io
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from schwimmen_agents.training.runs.folder import CurvePoint
from schwimmen_env.options import GameOptions
from schwimmen_env.rules import rules_name


def curve_picture(curve: Sequence[CurvePoint], options: GameOptions, against: str) -> bytes:
    """A PNG of the score against a player, with its 95% band."""
    figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    steps = [point.steps for point in curve]
    axes.axhline(0, color="0.5", linewidth=1)
    axes.fill_between(steps, [point.low for point in curve], [point.high for point in curve], alpha=0.25, linewidth=0)
    axes.plot(steps, [point.mean for point in curve], marker="o", markersize=3)
    title = f"{options.num_players} players, {rules_name(options.rules)}, against {against}"
    axes.set_title(title.replace("$", r"\$"), wrap=True)
    axes.set_xlabel(f"learner's decisions ({curve[-1].seconds:.0f} s in all)")
    axes.set_ylabel(f"return a {options.episode} (95% band)")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
