"""`schwimmen export`."""

import argparse

from schwimmen_agents.cli.flags import (
    Commands,
    add_json_flag,
    add_trust_flags,
    check_files,
    print_json,
    trusted_players,
)


def add_parser(commands: Commands) -> None:
    summary = "write a trained player as one ONNX file"
    parser = commands.add_parser("export", help=summary, description="Write a trained player as one ONNX file.")
    parser.add_argument("player", metavar="PLAYER", help="champion, a run folder, a checkpoint or an SB3 .zip")
    parser.add_argument("--out", required=True, metavar="F.onnx", help="the file, which is a player for every command")
    add_trust_flags(parser)
    add_json_flag(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from schwimmen_agents.players.exporting import export

    check_files(arguments, [], out=arguments.out)
    out = export(trusted_players([arguments.player], arguments)[0], arguments.out)
    if arguments.json:
        print_json({"out": str(out)})
    else:
        print(f"Saved {out}")
