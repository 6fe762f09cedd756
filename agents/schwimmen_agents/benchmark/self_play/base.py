"""What the self-play algorithms share, so that they differ only in how they learn."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
import torch
from pydantic import Field
from stable_baselines3.common.torch_layers import create_mlp
from torch import Tensor, nn

from schwimmen_agents.benchmark.execution.metered_env import SelfPlayEnv
from schwimmen_agents.nn.card_network import CardNetwork
from schwimmen_agents.settings import Count, Positive
from schwimmen_agents.training import Decisions, SeatRollout
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.players.protocol import sample
from schwimmen_env.support.arrays import Array, Bytes, Ints

Rate = Annotated[Positive, Field(le=1)]
Small = Annotated[Count, Field(le=4096)]
Size = Annotated[Count, Field(le=4_000_000)]


class Network(nn.Module):
    """SB3's MLP, with an output for each action and one more for the value to the seat that is to move."""

    def __init__(self, inputs: int, width: int, depth: int) -> None:
        super().__init__()
        self.torso = nn.Sequential(*create_mlp(inputs, 0, [width] * depth))
        self.actions, self.value = nn.Linear(width, NUM_ACTIONS), nn.Linear(width, 1)

    def forward(self, observations: Array | Tensor) -> tuple[Tensor, Tensor]:
        """`(B, 12)` logits or Q-values, and `(B,)` values."""
        summary = self.torso(torch.as_tensor(observations, dtype=torch.float32))
        return self.actions(summary), self.value(summary)[:, 0]


class _Cards(Network):
    """The card network in the MLP's place."""

    def __init__(self, width: int, depth: int) -> None:
        nn.Module.__init__(self)
        self.cards = CardNetwork([width] * depth)

    def forward(self, observations: Array | Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.cards(torch.as_tensor(observations, dtype=torch.float32))
        return logits, values[:, 0]


def log_policy(logits: Tensor, action_masks: Array | Tensor) -> Tensor:
    """Log-probabilities. Those of illegal actions are very low but finite, so that 0 times one of them is 0."""
    return logits.masked_fill(torch.as_tensor(action_masks) == 0, -1e4).log_softmax(dim=1)


@dataclass(eq=False)
class SelfPlayAlgorithm:
    """A base for an algorithm that plays every seat. A subclass's fields are its settings; it sets `policy`."""

    env: SelfPlayEnv
    seed: int
    width: Small = 64
    """Units in each of the network's ReLU layers."""
    depth: Annotated[Count, Field(le=16)] = 2
    """How many such layers it has."""

    plays_every_seat: ClassVar[bool] = True

    def __post_init__(self) -> None:
        self.generator = np.random.default_rng(self.seed)
        self.scalars: dict[str, float] = {}
        self.policy = self.new_network()
        """The network that is scored and kept."""

    def new_network(self) -> Network:
        """An untrained network of the shared shape: the MLP, or the card network if the benchmark asks for it."""
        if self.env.network == "cards":
            return _Cards(self.width, self.depth)
        return Network(self.env.observation_size, self.width, self.depth)

    def sample(self, probabilities: Tensor) -> Ints:
        """An action for each row."""
        return sample(probabilities.numpy(), self.generator.random(len(probabilities)))

    def descend(self, optimiser: torch.optim.Optimizer, loss: Tensor, rate: float, name: str = "loss") -> None:
        """One gradient step at this learning rate. TensorBoard gets the loss under `name`."""
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        self.scalars[f"train/{name}"] = loss.item()

    @property
    def actor(self) -> nn.Module:
        """`policy`, from inputs to logits."""
        if isinstance(self.policy, _Cards):
            return self.policy.cards
        return nn.Sequential(*self.policy.torso, self.policy.actions)

    @torch.no_grad()
    def probabilities(self, inputs: Array, action_masks: Bytes) -> Array:
        """`(B, 12)`, from `policy`."""
        return log_policy(self.policy(inputs)[0], action_masks).exp().numpy()


class Collector:
    """Plays an algorithm's games from a new deal, and collects each seat's decisions. `step` is the latest step."""

    def __init__(self, algorithm: SelfPlayAlgorithm, gae_lambda: float) -> None:
        self._algorithm, self._rollout, self.step = algorithm, SeatRollout(1.0, gae_lambda), algorithm.env.reset()

    def play(self, log_pi: Tensor, values: Tensor, *data: Array, bonus: Array | int = 0) -> None:
        """Sample and play an action in each game. `bonus` is added to the seats' rewards.

        A decision's data are its observation, action mask, action and `log_pi`, and then its row of each of `data`.
        """
        before, actions = self.step, self._algorithm.sample(log_pi.exp())
        self.step = self._algorithm.env.step(actions)
        columns = before.observation, before.action_mask, actions, log_pi.numpy(), *data
        self._rollout.add(before.seat, values, self.step.rewards + bonus, self.step.terminated, *columns)

    def finish(self, values: Tensor) -> Decisions:
        """The decisions whose advantage is known, given the values of `step`. The others wait for the next call."""
        return self._rollout.finish(self.step.seat, values)


def adam(network: Network) -> torch.optim.Adam:
    """The optimiser of all five. `descend` sets its rate."""
    return torch.optim.Adam(network.parameters(), eps=1e-5, fused=True)
