"""Who plays Schwimmen: players, training, evaluation and benchmarks."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from schwimmen_agents.evaluation import evaluate
    from schwimmen_agents.evaluation.analysis import analyze, analyze_position
    from schwimmen_agents.exploitability import exploit, exploit_over_time
    from schwimmen_agents.players import load_player
    from schwimmen_agents.players.exporting import export
    from schwimmen_agents.players.external.text import TextPlayer
    from schwimmen_agents.solving.cfr import solve
    from schwimmen_agents.solving.ranges import PublicState
    from schwimmen_agents.training import TrainConfig, resume, train

__all__ = [
    "PublicState",
    "TextPlayer",
    "TrainConfig",
    "analyze",
    "analyze_position",
    "evaluate",
    "exploit",
    "exploit_over_time",
    "export",
    "load_player",
    "resume",
    "solve",
    "train",
]

_HOMES = {
    "PublicState": "solving.ranges",
    "TextPlayer": "players.external.text",
    "TrainConfig": "training",
    "analyze": "evaluation.analysis",
    "analyze_position": "evaluation.analysis",
    "evaluate": "evaluation",
    "exploit": "exploitability",
    "exploit_over_time": "exploitability",
    "export": "players.exporting",
    "load_player": "players",
    "resume": "training",
    "solve": "solving.cfr",
    "train": "training",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `schwimmen --help` waits for neither Numba nor PyTorch.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
