"""A result as one web page."""

from schwimmen_agents.evaluation.output import wording
from schwimmen_agents.evaluation.output.text import habit_table, scores
from schwimmen_agents.evaluation.results import Duel, MixedTable, Result, Tournament
from schwimmen_agents.reporting.page import Note, Section, write_page
from schwimmen_env.support.files import FilePath

_TITLES = {Duel: "duel", Tournament: "tournament", MixedTable: "mixed table"}


def write_report(result: Result, path: FilePath) -> None:
    """Write a page that needs no other file. The plots are there if the result was made with `habits=True`."""
    from schwimmen_agents.evaluation.output.plots import NOTE, habit_plots

    shown = {name: result.habits[name] for name in wording.with_habits(result)}
    players = [
        Section(name, [habit_table(result, {name: ""}), *habit_plots(habits, list(shown.values()))], is_open=rank < 3)
        for rank, (name, habits) in enumerate(shown.items())
    ]
    habits = [Section("How they play", [Note(f"{wording.habit_games(result)} {NOTE}"), *players])] if players else []
    write_page(path, _TITLES[type(result)], [*scores(result, on_page=True), *habits])
