"""The seven built-in algorithms: their settings, the values that each may take, and what tuning searches."""

from collections.abc import Container
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from optuna import Trial

MAX_STORED_STEPS = 4_000_000
"""In a rollout or a replay buffer. A step takes up to 4 kB there."""

RANGES: dict[str, tuple[type, float, float]] = {
    "width": (int, 1, 4096),
    "depth": (int, 1, 16),
    "learning_rate": (float, 1e-9, 1),
    "anneal": (bool, False, True),
    "gamma": (float, 0, 1),
    "n_steps": (int, 1, 4096),
    "gae_lambda": (float, 0, 1),
    "ent_coef": (float, 0, 10),
    "vf_coef": (float, 0, 100),
    "max_grad_norm": (float, 1e-9, 1e9),
    "normalize_advantage": (bool, False, True),
    "use_rms_prop": (bool, False, True),
    "batch_size": (int, 2, 1 << 20),
    "n_epochs": (int, 1, 1000),
    "clip_range": (float, 1e-9, 100),
    "lstm_hidden_size": (int, 1, 4096),
    "enable_critic_lstm": (bool, False, True),
    "target_kl": (float, 1e-9, 100),
    "cg_max_steps": (int, 1, 1000),
    "cg_damping": (float, 0, 100),
    "n_critic_updates": (int, 1, 1000),
    "buffer_size": (int, 1, MAX_STORED_STEPS),
    "learning_starts": (int, 0, 10_000_000),
    "train_freq": (int, 1, 4096),
    "gradient_steps": (int, 1, 4096),
    "target_update_interval": (int, 1, 10**9),
    "exploration_fraction": (float, 1e-9, 1),
    "exploration_final_eps": (float, 0, 1),
    "n_quantiles": (int, 1, 1000),
}
"""The type, the least and the greatest value of each setting."""


@dataclass(frozen=True)
class BuiltIn:
    """One algorithm of SB3 or sb3-contrib."""

    title: str
    model: str
    """Its class, as `module:Class`."""
    defaults: dict[str, Any]
    """The settings before tuning."""
    searched: dict[str, tuple[float, float] | list[Any]]
    """For each tuned setting a range, searched on a log scale, or a list of choices."""

    def suggest(self, trial: "Trial", fixed: Container[str]) -> dict[str, Any]:
        return {
            name: trial.suggest_categorical(name, values)
            if isinstance(values, list)
            else trial.suggest_float(name, *values, log=True)
            for name, values in self.searched.items()
            if name not in fixed
        }


_SHARED = {"width": 64, "depth": 2, "anneal": True, "gamma": 0.99}
_ON_POLICY = _SHARED | {"gae_lambda": 0.8, "normalize_advantage": True}
_ACTOR_CRITIC = _ON_POLICY | {"learning_rate": 3e-3, "ent_coef": 0.01, "vf_coef": 0.5, "max_grad_norm": 0.5}
_PPO = _ACTOR_CRITIC | {"n_steps": 16, "batch_size": 512, "n_epochs": 3, "clip_range": 0.2}
_RECURRENT_PPO = _PPO | {"n_steps": 8, "lstm_hidden_size": 64, "enable_critic_lstm": False}
_A2C = _ACTOR_CRITIC | {"n_steps": 2, "use_rms_prop": False}  # Adam, as all the others have
_TRPO = _ON_POLICY | {
    "learning_rate": 3e-3,
    "n_steps": 16,
    "batch_size": 512,
    "target_kl": 0.02,
    "cg_max_steps": 5,
    "cg_damping": 0.1,
    "n_critic_updates": 3,
}
_DQN = _SHARED | {
    "learning_rate": 2e-3,
    "n_steps": 1,
    "buffer_size": 100_000,
    "learning_starts": 2048,
    "batch_size": 256,
    "train_freq": 1,
    "gradient_steps": 1,
    "target_update_interval": 4096,
    "exploration_fraction": 0.3,
    "exploration_final_eps": 0.05,
    "max_grad_norm": 10.0,
}

# Four settings each.
_LAMBDAS = [0.5, 0.8, 0.95]
_RATES = (5e-4, 1e-2)
_PPO_SEARCH: dict[str, Any] = {
    "learning_rate": _RATES,
    "ent_coef": (1e-3, 5e-2),
    "gae_lambda": _LAMBDAS,
    "n_steps": [4, 8, 16],
}
_RECURRENT_SEARCH = _PPO_SEARCH | {"n_steps": [2, 4, 8]}
_A2C_SEARCH = _PPO_SEARCH | {"n_steps": [1, 2, 4]}
_TRPO_SEARCH: dict[str, Any] = {
    "target_kl": (5e-3, 1e-1),
    "cg_damping": (1e-2, 3e-1),
    "gae_lambda": _LAMBDAS,
    "n_steps": [4, 8, 16],
}
_DQN_SEARCH: dict[str, Any] = {
    "learning_rate": _RATES,
    "exploration_fraction": (0.05, 0.8),
    "gamma": [0.8, 0.9, 0.99],
    "target_update_interval": [1024, 4096, 16384],
}

BUILT_IN = {
    "maskable_ppo": BuiltIn("MaskablePPO", "sb3_contrib:MaskablePPO", _PPO, _PPO_SEARCH),
    "ppo": BuiltIn("PPO", "stable_baselines3:PPO", _PPO, _PPO_SEARCH),
    "a2c": BuiltIn("A2C", "stable_baselines3:A2C", _A2C, _A2C_SEARCH),
    "dqn": BuiltIn("DQN", "stable_baselines3:DQN", _DQN, _DQN_SEARCH),
    "qrdqn": BuiltIn("QR-DQN", "sb3_contrib:QRDQN", _DQN | {"n_quantiles": 16}, _DQN_SEARCH),
    "trpo": BuiltIn("TRPO", "sb3_contrib:TRPO", _TRPO, _TRPO_SEARCH),
    "recurrent_ppo": BuiltIn("RecurrentPPO", "sb3_contrib:RecurrentPPO", _RECURRENT_PPO, _RECURRENT_SEARCH),
}
