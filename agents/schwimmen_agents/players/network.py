"""The network: it scores each action with the same weights, and reads each opponent with the same weights."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from schwimmen_agents.players.action_head import logits
from schwimmen_agents.players.feature_layout import (
    OPPONENTS_AT,
    PER_ACTION,
    PER_OPPONENT,
    SCALE,
    SITUATION,
    SITUATION_AT,
)
from schwimmen_env.actions import NUM_ACTIONS, PASS
from schwimmen_env.errors import InputError, whole_number

MAX_WIDTH = 2048
MAX_DEPTH = 8
_ILLEGAL = -1e9


@dataclass(frozen=True)
class NetworkShape:
    """The sizes of a network, and what it reads."""

    width: int = 64
    """Units in each layer that sums up the situation."""
    depth: int = 2
    """How many such layers there are."""
    action_width: int = 32
    """Units in the layer that scores an action."""
    opponent_width: int = 32
    """Units in the layer that reads an opponent."""
    beliefs: bool = True
    """Whether its features include the odds of the other hands."""

    def __post_init__(self) -> None:
        for name in ("width", "action_width", "opponent_width"):
            whole_number(name, getattr(self, name), 1, MAX_WIDTH)
        whole_number("depth", self.depth, 1, MAX_DEPTH)
        if not isinstance(self.beliefs, bool):
            raise InputError(f"beliefs must be true or false, not {self.beliefs!r}")


class Network(nn.Module):
    """From rows of feature bytes, for any table size, to the log-probabilities of the actions."""

    def __init__(self, shape: NetworkShape) -> None:
        super().__init__()
        self.shape = shape
        self.opponent = nn.Linear(PER_OPPONENT, shape.opponent_width)
        inputs = [PER_ACTION + SITUATION + 2 * shape.opponent_width] + [shape.width] * (shape.depth - 1)
        self.trunk = nn.ModuleList(nn.Linear(size, shape.width) for size in inputs)
        self.action = nn.Linear(PER_ACTION, shape.action_width, bias=False)
        # The situation shifts the action layer, and also says how much each of its units and each feature counts.
        self.steer = nn.Linear(shape.width, 2 * shape.action_width + PER_ACTION)
        with torch.no_grad():
            self.steer.weight[shape.action_width :] *= 0.1
            self.steer.bias.zero_()

    def forward(self, features: Tensor, masks: Tensor) -> Tensor:
        return self.log_probabilities(features, self.summarise(features), masks)

    def summarise(self, features: Tensor) -> Tensor:
        """The situation as `(B, width)`."""
        as_it_stands = features[:, PER_ACTION * PASS : PER_ACTION * (PASS + 1)]
        situation = _numbers(torch.cat([as_it_stands, features[:, SITUATION_AT:OPPONENTS_AT]], dim=1))
        summary = torch.cat([situation, *self._read_opponents(features)], dim=1)
        for layer in self.trunk:
            summary = layer(summary).relu_()
        return summary

    def _read_opponents(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The next opponent, and the mean of all in play."""
        blocks = features[:, OPPONENTS_AT:].reshape(len(features), -1, PER_OPPONENT)
        following = self.opponent(_numbers(blocks[:, 0])).relu_()
        if blocks.shape[1] == 1:
            return following, following
        present = blocks[:, 1:, 0] != 0
        rows, slots = present.nonzero(as_tuple=True)
        total = following.index_add(0, rows, self.opponent(_numbers(blocks[rows, slots + 1])).relu_())
        return following, total / (1 + present.sum(1, keepdim=True))

    def log_probabilities(self, features: Tensor, summary: Tensor, masks: Tensor) -> Tensor:
        """`(B, 12)`, from the features and their summary."""
        actions = features[:, :SITUATION_AT].float().reshape(-1, NUM_ACTIONS, PER_ACTION)
        width = self.shape.action_width
        shift, unit_worth, feature_worth = self.steer(summary).split([width, width, PER_ACTION], dim=1)
        scores = logits(actions, self.action.weight / SCALE, shift, unit_worth, feature_worth / SCALE)
        return torch.log_softmax(scores.masked_fill(masks == 0, _ILLEGAL), dim=1)


def _numbers(feature_bytes: Tensor) -> Tensor:
    return feature_bytes.to(torch.float32, copy=True).mul_(1 / SCALE)
