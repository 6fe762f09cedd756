"""A result as one web page."""

from schwimmen_agents.evaluation.output import wording
from schwimmen_agents.evaluation.output.text import habit_table, scores
from schwimmen_agents.evaluation.results import Duel, MixedTable, Result, Tournament
from schwimmen_agents.reporting.page import Note, Section, headings, write_page
from schwimmen_env.support.files import FilePath

_TITLES = {Duel: "duel", Tournament: "tournament", MixedTable: "mixed table"}


def write_report(result: Result, path: FilePath) -> None:
    """Write a page that needs no other file. The plots are there if the result was made with `habits=True`."""
    from schwimmen_agents.evaluation.output.plots import habit_plots

    blocks = scores(result, on_page=True)
    if labels := headings(wording.with_habits(result)):
        plots = habit_plots({label: result.habits[name] for name, label in labels.items()})
        habits = [habit_table(result, labels), Note(wording.habit_games(result)), *plots]
        blocks.append(Section("How they play", habits))
    write_page(path, _TITLES[type(result)], blocks)
