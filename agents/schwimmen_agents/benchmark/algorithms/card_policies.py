"""For each of SB3's stock MLP policies, one that has the card network in its place."""

from typing import Any

from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.qrdqn.policies import QRDQNPolicy, QuantileNetwork
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from schwimmen_agents.nn.card_network import CardNetwork
from schwimmen_agents.training.card_policy import CardPolicy, build_with_cards


class _ActorCritic(ActorCriticPolicy):
    _build = build_with_cards


class _QValues(nn.Module):
    def __init__(self, network: CardNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor) -> Tensor:
        return self.network.logits(observations)


class _DQN(DQNPolicy):
    def make_q_net(self) -> QNetwork:
        network = super().make_q_net()
        network.q_net = nn.Sequential(_QValues(CardNetwork(self.net_arch)))
        return network


class _QRDQN(QRDQNPolicy):
    def make_quantile_net(self) -> QuantileNetwork:
        network = super().make_quantile_net()
        network.quantile_net = nn.Sequential(_QValues(CardNetwork(self.net_arch, self.n_quantiles)))
        return network


CARD_POLICIES: dict[Any, Any] = {
    MaskableActorCriticPolicy: CardPolicy,
    ActorCriticPolicy: _ActorCritic,
    DQNPolicy: _DQN,
    QRDQNPolicy: _QRDQN,
}
