"""A player from a `.zip` that Stable-Baselines3 or sb3-contrib saved after training an MlpPolicy.

SB3's own `load` unpickles, which runs whatever code the file holds. This reads the weights and the readable settings.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional

from schwimmen_agents.players.external.sb3_archive import check_observations, read_archive
from schwimmen_agents.players.folding import fold_illegal_into_pass
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.players import SamplingPlayer
from schwimmen_env.players.failures import attributed_to
from schwimmen_env.players.protocol import checked_batch
from schwimmen_env.state.view import table_size
from schwimmen_env.support.arrays import Array, Bytes, Floats
from schwimmen_env.support.files import FilePath

_CHUNK = 1024
_PADDED_TO = 16  # BLAS rounds the rows of a ragged edge differently, and a seed must not depend on the batch's width


@dataclass(frozen=True)
class _Family:
    """How a policy class names its layers and picks its actions."""

    layers: str
    head: str | None
    activation: str
    is_masked: bool = False

    @property
    def is_greedy(self) -> bool:
        return self.head is None


_FAMILIES = {
    "stable_baselines3.common.policies": _Family("mlp_extractor.policy_net", "action_net", "Tanh"),
    "sb3_contrib.common.maskable.policies": _Family("mlp_extractor.policy_net", "action_net", "Tanh", is_masked=True),
    "stable_baselines3.dqn.policies": _Family("q_net.q_net", None, "ReLU"),
    "sb3_contrib.qrdqn.policies": _Family("quantile_net.quantile_net", None, "ReLU"),
}
_ACTIVATIONS = (
    "Tanh",
    "ReLU",
    "ReLU6",
    "LeakyReLU",
    "ELU",
    "SELU",
    "CELU",
    "GELU",
    "SiLU",
    "Mish",
    "Sigmoid",
    "Softplus",
)
_FLATTEN = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"


class Sb3Player(SamplingPlayer):
    """Plays as the policy did in training: if it knew no masks, an illegal choice is a pass."""

    def __init__(
        self,
        name: str,
        layers: list[tuple[Tensor, Tensor]],
        activation: Callable[[Tensor], Tensor],
        family: _Family,
        seed: int | None,
        deterministic: bool,
    ) -> None:
        super().__init__(seed)
        self.name = name
        self.num_players = table_size(layers[0][0].shape[1])
        self._layers, self._activation = layers, activation
        self._is_masked, self._is_greedy = family.is_masked, family.is_greedy or deterministic

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        rows, masks = checked_batch(observations, action_masks)
        if (seats := table_size(rows.shape[1])) != self.num_players:
            raise InputError(
                f"player {self.name!r} was trained for {self.num_players} players (observations of "
                f"{self._layers[0][0].shape[1]}), and this table has {seats} (observations of {rows.shape[1]})"
            )
        outputs = np.empty(masks.shape)
        for start in range(0, len(rows), _CHUNK):
            outputs[start : start + _CHUNK] = self._forward(rows[start : start + _CHUNK])
        if self._is_masked:
            outputs[masks == 0] = -np.inf
        if self._is_greedy:
            return fold_illegal_into_pass(np.eye(NUM_ACTIONS)[outputs.argmax(axis=1)], masks)
        odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
        return fold_illegal_into_pass(odds / odds.sum(axis=1, keepdims=True), masks)

    def _forward(self, rows: Bytes) -> Array:
        values = torch.from_numpy(np.pad(rows, ((0, -len(rows) % _PADDED_TO), (0, 0)))).float()
        for weight, bias in self._layers[:-1]:
            values = self._activation(functional.linear(values, weight, bias))
        # QR-DQN has several quantiles for each action, and goes by their mean.
        outputs = functional.linear(values, *self._layers[-1])[: len(rows)]
        return outputs.view(len(rows), -1, NUM_ACTIONS).mean(dim=1).numpy()


def load_sb3_zip(path: FilePath, seed: int | None = None, deterministic: bool = False) -> Sb3Player:
    """PPO, MaskablePPO, A2C, TRPO, DQN or QR-DQN. The last two always take the action with the highest value."""
    with attributed_to(str(path)):
        data, weights = read_archive(Path(path))
        policy, arguments = _table(data, "policy_class"), _table(data, "policy_kwargs")
        family = _FAMILIES.get(str(policy.get("__module__")))
        if family is None:
            raise InputError(
                f"its policy comes from {policy.get('__module__')}. Only the MlpPolicy of PPO, MaskablePPO, A2C, TRPO, "
                "DQN and QR-DQN can be read; wrap any other in a class, and name that as module:Class"
            )
        if arguments.get("features_extractor_class", _FLATTEN) != _FLATTEN:
            raise InputError(
                "it has a features extractor of its own; wrap it in a class, and name that as module:Class"
            )
        if str(_table(data, "action_space").get("n")) != str(NUM_ACTIONS):
            raise InputError(f"it was not trained on Schwimmen: its action space is not Discrete({NUM_ACTIONS})")
        layers = _layers(weights, family)
        check_observations(_table(data, "observation_space"), _table(data, "_last_obs"), layers[0][0].shape[1])
        return Sb3Player(str(path), layers, _activation(arguments, family), family, seed, deterministic)


def _table(data: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := data.get(key), dict) else {}


def _activation(arguments: dict[str, Any], family: _Family) -> Callable[[Tensor], Tensor]:
    known = {f"<class 'torch.nn.modules.activation.{name}'>": name for name in _ACTIVATIONS}
    name = known.get(str(arguments["activation_fn"])) if "activation_fn" in arguments else family.activation
    if name is None:
        raise InputError(f"its activation {arguments['activation_fn']} is none of {', '.join(_ACTIVATIONS)}")
    activation: torch.nn.Module = getattr(torch.nn, name)()
    return activation


def _layers(weights: dict[str, Tensor], family: _Family) -> list[tuple[Tensor, Tensor]]:
    """The linear layers in order. An activation lies between each two, which is why they are numbered 0, 2, 4."""
    names: list[str] = []
    while f"{family.layers}.{2 * len(names)}.weight" in weights:
        names.append(f"{family.layers}.{2 * len(names)}")
    names += [family.head] if family.head else []
    expected = {f"{name}.{part}" for name in names for part in ("weight", "bias")}
    on_the_way = {key for key in weights if key.startswith(family.layers) or "features_extractor" in key}
    if not names or not on_the_way <= expected <= weights.keys():
        raise InputError("its weights are not those of a stock MlpPolicy")
    layers = [(weights[f"{name}.weight"].float(), weights[f"{name}.bias"].float()) for name in names]
    if any(weight.ndim != 2 or bias.shape != weight.shape[:1] for weight, bias in layers):
        raise InputError("its weights are damaged: a layer has the wrong shape")
    inputs, outputs = [weight.shape[1] for weight, _ in layers], [len(bias) for _, bias in layers]
    if inputs[1:] != outputs[:-1] or not outputs[-1] or outputs[-1] % NUM_ACTIONS:
        raise InputError("its weights are damaged: the layers do not fit each other")
    if not all(tensor.isfinite().all() for layer in layers for tensor in layer):
        raise InputError("its weights are not all finite: the training diverged")
    return layers
