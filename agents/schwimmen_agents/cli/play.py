"""`schwimmen play`."""

import argparse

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
    parser.add_argument("--coach", default=DEFAULT_PLAYER, metavar="PLAYER", help="who gives hints (default: champion)")
    parser.add_argument("--no-review", action="store_true", help="in the terminal: do not say what your moves cost")
    parser.add_argument("--record", metavar="F.jsonl", help="add the finished rounds to this file (in the terminal)")
    add_web_flags(parser)
    parser.set_defaults(run=run, players=None)


def add_web_flags(parser: argparse.ArgumentParser) -> None:
    """`--web` and `--port`."""
    parser.add_argument("--web", action="store_true", help="serve a page for the browser on 127.0.0.1")
    parser.add_argument("--port", type=int, default=8031, metavar="P", help="0 takes any free one (default: 8031)")


def run(arguments: argparse.Namespace) -> None:
    from schwimmen_agents.play.advice import load_coach
    from schwimmen_agents.play.session import seat_players
    from schwimmen_agents.play.terminal.game import play_in_terminal
    from schwimmen_agents.play.web.lobby import Lobby
    from schwimmen_agents.play.web.server import listen, serve
    from schwimmen_env.errors import InputError
    from schwimmen_env.options import game_options

    names, with_person, seed = arguments.names or [DEFAULT_PLAYER], not arguments.watch, arguments.seed
    check_files(arguments, [*names, arguments.coach], record=arguments.record)
    seats = max(len(names) + with_person, 2) if arguments.players is None else arguments.players
    options = game_options(seats, arguments.rules, arguments.episode, arguments.reward)
    if not arguments.web:
        occupants = seat_players(names, seats, with_person, seed)
        play_in_terminal(options, occupants, arguments.coach, seed, arguments.record, not arguments.no_review)
    elif arguments.record:
        raise InputError("--record is for the terminal: the page has a Save button")
    else:
        with listen(arguments.port) as listener:
            occupants = seat_players(names, seats, with_person, seed)
            serve(Lobby(options, occupants, load_coach(arguments.coach), seed), listener)
