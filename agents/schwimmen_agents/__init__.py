"""Who plays Schwimmen: players, training, evaluation and benchmarks."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from schwimmen_agents.evaluation import evaluate
    from schwimmen_agents.players import load_player
    from schwimmen_agents.players.exporting import export
    from schwimmen_agents.training import TrainConfig, resume, train
    from schwimmen_agents.training.exploiter import exploit

__all__ = ["TrainConfig", "evaluate", "exploit", "export", "load_player", "resume", "train"]

_HOMES = {
    "TrainConfig": "training",
    "evaluate": "evaluation",
    "exploit": "training.exploiter",
    "export": "players.exporting",
    "load_player": "players",
    "resume": "training",
    "train": "training",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `schwimmen --help` waits for neither Numba nor PyTorch.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
