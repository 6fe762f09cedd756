"""`schwimmen solve`."""

import argparse
import shlex

from schwimmen_agents.cli.flags import Commands, add_json_flag, check_files, print_json


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser(
        "solve",
        help="compute an equilibrium of a small heads-up round",
        description="Run CFR on all cores until the first limit is reached. The same command goes on where it stopped.",
    )
    parser.add_argument("--rules", default="mini", help="tiny, mini or a TOML file of small rules (default: mini)")
    parser.add_argument("--out", required=True, metavar="F", help="the solution, which is a player; its plot is F.png")
    parser.add_argument(
        "--exploitability", type=float, metavar="E", help="stop at this (default, if there is no other limit: 0.001)"
    )
    parser.add_argument("--seconds", type=float, metavar="S", help="stop after this long")
    parser.add_argument("--iterations", type=int, metavar="N", help="stop after this many more")
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from dataclasses import asdict

    from schwimmen_agents.reporting.text import printable
    from schwimmen_agents.solving.cfr.solver import plot_path, solve

    check_files(arguments, [], out=arguments.out)
    limits = {name: getattr(arguments, name) for name in ("exploitability", "seconds", "iterations")}
    solution = solve(arguments.rules, arguments.out, **limits, progress=True)
    last, plot = solution.curve[-1], str(plot_path(arguments.out)) if plot_path(arguments.out).is_file() else None
    if arguments.json:
        stored = {"states": len(solution.keys) - 1, "out": arguments.out, "plot": plot, "rules": asdict(solution.rules)}
        print_json({**last._asdict(), **stored})
        return
    check = shlex.join(["schwimmen", "exploit", arguments.out, "--exact", "--rules", arguments.rules])
    spent, error = f"{last.iterations:,} iterations in {last.seconds:.0f} s", 2 * last.exploitability
    print(f"Exploitability {last.exploitability:.6f} (exact), after {spent}.")
    print(f"The dealer wins {last.value:+.6f} a round, within {error:.6f} of the game's value.")
    print(printable((f"The plot is {plot}. " if plot else "") + f"For a check by another method: {check}"))
