"""Turns a player's name into a player. PyTorch and ONNX Runtime are imported only for a player that needs them."""

import os
import zipfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from schwimmen_agents.nn.checkpoints import is_policy, load_network
from schwimmen_agents.players.counter import CounterPlayer
from schwimmen_agents.players.external.models import model_player
from schwimmen_agents.players.external.modules import import_player
from schwimmen_agents.players.external.onnx_file import onnx_model
from schwimmen_agents.players.neural import NeuralPlayer
from schwimmen_agents.players.trained_on import games_of_run
from schwimmen_env.errors import InputError, one_of, unknown
from schwimmen_env.players import Player, rule_player
from schwimmen_env.players.failures import attributed_to
from schwimmen_env.players.opponents import entry_point
from schwimmen_env.players.protocol import player_name
from schwimmen_env.support.files import FilePath, as_path

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecNormalize


class Sb3Model(Protocol):
    """Any algorithm of Stable-Baselines3."""

    def get_vec_normalize_env(self) -> Any: ...


PlayerLike: TypeAlias = Player | Sb3Model | FilePath

BUILT_IN = ("random", "greedy", "counter", "search", "champion")
CHAMPION_VERSIONS = ("1", "2")
"""`champion:N` never changes, and `champion` is the last of them."""
_PUBLISHED = "published"
_RUN_FILES = (
    "config.json",
    "versions.json",
    "curve.json",
    "result.json",
    "rules.json",
    "learning_curve.png",
    "*.safetensors",
    "checkpoints/*",
    "tensorboard/*",
)


def load_player(
    player: PlayerLike,
    seed: int | None = None,
    deterministic: bool = False,
    *,
    trust: bool = False,
    vec_normalize: "VecNormalize | FilePath | None" = None,
) -> Player:
    """A player by name, run folder, checkpoint, SB3 model or `.zip`, `.onnx` file, solution or `module:Class`.

    A Player is returned as it is. `seed` fixes the sampling of its `act`. With `deterministic`, a trained player takes
    its most probable move. `trust` loads a `.zip` through SB3, which runs code from the file. `vec_normalize` is an SB3
    model's VecNormalize, or the pickle that it saved.
    """
    name = label(player)
    is_named = isinstance(player, str | os.PathLike)
    is_live = hasattr(type(player), "get_vec_normalize_env") and not isinstance(player, Player)
    if vec_normalize is not None and not (is_live or (trust and is_named and is_sb3_file(name))):
        raise InputError("vec_normalize goes with a live SB3 model, or with a .zip and trust")
    if not is_named and not is_live:
        if isinstance(player, Player) and not isinstance(player, type):
            return player
        raise InputError(f"a player is a name, a path, an SB3 model or an object with an act method, not {player!r}")
    path = as_path(name or ".")
    if isinstance(player, str) and _kind(name) == _PUBLISHED:
        path = entry_point(_PUBLISHED)(name.partition(":")[2])
    elif isinstance(player, str) and _is_built_in(name):
        return _built_in(name.strip().lower(), seed, deterministic)
    if is_named and not (name and path.exists()):
        return _imported(name, path, seed)
    if is_live:
        from schwimmen_agents.players.external.sb3_live import live_model

        read = partial(live_model, player, vec_normalize, deterministic)
    elif is_sb3_file(name) and trust:
        from schwimmen_agents.players.external.sb3_live import trusted_model

        read = partial(trusted_model, path, vec_normalize, deterministic)
    elif is_sb3_file(name):
        from schwimmen_agents.players.external.sb3_zip import zip_model

        read = partial(zip_model, path)
    elif _is_solution(path):
        solution: Player = entry_point("solution")(name)
        return solution
    elif path.suffix.lower() == ".onnx":
        read = partial(onnx_model, path)
    elif is_policy(path):
        from schwimmen_agents.players.external.mlp import policy_model

        read = partial(policy_model, path)
    else:
        trained = NeuralPlayer(load_network(path), name, seed, deterministic)
        trained.trained_on = games_of_run(path)
        return trained
    with attributed_to(name):
        return model_player(read(), name, seed, deterministic)


def label(player: PlayerLike) -> str:
    """What tables and messages call a player."""
    return os.fspath(player) if isinstance(player, str | os.PathLike) else player_name(player)


def player_files(name: str) -> list[Path]:
    """The user's files that a player's name stands for, which no output may replace."""
    if not name or _is_built_in(name):
        return []
    path = as_path(name)
    if path.is_dir():
        return [file for pattern in _RUN_FILES for file in path.glob(pattern)]
    module = name.rpartition(":")[0].strip()
    return [path, *(as_path(file) for file in (module, f"{module.replace('.', '/')}.py") if module)]


def is_sb3_file(name: str) -> bool:
    """Whether a player's name stands for a file of SB3, which adds no `.zip` to a name such as `ppo_lr0.001`."""
    path = as_path(name or ".")
    is_zip = path.suffix.lower() == ".zip" or zipfile.is_zipfile(path)
    return is_zip and not _is_built_in(name) and not _is_solution(path)


def _is_solution(path: Path) -> bool:
    """`solve` writes a zip of NumPy arrays, under any name."""
    try:
        with zipfile.ZipFile(path) as archive:
            return any(member.endswith(".npy") for member in archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False


def _kind(name: str) -> str:
    """What comes before the colon. Alone, `published` is left to a file or folder of that name."""
    kind, colon, _ = (part.strip().lower() for part in name.partition(":"))
    return "" if kind == _PUBLISHED and not colon else kind


def _is_built_in(name: str) -> bool:
    return _kind(name) in (*BUILT_IN, _PUBLISHED)


def _built_in(name: str, seed: int | None, deterministic: bool) -> Player:
    kind, colon, version = name.partition(":")
    if kind == "champion":
        version = one_of("champion version", version, CHAMPION_VERSIONS) if colon else CHAMPION_VERSIONS[-1]
        weights = load_network(Path(__file__).parent / "champions" / f"{version}.safetensors")
        return NeuralPlayer(weights, name, seed, deterministic)
    if name == "search":
        search: Player = entry_point("search")(load_player("champion"), seed=seed)
        return search
    return CounterPlayer() if name == "counter" else rule_player(name, seed)


def _imported(name: str, path: Path, seed: int | None) -> Player:
    """A name that is neither built in nor a file can only be a module's."""
    if ":" in name and not path.drive:
        return import_player(name, seed)
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"player {name!r}: there is no such file or folder")
    raise InputError(f"{unknown('player', name, BUILT_IN)}, or give a run folder, a file or module:Class")
