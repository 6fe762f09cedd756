"""SB3 models whose play tells them apart, and the check that a player plays as one does."""

from functools import cache

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3.common.torch_layers import FlattenExtractor

from schwimmen_env import PASS, BatchEnv, RandomPlayer
from schwimmen_env.features.kinds import observation_kind
from schwimmen_env.players.checked import CheckedPlayer


class Halved(FlattenExtractor):
    def forward(self, observations):
        return super().forward(observations) / 2


def make_env(num_players=2, **options):
    return gymnasium.make("schwimmen_env:Schwimmen-v0", num_players=num_players, **{"episode": "round", **options})


@cache
def positions(num_players=2, steps=12):
    batch, player = BatchEnv(200, num_players, episode="round", seed=0), RandomPlayer(0)
    step = batch.reset()
    for _ in range(steps):
        step = batch.step(player.act(step.observation, step.action_mask))
    return step.observation, step.action_mask


def scrambled(model):
    """A fresh policy is nearly uniform, and would hide a wrong reading."""
    with torch.no_grad():
        for weights in model.policy.parameters():
            weights.normal_(0, 2 / weights.shape[1] ** 0.5 if weights.ndim == 2 else 0.05)
    return model


def saved(model, folder):
    scrambled(model).save(folder / "model.zip")
    return folder / "model.zip"


def assert_plays_as(player, model, observation="plain", num_players=2):
    """Three decisions in a row, so that a memory shows."""
    player, state = CheckedPlayer(player), None
    memory, normaliser = player.initial_memory(200), model.get_vec_normalize_env()
    for steps in (10, 11, 12):
        rows, masks = positions(num_players, steps)
        inputs = observation_kind(observation).convert(rows)
        if isinstance(model.observation_space, gymnasium.spaces.Dict):
            inputs = {"observation": inputs, "action_mask": masks}
        more = {"action_masks": masks} if isinstance(model, MaskablePPO) else {}
        more |= {"state": state} if isinstance(model, RecurrentPPO) else {}
        chosen, state = model.predict(
            normaliser.normalize_obs(inputs) if normaliser else inputs, deterministic=True, **more
        )
        actions, _, memory = player.choose(rows, masks, memory=memory)
        assert len(set(chosen)) > 1
        assert (actions == np.where(masks[np.arange(len(masks)), chosen], chosen, PASS)).all()
