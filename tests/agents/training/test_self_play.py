import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from sb3_contrib import ARS, MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import CallbackList, EvalCallback, EveryNTimesteps
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor, VecNormalize

from positions import positions
from schwimmen_agents import load_player
from schwimmen_agents.training import SchwimmenVecEnv, SelfPlay, self_play
from schwimmen_env import KNOCK, PASS, InputError, decode, schwimmen_v0
from schwimmen_env.wrappers import SingleSeat
from scripted_game import stacked, text

GAME = {"num_players": 2, "episode": "round", "observation": "features"}
QUICK = {"n_steps": 8, "batch_size": 8, "n_epochs": 1, "learning_rate": 0.01, "seed": 0}
one = partial(gymnasium.make, "schwimmen_env:Schwimmen-v0", **GAME)


@pytest.mark.parametrize(
    "make",
    [
        lambda: SingleSeat(schwimmen_v0.env(**GAME)),
        lambda: make_vec_env(one, 2),
        lambda: VecNormalize(make_vec_env(one, 1, vec_env_cls=SubprocVecEnv)),
        lambda: VecNormalize(VecMonitor(SchwimmenVecEnv(4, **GAME))),
    ],
    ids=["SingleSeat", "DummyVecEnv", "SubprocVecEnv", "SchwimmenVecEnv"],
)
def test_the_opponent_is_the_model_as_it_was_before_the_rollout(make, monkeypatch):
    copies = []
    monkeypatch.setattr(self_play, "load_player", lambda it, **more: copies.append(it) or load_player(it, **more))
    model, asked = MaskablePPO("MlpPolicy", make(), **QUICK), positions(2, games=2, episode="round")
    callback = SelfPlay(every=1, latest=1)
    model.learn(1, callback)
    before = load_player(model).probabilities(*asked)
    model.learn(1, callback, reset_num_timesteps=False)
    # A tensor in shared memory holds a file descriptor.
    assert not any(weight.is_shared() for copy in copies for weight in copy.policy.parameters())
    for opponent in model.env.get_attr("opponent"):
        np.testing.assert_allclose(opponent.probabilities(*asked), before, atol=1e-6)
    assert np.abs(load_player(model).probabilities(*asked) - before).max() > 1e-3
    model.env.close()


def test_the_tables_are_shared_between_the_latest_an_earlier_one_and_the_others():
    env, callback = SchwimmenVecEnv(1000, **GAME), SelfPlay(2000, 0.75, pool_size=2, others=["counter"])
    MaskablePPO("MlpPolicy", env, **QUICK | {"n_steps": 1, "batch_size": 1000}).learn(3000, callback)
    shares = [env.get_attr("opponent").count(player) / 1000 for player in (*callback.pool, *callback.others)]
    assert shares == pytest.approx([0.2, 0.6, 0.2], abs=0.05)


@pytest.mark.parametrize(
    "make",
    [
        partial(ARS, "LinearPolicy", n_delta=1, seed=0),
        partial(DQN, "MlpPolicy", buffer_size=99, learning_starts=0),
        partial(RecurrentPPO, "MlpLstmPolicy", policy_kwargs={"lstm_hidden_size": 4}, **QUICK),
    ],
)
def test_other_algorithms_play_themselves_too(make):
    env, callback = SchwimmenVecEnv(2, **GAME), SelfPlay(every=1, latest=1, pool_size=2)
    make(env).learn(96, callback)
    assert len(callback.pool) == 2
    assert env.opponent is callback.pool[-1]


def evaluating(**children):
    return EvalCallback(VecMonitor(SchwimmenVecEnv(1, **GAME)), n_eval_episodes=1, eval_freq=4, verbose=0, **children)


@pytest.mark.parametrize(
    ("inside", "copies"),
    [
        (partial(EveryNTimesteps, 8), [5]),
        (lambda callback: EveryNTimesteps(8, CallbackList([callback])), [5]),
        (lambda callback: evaluating(callback_after_eval=callback), [5]),
        (lambda callback: evaluating(callback_on_new_best=callback), [1, 2, 3]),
    ],
)
def test_inside_an_event_callback_it_runs_at_each_event(inside, copies):
    env, callback = SchwimmenVecEnv(2, **GAME), SelfPlay(latest=1)
    PPO("MlpPolicy", VecMonitor(env), **QUICK).learn(32, inside(callback))
    assert len(callback.pool) in copies
    assert env.opponent is callback.pool[-1]


def test_a_mistake_is_named():
    with pytest.raises(InputError, match="this env has no opponent"):
        PPO("MlpPolicy", "CartPole-v1").learn(1, SelfPlay())
    with pytest.raises(InputError, match="async_eval"):
        ARS("LinearPolicy", one()).learn(1, SelfPlay(), async_eval=object())
    with pytest.raises(InputError, match="others must be a list"):
        SelfPlay(others="greedy")
    with pytest.raises(InputError, match="contradicts"):
        SchwimmenVecEnv(1, features=True, observation="plain")


def test_options_and_results_are_those_of_sb3s_own_vector_env():
    deck = stacked(["7C 8S 9H", "8C TS 7D"], "JC QS KD")
    ours, theirs, infos = SchwimmenVecEnv(2), DummyVecEnv([partial(one, observation="plain-float32")] * 2), []
    for env in (ours, theirs):
        env.set_options([{"dealer": 1, "decks": [deck]}] * 2)
        assert text(decode(env.reset()[1]).hand) == "7C 8S 9H"
        infos.append(env.step(np.array([KNOCK, KNOCK]))[3][1])
    assert infos[0]["losers"].tolist() == [True, False]
    np.testing.assert_equal(infos[0], {key: infos[1][key] for key in infos[0]})


def test_options_may_differ_by_game_and_hold_for_one_reset():
    env = SchwimmenVecEnv(40, seed=0)
    env.set_options([{"dealer": 0}, {}] * 20)
    first, second = (np.array([decode(row).phase == "dealers_choice" for row in env.reset()]) for _ in range(2))
    assert first[::2].all()
    assert not first[1::2].all()
    assert not second[::2].all()


def test_a_game_may_start_from_a_position():
    env = SchwimmenVecEnv(2, seed=0)
    env.set_options([{}, {"hand": "AS KS 7H", "table": "QS 9D 8C"}])
    assert [text(decode(row).hand) == "KS AS 7H" for row in env.reset()] == [False, True]


def test_vec_monitor_can_log_the_result():
    env = VecMonitor(SchwimmenVecEnv(8, seed=0), info_keywords=("losers",))
    env.reset()
    episodes = [info["episode"] for _ in range(12) for info in env.step(np.full(8, PASS))[3] if info]
    assert len(episodes) > 8
    assert all((episode["r"] < 0) == (episode["losers"].tolist() == [True, False]) for episode in episodes)


def test_it_renders_every_game(capsys):
    envs = {mode: SchwimmenVecEnv(2, seed=0, render_mode=mode) for mode in ("ansi", "human", "rgb_array")}
    for env in envs.values():
        env.reset()
    assert envs["human"].render() is None
    assert capsys.readouterr().out == envs["ansi"].render() + "\n\n"
    first, second = envs["rgb_array"].get_images()
    assert (first != second).any()
    assert (envs["rgb_array"].render() == np.vstack([first, second])).all()


def test_the_advantages_import_without_pytorch():
    code = "import sys; from schwimmen_agents.training import SeatRollout, seat_advantages; print(*sys.modules)"
    assert "torch" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
