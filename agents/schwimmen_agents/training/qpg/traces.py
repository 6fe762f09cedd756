"""Retrace targets (Munos et al. 2016) for the latest decisions of a batch of games, kept up step by step."""

import torch
from torch import Tensor


class Traces:
    """A decision's target starts as the critic's value of its action. Each later surprise in its round corrects it.

    A surprise is the difference between the values at two decisions of its seat, or at the end, of the last and the
    reward. Between two players one's gain is the other's loss, so there the opponent's decisions count too.
    """

    def __init__(self, length: int, heads_up: Tensor, decay: float) -> None:
        self._others_sign, self._decay, self._count = -heads_up.float(), decay, 0
        self._targets, self._expected, self._weights = torch.zeros(3, length, len(heads_up), device=heads_up.device)
        self._seats = torch.zeros_like(self._targets, dtype=torch.int64)

    def decide(self, seats: Tensor, values: Tensor, action_values: Tensor, ratios: Tensor) -> Tensor:
        """Add a decision in each game, and return the targets of the oldest, which it replaces.

        `values` are the policy's, and `ratios` each action's probability over the chance with which it was played.
        """
        signs = torch.where(self._seats == seats, 1.0, self._others_sign)
        counts = signs != 0
        self._targets += self._weights * counts * (signs * values - self._expected)
        self._expected = torch.where(counts, signs * action_values, self._expected)
        self._weights *= torch.where(counts, self._decay * ratios.clamp(max=1), 1.0)
        at, self._count = self._count % len(self._seats), self._count + 1
        oldest: Tensor = self._targets[at].clone()
        self._targets[at] = self._expected[at] = action_values
        self._seats[at] = seats
        self._weights[at].fill_(1)
        return oldest

    def pay(self, rewards: Tensor, round_over: Tensor) -> None:
        """What followed the latest decisions: `(games, seats)` rewards where a round is over."""
        self._targets += self._weights * round_over * (rewards.T.gather(0, self._seats) - self._expected)
        self._weights *= ~round_over
