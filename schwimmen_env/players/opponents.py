"""Turns an environment's `opponent` into a player. The game imports no agents: an entry point finds their loader."""

from functools import cache
from importlib.metadata import entry_points
from typing import Any

from schwimmen_env.errors import InputError
from schwimmen_env.players.baselines import rule_player
from schwimmen_env.players.protocol import Player


def as_opponent(opponent: Any) -> Player:
    """A Player as it is; else whatever `schwimmen_agents.load_player` takes, such as a name, a file or a model."""
    if isinstance(opponent, Player) and not isinstance(opponent, type):
        return opponent
    if isinstance(opponent, str) and opponent.partition(":")[0].strip().lower() in ("random", "greedy"):
        return rule_player(opponent)
    player: Player = entry_point("load_player")(opponent)
    return player


@cache
def entry_point(name: str) -> Any:
    """What pyproject.toml lists under `schwimmen.players`: a maker of players from a layer that we may not import."""
    for entry in entry_points(group="schwimmen.players", name=name):
        return entry.load()
    raise InputError("this player needs the package to be installed, in this version: in a clone, run pip install .")
