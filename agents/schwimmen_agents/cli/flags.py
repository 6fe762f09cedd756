"""The flags that several commands share."""

import argparse
import json
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from schwimmen_agents.players import PlayerLike

Commands: TypeAlias = "argparse._SubParsersAction[Any]"

PLAYER_HELP = (
    "random, greedy, greedy:K, counter, search, champion, a run folder, a checkpoint, an SB3 .zip, "
    "an .onnx file, or module:Class"
)
_PAGE = rb"\s*<!doctype html>.*<title>Schwimmen: "
_KINDS = {
    ("eval", "csv"): ("table of scores", rb'"measure","player",', ()),
    ("eval", "report"): ("report of eval", _PAGE + rb"(duel|tournament|mixed table)<", ("jinja2", "matplotlib")),
    ("analyze", "report"): ("report of analyze", _PAGE + rb"(analysis|position)", ("jinja2",)),
    ("replay", "gif"): ("GIF", rb"GIF8", ("PIL",)),
}
"""By command and flag: what the output is, how such a file begins, and the libraries that it takes to write one."""


def add_game_flags(parser: argparse.ArgumentParser, players: int = 2, episode: str = "round") -> None:
    """`--players`, `--episode`, `--rules` and `--reward`."""
    parser.add_argument("--players", type=int, default=players, metavar="N", help=f"seats, 2 to 9 (default: {players})")
    parser.add_argument("--episode", default=episode, help=f"round or match (default: {episode})")
    parser.add_argument("--rules", default="standard", help="a preset or a TOML file of rules (default: standard)")
    parser.add_argument("--reward", default="win", help="in a match: win or lives (default: win)")


def check_files(arguments: argparse.Namespace, players: Iterable[str | None], **outputs: str | None) -> None:
    """Before the work: refuse an output that cannot be written, or would replace an input or a file of another kind.

    `outputs` are given by their flags' names. The inputs are the `players`' files, and those of the shared flags.
    """
    from schwimmen_agents.players.loading import player_files
    from schwimmen_env.rules import PRESETS
    from schwimmen_env.support.files import check_kind, check_outputs

    given = vars(arguments)
    rules = None if (given.get("rules") or "").strip().lower() in PRESETS else given.get("rules")
    inputs = [file for name in players for file in player_files(name or "")]
    check_outputs(outputs.values(), [*inputs, rules, given.get("vec_normalize"), given.get("file")])
    for (command, flag), (kind, beginning, libraries) in _KINDS.items():
        if command == arguments.command and outputs.get(flag) is not None:
            check_kind(outputs[flag], kind, beginning)
            for library in libraries:
                import_module(library)


def add_seed_flag(parser: argparse.ArgumentParser, default: int | None = 0) -> None:
    """`--seed`."""
    parser.add_argument(
        "--seed", type=int, default=default, help=f"(default: {'random' if default is None else default})"
    )


def add_trust_flags(parser: argparse.ArgumentParser) -> None:
    """`--trust` and `--vec-normalize`."""
    parser.add_argument("--trust", action="store_true", help="load a .zip through SB3, which runs code from the file")
    parser.add_argument("--vec-normalize", metavar="F", help="with --trust: the statistics of the first .zip")


def trusted_players(names: Sequence[str], arguments: argparse.Namespace) -> list["PlayerLike"]:
    """The names, but with `--trust` each `.zip` loaded."""
    from schwimmen_agents.players.loading import is_sb3_file, load_player
    from schwimmen_env.errors import InputError

    zips = [name for name in dict.fromkeys(names) if arguments.trust and is_sb3_file(name)]
    if arguments.vec_normalize is not None and not zips:
        raise InputError("--vec-normalize goes with an SB3 .zip and --trust, since reading it runs code from the file")
    statistics, deterministic = (
        dict.fromkeys(zips[:1], arguments.vec_normalize),
        "deterministic" in arguments and arguments.deterministic,
    )
    loaded = {
        name: load_player(name, 0, deterministic, trust=True, vec_normalize=statistics.get(name)) for name in zips
    }
    return [loaded.get(name, name) for name in names]


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    """`--json`."""
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of text")


def print_json(value: dict[str, Any]) -> None:
    """The one object that `--json` promises."""
    print(json.dumps(value, allow_nan=False))
