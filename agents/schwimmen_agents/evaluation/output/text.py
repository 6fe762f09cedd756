"""A result for the terminal."""

from schwimmen_agents.evaluation.output import wording
from schwimmen_agents.evaluation.output.wording import figures
from schwimmen_agents.evaluation.results import Duel, MixedTable, Result, Tournament
from schwimmen_agents.reporting.text import aligned

_PLAYERS_SIDE_BY_SIDE = 3


def result_text(result: Result, habits: bool = True) -> str:
    """Tables in plain text. Nothing is cut to fit a width."""
    if isinstance(result, Duel):
        parts = [_duel(result)]
    elif isinstance(result, MixedTable):
        rows = [(name, *figures(score)) for name, score in result.scores.items()]
        parts = [aligned([("Player", f"Return per {result.options.episode}", "95% interval"), *rows])]
    else:
        parts = [_ratings(result), _cross_table(result)]
    parts.append("\n".join(wording.conditions(result)))
    names = list(result.habits) if habits else []
    for start in range(0, len(names), _PLAYERS_SIDE_BY_SIDE):
        columns = {name: wording.habit_figures(result.habits[name]) for name in names[start:][:_PLAYERS_SIDE_BY_SIDE]}
        lines = [(habit, *(column[habit] for column in columns.values())) for habit in columns[names[start]]]
        parts.append(aligned([("How they play", *columns), *lines]))
    return "\n\n".join(parts)


def _duel(duel: Duel) -> str:
    header = ("Player", "Against", f"Return per {duel.options.episode}", "95% interval")
    return f"{aligned([header, (duel.player, duel.opponent, *figures(duel))], 2)}\n\n{wording.verdict(duel)}"


def _ratings(result: Tournament) -> str:
    rows = [
        (str(rank), name, *wording.rating_figures(rating))
        for rank, (name, rating) in enumerate(result.ratings.items(), 1)
    ]
    return aligned([("#", "Player", "Rating", "95% interval"), *rows], 2)


def _cross_table(result: Tournament) -> str:
    names = list(result.ratings)
    rows = [["#", "Player", *(f"against {rank}" for rank in range(1, len(names) + 1))]]
    for rank, name in enumerate(names, 1):
        scores = [result.scores.get((name, other)) for other in names]
        cells = [f"{it.mean:+.3f} +-{max(it.high - it.mean, it.mean - it.low):.3f}" if it else "" for it in scores]
        rows.append([str(rank), name, *cells])
    return f"Return per {result.options.episode}, with the 95% interval:\n{aligned(rows, 2)}"
