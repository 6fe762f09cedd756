"""Turns a player's name into a player. Modules are imported by need, since only networks want PyTorch."""

import os
from pathlib import Path
from typing import TypeAlias

from schwimmen_env.errors import InputError, unknown
from schwimmen_env.files import FilePath
from schwimmen_env.players import Player, rule_player

PlayerLike: TypeAlias = Player | FilePath

BUILT_IN = ("random", "greedy", "counter", "search", "champion")


def load_player(player: PlayerLike, seed: int | None = None, likeliest: bool = False) -> Player:
    """A player by name, run folder, checkpoint, SB3 `.zip` or `module:Class`. A Player is returned as it is.

    `seed` fixes the sampling of its `act`. With `likeliest`, a trained player takes its likeliest move.
    """
    if not isinstance(player, str | os.PathLike):
        if isinstance(player, Player) and not isinstance(player, type):
            return player
        raise InputError(f"a player is a name, a path or an object with an act method, not {player!r}")
    name = os.fspath(player)
    kind = name.partition(":")[0].strip().lower() if isinstance(player, str) else ""
    if kind in ("random", "greedy"):
        return rule_player(name, seed)
    path = Path(name).expanduser()
    if path.suffix.lower() == ".zip":
        from schwimmen_agents.players.sb3_zip import load_sb3_zip

        return load_sb3_zip(path, seed, likeliest)
    if ":" in name and not path.exists():
        from schwimmen_agents.players.imported import import_player

        return import_player(name, seed)
    raise unknown("player", name, BUILT_IN)
