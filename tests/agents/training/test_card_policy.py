"""MaskablePPO learns with the card network, and its model is a player like any other."""

import pickle

import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from sb3_models import assert_plays_as, positions, scrambled
from schwimmen_agents import evaluate, export, load_player
from schwimmen_agents.training import CardPolicy, SchwimmenVecEnv, SelfPlay
from schwimmen_env import InputError, schwimmen_v0
from schwimmen_env.wrappers import SingleSeat

BRIEF = {"n_steps": 4, "batch_size": 16, "n_epochs": 1, "seed": 0}


@pytest.fixture(scope="module")
def model():
    tables = make_vec_env(lambda: SingleSeat(schwimmen_v0.env(2, episode="round", observation="plain-float32")), 4)
    return scrambled(MaskablePPO(CardPolicy, tables, policy_kwargs={"net_arch": [16, 12, 8]}, **BRIEF).learn(16))


@pytest.fixture(scope="module")
def file(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("cards") / "model.zip")
    return path


def test_it_learns_in_a_few_thousand_steps():
    """`random` has -0.45."""
    settings = {"n_steps": 4, "batch_size": 256, "n_epochs": 2, "gamma": 1, "gae_lambda": 0.5, "seed": 0}
    learned = MaskablePPO(CardPolicy, SchwimmenVecEnv(128), 8e-3, **settings).learn(6144)
    assert evaluate(learned, "greedy", games=500, seed=0).mean > -0.25


def test_its_zip_plays_as_it_does_and_nothing_is_unpickled(model, file, monkeypatch):
    monkeypatch.setattr("cloudpickle.loads", None)
    monkeypatch.setattr(pickle, "loads", None)
    assert_plays_as(load_player(file, deterministic=True), model)


def test_sb3_loads_it_again(model, file, tmp_path):
    assert_plays_as(load_player(MaskablePPO.load(file), deterministic=True), model)
    model.policy.save(tmp_path / "policy")
    torch.testing.assert_close(CardPolicy.load(tmp_path / "policy").state_dict(), model.policy.state_dict())


def test_the_model_its_zip_and_its_export_play_alike_at_any_table_size(model, file, tmp_path):
    live, *stored = map(load_player, (model, file, export(file, tmp_path / "model.onnx")))
    for seats in (2, 5):
        expected = live.probabilities(*positions(seats))
        assert all(abs(player.probabilities(*positions(seats)) - expected).max() < 1e-4 for player in stored)


def test_its_zip_is_an_opponent_and_it_plays_itself(model, file):
    assert evaluate("greedy", file, games=40, seed=0).mean == evaluate("greedy", model, games=40, seed=0).mean
    env = SchwimmenVecEnv(4, num_players=3, opponent=file)
    learner = MaskablePPO(CardPolicy, env, **BRIEF).learn(16)
    before = learner.policy.mlp_extractor.same_suit.clone()
    learner.learn(32, callback=SelfPlay(every=16))
    assert not torch.equal(before, learner.policy.mlp_extractor.same_suit)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: MaskablePPO(CardPolicy, SchwimmenVecEnv(4, observation="features"), **BRIEF), "plain-float32"),
        (lambda: MaskablePPO(CardPolicy, VecNormalize(SchwimmenVecEnv(4)), **BRIEF).learn(16), "norm_obs=False"),
        (lambda: PPO(CardPolicy, SchwimmenVecEnv(4), **BRIEF), "for MaskablePPO"),
        (lambda: MaskablePPO(CardPolicy, SchwimmenVecEnv(4), policy_kwargs={"activation_fn": torch.nn.Tanh}), "activa"),
        (lambda: MaskablePPO(CardPolicy, SchwimmenVecEnv(4), policy_kwargs={"net_arch": []}), "net_arch"),
        (lambda: MaskablePPO(CardPolicy, SchwimmenVecEnv(4), policy_kwargs={"net_arch": {"pi": [8]}}), "net_arch"),
    ],
)
def test_what_it_cannot_work_with_is_named(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
