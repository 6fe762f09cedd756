"""A player from a `.zip` that Stable-Baselines3 or sb3-contrib saved after training a stock MLP or `CardPolicy`.

SB3's own `load` unpickles, which runs whatever code the file holds. This reads the weights and the readable settings.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from schwimmen_agents.nn.card_network import CardNetwork
from schwimmen_agents.players.external.actors import lstm_memory_size
from schwimmen_agents.players.external.mlp import ACTIVATIONS, CardActor, MlpActor, lstm_in
from schwimmen_agents.players.external.models import Model
from schwimmen_agents.players.external.sb3_archive import TRUST_IT, read_archive, read_inputs, table
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError


@dataclass(frozen=True)
class _Family:
    """How a policy class names its layers and picks its actions."""

    layers: str
    head: str | None
    activation: str
    is_masked: bool = False


_CARDS = _Family("mlp_extractor", "action_net", "ReLU", is_masked=True)
_FAMILIES = {
    "stable_baselines3.common.policies": _Family("mlp_extractor.policy_net", "action_net", "Tanh"),
    "sb3_contrib.common.maskable.policies": _Family("mlp_extractor.policy_net", "action_net", "Tanh", is_masked=True),
    "sb3_contrib.common.recurrent.policies": _Family("mlp_extractor.policy_net", "action_net", "Tanh"),
    "stable_baselines3.dqn.policies": _Family("q_net.q_net", None, "ReLU"),
    "sb3_contrib.qrdqn.policies": _Family("quantile_net.quantile_net", None, "ReLU"),
    "sb3_contrib.ars.policies": _Family("action_net", None, "ReLU"),
    "schwimmen_agents.training.card_policy": _CARDS,
}
_FLATTEN = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"


def zip_model(path: Path) -> Model:
    """PPO, MaskablePPO, RecurrentPPO, A2C, TRPO, DQN, QR-DQN or ARS."""
    data, weights = read_archive(path)
    policy, arguments = table(data, "policy_class"), table(data, "policy_kwargs")
    if (family := _FAMILIES.get(str(policy.get("__module__")))) is None:
        raise InputError(f"its policy comes from {policy.get('__module__')}. {TRUST_IT}")
    if arguments.get("features_extractor_class", _FLATTEN) != _FLATTEN:
        raise InputError(f"it has a features extractor of its own. {TRUST_IT}")
    if str(table(data, "action_space").get("n")) != str(NUM_ACTIONS):
        raise InputError(f"it was not trained on Schwimmen: its action space is not Discrete({NUM_ACTIONS})")
    inputs = read_inputs(data)
    kind, seats = inputs.kind_and_seats()
    if inputs.was_normalised is not False:
        verb = "was" if inputs.was_normalised else "may have been"
        raise InputError(f"it {verb} trained under VecNormalize. {TRUST_IT}; --vec-normalize F gives the statistics")
    if family is _CARDS:
        answer = CardActor(CardNetwork.of(weights, f"{family.layers}.")).answer
        return Model(answer, kind.name, None, "logits", family.is_masked, trained_on=inputs.games())
    lstm = lstm_in(weights, "lstm_actor.", inputs.size)
    actor = MlpActor(inputs.size, lstm, _layers(weights, family), _activation(arguments, family))
    output = "logits" if family.head else "q_values"
    return Model(actor.answer, kind.name, seats, output, family.is_masked, lstm_memory_size(lstm), inputs.games())


def _activation(arguments: dict[str, Any], family: _Family) -> str:
    known = {f"<class 'torch.nn.modules.activation.{name}'>": name for name in ACTIVATIONS}
    name = known.get(str(arguments["activation_fn"])) if "activation_fn" in arguments else family.activation
    if name is None:
        raise InputError(f"its activation {arguments['activation_fn']} is none of PyTorch's common ones. {TRUST_IT}")
    return name


def _layers(weights: dict[str, Tensor], family: _Family) -> list[tuple[Tensor, Tensor]]:
    """The linear layers in order. An activation lies between each two, which is why they are numbered 0, 2, 4."""
    names: list[str] = []
    while f"{family.layers}.{2 * len(names)}.weight" in weights:
        names.append(f"{family.layers}.{2 * len(names)}")
    names += [family.head] if family.head else []
    has_biases = any(key.endswith(".bias") for key in weights)  # ARS's linear policy has none
    expected = {f"{name}.weight" for name in names} | {f"{name}.bias" for name in names if has_biases}
    on_the_way = {key for key in weights if key.startswith(family.layers) or "features_extractor" in key}
    if not names or not on_the_way <= expected <= weights.keys():
        raise InputError(f"its weights are not those of a stock MlpPolicy. {TRUST_IT}")
    matrices = {name: weights[f"{name}.weight"].float() for name in names}
    return [(it, weights.get(f"{name}.bias", torch.zeros(len(it))).float()) for name, it in matrices.items()]
