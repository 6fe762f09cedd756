"""Live SB3 models, and files that are trusted."""

import json

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, QRDQN, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from sb3_models import Halved, assert_plays_as, make_env, positions, scrambled
from schwimmen_agents import evaluate, export, load_player
from schwimmen_agents.cli import main
from schwimmen_agents.players.trained_on import OtherGameWarning
from schwimmen_env import InputError

BRIEF = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "seed": 0}
OWN = {"features_extractor_class": Halved, "activation_fn": lambda: torch.nn.ELU(2)}
LSTM = {"lstm_hidden_size": 32, "n_lstm_layers": 2}


class WithMask(gymnasium.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        mask = gymnasium.spaces.Box(0, 1, (12,), np.float32)
        self.observation_space = gymnasium.spaces.Dict(observation=env.observation_space, action_mask=mask)

    def observation(self, observation):
        return {"observation": observation, "action_mask": self.unwrapped.action_masks().astype(np.float32)}


def normalised(env):
    return VecNormalize(DummyVecEnv([lambda: env]))


MODELS = {
    "own extractor": lambda env: MaskablePPO("MlpPolicy", env, policy_kwargs=OWN, **BRIEF),
    "normalised": lambda env: PPO("MlpPolicy", normalised(env), **BRIEF),
    "recurrent": lambda env: RecurrentPPO("MlpLstmPolicy", normalised(env), policy_kwargs=LSTM, **BRIEF),
    "dict": lambda env: PPO("MultiInputPolicy", normalised(WithMask(env)), **BRIEF),
    "dqn": lambda env: DQN("MlpPolicy", normalised(env), buffer_size=20, seed=0),
    "qrdqn": lambda env: QRDQN("MlpPolicy", env, buffer_size=20, policy_kwargs={"n_quantiles": 3}, seed=0),
}


@pytest.mark.parametrize("observation", ["plain-float32", "features"])
@pytest.mark.parametrize("kind", MODELS)
def test_a_model_plays_as_it_predicts_live_trusted_and_exported(kind, observation, tmp_path):
    model = scrambled(MODELS[kind](make_env(3, observation=observation)).learn(16))
    model.save(tmp_path / "model.zip")
    statistics = None
    if normaliser := model.get_vec_normalize_env():
        normaliser.save(statistics := tmp_path / "statistics.pkl")
    trusted = load_player(tmp_path / "model.zip", deterministic=True, trust=True, vec_normalize=statistics)
    exported = load_player(export(model, tmp_path / "model.onnx"), deterministic=True)
    for player in (load_player(model, deterministic=True), trusted, exported):
        assert_plays_as(player, model, observation, 3)


def test_a_policy_of_another_family_plays_too():
    model = scrambled(ARS("MlpPolicy", make_env(), seed=0))
    assert_plays_as(load_player(model), model)


class Contrary(PPO):
    def predict(self, observation, deterministic=False):
        return 11 - super().predict(observation, deterministic=deterministic)[0], None


def test_a_predict_of_its_own_is_what_plays():
    model = scrambled(Contrary("MlpPolicy", make_env(), seed=0))
    assert_plays_as(load_player(model, deterministic=True), model)
    assert not hasattr(load_player(model), "probabilities")
    assert evaluate(model, "greedy", games=200).high < 0


def test_the_arena_samples_a_live_model_as_its_file_and_leaves_it_alone(tmp_path):
    model = scrambled(MaskablePPO("MlpPolicy", make_env(observation="features"), seed=0))
    model.save(tmp_path / "model.zip")
    model.policy.set_training_mode(True)
    before = torch.get_rng_state()
    live = evaluate(model, "random", games=400)
    assert (live.player, live.mean) == ("MaskablePPO", evaluate(tmp_path / "model.zip", "random", games=400).mean)
    assert model.policy.training and (torch.get_rng_state() == before).all()
    rows, masks = positions()
    assert load_player(model).probabilities(rows, masks).max() < 1


def test_a_normalised_model_is_never_played_without_its_statistics(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = normalised(make_env(observation="features"))
    model = scrambled(A2C("MlpPolicy", env, seed=0).learn(5))
    model.save("first.zip")
    env.save("statistics.pkl")
    A2C.load("first.zip", env).save("again.zip")
    for file in ("first.zip", "again.zip"):
        for flags, remedy in (([], "--trust, which runs code from the file"), (["--trust"], "--vec-normalize")):
            assert main(["eval", file, *flags]) == 2
            assert remedy in capsys.readouterr().err
        with pytest.raises(InputError, match="vec_normalize="):
            load_player(A2C.load(file))
        assert (
            main(["eval", file, "random", "--trust", "--vec-normalize", "statistics.pkl", "--games", "200", "--json"])
            == 0
        )
        assert json.loads(capsys.readouterr().out)["mean"] == evaluate(model, "random", games=200).mean
    assert main(["eval", "first.zip", "--vec-normalize", "statistics.pkl"]) == 2
    with pytest.raises(InputError, match="takes no VecNormalize"):
        load_player(A2C("MlpPolicy", make_env(observation="features")).learn(5), vec_normalize=env)


@pytest.mark.parametrize(
    ("wrap", "cause"),
    [
        (lambda env: VecFrameStack(DummyVecEnv([lambda: env]), 5), "size 1280"),
        (lambda env: gymnasium.wrappers.TransformObservation(env, lambda row: row / 9, None), "wrapper"),
    ],
)
def test_a_model_that_saw_other_numbers_is_refused(wrap, cause):
    with pytest.raises(InputError, match=cause):
        load_player(A2C("MlpPolicy", wrap(make_env(observation="plain-float32"))).learn(5))


@pytest.mark.parametrize("observation", ["plain", "features"])
def test_another_game_than_it_learned_is_named_by_its_flags(observation, tmp_path, capsys):
    A2C("MlpPolicy", make_env(4, episode="match", observation=observation)).learn(5).save(file := tmp_path / "a.zip")
    for player in (file, export(file, tmp_path / "a.onnx")):
        with pytest.raises(InputError, match=r"score it with --players 4 --episode match$"):
            evaluate(player, "greedy")
        with pytest.warns(OtherGameWarning, match=r"Its own is --players 4 --episode match$"):
            evaluate(player, "greedy", num_players=4, games=4)
        assert main(["eval", str(player), "--players", "4", "--episode", "match", "--games", "4"]) == 0
        assert "warning" not in capsys.readouterr().err


def test_normalising_int8_observations_gets_a_warning():
    with pytest.warns(UserWarning, match='truncated copies.*"plain-float32"'):
        load_player(A2C("MlpPolicy", normalised(make_env())).learn(5))
