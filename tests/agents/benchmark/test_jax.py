"""Algorithms and players in JAX are as welcome as those in PyTorch."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from bench_jobs import job
from jax_algorithms import Jitted
from quick_jax import jax
from schwimmen_agents import evaluate
from schwimmen_agents.benchmark.execution import run
from schwimmen_env.players import SamplingPlayer


def jitted_job(**settings):
    return replace(job("Fixed", games=1000), algorithm="jax_algorithms:Jitted", settings=settings, folder=Path("out"))


def test_a_jitted_player_is_compiled_a_handful_of_times():
    sizes = []

    class Uniform(SamplingPlayer):
        @staticmethod
        @jax.jit
        def probabilities(observations, action_masks):
            sizes.append(len(observations))
            return action_masks / action_masks.sum(axis=1, keepdims=True)

    assert evaluate(Uniform(), "random", games=2000).mean == pytest.approx(0, abs=0.03)
    assert len(sizes) <= 5


def test_a_jitted_loop_that_overruns_the_budget_is_scored_and_its_arrays_are_kept(monkeypatch, caplog):
    built = []
    monkeypatch.setattr(run, "_build", lambda job, env, seed: built.append(Jitted(env, seed)) or built[0])
    result = run.run_job(own := jitted_job())
    assert (result["status"], result["steps"]) == ("finished", 256) and "past the budget" in own.outcome(result)
    assert set(built[0].compiled_sizes) <= {16, 64, 256, 1024} and not caplog.records
    duel = evaluate(Path("out", result["player"]), "random", games=100, seed=own.stream("scoring"))
    assert duel.mean == pytest.approx(result["against_random"]["mean"], abs=0.0101)


def test_an_error_in_a_callback_is_the_cause_of_the_failure():
    assert run.run_job(jitted_job(action_count=3))["error"].startswith("InputError: actions must")


def test_an_error_while_tracing_is_the_cause_of_the_failure(monkeypatch):
    monkeypatch.setattr(Jitted, "learn", lambda self, steps: self.probabilities(np.zeros((2, 3)), np.ones((2, 12))))
    assert run.run_job(jitted_job())["error"].startswith("TypeError: dot_general requires")
