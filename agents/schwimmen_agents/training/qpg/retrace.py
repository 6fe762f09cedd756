"""Retrace targets (Munos et al. 2016) for the latest decisions of a batch of games, kept up step by step."""

import torch
from torch import Tensor


class RetraceTargets:
    """Keeps the critic's targets for the last `length` decisions of each game.

    A target starts as the critic's value of the action played. Each later TD error of that seat in the same round is
    added to it, weighted by the product of `decay * min(ratio, 1)` over the decisions in between. Where a game is
    `heads_up`, one seat's gain is the other's loss, so the opponent's decisions count too, with the sign turned.
    """

    def __init__(self, length: int, heads_up: Tensor, decay: float) -> None:
        self._others_sign, self._decay, self._count = -heads_up.float(), decay, 0
        self._targets, self._expected, self._weights = torch.zeros(3, length, len(heads_up), device=heads_up.device)
        self._seats = torch.zeros_like(self._targets, dtype=torch.int64)

    def decide(self, seats: Tensor, values: Tensor, action_values: Tensor, ratios: Tensor) -> Tensor:
        """Add a decision in each game, and return the targets of the oldest, which it replaces.

        `values` are the state values under the policy, and `action_values` those of the actions played. `ratios` are
        those actions' probabilities under the policy, divided by those under the behaviour policy.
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
        """End the targets of the games whose round is over, with their `(games, seats)` rewards."""
        self._targets += self._weights * round_over * (rewards.T.gather(0, self._seats) - self._expected)
        self._weights *= ~round_over
