"""The card network as a policy for MaskablePPO. A saved model names this module, by which `load_player` knows it."""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from schwimmen_agents.nn.card_network import CardNetwork
from schwimmen_env.errors import InputError
from schwimmen_env.features.kinds import PLAIN_FLOAT32, kind_of_size

_FIXED = {"activation_fn": nn.ReLU, "features_extractor_class": FlattenExtractor, "share_features_extractor": True}


class _Extractor(CardNetwork):
    """In the place of SB3's `MlpExtractor`, whose two outputs are here the logits and the value themselves."""

    forward_actor = CardNetwork.logits

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self.forward(observations)[1]


def build_with_cards(policy: Any, lr_schedule: Schedule) -> None:
    """The `_build` of an actor-critic policy, with or without masks, whose network is the card network."""
    layers = policy.net_arch
    if isinstance(layers, dict):  # as SB3's default is
        layers = layers.get("pi") if layers.get("pi") == layers.get("vf") else None
    if not layers:
        raise InputError("the card network's actor and critic share their layers: give net_arch as one list of widths")
    policy.mlp_extractor = _Extractor(layers)
    policy.action_net = policy.value_net = nn.Identity()
    # The network has many small tensors, which Adam would otherwise step one by one.
    fused = {"fused": True} if policy.optimizer_class is torch.optim.Adam else {}
    policy.optimizer = policy.optimizer_class(policy.parameters(), lr_schedule(1), **fused | policy.optimizer_kwargs)


class CardPolicy(MaskableActorCriticPolicy):
    """A policy for plain observations that shares its weights between suits, cards and opponents.

    Use it as `MaskablePPO(CardPolicy, env)`. `policy_kwargs={"net_arch": [64, 64]}`, the default, gives the widths of
    the layers that sum up the position for both the actor and the critic. The shared layers have half the first width.
    """

    _build = build_with_cards

    def __init__(self, observation_space: Any, *args: Any, **kwargs: Any) -> None:
        shape: tuple[int, ...] = observation_space.shape or ()
        if len(shape) != 1 or PLAIN_FLOAT32 not in (kind_of_size(shape[0]) or ()):
            raise InputError('CardPolicy reads plain observations: give the environment observation="plain-float32"')
        if "use_sde" in kwargs:  # which SB3's algorithms without masks pass
            raise InputError("CardPolicy is a policy for MaskablePPO")
        if changed := [name for name, only in _FIXED.items() if kwargs.setdefault(name, only) is not only]:
            raise InputError(f"CardPolicy has layers of its own, so policy_kwargs cannot change {changed[0]}")
        super().__init__(observation_space, *args, **kwargs)

    def forward(self, obs: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor, Tensor]:
        if obs.min() < 0:  # no plain observation has a negative number
            raise InputError("CardPolicy reads observations as they are: give VecNormalize norm_obs=False")
        return super().forward(obs, *args, **kwargs)
