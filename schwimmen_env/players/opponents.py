"""Turns an environment's `opponent` into a player. The game imports no agents: an entry point finds their loader."""

import os
from collections.abc import Callable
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
    if (load_player := _loader()) is None:
        given = os.fspath(opponent) if isinstance(opponent, os.PathLike) else opponent
        raise InputError(
            f"opponent must be random, greedy, greedy:K or an object with an act method, not {given!r}. "
            "Other players need the package to be installed: in a clone, run pip install ."
        )
    return load_player(opponent)


@cache
def _loader() -> Callable[[Any], Player] | None:
    return next((entry.load() for entry in entry_points(group="schwimmen.players", name="load_player")), None)
