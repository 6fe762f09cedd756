"""The flags that several commands share."""

import argparse
import json
from typing import Any, TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[Any]"

PLAYER_HELP = (
    "random, greedy, greedy:K, counter, search, champion, a run folder, a checkpoint, an SB3 .zip, or module:Class"
)


def add_game_flags(parser: argparse.ArgumentParser, players: int = 2, episode: str = "round") -> None:
    """`--players`, `--episode`, `--rules` and `--reward`."""
    parser.add_argument("--players", type=int, default=players, metavar="N", help=f"seats, 2 to 9 (default: {players})")
    parser.add_argument("--episode", default=episode, help=f"round or match (default: {episode})")
    parser.add_argument("--rules", default="standard", help="a preset or a TOML file of rules (default: standard)")
    parser.add_argument("--reward", default="win", help="in a match: win or lives (default: win)")


def rules_file(arguments: argparse.Namespace) -> str | None:
    """The file that `--rules` names, if it is no preset."""
    from schwimmen_env.rules import PRESETS

    return None if arguments.rules.strip().lower() in PRESETS else str(arguments.rules)


def add_seed_flag(parser: argparse.ArgumentParser, default: int | None = 0) -> None:
    """`--seed`."""
    parser.add_argument(
        "--seed", type=int, default=default, help=f"(default: {'random' if default is None else default})"
    )


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    """`--json`."""
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of text")


def print_json(value: dict[str, Any]) -> None:
    """The one object that `--json` promises."""
    print(json.dumps(value, allow_nan=False))
