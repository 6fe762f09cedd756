"""`schwimmen replay`."""

import argparse

from schwimmen_agents.cli.flags import Commands, check_files
from schwimmen_agents.cli.play import DEFAULT_PLAYER, add_web_flags, refuse


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser(
        "replay",
        help="step through a record, and check it against the rules",
        description="Step through the first game of a record file, then check all of them against the rules.",
    )
    parser.add_argument("file", metavar="F.jsonl")
    parser.add_argument("--game", type=int, metavar="N", help="show and check only this game, counted from 1")
    parser.add_argument("--round", type=int, metavar="N", help="show only this round, counted from 1")
    parser.add_argument("--after", type=int, metavar="N", help="begin after the round's first N moves")
    parser.add_argument("--seat", type=int, metavar="N", help="show what this seat saw, from 0 (default: open cards)")
    parser.add_argument("--coach", metavar="PLAYER", help="show this player's probabilities (--web: champion)")
    parser.add_argument("--check", action="store_true", help="show nothing, only check")
    parser.add_argument("--gif", metavar="OUT", help="save the game as an animated picture")
    add_web_flags(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from schwimmen_agents.play.advice import load_coach
    from schwimmen_agents.play.replay import Replay, check_move
    from schwimmen_agents.play.terminal.replay import watch_in_terminal
    from schwimmen_agents.play.web.lobby import Lobby
    from schwimmen_agents.play.web.record_file import RecordFile
    from schwimmen_agents.play.web.server import listen, serve
    from schwimmen_env.errors import InputError, whole_number
    from schwimmen_env.records import read_records

    if arguments.check + arguments.web + (arguments.gif is not None) > 1:
        raise InputError("choose one of --check, --gif and --web")
    if arguments.check:
        refuse(arguments, "does not go with --check, which shows nothing", "round", "after", "seat", "coach")
    if arguments.gif is not None:
        refuse(arguments, "does not go with --gif", "after", "coach")
    check_files(arguments, [arguments.coach], gif=arguments.gif)
    number = 1 if arguments.game is None else whole_number("the game", arguments.game, 1, 10**9)
    if arguments.web:
        with listen(arguments.port) as listener:
            first_round = 1 if arguments.round is None else arguments.round
            file = RecordFile(arguments.file, arguments.game, first_round, arguments.after or 0, arguments.seat)
            coach = load_coach(arguments.coach or DEFAULT_PLAYER)
            serve(Lobby(file.record(file.game).options, [], coach, file=file), listener)
        return
    refuse(arguments, "goes with --web", "port")
    games = read_records(arguments.file, skip=number - 1)  # read once, since it may be a pipe
    if (record := next(games, None)) is None:
        raise InputError(f"{arguments.file} has no whole game {number:,}: --check counts its games")
    if arguments.gif is not None:
        from schwimmen_env.render.picture import write_gif

        print(f"Saved {write_gif(arguments.gif, record, arguments.seat, arguments.round)} frames to {arguments.gif}")
        return
    if not arguments.check:
        replay = Replay(record, load_coach(arguments.coach) if arguments.coach else None, arguments.seat)
        frames = replay.frames(arguments.round)
        if not watch_in_terminal(frames, check_move(frames, arguments.after or 0)):
            return
    if arguments.game is None:
        print(f"Checked against the rules: {1 + sum(1 for _ in games):,} game(s), all sound.")
    else:
        print(f"Checked against the rules: game {number:,} is sound.")
