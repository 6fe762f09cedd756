"""A result as CSV: a row for each figure."""

import csv

from schwimmen_agents.evaluation.results import Result
from schwimmen_agents.reporting.text import write_rows
from schwimmen_env.rules import rules_name
from schwimmen_env.support.files import FilePath

_COLUMNS = (
    *("measure", "player", "opponent", "mean", "low", "high"),
    *("games", "num_players", "rules", "episode", "reward", "seed", "control_variate"),
)


def write_csv(result: Result, path: FilePath) -> None:
    """`measure` is `return` or `rating`. A row's `games` are those that its figure rests on."""
    data = result.to_dict()
    shared = data | {"rules": rules_name(result.options.rules), "control_variate": int(data["control_variate"])}
    returns = {"measure": "return", "games": result.deals * result.options.num_players}
    rows = [shared | row | returns for row in data.get("scores", [{}])]
    rows += [shared | row | {"measure": "rating"} for row in data.get("ratings", [])]
    # Quoted, so that a spreadsheet that splits at semicolons still finds each name in one cell.
    write_rows(path, _COLUMNS, rows, quoting=csv.QUOTE_NONNUMERIC)
