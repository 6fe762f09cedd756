"""`schwimmen train`."""

from schwimmen_agents.cli.flags import Commands


def add_parser(commands: Commands) -> None:
    commands.add_parser("train", help="train a player by self-play")
