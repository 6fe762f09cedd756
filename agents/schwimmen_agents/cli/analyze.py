"""`schwimmen analyze`."""

import argparse
import sys
from contextlib import redirect_stdout
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from schwimmen_agents.cli.flags import (
    PLAYER_HELP,
    Commands,
    add_game_flags,
    add_json_flag,
    add_seed_flag,
    add_trust_flags,
    check_files,
    print_json,
    trusted_players,
)
from schwimmen_agents.cli.play import refuse

if TYPE_CHECKING:
    from schwimmen_agents.evaluation.analysis import Analysis, PositionAnalysis


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser(
        "analyze",
        help="show what each decision cost, or value the moves in a position",
        description="What each decision of a player, or in a file of records, cost against the best move. With --hand: "
        "the value of each move in one position, and the players' probabilities (default: champion).",
    )
    parser.add_argument("names", nargs="*", metavar="PLAYER|RECORDS", help=f"a .jsonl file, or {PLAYER_HELP}")
    parser.add_argument("--games", type=int, metavar="N", help="(default: 1000; of records, all)")
    parser.add_argument("--name", help="in records: only this player's decisions")
    parser.add_argument("--deterministic", action="store_true", help="trained players take their most probable move")
    add_trust_flags(parser)
    add_game_flags(parser)
    add_seed_flag(parser)

    position = parser.add_argument_group("one position")
    position.add_argument("--hand", metavar="CARDS", help='as it is now: "AS KS 7H"')
    position.add_argument("--table", metavar="CARDS", help="as it is now (default: the dealer's choice)")
    position.add_argument("--moves", help='everybody\'s so far: "keep, swap 7C AH, knock" (default: the first turn)')

    judging = parser.add_argument_group("judging")
    judging.add_argument("--opponent", metavar="PLAYER", help="who plays the other seats (default: the judge)")
    judging.add_argument("--judge", metavar="PLAYER", help="who plays the seat after the move (default: champion)")
    judging.add_argument("--rollouts", type=int, metavar="N", help="for a move (default: 48; in a position 4096)")

    output = parser.add_argument_group("output")
    output.add_argument("--worst", type=int, metavar="N", help="how many decisions to show (default: 10)")
    output.add_argument("--report", metavar="F", help="write one self-contained HTML page")
    output.add_argument(
        "--record",
        metavar="F",
        help="save a player's games here (default: a new file beside the report, or analysis-N.jsonl)",
    )
    add_json_flag(parser)
    parser.set_defaults(run=run, players=None, episode=None, rules=None, reward=None)


def run(arguments: argparse.Namespace) -> None:
    from schwimmen_agents.evaluation.analysis import analysis_text, write_analysis

    named = [*arguments.names, arguments.opponent or "", arguments.judge or ""]
    check_files(arguments, named, report=arguments.report, record=arguments.record)
    result = None
    try:
        with redirect_stdout(sys.stderr):  # a player's own prints must not get into the result
            *players, opponent, judge = trusted_players(named, arguments)
            flags = {name: getattr(arguments, name) for name in ("rules", "seed", "rollouts", "deterministic")}
            flags |= {"num_players": arguments.players, "opponent": opponent or None, "judge": judge or None}
            result = (_games if arguments.hand is None else _position)(arguments, players, flags)
        if arguments.report is not None:
            write_analysis(result, arguments.report)
    except OSError as error:
        result = getattr(error, "finished", result)
        raise
    finally:  # a full disk must not cost the result
        if result and arguments.json:
            print_json(result.to_dict())
        elif result:
            print(analysis_text(result))


def _position(arguments: argparse.Namespace, players: list[Any], flags: dict[str, Any]) -> "PositionAnalysis":
    from schwimmen_agents.evaluation.analysis import analyze_position

    refuse(arguments, "does not go with --hand", "games", "name", "worst", "record", "episode", "reward")
    return analyze_position(arguments.hand, arguments.table, arguments.moves, players or ["champion"], **_given(flags))


def _games(arguments: argparse.Namespace, players: list[Any], flags: dict[str, Any]) -> "Analysis":
    from schwimmen_agents.evaluation.analysis.games import analyze, is_record_file
    from schwimmen_agents.reporting.progress import progress_bar
    from schwimmen_env.errors import InputError

    refuse(arguments, "goes with --hand", "table", "moves")
    if len(players) != 1:
        raise InputError("name one player or one file of records (and an opponent with --opponent), or give --hand")
    flags |= {name: getattr(arguments, name) for name in ("games", "name", "worst", "record", "episode", "reward")}
    fresh = None
    if is_record_file(players[0]):
        refuse(arguments, "does not go with records, which have their own", "players", "rules", "episode", "reward")
        if arguments.opponent is None:
            refuse(arguments, "goes with a player or with --opponent: in records the moves are made", "deterministic")
    elif arguments.record is None:
        fresh = flags["record"] = _new_file(arguments.report or "analysis")
    try:
        with progress_bar() as show:

            def progress(done: int, total: int | None) -> None:
                show(total and done / total, f"{done:,} of {total:,} games judged" if total else f"{done:,} played")

            return analyze(players[0], progress=progress, **_given(flags))
    except BaseException:
        if fresh and fresh.stat().st_size:
            print(f"The finished games are in {fresh}. To judge them, analyze that file with --name.")
        elif fresh:
            fresh.unlink()
        raise


def _new_file(report: str) -> Path:
    """An empty file beside the report, for the games that its replay commands open."""
    from schwimmen_env.errors import InputError
    from schwimmen_env.support.files import as_path

    for number in count(1):
        try:
            (file := as_path(report).with_name(f"{Path(report).stem}-{number}.jsonl")).touch(exist_ok=False)
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"cannot write {file}: {error.strerror}. Name another file with --record") from None
    return file


def _given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}
