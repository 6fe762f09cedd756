"""`schwimmen replay`."""

import argparse

from schwimmen_agents.cli.flags import Commands, check_files
from schwimmen_agents.cli.play import DEFAULT_PLAYER, add_web_flags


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
    from schwimmen_agents.play.replay import Replay, nth_record
    from schwimmen_agents.play.terminal.replay import watch_in_terminal
    from schwimmen_agents.play.web.lobby import Lobby
    from schwimmen_agents.play.web.record_file import RecordFile
    from schwimmen_agents.play.web.server import listen, serve
    from schwimmen_env.errors import InputError, whole_number
    from schwimmen_env.records import Record, read_records
    from schwimmen_env.render.picture import write_gif

    if arguments.check + arguments.web + (arguments.gif is not None) > 1:
        raise InputError("choose one of --check, --gif and --web")
    check_files(arguments, [arguments.coach], gif=arguments.gif)
    number = 1 if arguments.game is None else arguments.game
    if arguments.after is not None and (arguments.check or arguments.gif is not None):
        raise InputError("--after goes with neither --check nor --gif")
    first_round = 1 if arguments.round is None else arguments.round

    def start(record: Record) -> int:
        moves = len(Replay(record, None).frames(first_round)) - 1 if arguments.after else 0
        return whole_number("--after", arguments.after or 0, 0, moves)

    if arguments.web:
        with listen(arguments.port) as listener:
            file = RecordFile(arguments.file, number, first_round, arguments.seat)
            options, file.move = file.record(number).options, start(file.record(number))
            serve(Lobby(options, [], load_coach(arguments.coach or DEFAULT_PLAYER), file=file), listener)
        return
    games = read_records(arguments.file)  # read once, since it may be a pipe
    record = next(games) if arguments.game is None else nth_record(arguments.file, number)
    if arguments.gif is not None:
        print(f"Saved {write_gif(arguments.gif, record, arguments.seat, arguments.round)} frames to {arguments.gif}")
    else:
        if not arguments.check:
            replay = Replay(record, load_coach(arguments.coach) if arguments.coach else None, arguments.seat)
            if not watch_in_terminal(replay.frames(arguments.round), start(record)):
                return
        if arguments.game is None:
            print(f"Checked against the rules: {1 + sum(1 for _ in games):,} game(s), all sound.")
        else:
            print(f"Checked against the rules: game {number:,} is sound.")
