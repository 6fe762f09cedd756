"""Our trainer, and its parts for your own algorithm."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from schwimmen_agents.training.card_policy import CardPolicy
    from schwimmen_agents.training.config import Table, TrainConfig
    from schwimmen_agents.training.envs.vec_env import SchwimmenVecEnv
    from schwimmen_agents.training.rollouts import Decisions, SeatRollout, seat_advantages
    from schwimmen_agents.training.runs.run import TrainResult, resume, train
    from schwimmen_agents.training.self_play import SelfPlay

__all__ = [
    "CardPolicy",
    "Decisions",
    "SchwimmenVecEnv",
    "SeatRollout",
    "SelfPlay",
    "Table",
    "TrainConfig",
    "TrainResult",
    "resume",
    "seat_advantages",
    "train",
]

_MODULES = ("rollouts", "config", "envs.vec_env", "card_policy", "self_play", "runs.run")


def __getattr__(name: str) -> object:
    # Imported on first use and the lightest first, so that the advantages and the settings need no PyTorch.
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"{__name__}.{module}"), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
