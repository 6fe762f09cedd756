"""A player from a `.zip` that Stable-Baselines3 or sb3-contrib saved after training a stock MLP policy.

SB3's own `load` unpickles, which runs whatever code the file holds. This reads the weights and the readable settings.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from schwimmen_agents.players.external.actors import Actor, lstm_memory, lstm_memory_size, lstm_state
from schwimmen_agents.players.external.models import Model
from schwimmen_agents.players.external.sb3_archive import TRUST_IT, read_archive, read_traces, table
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError


@dataclass(frozen=True)
class _Family:
    """How a policy class names its layers and picks its actions."""

    layers: str
    head: str | None
    activation: str
    is_masked: bool = False


_FAMILIES = {
    "stable_baselines3.common.policies": _Family("mlp_extractor.policy_net", "action_net", "Tanh"),
    "sb3_contrib.common.maskable.policies": _Family("mlp_extractor.policy_net", "action_net", "Tanh", is_masked=True),
    "sb3_contrib.common.recurrent.policies": _Family("mlp_extractor.policy_net", "action_net", "Tanh"),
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


class _StockActor(Actor):
    def __init__(
        self, lstm: nn.LSTM | None, layers: list[tuple[Tensor, Tensor]], activation: Callable[[Tensor], Tensor]
    ) -> None:
        super().__init__()
        self.lstm, self.activation = lstm, activation
        self.weights, self.biases = (nn.ParameterList(part) for part in zip(*layers, strict=True))

    def forward(self, observation: Tensor, action_mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        values = observation
        if self.lstm is not None:
            sequence, state = self.lstm(values[None], lstm_state(memory, self.lstm))
            values, memory = sequence[0], lstm_memory(state)
        for index, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = nn.functional.linear(self.activation(values) if index else values, weight, bias)
        # QR-DQN has several quantiles for each action, and goes by their mean.
        return values.reshape(-1, len(self.biases[-1]) // NUM_ACTIONS, NUM_ACTIONS).mean(dim=1), memory


def zip_model(path: Path) -> Model:
    """PPO, MaskablePPO, RecurrentPPO, A2C, TRPO, DQN or QR-DQN."""
    data, weights = read_archive(path)
    policy, arguments = table(data, "policy_class"), table(data, "policy_kwargs")
    if (family := _FAMILIES.get(str(policy.get("__module__")))) is None:
        raise InputError(f"its policy comes from {policy.get('__module__')}. {TRUST_IT}")
    if arguments.get("features_extractor_class", _FLATTEN) != _FLATTEN:
        raise InputError(f"it has a features extractor of its own. {TRUST_IT}")
    if str(table(data, "action_space").get("n")) != str(NUM_ACTIONS):
        raise InputError(f"it was not trained on Schwimmen: its action space is not Discrete({NUM_ACTIONS})")
    traces = read_traces(data)
    kind, seats = traces.inputs()
    if traces.was_normalised is not False:
        verb = "was" if traces.was_normalised else "may have been"
        raise InputError(f"it {verb} trained under VecNormalize. {TRUST_IT}; --vec-normalize F gives the statistics")
    lstm = _lstm(weights, traces.size)
    layers = _layers(weights, family, traces.size if lstm is None else lstm.hidden_size)
    actor, output = _StockActor(lstm, layers, _activation(arguments, family)), "logits" if family.head else "q_values"
    return Model(actor.answer, kind.name, seats, output, family.is_masked, lstm_memory_size(lstm), traces.games())


def _lstm(weights: dict[str, Tensor], inputs: int) -> nn.LSTM | None:
    own = {name.partition(".")[2]: it.float() for name, it in weights.items() if name.startswith("lstm_actor.")}
    if not own:
        return None
    try:
        depth = sum(name.startswith("weight_hh") for name in own)
        lstm = nn.LSTM(inputs, own["weight_hh_l0"].shape[1], depth, bias="bias_hh_l0" in own, device="meta")
        lstm.load_state_dict(own, assign=True)
    except (KeyError, IndexError, ValueError, RuntimeError):
        raise InputError(f"its LSTM is not a stock one. {TRUST_IT}") from None
    return lstm


def _activation(arguments: dict[str, Any], family: _Family) -> Callable[[Tensor], Tensor]:
    known = {f"<class 'torch.nn.modules.activation.{name}'>": name for name in _ACTIVATIONS}
    name = known.get(str(arguments["activation_fn"])) if "activation_fn" in arguments else family.activation
    if name is None:
        raise InputError(f"its activation {arguments['activation_fn']} is none of PyTorch's common ones. {TRUST_IT}")
    activation: torch.nn.Module = getattr(torch.nn, name)()
    return activation


def _layers(weights: dict[str, Tensor], family: _Family, size: int) -> list[tuple[Tensor, Tensor]]:
    """The linear layers in order. An activation lies between each two, which is why they are numbered 0, 2, 4."""
    names: list[str] = []
    while f"{family.layers}.{2 * len(names)}.weight" in weights:
        names.append(f"{family.layers}.{2 * len(names)}")
    names += [family.head] if family.head else []
    expected = {f"{name}.{part}" for name in names for part in ("weight", "bias")}
    on_the_way = {key for key in weights if key.startswith(family.layers) or "features_extractor" in key}
    if not names or not on_the_way <= expected <= weights.keys():
        raise InputError(f"its weights are not those of a stock MlpPolicy. {TRUST_IT}")
    layers = [(weights[f"{name}.weight"].float(), weights[f"{name}.bias"].float()) for name in names]
    if any(weight.ndim != 2 or bias.shape != weight.shape[:1] for weight, bias in layers):
        raise InputError("its weights are damaged: a layer has the wrong shape")
    inputs, outputs = [weight.shape[1] for weight, _ in layers], [len(bias) for _, bias in layers]
    if inputs != [size, *outputs[:-1]] or not outputs[-1] or outputs[-1] % NUM_ACTIONS:
        raise InputError("its weights are damaged: the layers do not fit each other")
    if not all(tensor.isfinite().all() for layer in layers for tensor in layer):
        raise InputError("its weights are not all finite: the training diverged")
    return layers
