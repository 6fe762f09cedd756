"""The critic: the value of every action, given the other hands but not the stock."""

import torch
from torch import Tensor, nn

from schwimmen_agents.nn.network import action_scores, numbers, through
from schwimmen_agents.nn.weights import NetworkShape
from schwimmen_agents.training.envs.critic_view import SCORES, sign
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.features.beliefs import sure_half_points
from schwimmen_env.features.cards import canonical_action, canonical_slots
from schwimmen_env.features.cards_layout import PLACES_AT
from schwimmen_env.features.layout import SCALE, as_byte, level
from schwimmen_env.features.tactics_layout import TACTICS_SIZE
from schwimmen_env.kernel.api import SCHNAUZ, compiled, exchanged, half_points, lowest, next_seat, seat_at
from schwimmen_env.kernel.api import state as s
from schwimmen_env.support.arrays import Bytes, Ints

_PER_ACTION = 8
# The truth, at the end of a row: each action's canonical id; the next seat's hand; each action's facts in the
# canonical order; and the scores that `write_critic_view` adds.
_HAND_AT = 16
_FACTS_AT = _HAND_AT + NUM_CARDS
TRUTH_SIZE = _FACTS_AT + NUM_ACTIONS * _PER_ACTION + SCORES
_VALUE_SCALE = 0.1  # a step of the optimiser would shake values in their own unit too much


@compiled
def write_truth(games: Ints, rows: Bytes) -> None:
    """For the seat to move in each game, whose card features the row has already."""
    for index in range(len(games)):
        game, row = games[index], rows[index]
        out = row[len(row) - TRUTH_SIZE :]
        out[: TRUTH_SIZE - SCORES] = 0
        hand, theirs = game[seat_at(game[s.MOVER]) + s.HAND], game[seat_at(next_seat(game, game[s.MOVER])) + s.HAND]
        table, may_swap_all = game[s.TABLE] * (game[s.PHASE] != s.DEALERS_CHOICE), game[s.MAY_SWAP_ALL]
        slots, their_score = (canonical_slots(row, hand, -1), canonical_slots(row, table, -1)), half_points(theirs)
        for action in range(NUM_ACTIONS):
            out[action] = name = canonical_action(action, *slots)
            moved = exchanged(hand, table, action) if table else 0
            score, answer = half_points(hand ^ moved), sure_half_points(hand ^ moved, table ^ moved, may_swap_all)
            their_best = sure_half_points(theirs, table ^ moved, may_swap_all)
            facts = (
                level(their_best),
                1.0 * (their_best >= SCHNAUZ),
                (their_best - their_score) / 14,
                (score - their_best) / 14,
                sign(score - their_best),
                sign(score - their_score),
                sign(answer - their_best),
                sign(answer - their_score),
            )
            for at in range(_PER_ACTION):
                out[_FACTS_AT + _PER_ACTION * name + at] = as_byte(facts[at])
        while theirs:
            out[_HAND_AT + row[TACTICS_SIZE + PLACES_AT + lowest(theirs)]] = 2 * SCALE
            theirs &= theirs - 1


class Critic(nn.Module):
    """Built like the network, with `width` units a layer. It reads the network's inputs and the truth."""

    def __init__(self, shape: NetworkShape, width: int) -> None:
        super().__init__()
        sizes = [shape.layers["trunk.0"][0] + TRUTH_SIZE - _HAND_AT] + [width] * (shape.depth - 1)
        features, units = shape.layers["action"]
        self.trunk = nn.ModuleList(nn.Linear(size, width) for size in sizes)
        self.action = nn.Linear(features, units, bias=False)
        self._sizes = [shape.layers["steer"][1], _PER_ACTION, NUM_ACTIONS, 1]
        self.steer = nn.Linear(width, -(-sum(self._sizes) // 8) * 8)  # a GPU wants multiples of 8

    def forward(self, rows: Tensor, masks: Tensor, inputs: Tensor) -> Tensor:
        """`(B, 12)`, with 0 for an illegal action."""
        truth = rows[:, -TRUTH_SIZE:]
        told = numbers(truth[:, _HAND_AT:])
        outputs = self.steer(through(self.trunk, torch.cat([inputs, told], dim=1)))
        steering, fact_worth, own_scores, common = outputs[:, : sum(self._sizes)].split(self._sizes, dim=1)
        facts = told[:, NUM_CARDS:-SCORES].reshape(-1, NUM_ACTIONS, _PER_ACTION)
        in_order: Tensor = (facts * fact_worth[:, None]).sum(2, dtype=torch.float32) + own_scores + common
        scores = action_scores(rows, masks, self.action.weight, steering)
        return (scores + in_order.gather(1, truth[:, :NUM_ACTIONS].long())) * masks * _VALUE_SCALE
