"""QPG's critic: the value of every action, given the other hands but not the stock."""

import torch
from torch import Tensor, nn

from schwimmen_agents.nn.network import action_scores, as_floats, through
from schwimmen_agents.nn.weights import NetworkShape
from schwimmen_agents.training.envs.privileged import FACTS_PER_ACTION, HAND_AT, QPG_SIZE, SCORES
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.cards import NUM_CARDS

_VALUE_SCALE = 0.1  # without it, one step of the optimiser would change the values too much


class Critic(nn.Module):
    """Built like the policy network, with `width` units a layer. It reads that one's inputs and the privileged ones."""

    def __init__(self, shape: NetworkShape, width: int) -> None:
        super().__init__()
        sizes = [shape.layers["trunk.0"][0] + QPG_SIZE - HAND_AT] + [width] * (shape.depth - 1)
        features, units = shape.layers["action"]
        self.trunk = nn.ModuleList(nn.Linear(size, width) for size in sizes)
        self.action = nn.Linear(features, units, bias=False)
        self._sizes = [shape.layers["steer"][1], FACTS_PER_ACTION, NUM_ACTIONS, 1]
        self.steer = nn.Linear(width, -(-sum(self._sizes) // 8) * 8)  # stored runs have it padded to a multiple of 8

    def forward(self, rows: Tensor, masks: Tensor, inputs: Tensor) -> Tensor:
        """The action values `(B, 12)`, with 0 for an illegal action. `inputs` are the policy network's."""
        canonical_ids, privileged = rows[:, -QPG_SIZE:][:, :NUM_ACTIONS], as_floats(rows[:, HAND_AT - QPG_SIZE :])
        outputs = self.steer(through(self.trunk, torch.cat([inputs, privileged], dim=1)))
        conditioning, fact_weights, biases, state_value = outputs[:, : sum(self._sizes)].split(self._sizes, dim=1)
        facts = privileged[:, NUM_CARDS:-SCORES].reshape(-1, NUM_ACTIONS, FACTS_PER_ACTION)
        canonical: Tensor = (facts * fact_weights[:, None]).sum(2, dtype=torch.float32) + biases + state_value
        scores = action_scores(rows, masks, self.action.weight, conditioning)
        return (scores + canonical.gather(1, canonical_ids.long())) * masks * _VALUE_SCALE
