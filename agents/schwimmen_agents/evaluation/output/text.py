"""A result as tables, which the terminal and the page share."""

from schwimmen_agents.evaluation.output import wording
from schwimmen_agents.evaluation.results import Duel, MixedTable, Result, Tournament
from schwimmen_agents.evaluation.stats.intervals import Estimate
from schwimmen_agents.reporting.page import Block, Cell, Note, Table, as_text

_PLAYERS_SIDE_BY_SIDE = 3
_STYLES = {1: "ahead", 0: "", -1: "behind"}


def result_text(result: Result, habits: bool = True) -> str:
    """Tables in plain text. Nothing is cut to fit a width."""
    names = list(result.habits) if habits else []
    groups = [names[start:][:_PLAYERS_SIDE_BY_SIDE] for start in range(0, len(names), _PLAYERS_SIDE_BY_SIDE)]
    return as_text([*scores(result, brief=True), *(habit_table(result, group, group) for group in groups)])


def scores(result: Result, brief: bool = False) -> list[Block]:
    """The scores, and how they came about. `brief` keeps a cross-table narrow."""
    header = (f"Return per {result.options.episode}", "95% interval")
    conditions = Note("\n".join(wording.conditions(result)))
    if isinstance(result, Duel):
        table = Table(("Player", "Against", *header), [(result.player, result.opponent, *_cells(result))], "", 2)
        return [table, Note(wording.verdict(result), "verdict"), conditions]
    if isinstance(result, MixedTable):
        return [Table(("Player", *header), [(name, *_cells(it)) for name, it in result.scores.items()]), conditions]
    return [_ratings(result), _cross_table(result, brief), conditions]


def habit_table(result: Result, names: list[str], headings: list[str]) -> Table:
    """A column for each of `names`."""
    columns = [wording.habit_figures(result.habits[name]) for name in names]
    return Table(("How they play", *headings), [(habit, *(own[habit] for own in columns)) for habit in columns[0]])


def _cells(score: Estimate) -> list[Cell]:
    return [Cell(figure, style=_STYLES[wording.lean(score)]) for figure in wording.figures(score)]


def _ratings(result: Tournament) -> Table:
    rows = [(str(at), name, *wording.rating_figures(it)) for at, (name, it) in enumerate(result.ratings.items(), 1)]
    bars = [(it.low, it.mean, it.high) for it in result.ratings.values()]
    return Table(("#", "Player", "Rating", "95% interval"), rows, "Ratings, in Elo points above random:", 2, bars)


def _cross_table(result: Tournament, brief: bool) -> Table:
    def cell(it: Estimate | None) -> Cell:
        if it and brief:
            return Cell(f"{it.mean:+.3f}", f"+-{max(it.high - it.mean, it.mean - it.low):.3f}")
        return Cell(*wording.figures(it, 3), _STYLES[wording.lean(it)]) if it else Cell("")

    ranks = {name: str(rank) for rank, name in enumerate(result.ratings, 1)}
    rows: list[list[str | Cell]] = [
        [ranks[name], name, *(cell(result.scores.get((name, other))) for other in ranks)] for name in ranks
    ]
    caption = f"Return per {result.options.episode} against a table of the column, with the 95% interval:"
    return Table(["#", "Player", *(f"against {rank}" for rank in ranks.values())], rows, caption, 2)
