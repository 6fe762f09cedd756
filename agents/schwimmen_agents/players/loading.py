"""Turns a player's name into a player. Modules are imported by need, since only networks want PyTorch."""

import os
from pathlib import Path
from typing import TypeAlias

from schwimmen_env.errors import InputError, one_of, unknown
from schwimmen_env.files import FilePath
from schwimmen_env.players import Player, rule_player

PlayerLike: TypeAlias = Player | FilePath

BUILT_IN = ("random", "greedy", "counter", "search", "champion")
CHAMPION_VERSIONS = ("1",)
"""`champion:N` never changes, and `champion` is the last of them."""


def load_player(player: PlayerLike, seed: int | None = None, likeliest: bool = False) -> Player:
    """A player by name, run folder, checkpoint, SB3 `.zip` or `module:Class`. A Player is returned as it is.

    `seed` fixes the sampling of its `act`. With `likeliest`, a trained player takes its likeliest move.
    """
    if not isinstance(player, str | os.PathLike):
        if isinstance(player, Player) and not isinstance(player, type):
            return player
        raise InputError(f"a player is a name, a path or an object with an act method, not {player!r}")
    name = os.fspath(player)
    if isinstance(player, str) and name.partition(":")[0].strip().lower() in BUILT_IN:
        return _built_in(name.strip().lower(), seed, likeliest)
    path = Path(name).expanduser()
    if path.suffix.lower() == ".zip":
        from schwimmen_agents.players.sb3_zip import load_sb3_zip

        return load_sb3_zip(path, seed, likeliest)
    if name and path.exists():
        return _trained(path, name, seed, likeliest)
    if ":" in name and not path.drive:
        from schwimmen_agents.players.imported import import_player

        return import_player(name, seed)
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"player {name!r}: there is no such file or folder")
    raise InputError(f"{unknown('player', name, BUILT_IN)}, or give a run folder, a file or module:Class")


def _built_in(name: str, seed: int | None, likeliest: bool) -> Player:
    kind, colon, version = name.partition(":")
    if kind == "champion":
        version = one_of("champion version", version, CHAMPION_VERSIONS) if colon else CHAMPION_VERSIONS[-1]
        return _trained(Path(__file__).parent / "champions" / f"{version}.safetensors", name, seed, likeliest)
    if name == "counter":
        from schwimmen_agents.players.counter import CounterPlayer

        return CounterPlayer()
    if name == "search":
        from schwimmen_agents.players.search import SearchPlayer

        return SearchPlayer(load_player("champion"), seed=seed)
    return rule_player(name, seed)


def _trained(path: Path, name: str, seed: int | None, likeliest: bool) -> Player:
    from schwimmen_agents.players.checkpoints import load_network
    from schwimmen_agents.players.neural import NeuralPlayer

    return NeuralPlayer(load_network(path), name, seed, likeliest)
