"""`schwimmen play`."""

import argparse
from contextlib import nullcontext

from schwimmen_agents.cli.flags import PLAYER_HELP, Commands, add_game_flags, add_seed_flag, check_files

DEFAULT_PLAYER = "champion"


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser(
        "play",
        help="play against any players, in the terminal or the browser",
        description="Play a match. Each player named takes a seat; at a larger table they take several.",
    )
    parser.add_argument("names", nargs="*", metavar="PLAYER", help=f"{PLAYER_HELP} (default: {DEFAULT_PLAYER})")
    add_game_flags(parser, episode="match")
    add_seed_flag(parser, default=None)
    parser.add_argument("--watch", action="store_true", help="take no seat: watch the players, with open cards")
    parser.add_argument("--coach", metavar="PLAYER", help=f"who gives hints (default: {DEFAULT_PLAYER})")
    parser.add_argument("--no-review", action="store_true", help="in the terminal: do not say what your moves cost")
    parser.add_argument("--record", metavar="F.jsonl", help="add the finished rounds to this file (in the terminal)")
    add_web_flags(parser)
    parser.set_defaults(run=run, players=None)


def add_web_flags(parser: argparse.ArgumentParser) -> None:
    """`--web` and `--port`."""
    parser.add_argument("--web", action="store_true", help="serve a page for the browser on 127.0.0.1")
    parser.add_argument("--port", type=int, metavar="P", help="with --web; 0 takes any free one (default: 8031)")


def refuse(arguments: argparse.Namespace, why: str, *flags: str) -> None:
    """Raise if one of these flags was given, since it would have no effect."""
    from schwimmen_env.errors import InputError

    for flag in flags:
        if (value := getattr(arguments, flag.replace("-", "_"))) is not None and value is not False:
            raise InputError(f"--{flag} {why}")


def run(arguments: argparse.Namespace) -> None:
    from schwimmen_agents.play.advice import load_coach
    from schwimmen_agents.play.session import seat_players
    from schwimmen_agents.play.terminal.game import play_in_terminal
    from schwimmen_agents.play.web.lobby import Lobby
    from schwimmen_agents.play.web.server import listen, serve
    from schwimmen_env.options import game_options

    if arguments.web:
        refuse(arguments, "is for the terminal: the page has a Save button", "record")
        refuse(arguments, "is for the terminal: the page reviews your moves while Coach is on", "no-review")
    else:
        refuse(arguments, "goes with --web", "port")
        if arguments.watch:
            refuse(arguments, "does not go with --watch, where you make no move", "coach", "no-review")
    names, with_person, seed = arguments.names or [DEFAULT_PLAYER], not arguments.watch, arguments.seed
    check_files(arguments, [*names, arguments.coach], record=arguments.record)
    seats = max(len(names) + with_person, 2) if arguments.players is None else arguments.players
    options = game_options(seats, arguments.rules, arguments.episode, arguments.reward)
    with listen(arguments.port) if arguments.web else nullcontext() as listener:
        occupants, coach = seat_players(names, seats, with_person, seed), load_coach(arguments.coach or DEFAULT_PLAYER)
        if listener:
            serve(Lobby(options, occupants, coach, seed), listener)
        else:
            play_in_terminal(options, occupants, coach, seed, arguments.record, not arguments.no_review)
