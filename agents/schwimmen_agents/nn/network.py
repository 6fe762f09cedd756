"""The network: it scores each action with the same weights, and reads each opponent with the same weights."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from schwimmen_agents.nn.action_head import ILLEGAL, Head, pass_back, score_all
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
        # The situation shifts the action layer, and also says how much each of its units and each feature counts.
        self.steer = nn.Linear(*sizes["steer"])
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
        """The situation as `(B, width)`."""
        return through(self.trunk, self.inputs(rows))

    def inputs(self, rows: Tensor) -> Tensor:
        """What the first layer reads."""
        tactics, features = rows[:, : TACTICS_SIZE * self.shape.tactics], rows[:, self.shape.tactics_size :]
        as_it_stands = features[:, PER_ACTION * PASS : PER_ACTION * (PASS + 1)]
        situation = numbers(torch.cat([as_it_stands, features[:, SITUATION_AT:OPPONENTS_AT]], dim=1))
        cards = rows[:, TACTICS_SIZE : TACTICS_SIZE + CARD_INPUTS * self.shape.cards]
        outlook = numbers(torch.cat([tactics[:, _PASS_LINE], tactics[:, SUITS_AT:], cards], dim=1))
        return torch.cat([situation, *self._read_opponents(features), outlook], dim=1)

    def _read_opponents(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The next opponent, and the mean of all in play."""
        blocks = features[:, OPPONENTS_AT:].reshape(features.shape[0], -1, PER_OPPONENT)
        if features.device.type != "cpu" or torch.jit.is_tracing():  # type: ignore[attr-defined, no-untyped-call]
            # Neither a trace nor a CUDA graph can follow a choice of rows, so seats that are out count as 0.
            read = self.opponent(numbers(blocks)).relu()
            present = (blocks[:, :, :1] != 0).to(read.dtype)
            return read[:, 0], (read * present).sum(1, dtype=read.dtype) / present.sum(1, dtype=read.dtype)
        following = self.opponent(numbers(blocks[:, 0])).relu_()
        if blocks.shape[1] == 1:
            return following, following
        present = blocks[:, 1:, 0] != 0
        rows, slots = present.nonzero(as_tuple=True)
        total = following.index_add(0, rows, self.opponent(numbers(blocks[rows, slots + 1])).relu_())
        return following, total / (1 + present.sum(1, keepdim=True))

    def log_probabilities(self, rows: Tensor, summary: Tensor, masks: Tensor) -> Tensor:
        """`(B, 12)`, from the features and their summary."""
        return action_scores(rows, masks, self.action.weight, self.steer(summary)).log_softmax(dim=1)


def through(layers: nn.ModuleList, inputs: Tensor) -> Tensor:
    """Each layer in turn, with a ReLU after it."""
    for layer in layers:
        inputs = layer(inputs).relu_()
    return inputs


def numbers(feature_bytes: Tensor) -> Tensor:
    """What feature bytes stand for. A GPU that computes in bfloat16 gets them in that."""
    if feature_bytes.is_cuda and torch.is_autocast_enabled("cuda"):
        return feature_bytes.bfloat16().div_(SCALE)
    return feature_bytes.to(torch.float32, copy=True).mul_(1 / SCALE)


def action_scores(rows: Tensor, masks: Tensor, weight: Tensor, steering: Tensor) -> Tensor:
    """`plain_logits`, in the quickest way that the device has."""
    if rows.device.type != "cpu":
        return plain_logits(rows, masks, weight, steering)
    scores: Tensor = FusedLogits.apply(rows, masks, weight, steering.float())  # type: ignore[no-untyped-call]
    return scores


def plain_logits(rows: Tensor, masks: Tensor, weight: Tensor, steering: Tensor) -> Tensor:
    """`(B, 12)` from rows of feature bytes, the weights `(units, features)`, and each position's steering."""
    units, features = map(int, weight.shape)
    has_tactics, sizes = features > PER_ACTION, [units, units, features, int(steering.shape[1]) - 2 * units - features]
    start = TACTICS_SIZE * has_tactics + CARDS_SIZE * (sizes[3] > 0)
    parts = [rows[:, start : start + SITUATION_AT], rows[:, : SUITS_AT * has_tactics]]
    parts = [part.reshape(rows.shape[0], NUM_ACTIONS, part.shape[1] // NUM_ACTIONS) for part in parts]
    shift, unit_worth, feature_worth, own_scores = torch.split(steering[:, None], sizes, dim=2)
    actions = numbers(torch.cat(parts, dim=2))
    levels = (actions @ weight.T + shift).relu_()
    scores = (levels * unit_worth).sum(2, dtype=torch.float32) + (actions * feature_worth).sum(2, dtype=torch.float32)
    if sizes[3]:
        scores = scores + own_scores[:, 0].gather(1, rows[:, TACTICS_SIZE + NAMES_AT :][:, :NUM_ACTIONS].long())
    return scores.masked_fill(masks == 0, ILLEGAL)


class FusedLogits(torch.autograd.Function):
    """`plain_logits` on the CPU, where PyTorch's own takes an update 13% longer, and `champion:1`'s 30%."""

    @staticmethod
    def forward(context: Any, rows: Tensor, masks: Tensor, weight: Tensor, steering: Tensor) -> Tensor:
        arrays = (tensor.detach().contiguous().numpy() for tensor in (rows, masks.to(torch.int8), steering))
        context.inputs = Head.of(weight.detach().numpy(), steering.shape[1]), *arrays
        scores = np.empty(masks.shape, np.float32)
        score_all(*context.inputs, scores)  # type: ignore[call-arg]
        return torch.from_numpy(scores)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        head, rows, masks, steering = context.inputs
        pulls, of_steering = gradients[0].numpy() * masks, np.zeros_like(steering)
        features = np.empty((np.count_nonzero(pulls), head.features), np.float32)
        of_sums = np.empty((len(features), head.units), np.float32)
        pass_back(head, rows, steering, pulls, of_steering, features, of_sums)
        return None, None, torch.from_numpy(of_sums).T @ torch.from_numpy(features), torch.from_numpy(of_steering)


def weights_of(module: nn.Module) -> dict[str, Array]:
    """A copy of a module's weights."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def set_weights(module: nn.Module, arrays: dict[str, Array]) -> None:
    """Load weights, if they are exactly the module's."""
    require_shapes(arrays, {name: tuple(tensor.shape) for name, tensor in module.state_dict().items()})
    module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
