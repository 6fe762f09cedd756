"""The example in JAX learns, and saves a player for the arena."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from quick_jax import jax
from schwimmen_agents import evaluate


@pytest.fixture
def example(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "examples")
    monkeypatch.chdir(tmp_path)
    return importlib.import_module("jax_self_play")


def test_self_play_learns_to_beat_random_play(example, capsys):
    example.main(["--steps", "14000", "--games", "2"])
    assert capsys.readouterr().out.startswith("against greedy:")
    assert evaluate("jax_self_play:trained", "random", games=128).low > 0.15


def test_a_return_runs_to_the_same_seats_next_decision(example):
    seats, values = np.array([[0, 1, 0, 1, 0, 1]]).T, np.array([[0.1, 0.2, 0.3, 0.4, 0.5, 0.6]]).T
    rewards, ended = np.zeros((6, 1, 2)), np.zeros((6, 1), bool)
    rewards[2], ended[2] = [0.5, -0.5], True
    returns = jax.jit(example.lambda_returns)(seats, values, rewards, ended)
    assert np.asarray(returns)[:4, 0] == pytest.approx([0.3 + example.LAMBDA * (0.5 - 0.3), -0.5, 0.5, 0.6])
