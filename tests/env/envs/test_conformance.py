"""PettingZoo's and Gymnasium's own checks, for every preset and table size."""

import warnings

import gymnasium
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, render_test, seed_test

from random_games import PRESET_TABLES
from schwimmen_env import PRESETS, schwimmen_v0

tables = pytest.mark.parametrize(("rules", "num_players"), PRESET_TABLES)
episodes = pytest.mark.parametrize("episode", ["match", "round"])


def test_every_preset_is_checked():
    assert {preset for preset, _ in PRESET_TABLES} == set(PRESETS)


@tables
@episodes
def test_api_test(rules, num_players, episode):
    env = pettingzoo.make("aec", "schwimmen/schwimmen-v0", num_players=num_players, rules=rules, episode=episode)
    for seat, agent in enumerate(env.possible_agents):
        env.action_space(agent).seed(seat)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        # It says these of every game with masks that is not on its own list of names.
        warnings.filterwarnings("ignore", "Observation (is not a NumPy array|space for each agent probably)")
        warnings.filterwarnings("ignore", "Action mask numpy array is all zeros")
        api_test(env, num_cycles=100)


@tables
@episodes
def test_seed_test(rules, num_players, episode):
    seed_test(lambda: schwimmen_v0.env(num_players=num_players, rules=rules, episode=episode), num_cycles=20)


@tables
@episodes
@pytest.mark.filterwarnings("error")
def test_check_env(rules, num_players, episode):
    env = gymnasium.make("schwimmen_env:Schwimmen-v0", num_players=num_players, rules=rules, episode=episode)
    check_env(env.unwrapped, skip_render_check=num_players > 2)


def test_render_test():
    render_test(schwimmen_v0.env)
