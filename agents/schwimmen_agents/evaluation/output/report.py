"""A result as one web page."""

from schwimmen_agents.evaluation.output.text import habit_table, scores
from schwimmen_agents.evaluation.results import Duel, MixedTable, Result, Tournament
from schwimmen_agents.reporting.page import Note, Section, write_page
from schwimmen_env.support.files import FilePath

_TITLES = {Duel: "duel", Tournament: "tournament", MixedTable: "mixed table"}


def write_report(result: Result, path: FilePath) -> None:
    """Write a page that needs no other file. The plots are there if the result was made with `habits=True`."""
    from schwimmen_agents.evaluation.output.plots import NOTE, habit_plots

    ranked = result.ratings if isinstance(result, Tournament) else result.habits
    players = [
        Section(name, [habit_table(result, [name], [""]), *habit_plots(result.habits[name])], is_open=rank < 3)
        for rank, name in enumerate(ranked)
        if name in result.habits
    ]
    habits = [Section("How they play", [Note(NOTE), *players])] if players else []
    write_page(path, _TITLES[type(result)], [*scores(result), *habits])
