"""Training with Stable-Baselines3: vector environments, the league and run folders."""

from schwimmen_agents.training.config import Table, TrainConfig
from schwimmen_agents.training.run import TrainResult, resume, train
from schwimmen_agents.training.vec_env import SchwimmenVecEnv

__all__ = ["SchwimmenVecEnv", "Table", "TrainConfig", "TrainResult", "resume", "train"]
