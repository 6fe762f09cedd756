"""Turns a player's name into a player. PyTorch and ONNX Runtime are imported only for those that need them."""

import os
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from schwimmen_agents.players.trained_on import games_of_run
from schwimmen_env.errors import InputError, one_of, unknown
from schwimmen_env.players import Player, rule_player
from schwimmen_env.players.failures import attributed_to
from schwimmen_env.players.protocol import player_name
from schwimmen_env.support.files import FilePath, as_path

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecNormalize

    from schwimmen_agents.players.neural import NeuralPlayer


class Sb3Model(Protocol):
    """Any algorithm of Stable-Baselines3."""

    def get_vec_normalize_env(self) -> Any: ...


PlayerLike: TypeAlias = Player | Sb3Model | FilePath

BUILT_IN = ("random", "greedy", "counter", "search", "champion")
CHAMPION_VERSIONS = ("1", "2")
"""`champion:N` never changes, and `champion` is the last of them."""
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
    suffix = Path(player).suffix.lower() if isinstance(player, str | os.PathLike) else None
    if vec_normalize is not None and not (_is_sb3_model(player) or (suffix == ".zip" and trust)):
        raise InputError("vec_normalize goes with a live SB3 model, or with a .zip and trust")
    if suffix is not None and not _is_built_in(label(player)) and zipfile.is_zipfile(as_path(label(player) or ".")):
        from schwimmen_agents.solving.cfr.solution import Solution, is_solution

        if is_solution(label(player)):  # under any name
            return Solution.load(label(player))
    if suffix in (".zip", ".onnx") or _is_sb3_model(player) or (suffix == ".safetensors" and _is_policy(player)):
        return _external(player, seed, deterministic, trust, vec_normalize)
    if not isinstance(player, str | os.PathLike):
        if isinstance(player, Player) and not isinstance(player, type):
            return player
        raise InputError(f"a player is a name, a path, an SB3 model or an object with an act method, not {player!r}")
    name = os.fspath(player)
    if isinstance(player, str) and _is_built_in(name):
        return _built_in(name.strip().lower(), seed, deterministic)
    path = as_path(name or ".")
    if name and path.exists():
        trained = _trained(path, name, seed, deterministic)
        trained.trained_on = games_of_run(path)
        return trained
    if ":" in name and not path.drive:
        from schwimmen_agents.players.external.modules import import_player

        return import_player(name, seed)
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"player {name!r}: there is no such file or folder")
    raise InputError(f"{unknown('player', name, BUILT_IN)}, or give a run folder, a file or module:Class")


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


def _is_built_in(name: str) -> bool:
    return name.partition(":")[0].strip().lower() in BUILT_IN


def _is_sb3_model(player: object) -> bool:
    return hasattr(type(player), "get_vec_normalize_env") and not isinstance(player, Player)


def _is_policy(player: Any) -> bool:
    from schwimmen_agents.nn.checkpoints import is_policy

    return is_policy(as_path(player))


def _external(source: Any, seed: int | None, deterministic: bool, trust: bool, vec_normalize: Any) -> Player:
    from schwimmen_agents.players.external.models import model_player

    with attributed_to(name := label(source)):
        if _is_sb3_model(source):
            from schwimmen_agents.players.external.sb3_live import live_model

            model = live_model(source, vec_normalize, deterministic)
        elif name.lower().endswith(".onnx"):
            from schwimmen_agents.players.external.onnx_file import onnx_model

            model = onnx_model(as_path(source))
        elif name.lower().endswith(".safetensors"):
            from schwimmen_agents.players.external.mlp import policy_model

            model = policy_model(as_path(source))
        elif trust:
            from schwimmen_agents.players.external.sb3_live import trusted_model

            model = trusted_model(as_path(source), vec_normalize, deterministic)
        else:
            from schwimmen_agents.players.external.sb3_zip import zip_model

            model = zip_model(as_path(source))
    return model_player(model, name, seed, deterministic)


def _built_in(name: str, seed: int | None, deterministic: bool) -> Player:
    kind, colon, version = name.partition(":")
    if kind == "champion":
        version = one_of("champion version", version, CHAMPION_VERSIONS) if colon else CHAMPION_VERSIONS[-1]
        return _trained(Path(__file__).parent / "champions" / f"{version}.safetensors", name, seed, deterministic)
    if name == "counter":
        from schwimmen_agents.players.counter import CounterPlayer

        return CounterPlayer()
    if name == "search":
        from schwimmen_agents.solving.search import SearchPlayer

        return SearchPlayer(load_player("champion"), seed=seed)
    return rule_player(name, seed)


def _trained(path: Path, name: str, seed: int | None, deterministic: bool) -> "NeuralPlayer":
    from schwimmen_agents.nn.checkpoints import load_network
    from schwimmen_agents.players.neural import NeuralPlayer

    return NeuralPlayer(load_network(path), name, seed, deterministic)
