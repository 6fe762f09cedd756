"""The algorithms of Stable-Baselines3 and sb3-contrib behind the benchmark's `Algorithm` protocol."""

from contextlib import ExitStack
from functools import reduce
from numbers import Real
from typing import Any
from unittest import mock

import numpy as np
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.recurrent import buffers
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from schwimmen_agents.benchmark.algorithms.card_policies import CARD_POLICIES
from schwimmen_env.errors import InputError
from schwimmen_env.support.arrays import Array

_POLICY_SETTINGS = ("n_quantiles", "lstm_hidden_size", "enable_critic_lstm")
_REPLAY = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts", "pos", "full")
_LEARNED = ("policy.optimizer", "exploration_rate", "weights", *(f"replay_buffer.{name}" for name in _REPLAY))
"""What an SB3 model may have besides its policy, depending on its class and settings. ARS has `weights`."""


class StableBaseline:
    """Any SB3 algorithm with its stock MLP policy, or with the card network. `arguments` go to its constructor."""

    def __init__(
        self, model_class: type[Any], env: VecEnv, seed: int, arguments: dict[str, Any], network: str = "mlp"
    ) -> None:
        policy = "MlpLstmPolicy" if issubclass(model_class, RecurrentPPO) else "MlpPolicy"
        if network == "cards":
            policy = CARD_POLICIES[model_class.policy_aliases[policy]]
        self.model = model = model_class(policy, env, seed=seed, **{"device": "cpu", **arguments})
        model.set_logger(Logger(None, []))  # the default logger makes a temporary folder for every model
        self._rollout = model.n_steps * model.n_envs if isinstance(model, OnPolicyAlgorithm) else 0
        # These two divide by a minibatch's standard deviation, which is NaN if the last has only one row.
        while (
            issubclass(model_class, MaskablePPO | RecurrentPPO)
            and self._rollout % model.batch_size == 1 < self._rollout
        ):
            model.batch_size += 1

    @property
    def state(self) -> list[str]:
        """A subclass may have learned more than SB3 knows of, so it is resumed only if it has a `state` of its own."""
        is_stock = type(self.model).__module__.startswith(("stable_baselines3.", "sb3_contrib."))
        if not is_stock and not hasattr(self.model, "state"):
            return []
        present = [name for name in _LEARNED if reduce(_attribute, name.split("."), self.model) is not None]
        return [f"model.{name}" for name in ("policy", "num_timesteps", *present, *getattr(self.model, "state", ()))]

    @property
    def scalars(self) -> dict[str, float]:
        return {name: float(it) for name, it in self.model.logger.name_to_value.items() if isinstance(it, Real)}

    @property
    def actor(self) -> Any:
        """The layers from the inputs, or from the LSTM, to the actions."""
        policy = self.model.policy
        if hasattr(policy, "mlp_extractor"):
            hidden = getattr(policy.mlp_extractor, "policy_net", policy.mlp_extractor)  # the card network has none
            return torch.nn.Sequential(hidden, policy.action_net)
        return getattr(policy, "q_net", None) or getattr(policy, "quantile_net", policy)

    def learn(self, steps: int) -> None:
        if self._rollout > steps:
            raise InputError(
                f"one rollout of {self._rollout:,} steps is more than the budget, so nothing would be learned: "
                "lower n_steps with --settings, or lower --n-envs"
            )
        done = self.model.num_timesteps
        with ExitStack() as stack:
            if isinstance(self.model, RecurrentPPO):
                stack.enter_context(mock.patch.object(buffers, "pad", pad))
                # oneDNN prepares its LSTM anew for each shape of batch, and here hardly two are alike.
                stack.enter_context(torch.backends.mkldnn.flags(enabled=False, allow_tf32=None))
            self.model.learn(steps - done, log_interval=None, reset_num_timesteps=not done)


def _attribute(owner: object, name: str) -> Any:
    return getattr(owner, name, None)


def pad(starts: Array, ends: Array, device: torch.device, tensor: Array, padding_value: float = 0.0) -> torch.Tensor:
    """What sb3-contrib's `pad` gives. Its loop over the sequences takes a third of a run, as rounds are so short."""
    lengths = np.minimum(ends + 1, len(tensor)) - starts
    padded = np.full((len(starts), lengths.max(), *tensor.shape[1:]), padding_value, tensor.dtype)
    padded[np.arange(lengths.max()) < lengths[:, None]] = tensor[starts[0] :]
    return torch.as_tensor(padded, device=device)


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
