"""The network: it scores each action with the same weights, and reads each opponent with the same weights."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from schwimmen_agents.nn.action_head import logits
from schwimmen_env.actions import PASS
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.features.layout import OPPONENTS_AT, PER_ACTION, PER_OPPONENT, SCALE, SITUATION, SITUATION_AT
from schwimmen_env.features.tactics_layout import SUITS_AT, TACTICS_PER_ACTION, TACTICS_SIZE, Line

MAX_WIDTH = 2048
MAX_DEPTH = 8
_PASS_LINE = slice(TACTICS_PER_ACTION * PASS, TACTICS_PER_ACTION * PASS + Line.LAID)
_TACTICS_SUMMED_UP = Line.LAID + TACTICS_SIZE - SUITS_AT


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
    tactics: bool = False
    """Whether it also reads the tactical features, which need `beliefs`. They cost time, and pay in a long run."""

    def __post_init__(self) -> None:
        for name in ("width", "action_width", "opponent_width"):
            whole_number(name, getattr(self, name), 1, MAX_WIDTH)
        whole_number("depth", self.depth, 1, MAX_DEPTH)
        for name in ("beliefs", "tactics"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be true or false, not {getattr(self, name)!r}")
        if self.tactics and not self.beliefs:
            raise InputError("tactics = true needs beliefs = true")

    @property
    def tactics_size(self) -> int:
        """How many bytes of a row come before the other features."""
        return TACTICS_SIZE * self.tactics

    @property
    def per_action(self) -> int:
        """How many features each action has."""
        return PER_ACTION + TACTICS_PER_ACTION * self.tactics


class Network(nn.Module):
    """From rows of feature bytes, for any table size, to the log-probabilities of the actions."""

    def __init__(self, shape: NetworkShape) -> None:
        super().__init__()
        self.shape = shape
        self.opponent = nn.Linear(PER_OPPONENT, shape.opponent_width)
        first = PER_ACTION + SITUATION + 2 * shape.opponent_width + _TACTICS_SUMMED_UP * shape.tactics
        inputs = [first] + [shape.width] * (shape.depth - 1)
        self.trunk = nn.ModuleList(nn.Linear(size, shape.width) for size in inputs)
        self.action = nn.Linear(shape.per_action, shape.action_width, bias=False)
        # The situation shifts the action layer, and also says how much each of its units and each feature counts.
        self.steer = nn.Linear(shape.width, 2 * shape.action_width + shape.per_action)
        with torch.no_grad():
            self.steer.weight[shape.action_width :] *= 0.1
            self.steer.bias.zero_()

    def forward(self, rows: Tensor, masks: Tensor) -> Tensor:
        return self.log_probabilities(rows, self.summarise(rows), masks)

    def summarise(self, rows: Tensor) -> Tensor:
        """The situation as `(B, width)`."""
        tactics, features = rows[:, : self.shape.tactics_size], rows[:, self.shape.tactics_size :]
        as_it_stands = features[:, PER_ACTION * PASS : PER_ACTION * (PASS + 1)]
        situation = _numbers(torch.cat([as_it_stands, features[:, SITUATION_AT:OPPONENTS_AT]], dim=1))
        outlook = _numbers(torch.cat([tactics[:, _PASS_LINE], tactics[:, SUITS_AT:]], dim=1))
        summary = torch.cat([situation, *self._read_opponents(features), outlook], dim=1)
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

    def log_probabilities(self, rows: Tensor, summary: Tensor, masks: Tensor) -> Tensor:
        """`(B, 12)`, from the features and their summary."""
        return torch.log_softmax(logits(rows, masks, self.action.weight, self.steer(summary).float()), dim=1)


def _numbers(feature_bytes: Tensor) -> Tensor:
    return feature_bytes.to(torch.float32, copy=True).mul_(1 / SCALE)
