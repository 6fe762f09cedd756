"""The algorithms of Stable-Baselines3 and sb3-contrib behind the benchmark's `Algorithm` protocol."""

from numbers import Real
from typing import Any
from unittest import mock

import numpy as np
import torch
from sb3_contrib import RecurrentPPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent import buffers
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.support.arrays import Array, Bytes

_POLICY_SETTINGS = ("n_quantiles", "lstm_hidden_size", "enable_critic_lstm")
_REPLAY = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts", "pos", "full")


class StableBaseline:
    """An SB3 model with its stock MLP policy."""

    policy_name = "MlpPolicy"

    def __init__(self, model_class: type[Any], env: VecEnv, seed: int, arguments: dict[str, Any]) -> None:
        self.model = model_class(self.policy_name, env, seed=seed, **{"device": "cpu", **arguments})
        # The default logger makes a temporary folder for every model.
        self.model.set_logger(Logger(None, []))
        self.sb3_policy = self.model.policy

    @property
    def state(self) -> list[str]:
        """A subclass may have learned more than SB3 knows of, so it is resumed only if it has a `state` of its own."""
        is_stock = type(self.model).__module__.startswith(("stable_baselines3.", "sb3_contrib."))
        if not is_stock and not hasattr(self.model, "state"):
            return []
        names = ["policy", "policy.optimizer", "num_timesteps", *getattr(self.model, "state", ())]
        if not isinstance(self.model, OnPolicyAlgorithm):
            names += [f"replay_buffer.{name}" for name in _REPLAY]
            names += ["exploration_rate"] * hasattr(self.model, "exploration_rate")
        return [f"model.{name}" for name in names]

    @property
    def scalars(self) -> dict[str, float]:
        return {name: float(it) for name, it in self.model.logger.name_to_value.items() if isinstance(it, Real)}

    @property
    def actor(self) -> torch.nn.Module | None:
        """The layers from the inputs, or from the LSTM, to the actions."""
        policy = self.model.policy
        if hasattr(policy, "mlp_extractor"):
            return torch.nn.Sequential(getattr(policy.mlp_extractor, "policy_net", None), policy.action_net)  # type: ignore[arg-type]
        return getattr(policy, "q_net", None) or getattr(policy, "quantile_net", None)

    def learn(self, steps: int) -> None:
        if isinstance(self.model, OnPolicyAlgorithm) and (rollout := self.model.n_steps * self.model.n_envs) > steps:
            raise InputError(
                f"one rollout of {rollout:,} steps is more than the budget, so nothing would be learned: "
                "lower n_steps with --settings, or lower --n-envs"
            )
        done = self.model.num_timesteps
        self.model.learn(steps - done, log_interval=None, reset_num_timesteps=not done)

    @torch.no_grad()
    def probabilities(self, inputs: Array, action_masks: Bytes) -> Array:
        """A policy's own distribution, masked only if it trains masked. A Q-network takes its best action."""
        policy = self.model.policy
        policy.set_training_mode(False)
        if isinstance(policy, MaskableActorCriticPolicy):
            return _probabilities(policy.get_distribution(torch.as_tensor(inputs), action_masks != 0))
        if isinstance(policy, ActorCriticPolicy):
            return _probabilities(policy.get_distribution(torch.as_tensor(inputs)))
        return np.asarray(np.eye(NUM_ACTIONS).take(policy.predict(inputs, deterministic=True)[0], axis=0))


class RecurrentBaseline(StableBaseline):
    """RecurrentPPO. A game's memory is the actor's LSTM state: `(hidden and cell, layers, units)`."""

    policy_name = "MlpLstmPolicy"

    def learn(self, steps: int) -> None:
        # oneDNN prepares its LSTM anew for each shape of batch, and here hardly two are alike.
        with torch.backends.mkldnn.flags(enabled=False, allow_tf32=None), mock.patch.object(buffers, "pad", pad):
            super().learn(steps)

    def initial_memory(self, count: int) -> Array:
        layers, _, units = self.model.policy.lstm_hidden_state_shape
        return np.zeros((count, 2, layers, units), np.float32)

    @torch.no_grad()
    def probabilities_with_memory(self, inputs: Array, action_masks: Bytes, memory: Array) -> tuple[Array, Array]:
        self.model.policy.set_training_mode(False)
        hidden, cell = torch.as_tensor(memory).permute(1, 2, 0, 3).contiguous()
        starts = torch.zeros(len(inputs))
        distribution, state = self.model.policy.get_distribution(torch.as_tensor(inputs), (hidden, cell), starts)
        return _probabilities(distribution), torch.stack(state).permute(2, 0, 1, 3).numpy()


def pad(starts: Array, ends: Array, device: torch.device, tensor: Array, padding_value: float = 0.0) -> torch.Tensor:
    """What sb3-contrib's `pad` gives. Its loop over the sequences takes a third of a run, as rounds are so short."""
    lengths = np.minimum(ends + 1, len(tensor)) - starts
    padded = np.full((len(starts), lengths.max(), *tensor.shape[1:]), padding_value, tensor.dtype)
    padded[np.arange(lengths.max()) < lengths[:, None]] = tensor[starts[0] :]
    return torch.as_tensor(padded, device=device)


def _probabilities(distribution: Any) -> Array:
    return np.asarray(distribution.distribution.probs)


def wrap_model(model_class: type[BaseAlgorithm], env: VecEnv, seed: int, arguments: dict[str, Any]) -> StableBaseline:
    """Build any SB3 algorithm, with `arguments` for its constructor."""
    wrapper = RecurrentBaseline if issubclass(model_class, RecurrentPPO) else StableBaseline
    return wrapper(model_class, env, seed, arguments)


def model_arguments(settings: dict[str, Any], n_envs: int, steps: int) -> dict[str, Any]:
    """A built-in algorithm's settings as its constructor takes them, cut down where the budget is smaller."""
    arguments = dict(settings)
    width, depth = arguments.pop("width"), arguments.pop("depth")
    policy = {"net_arch": [width] * depth, "activation_fn": torch.nn.ReLU}
    policy |= {name: arguments.pop(name) for name in _POLICY_SETTINGS if name in arguments}
    if arguments.pop("anneal"):
        arguments["learning_rate"] = LinearSchedule(arguments["learning_rate"], 0.0, 1.0)
    if "buffer_size" in arguments:
        arguments["buffer_size"] = max(min(arguments["buffer_size"], steps), n_envs)
        arguments["learning_starts"] = min(arguments["learning_starts"], steps // 4)
    else:
        arguments["n_steps"] = max(min(arguments["n_steps"], steps // n_envs), 2 if n_envs == 1 else 1)
        if "batch_size" in arguments:
            arguments["batch_size"] = min(arguments["batch_size"], arguments["n_steps"] * n_envs)
    return arguments | {"policy_kwargs": policy}
