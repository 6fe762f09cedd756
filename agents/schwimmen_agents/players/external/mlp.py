"""A multilayer perceptron, optionally behind an LSTM, or the card network, from weights: no code comes from a file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from schwimmen_agents.nn.card_network import CardNetwork
from schwimmen_agents.nn.checkpoints import POLICY, read_tensors, tensors_file
from schwimmen_agents.players.external.actors import Actor, lstm_memory, lstm_memory_size, lstm_state
from schwimmen_agents.players.external.models import Model
from schwimmen_agents.settings import validated
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError, one_of
from schwimmen_env.features.kinds import PLAIN_FLOAT32, kind_of_size

ACTIVATIONS = (
    *("Tanh", "ReLU", "ReLU6", "LeakyReLU", "ELU", "SELU"),
    *("CELU", "GELU", "SiLU", "Mish", "Sigmoid", "Softplus"),
)


class MlpActor(Actor):
    """`layers` are weights and biases, with one of ACTIVATIONS between each two."""

    def __init__(
        self, inputs: int, lstm: nn.LSTM | None, layers: Sequence[tuple[Tensor, Tensor]], activation: str
    ) -> None:
        super().__init__()
        if not layers or any(weight.ndim != 2 or bias.shape != weight.shape[:1] for weight, bias in layers):
            raise InputError("its weights are damaged: a layer has the wrong shape")
        widths = [inputs if lstm is None else lstm.hidden_size, *(len(bias) for _, bias in layers)]
        if [weight.shape[1] for weight, _ in layers] != widths[:-1] or not widths[-1] or widths[-1] % NUM_ACTIONS:
            raise InputError("its weights are damaged: the layers do not fit each other")
        if not all(tensor.isfinite().all() for layer in layers for tensor in layer):
            raise InputError("its weights are not all finite: the training diverged")
        self.inputs, self.lstm, self.activation = inputs, lstm, getattr(nn, activation)()
        self.weights, self.biases = (nn.ParameterList(part) for part in zip(*layers, strict=True))

    def forward(self, observation: Tensor, action_mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        values = observation
        if self.lstm is not None:
            sequence, state = self.lstm(values[None], lstm_state(memory, self.lstm))
            values, memory = sequence[0], lstm_memory(state)
        for index, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = nn.functional.linear(self.activation(values) if index else values, weight, bias)
        return _mean_of_quantiles(values), memory


class CardActor(Actor):
    """The card network, which plays at any table size."""

    def __init__(self, network: CardNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, observation: Tensor, action_mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        return _mean_of_quantiles(self.network.logits(observation)), memory


def _mean_of_quantiles(outputs: Tensor) -> Tensor:
    """QR-DQN has several outputs for each action, and goes by their mean."""
    return outputs.reshape(-1, outputs.shape[1] // NUM_ACTIONS, NUM_ACTIONS).mean(dim=1)


def lstm_in(weights: Mapping[str, Tensor], prefix: str, inputs: int) -> nn.LSTM | None:
    """The LSTM whose weights have this prefix, if there are any."""
    own = {name.removeprefix(prefix): it.float() for name, it in weights.items() if name.startswith(prefix)}
    if not own:
        return None
    try:
        depth = sum(name.startswith("weight_hh") for name in own)
        lstm = nn.LSTM(inputs, own["weight_hh_l0"].shape[1], depth, bias="bias_hh_l0" in own, device="meta")
        lstm.load_state_dict(own, assign=True)
    except (KeyError, IndexError, ValueError, RuntimeError):
        raise InputError("its LSTM is not a stock one") from None
    return lstm


class _Header(BaseModel):
    observation: str
    network: Literal["mlp", "cards"] = "mlp"
    inputs: int = 0  # this and the activation describe an MLP
    activation: str = ""
    output: Literal["logits", "q_values"]
    is_masked: bool
    trained_on: list[dict[str, int | str]]


def policy_file(actor: MlpActor | CardActor, model: Model) -> bytes:
    """A safetensors file that plays as `model`, whose network is `actor`."""
    header = {name: getattr(model, name) for name in ("observation", "output", "is_masked", "trained_on")}
    if isinstance(actor, CardActor):
        header["network"] = "cards"
    else:
        header |= {"inputs": actor.inputs, "activation": type(actor.activation).__name__}
    # safetensors writes an array's memory as it lies, so a transposed one would come back scrambled.
    arrays = {name: it.float().cpu().contiguous().numpy() for name, it in actor.state_dict().items()}
    return tensors_file(POLICY, header, arrays)


def policy_model(path: Path) -> Model:
    """What `policy_file` stored."""
    stored, arrays = read_tensors(path, POLICY)
    header, weights = validated(_Header, stored, "header"), {name: torch.tensor(it) for name, it in arrays.items()}
    if header.network == "cards":
        answer = CardActor(CardNetwork.of(weights, "network.")).answer
        return Model(answer, PLAIN_FLOAT32.name, None, header.output, header.is_masked, trained_on=header.trained_on)
    if (found := kind_of_size(header.inputs)) is None or found[0].name != header.observation:
        raise InputError(f"it reads {header.inputs} inputs of {header.observation!r}, which this release does not have")
    count, missing = sum(name.startswith("weights.") for name in weights), torch.empty(0)
    layers = [(weights.get(f"weights.{at}", missing), weights.get(f"biases.{at}", missing)) for at in range(count)]
    lstm = lstm_in(weights, "lstm.", header.inputs)
    actor = MlpActor(header.inputs, lstm, layers, one_of("activation", header.activation, ACTIVATIONS))
    memory_size = lstm_memory_size(lstm)
    return Model(
        actor.answer, header.observation, found[1], header.output, header.is_masked, memory_size, header.trained_on
    )
