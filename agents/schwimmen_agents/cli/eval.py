"""`schwimmen eval`."""

import argparse
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

from schwimmen_agents.cli import flags

if TYPE_CHECKING:
    from schwimmen_agents.evaluation.results import Result

_PASSED_ON = (
    *("rules", "episode", "reward", "seed", "games", "precision", "seconds"),
    *("control_variate", "baseline", "rollouts", "deterministic", "record", "batch_size"),
)


def add_parser(commands: flags.Commands) -> None:
    parser = commands.add_parser(
        "eval",
        help="score players against each other",
        description="Two players fight a duel, and more a tournament. One run folder alone is a tournament of its "
        "checkpoints; any other single player meets greedy.",
    )
    parser.add_argument("names", nargs="+", metavar="PLAYER", help=flags.PLAYER_HELP)
    parser.add_argument("--checkpoints", action="store_true", help="each run folder enters with all its checkpoints")
    parser.add_argument("--mixed", action="store_true", help="seat all the players at one table, clockwise")
    parser.add_argument("--shuffle-seats", action="store_true", help="with --mixed: a new order for each deal")
    parser.add_argument("--deterministic", action="store_true", help="trained players take their most probable move")
    flags.add_trust_flags(parser)
    flags.add_game_flags(parser)
    flags.add_seed_flag(parser)

    size = parser.add_argument_group("how many games").add_mutually_exclusive_group()
    size.add_argument(
        "--games", type=int, metavar="N", help="(default: 100000; in a tournament 20000 for each pairing)"
    )
    size.add_argument("--precision", type=float, metavar="P", help="enough for intervals of plus or minus P")
    size.add_argument("--seconds", type=float, metavar="S", help="as many as fit in about S seconds")

    slow = parser.add_argument_group("for slow players")
    slow.add_argument("--control-variate", action="store_true", help="take out the luck of the cards: fewer games")
    slow.add_argument(
        "--baseline", metavar="PLAYER", help="its fast baseline policy (default: the best of three in a pilot)"
    )
    slow.add_argument("--rollouts", type=int, metavar="N", help="its rollouts for a decision (default: 16)")
    slow.add_argument("--batch-size", type=int, metavar="N", help="games played side by side")

    output = parser.add_argument_group("output")
    output.add_argument("--habits", action="store_true", help="also print how each player plays")
    output.add_argument("--csv", metavar="F", help="write the figures as CSV")
    output.add_argument("--report", metavar="F", help="write one self-contained HTML page, with plots")
    output.add_argument("--record", metavar="F", help="save the games as JSON Lines, for `schwimmen replay`")
    flags.add_json_flag(parser)
    parser.set_defaults(run=run, players=None)


def run(arguments: argparse.Namespace) -> None:
    from schwimmen_agents.evaluation.output import result_text, write_csv, write_report

    outputs = {flag: getattr(arguments, flag) for flag in ("csv", "report", "record")}
    flags.check_files(arguments, [*arguments.names, arguments.baseline], **outputs)
    result: Result | None = None
    try:
        with redirect_stdout(sys.stderr):  # a player's own prints must not get into the result
            result = _evaluate(arguments)
        if arguments.csv is not None:
            write_csv(result, arguments.csv)
        if arguments.report is not None:
            write_report(result, arguments.report)
    except BaseException as error:
        result = getattr(error, "finished", result)
        raise
    finally:  # neither a player's error nor a full disk may cost the score
        if result and arguments.json:
            flags.print_json(result.to_dict())
        elif result:
            print(result_text(result, arguments.habits))


def _evaluate(arguments: argparse.Namespace) -> "Result":
    from schwimmen_agents.evaluation import evaluate, mixed_table, tournament
    from schwimmen_agents.reporting.progress import games_progress
    from schwimmen_env.errors import InputError

    names = arguments.names
    by_checkpoint = arguments.checkpoints or (len(names) == 1 and _is_run(names[0]))
    if by_checkpoint:
        from schwimmen_agents.nn.checkpoints import run_checkpoints

        names = [str(each) for name in names for each in (run_checkpoints(name) if _is_run(name) else [name])]
    if arguments.shuffle_seats and not arguments.mixed:
        raise InputError("--shuffle-seats goes with --mixed")
    if arguments.mixed and arguments.players not in (None, len(names)):
        raise InputError(f"--mixed takes a player for each of the {arguments.players} seats, not {len(names)}")
    given: dict[str, Any] = {name: value for name in _PASSED_ON if (value := getattr(arguments, name)) is not None}
    given["habits"] = arguments.habits or arguments.report is not None
    players = flags.trusted_players(names, arguments)
    seats = 2 if arguments.players is None else arguments.players
    with games_progress() as given["progress"]:
        if arguments.mixed:
            return mixed_table(players, shuffle_seats=arguments.shuffle_seats, **given)
        if by_checkpoint or len(names) > 2:
            return tournament(players, seats, **given)
        return evaluate(players[0], players[1] if len(names) == 2 else "greedy", seats, **given)


def _is_run(name: str) -> bool:
    from schwimmen_agents.players.loading import BUILT_IN
    from schwimmen_env.support.files import as_path

    return name not in BUILT_IN and bool(name) and as_path(name).is_dir()
