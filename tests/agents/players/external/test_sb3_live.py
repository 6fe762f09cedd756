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
from schwimmen_env.players.checked import CheckedPlayer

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
    "ars": lambda env: ARS("MlpPolicy", normalised(env), n_delta=2, seed=0),
}


@pytest.mark.parametrize(
    ("kind", "observation"), [*((kind, "plain-float32") for kind in MODELS), ("normalised", "features")]
)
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


def test_a_compiled_policy_plays_live_and_from_its_file(tmp_path):
    model, seen = scrambled(PPO("MlpPolicy", make_env(), seed=0)), positions()
    expected = load_player(model).probabilities(*seen)
    model.policy = torch.compile(model.policy, backend="eager")
    model.save(file := tmp_path / "model.zip")
    for player in (load_player(model), load_player(file), load_player(file, trust=True)):
        assert np.allclose(player.probabilities(*seen), expected, atol=1e-6)


def test_a_policy_without_masks_counts_its_illegal_choices():
    model, (rows, masks) = scrambled(PPO("MlpPolicy", make_env(), seed=0)), positions(steps=3)
    illegal = (model.policy.get_distribution(torch.tensor(rows)).distribution.probs.detach().numpy() * (1 - masks)).sum(
        1
    )
    player, masked = load_player(model), load_player(MaskablePPO("MlpPolicy", make_env()))
    assert player.illegal_share is None
    player.act(rows[:21], masks[:21])
    earlier = player.illegal_counts
    player.act(rows[21:], masks[21:])
    assert player.illegal_share == pytest.approx(illegal.mean(), abs=1e-6) and illegal.mean() > 0.01
    assert player.illegal_counts.since(earlier).share == pytest.approx(illegal[21:].mean(), abs=1e-6)
    masked.act(rows, masks)
    assert masked.illegal_share is None


class Contrary(PPO):
    def predict(self, observation, deterministic=False):
        return 11 - super().predict(observation, deterministic=deterministic)[0], None


def test_a_predict_of_its_own_is_what_plays():
    model = scrambled(Contrary("MlpPolicy", make_env(), seed=0))
    assert_plays_as(load_player(model, deterministic=True), model)
    assert not CheckedPlayer(load_player(model)).gives_probabilities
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


def changed(change, space=None):
    return lambda env: gymnasium.wrappers.TransformObservation(env, change, space)


@pytest.mark.parametrize(
    ("observation", "wrap"),
    [
        ("plain-float32", lambda env: VecFrameStack(DummyVecEnv([lambda: env]), 5)),
        ("plain-float32", lambda env: VecFrameStack(DummyVecEnv([lambda: env]), 2)),  # the size of four seats' features
        ("plain-float32", changed(lambda row: row / 9)),
        ("features", changed(lambda row: row * 2)),
        ("features", changed(lambda row: row.clip(-1, 1), gymnasium.spaces.Box(-1, 1, (448,)))),
    ],
)
def test_a_model_that_saw_other_numbers_is_refused(observation, wrap, tmp_path):
    model = A2C("MlpPolicy", wrap(make_env(observation=observation))).learn(5)
    model.save(tmp_path / "model.zip")
    for player in (model, tmp_path / "model.zip"):
        with pytest.raises(InputError, match="If a wrapper changed them"):
            load_player(player)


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
        load_player(A2C("MlpPolicy", normalised(make_env(observation="plain"))).learn(5))
