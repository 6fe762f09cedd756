"""Our network as a policy for MaskablePPO."""

from itertools import pairwise
from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from schwimmen_agents.nn.network import FeatureNetwork
from schwimmen_agents.training.config import TrainConfig
from schwimmen_agents.training.envs.privileged import privileged_size
from schwimmen_agents.training.optimisers import make_optimiser
from schwimmen_env.features.layout import SCALE

_CRITIC = (64,)
_DEEP_CRITIC = (96, 64)


class NetworkPolicy(MaskableActorCriticPolicy):
    """The network with a critic on its summary. It does without SB3's distributions, which validate at every call."""

    def __init__(self, *args: Any, config: TrainConfig, **kwargs: Any) -> None:
        self._config = config
        self._privileged = privileged_size(config)
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        config, shape = self._config, self._config.network
        self.network = FeatureNetwork(shape)
        widths = [shape.width + self._privileged, *(_DEEP_CRITIC if shape.tactics else _CRITIC)]
        layers = [module for sizes in pairwise(widths) for module in (nn.Linear(*sizes), nn.ReLU(inplace=True))]
        self.critic = nn.Sequential(*layers, nn.Linear(widths[-1], 1))
        self.optimizer = make_optimiser(config.optimiser, self.parameters(), lr_schedule(1), config.bfloat16)

    def _value(self, rows: Tensor, summary: Tensor) -> Tensor:
        privileged = rows[:, -self._privileged :] / SCALE
        value: Tensor = self.critic(torch.cat([summary, privileged.to(summary.dtype)], dim=1)).float()
        return value

    def _evaluate(self, rows: Tensor, allowed: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities and values. The privileged bytes come last, and the network reads none of them."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._config.bfloat16):
            summary = self.network.summarise(rows[:, : -self._privileged])
            return self.network.log_probabilities(rows, summary, allowed), self._value(rows, summary)

    def forward(self, obs: Tensor, action_masks: Any) -> tuple[Tensor, Tensor, Tensor]:  # type: ignore[override]
        allowed = torch.as_tensor(action_masks[0], device=obs.device)
        log_probabilities, values = self._evaluate(obs, allowed)
        gumbel = -torch.rand_like(log_probabilities).clamp_(min=1e-20).log_().neg_().log_()
        # Diverged weights give NaN everywhere. A legal action then lets the update end, and the run say so.
        ranked = (log_probabilities + gumbel).nan_to_num_(-1e8, -1e8, -1e8)
        actions = ranked.masked_fill_(~allowed, -torch.inf).argmax(dim=1)
        return actions, values, log_probabilities.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(self, obs: Tensor, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        log_probabilities, values = self._evaluate(obs, action_masks)
        entropy = -(log_probabilities.clamp(min=-30).exp() * log_probabilities.clamp(min=-30)).sum(dim=1)
        return values, log_probabilities.gather(1, actions[:, None])[:, 0], entropy

    def predict_values(self, obs: Any) -> Tensor:
        return self._value(obs, self.network.summarise(obs[:, : -self._privileged]))
