"""A result as CSV: a row for each figure."""

import csv
import io

from schwimmen_agents.evaluation.results import Duel, MixedTable, Result
from schwimmen_agents.evaluation.stats.intervals import Estimate
from schwimmen_agents.reporting.text import printable
from schwimmen_env.rules import rules_name
from schwimmen_env.support.files import FilePath, write_whole

_HEADER = (
    *("measure", "player", "opponent", "mean", "low", "high"),
    *("games", "num_players", "rules", "episode", "reward", "seed", "control_variate"),
)


def write_csv(result: Result, path: FilePath) -> None:
    """`measure` is `return` or `rating`. A row's `games` are those that its figure rests on."""
    options = result.options
    shared = (options.num_players, rules_name(options.rules), options.episode, options.reward, result.seed)
    stream = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons still finds each name in one cell.
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_HEADER)
    for measure, player, opponent, it in _figures(result):
        games = result.games if measure == "rating" else result.deals * options.num_players
        names = (_as_text(player), _as_text(opponent))
        writer.writerow((measure, *names, it.mean, it.low, it.high, games, *shared, int(bool(result.baselines))))
    write_whole(path, stream.getvalue())


def _figures(result: Result) -> list[tuple[str, str, str, Estimate]]:
    if isinstance(result, Duel):
        return [("return", result.player, result.opponent, result)]
    if isinstance(result, MixedTable):
        return [("return", name, "", score) for name, score in result.scores.items()]
    returns = [("return", player, opponent, score) for (player, opponent), score in result.scores.items()]
    return returns + [("rating", name, "", rating) for name, rating in result.ratings.items()]


def _as_text(name: str) -> str:
    """A spreadsheet would run a cell that begins like a formula. An apostrophe makes it text."""
    text = printable(name)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
