import math

import numpy as np
import pytest
import torch

from positions import position, positions
from schwimmen_agents import TrainConfig, load_player, train
from schwimmen_agents.nn.inputs import inputs_of
from schwimmen_agents.nn.network import FeatureNetwork
from schwimmen_agents.nn.reading.reader import Reader
from schwimmen_agents.nn.weights import NetworkShape
from schwimmen_agents.training import resume
from schwimmen_agents.training.qpg.learner import QpgLearner
from schwimmen_env import BatchEnv, InputError
from schwimmen_env.cards import card_ids, card_set
from schwimmen_env.kernel import state as s

READING = {"width": 192, "action_width": 64, "tactics": True, "cards": True, "reading": True}
FROZEN = {"algorithm": "qpg", "init": "champion:2", "grow": True, "network": READING, "learning_rate": 1e-12}
FROZEN |= {"final_learning_rate": 0, "critic_width": 8}


def gain_over_uniform(arrays):
    """By how many nats the ranges of champion:2's hands beat uniform ones."""
    reader, player, batch = Reader(arrays), load_player("champion:2", 0), BatchEnv(200, 2, episode="round", seed=0)
    step, gains = batch.reset(), []
    for _ in range(6):
        step = batch.step(player.act(step.observation, step.action_mask))
        for observation, game in zip(step.observation, batch.save(), strict=True):
            if hands := reader.their_range(observation):
                gains.append(math.log(hands[game[s.seat_at(1 - game[s.MOVER]) + s.HAND]] * len(hands)))
    return np.mean(gains)


def test_the_opponent_model_learns_to_tell_a_hand_from_the_moves():
    learner = QpgLearner(TrainConfig(**FROZEN, n_envs=384, n_steps=60, exploration=0))
    learner.start_from(load_player("champion:2").weights)
    learner.update(0.5)
    without_priors = {name: it * (not name.startswith("prior")) for name, it in learner.average.opponent_model.items()}
    assert gain_over_uniform(without_priors) > 0.2


def test_the_magnet_draws_the_policy_to_the_opponent_model(monkeypatch):
    monkeypatch.setattr("schwimmen_agents.training.qpg.learner._MODELS_RATES", (0, 0))
    settings, divergences = FROZEN | {"learning_rate": 2e-3, "n_envs": 64, "n_steps": 12}, []
    for magnet in (0, 1):
        learner = QpgLearner(TrainConfig(**settings, magnet=magnet))
        learner.start_from(load_player("champion:2").weights)
        divergences.append([learner.update(0) for _ in range(3)][-1]["train/opponent_model_kl"])
    assert divergences[1] < divergences[0] / 2


def test_a_prior_learns_the_hand_that_a_seat_always_holds():
    torch.manual_seed(0)
    network = FeatureNetwork(NetworkShape(**READING))
    observation, mask = position(["7C 8C 9C", "7H 8H 9H"], "7S 8D AD", 0, ["keep"])
    rows, mask = torch.tensor(inputs_of(network.weights())(observation)), torch.tensor(mask)
    optimiser, theirs = torch.optim.Adam(network.model.parameters(), 3e-3), torch.arange(32)[None] < 3
    for _ in range(40):
        optimiser.zero_grad()
        network.model.losses(rows, mask, mask / mask.sum(), theirs)[-1].backward()
        optimiser.step()
    hands = Reader(network.weights().opponent_model).their_range(observation[0])
    assert hands[card_set(card_ids("7C 8C 9C"))] > 0.5


def test_a_network_that_grows_to_read_hands_plays_as_it_did_where_it_reads_none():
    learner, before = QpgLearner(TrainConfig(**FROZEN, n_envs=2)), load_player("champion:2")
    learner.start_from(before.weights)
    seen = positions(3, episode="round")
    np.testing.assert_allclose(
        type(before)(learner.average).probabilities(*seen), before.probabilities(*seen), atol=1e-5
    )


@pytest.mark.parametrize("optimiser", ["adam", "muon"])
def test_qpg_trains_the_opponent_model_and_ppo_keeps_it_and_both_resume(tmp_path, optimiser):
    common = {"optimiser": optimiser, "n_envs": 16, "n_steps": 12, "steps": 192, "rules": "tiny"}
    train(TrainConfig(algorithm="qpg", network=READING | {"width": 8}, **common), tmp_path / "qpg")
    first = load_player(tmp_path / "qpg").weights
    train(TrainConfig(init=str(tmp_path / "qpg"), **common), tmp_path / "ppo")
    for name, is_kept in (("ppo", True), ("qpg", False)):
        resume(tmp_path / name, steps=192)
        later = load_player(tmp_path / name).weights
        assert (later.arrays["steer.weight"] != first.arrays["steer.weight"]).any()
        assert (later.arrays["model.swap.weight"] == first.arrays["model.swap.weight"]).all() == is_kept


@pytest.mark.parametrize("start", [{}, {"init": "champion:2", "grow": True}])
def test_ppo_refuses_an_opponent_model_that_has_learned_nothing(tmp_path, start):
    with pytest.raises(InputError, match="reading needs an init that reads"):
        train(TrainConfig(network=READING, **start), tmp_path)
