"""`schwimmen soak`: play the game for a long time, and check its invariants."""

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING

from schwimmen_agents.cli.flags import Commands, add_json_flag, add_seed_flag, print_json

if TYPE_CHECKING:
    from schwimmen_env.soak import SoakReport


def add_parser(commands: Commands) -> None:
    summary = "play at random under all options, and check the game's invariants"
    parser = commands.add_parser("soak", help=summary, description=f"{summary.capitalize()}. A fault gives status 1.")
    parser.add_argument("--steps", type=int, default=10**9, metavar="N", help="batch steps (default: a billion)")
    add_seed_flag(parser)
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from schwimmen_agents.reporting.progress import progress_bar
    from schwimmen_env.soak import soak

    with progress_bar() as show:
        report = soak(
            arguments.steps, arguments.seed, lambda it: show(it.steps / arguments.steps, f"{it.steps:,} steps")
        )
    if arguments.json:
        print_json(asdict(report))
    else:
        print(_text(report))
    return 1 if report.fault else 0


def _text(report: "SoakReport") -> str:
    endings = ", ".join(f"{ending} {rounds:,}" for ending, rounds in report.endings.items())
    memory = "not measured"
    if report.memory_early and report.memory_highest:
        memory = f"{report.memory_early / 1e6:.1f} MB after a tenth, at most {report.memory_highest / 1e6:.1f} MB since"
    return "\n".join(
        [
            f"Steps:   {report.steps:,} under {report.setups:,} setups, in {report.cpu_seconds:.0f} s of CPU time",
            f"Rounds:  {sum(report.endings.values()):,}, ended by {endings}",
            f"Memory:  {memory}",
            f"FAULT:   {report.fault}" if report.fault else "No fault found.",
        ]
    )
