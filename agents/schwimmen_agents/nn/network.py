"""The policy network in PyTorch. It scores every action with the same weights, and reads every opponent so too."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from schwimmen_agents.nn.action_head import ILLEGAL, Head, backward, score_all
from schwimmen_agents.nn.weights import NetworkShape, Weights, require_shapes
from schwimmen_env.actions import NUM_ACTIONS, PASS
from schwimmen_env.features.cards_layout import CARD_INPUTS, CARDS_SIZE, NAMES_AT
from schwimmen_env.features.layout import OPPONENTS_AT, PER_ACTION, PER_OPPONENT, SCALE, SITUATION_AT
from schwimmen_env.features.tactics_layout import SUITS_AT, TACTICS_PER_ACTION, TACTICS_SIZE, Line
from schwimmen_env.support.arrays import Array

_PASS_LINE = slice(TACTICS_PER_ACTION * PASS, TACTICS_PER_ACTION * PASS + Line.LAID)


class FeatureNetwork(nn.Module):
    """From rows of feature bytes, for any table size, to the log-probabilities of the actions."""

    def __init__(self, shape: NetworkShape) -> None:
        super().__init__()
        self.shape, sizes = shape, shape.layers
        self.opponent = nn.Linear(*sizes["opponent"])
        self.trunk = nn.ModuleList(nn.Linear(*sizes[f"trunk.{layer}"]) for layer in range(shape.depth))
        self.action = nn.Linear(*sizes["action"], bias=False)
        self.steer = nn.Linear(*sizes["steer"])  # gives the action layer's conditioning: see action_head.py
        with torch.no_grad():
            self.steer.weight[shape.action_width :] *= 0.1
            self.steer.bias.zero_()

    @classmethod
    def of(cls, weights: Weights) -> "FeatureNetwork":
        """For inference on the CPU. Building it leaves PyTorch's global generator as it was."""
        with torch.random.fork_rng(devices=[]):
            network = cls(weights.shape)
        set_weights(network, weights.arrays)
        return network.requires_grad_(False)

    def weights(self) -> Weights:
        """A copy of the weights as they are now."""
        return Weights(self.shape, weights_of(self))

    def forward(self, rows: Tensor, masks: Tensor) -> Tensor:
        return self.log_probabilities(rows, self.summarise(rows), masks)

    def summarise(self, rows: Tensor) -> Tensor:
        """The last hidden layer, `(B, width)`, which sums up the position."""
        return through(self.trunk, self.inputs(rows))

    def inputs(self, rows: Tensor) -> Tensor:
        """What the first hidden layer reads: the features of the position, and of the opponents as read by a layer."""
        tactics, features = rows[:, : TACTICS_SIZE * self.shape.tactics], rows[:, self.shape.tactics_size :]
        as_it_stands = features[:, PER_ACTION * PASS : PER_ACTION * (PASS + 1)]
        situation = as_floats(torch.cat([as_it_stands, features[:, SITUATION_AT:OPPONENTS_AT]], dim=1))
        cards = rows[:, TACTICS_SIZE : TACTICS_SIZE + CARD_INPUTS * self.shape.cards]
        outlook = as_floats(torch.cat([tactics[:, _PASS_LINE], tactics[:, SUITS_AT:], cards], dim=1))
        return torch.cat([situation, *self._read_opponents(features), outlook], dim=1)

    def _read_opponents(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The opponent layer's outputs for the next seat, and their mean over all opponents in play."""
        blocks = features[:, OPPONENTS_AT:].reshape(features.shape[0], -1, PER_OPPONENT)
        if torch.jit.is_tracing():  # type: ignore[attr-defined, no-untyped-call]
            # An ONNX trace cannot follow a choice of rows, so it reads all seats, and weights those that are out by 0.
            read = self.opponent(as_floats(blocks)).relu()
            present = (blocks[:, :, :1] != 0).to(read.dtype)
            return read[:, 0], (read * present).sum(1, dtype=read.dtype) / present.sum(1, dtype=read.dtype)
        following = self.opponent(as_floats(blocks[:, 0])).relu_()
        if blocks.shape[1] == 1:
            return following, following
        present = blocks[:, 1:, 0] != 0
        rows, slots = present.nonzero(as_tuple=True)
        total = following.index_add(0, rows, self.opponent(as_floats(blocks[rows, slots + 1])).relu_())
        return following, total / (1 + present.sum(1, keepdim=True))

    def log_probabilities(self, rows: Tensor, summary: Tensor, masks: Tensor) -> Tensor:
        """The actions' log-probabilities `(B, 12)`, given what `summarise` made of these rows."""
        return action_scores(rows, masks, self.action.weight, self.steer(summary)).log_softmax(dim=1)


def through(layers: nn.ModuleList, inputs: Tensor) -> Tensor:
    """Each layer in turn, with a ReLU after it."""
    for layer in layers:
        inputs = layer(inputs).relu_()
    return inputs


def as_floats(feature_bytes: Tensor) -> Tensor:
    """The numbers that feature bytes stand for."""
    return feature_bytes.to(torch.float32, copy=True).mul_(1 / SCALE)


def action_scores(rows: Tensor, masks: Tensor, weight: Tensor, conditioning: Tensor) -> Tensor:
    """`plain_logits`, in the quickest way that the device has."""
    if rows.device.type != "cpu":
        return plain_logits(rows, masks, weight, conditioning)
    scores: Tensor = FusedLogits.apply(rows, masks, weight, conditioning.float())  # type: ignore[no-untyped-call]
    return scores


def plain_logits(rows: Tensor, masks: Tensor, weight: Tensor, conditioning: Tensor) -> Tensor:
    """The action layer in plain PyTorch: logits `(B, 12)` from its weight and each position's conditioning."""
    units, features = map(int, weight.shape)
    has_tactics, bias_count = features > PER_ACTION, int(conditioning.shape[1]) - 2 * units - features
    start = TACTICS_SIZE * has_tactics + CARDS_SIZE * (bias_count > 0)
    parts = [rows[:, start : start + SITUATION_AT].reshape(-1, NUM_ACTIONS, PER_ACTION)]
    if has_tactics:  # ONNX would read the 0 in an empty part's shape as "keep this dimension"
        parts.append(rows[:, :SUITS_AT].reshape(-1, NUM_ACTIONS, TACTICS_PER_ACTION))
    shift, unit_gain, feature_gain, biases = torch.split(conditioning[:, None], [units, units, features, bias_count], 2)
    actions = as_floats(torch.cat(parts, dim=2))
    hidden = (actions @ weight.T + shift).relu_()
    scores = (hidden * unit_gain).sum(2, dtype=torch.float32) + (actions * feature_gain).sum(2, dtype=torch.float32)
    if bias_count:
        scores = scores + biases[:, 0].gather(1, rows[:, TACTICS_SIZE + NAMES_AT :][:, :NUM_ACTIONS].long())
    return scores.masked_fill(masks == 0, ILLEGAL)


class FusedLogits(torch.autograd.Function):
    """`plain_logits` in compiled code. Without it, an update on the CPU takes 13% longer, and `champion:1`'s 30%."""

    @staticmethod
    def forward(context: Any, rows: Tensor, masks: Tensor, weight: Tensor, conditioning: Tensor) -> Tensor:
        arrays = (tensor.detach().contiguous().numpy() for tensor in (rows, masks.to(torch.int8), conditioning))
        context.inputs = Head.of(weight.detach().numpy(), conditioning.shape[1]), *arrays
        scores = np.empty(masks.shape, np.float32)
        score_all(*context.inputs, scores)  # type: ignore[call-arg]
        return torch.from_numpy(scores)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        head, rows, masks, conditioning = context.inputs
        grad_logits, grad_conditioning = gradients[0].numpy() * masks, np.zeros_like(conditioning)
        features = np.empty((np.count_nonzero(grad_logits), head.features), np.float32)
        grad_sums = np.empty((len(features), head.units), np.float32)
        backward(head, rows, conditioning, grad_logits, (grad_conditioning, features, grad_sums))
        grad_weight = torch.from_numpy(grad_sums).T @ torch.from_numpy(features)
        return None, None, grad_weight, torch.from_numpy(grad_conditioning)


def weights_of(module: nn.Module) -> dict[str, Array]:
    """A copy of a module's weights."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def set_weights(module: nn.Module, arrays: dict[str, Array]) -> None:
    """Load weights, if they are exactly the module's."""
    require_shapes(arrays, {name: tuple(tensor.shape) for name, tensor in module.state_dict().items()})
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
