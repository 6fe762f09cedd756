"""A result as one web page that needs no other file and runs no script."""

import base64
from importlib.resources import files

from schwimmen_agents.evaluation.output import wording
from schwimmen_agents.evaluation.results import Duel, Result, Tournament
from schwimmen_agents.evaluation.stats.intervals import Estimate
from schwimmen_agents.reporting.text import printable
from schwimmen_env.support.files import FilePath, write_whole


def write_report(result: Result, path: FilePath) -> None:
    """The plots are there if the result was made with `habits=True`."""
    import jinja2

    from schwimmen_agents.evaluation.output.plots import FEW_CHANCES, habit_plots

    templates = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters.update(printable=printable, base64=lambda data: base64.b64encode(data).decode())
    template = templates.from_string(files(__package__).joinpath("report.html.jinja").read_text("utf-8"))
    ratings = result.ratings if isinstance(result, Tournament) else {}
    page = template.render(
        result=result,
        kind=type(result).__name__,
        wording=wording,
        names=list(ratings or result.habits),
        bars=_bars(ratings),
        scores={result.player: result} if isinstance(result, Duel) else result.scores,
        habit_plots=habit_plots,
        few_chances=FEW_CHANCES,
    )
    write_whole(path, page)


def _bars(ratings: dict[str, Estimate]) -> dict[str, list[float]]:
    """Each rating's low end, mean and high end, in percent of the width that they all span."""
    ends = [end for rating in ratings.values() for end in (rating.low, rating.high)]
    lowest, highest = min(ends, default=0.0), max(ends, default=0.0)
    return {
        name: [round(2 + 96 * (value - lowest) / (highest - lowest or 1), 2) for value in (it.low, it.mean, it.high)]
        for name, it in ratings.items()
    }
