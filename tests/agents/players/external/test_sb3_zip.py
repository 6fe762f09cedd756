import base64
import io
import json
import pickle
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from sb3_models import Halved, assert_plays_as, make_env, positions, saved, scrambled
from schwimmen_agents import evaluate, export, load_player
from schwimmen_agents.players.external import sb3_archive
from schwimmen_env import PASS, InputError


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    return saved(PPO("MlpPolicy", make_env(), seed=0), tmp_path_factory.mktemp("stock"))


def altered(source, folder, change):
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(folder / "altered.zip", "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return folder / "altered.zip"


@pytest.mark.parametrize(
    ("algorithm", "policy"),
    [
        (PPO, {}),
        (PPO, {"net_arch": {"pi": [32, 16, 8], "vf": [4]}, "activation_fn": torch.nn.ReLU}),
        (PPO, {"net_arch": []}),
        (A2C, {"activation_fn": torch.nn.ELU}),
        (TRPO, {"share_features_extractor": False}),
        (MaskablePPO, {}),
        (DQN, {}),
        (DQN, {"net_arch": [20], "activation_fn": torch.nn.Tanh}),
        (QRDQN, {"n_quantiles": 5}),
    ],
)
def test_a_zip_plays_as_its_model_does(algorithm, policy, tmp_path):
    small = {"buffer_size": 10} if algorithm in (DQN, QRDQN) else {}
    model = algorithm("MlpPolicy", make_env(3), policy_kwargs=policy, seed=0, **small)
    path, (observations, masks) = saved(model, tmp_path), positions(3)
    masked = {"action_masks": masks} if algorithm is MaskablePPO else {}

    chosen = model.predict(observations, deterministic=True, **masked)[0]
    played = np.where(masks[np.arange(len(masks)), chosen], chosen, PASS)
    assert (load_player(path, deterministic=not small).act(observations, masks) == played).all()
    if not small:
        distribution = model.policy.get_distribution(torch.tensor(observations), **masked)
        expected = distribution.distribution.probs.detach().numpy() * masks
        expected[:, PASS] += 1 - expected.sum(axis=1)
        assert np.allclose(load_player(path).probabilities(observations, masks), expected, atol=1e-5)


@pytest.mark.parametrize("policy", ["MlpPolicy", "LinearPolicy"])
def test_ars_plays_from_its_file(policy, tmp_path):
    model = ARS(policy, make_env(), seed=0)
    for trust in (False, True):
        assert_plays_as(load_player(saved(model, tmp_path), trust=trust), model)


def test_a_file_that_sb3_saved_without_a_suffix_plays(tmp_path):
    model = scrambled(PPO("MlpPolicy", make_env(), seed=0))
    model.save(file := tmp_path / "ppo_lr0.001")
    for trust in (False, True):
        assert_plays_as(load_player(file, deterministic=True, trust=trust), model)


@pytest.mark.parametrize(("observation", "layers"), [("plain", 1), ("plain-float32", 2), ("features", 2)])
def test_a_recurrent_zip_plays_with_its_memory(observation, layers, tmp_path):
    env, policy = make_env(observation=observation), {"lstm_hidden_size": 16, "n_lstm_layers": layers}
    model = RecurrentPPO("MlpLstmPolicy", env, n_steps=8, batch_size=8, n_epochs=1, policy_kwargs=policy, seed=0)
    path = saved(model.learn(8), tmp_path)
    for file in (path, export(path, tmp_path / "model.onnx")):
        assert_plays_as(load_player(file, deterministic=True), model, observation)


def test_models_that_really_trained_are_read(tmp_path):
    A2C("MlpPolicy", make_env()).learn(10).save(tmp_path / "a2c")
    DQN("MlpPolicy", make_env(), buffer_size=50, learning_starts=5).learn(10).save(tmp_path / "dqn")
    rewards_only = VecNormalize(DummyVecEnv([make_env]), norm_obs=False)
    A2C("MlpPolicy", rewards_only).learn(10).save(tmp_path / "scaled")
    for name in ("a2c", "dqn", "scaled"):
        assert evaluate(tmp_path / f"{name}.zip", "greedy", games=100).high < 0


class OwnPolicy(ActorCriticPolicy): ...


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_in_the_file_is_run(stock, tmp_path):
    trap = Trap(tmp_path / "sprung")

    def in_settings(members):
        data = json.loads(members["data"])
        for key in ("policy_class", "observation_space", "_last_obs"):
            data[key] = {**(data[key] or {}), ":serialized:": base64.b64encode(pickle.dumps(trap)).decode()}
        members["data"] = json.dumps(data)

    def in_weights(members):
        torch.save({"action_net.weight": trap}, stream := io.BytesIO())
        members["policy.pth"] = stream.getvalue()

    assert evaluate(altered(stock, tmp_path, in_settings), "random", games=10).games == 10
    with pytest.raises(InputError, match="more than plain weights"):
        load_player(altered(stock, tmp_path, in_weights))
    assert not trap.path.exists()


def test_loading_leaves_the_global_generators_alone(stock):
    before = torch.get_rng_state(), np.random.get_state()[1].copy()
    load_player(stock)
    assert (torch.get_rng_state() == before[0]).all()
    assert (np.random.get_state()[1] == before[1]).all()


def test_another_table_size_is_named(stock):
    with pytest.raises(InputError, match=r"model.zip' was trained for 2 players .* this table has 4"):
        evaluate(stock, "greedy", num_players=4)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: PPO("MlpPolicy", "CartPole-v1"), "not trained on Schwimmen"),
        (lambda: PPO(OwnPolicy, make_env()), "its policy comes from .*--trust"),
        (lambda: PPO("MlpPolicy", make_env(), policy_kwargs={"activation_fn": lambda: torch.nn.ELU(2)}), "activation"),
        (
            lambda: PPO("MlpPolicy", make_env(), policy_kwargs={"features_extractor_class": Halved}),
            "extractor.*--trust",
        ),
        (lambda: A2C("MlpPolicy", VecNormalize(DummyVecEnv([make_env]))).learn(5), "VecNormalize"),
        (lambda: PPO("MlpPolicy", gymnasium.wrappers.NormalizeObservation(make_env())), "wrapper"),
    ],
)
def test_a_model_that_would_be_misread_is_refused(build, cause, tmp_path):
    with pytest.raises(InputError, match=f"player '.*model.zip': .*{cause}"):
        load_player(saved(build(), tmp_path))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda members: members.pop("policy.pth"), "holds no 'policy.pth'"),
        (lambda members: members.update(data="[]"), "no JSON object"),
        (lambda members: members.update(data="{"), "damaged"),
        (lambda members: members.update({"policy.pth": members["policy.pth"][:-99]}), "damaged"),
        (lambda members: members.update({"policy.pth": members["pytorch_variables.pth"]}), "stock MlpPolicy"),
    ],
)
def test_a_damaged_zip_is_refused(change, cause, stock, tmp_path):
    with pytest.raises(InputError, match=f"player '.*altered.zip': .*{cause}"):
        load_player(altered(stock, tmp_path, change))


def test_a_cut_off_or_oversized_file_is_refused(stock, tmp_path, monkeypatch):
    (tmp_path / "cut.zip").write_bytes(stock.read_bytes()[:5000])
    with pytest.raises(InputError, match="cut off"):
        load_player(tmp_path / "cut.zip")
    monkeypatch.setattr(sb3_archive, "MAX_WEIGHT_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        load_player(stock)
