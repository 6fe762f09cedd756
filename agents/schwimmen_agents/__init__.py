"""Who plays Schwimmen: players, training, evaluation and benchmarks."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from schwimmen_agents.evaluation import evaluate as evaluate
    from schwimmen_agents.evaluation.analysis import analyze as analyze
    from schwimmen_agents.evaluation.analysis import analyze_position as analyze_position
    from schwimmen_agents.exploitability import exploit as exploit
    from schwimmen_agents.exploitability import exploit_over_time as exploit_over_time
    from schwimmen_agents.players import load_player as load_player
    from schwimmen_agents.players.exporting import export as export
    from schwimmen_agents.players.external.text import TextPlayer as TextPlayer
    from schwimmen_agents.solving.cfr import solve as solve
    from schwimmen_agents.solving.ranges import PublicState as PublicState
    from schwimmen_agents.training import TrainConfig as TrainConfig
    from schwimmen_agents.training import resume as resume
    from schwimmen_agents.training import train as train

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
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    # Imported on first use, so that `schwimmen --help` waits for neither Numba nor PyTorch.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
