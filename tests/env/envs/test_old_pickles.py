"""Games in progress that the first release pickled go on as they would have."""

import gzip
import pickle
from pathlib import Path

import gymnasium
import numpy as np

from schwimmen_env import KNOCK, PASS, BatchEnv, schwimmen_v0


def games_in_progress():
    options = {"num_players": 2, "episode": "round", "illegal": "pass"}
    paused = gymnasium.make_vec("Schwimmen-v0", 3, **options, autoreset_mode="NextStep")
    envs = [schwimmen_v0.env(**options), BatchEnv(3, **options), gymnasium.make("Schwimmen-v0").unwrapped, paused]
    for env, action in zip(envs, [PASS, [PASS] * 3, PASS, np.full(3, KNOCK)], strict=True):
        env.reset(seed=0)
        env.step(action)
    return envs


def next_steps(aec, batch, one, paused):
    aec.step(PASS)
    return aec.last(), batch.step([PASS] * 3).observation, one.step(PASS), paused.step(np.full(3, PASS)), paused.reset()


def test_each_interface_goes_on():
    """The file is `games_in_progress()` under that release."""
    stored = Path(__file__).parents[2] / "fixtures" / "environments-release-1.pickle.gz"
    envs = pickle.loads(gzip.decompress(stored.read_bytes()))
    assert [env.observation_kind.name for env in envs] == ["plain"] * 4
    np.testing.assert_equal(next_steps(*envs), next_steps(*games_in_progress()))
