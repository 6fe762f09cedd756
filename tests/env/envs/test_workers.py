"""Threads and worker processes change no result."""

import multiprocessing
import zlib
from functools import partial

import gymnasium
import numpy as np
import pytest

from random_games import random_actions, step_bytes
from schwimmen_env import BatchEnv
from schwimmen_env.support.threads import MIN_GAMES_PER_THREAD

forks = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
make_env = partial(gymnasium.make, "schwimmen_env:Schwimmen-v0", num_players=3, episode="round", opponent="random")


def checksum(threads):
    """Of a batch that is wide enough for three threads, stepped whole and in shuffled parts."""
    width = 3 * MIN_GAMES_PER_THREAD + 7
    batch, generator = BatchEnv(width, 2, episode="round", seed=0, threads=threads), np.random.default_rng(0)
    masks, total = batch.reset().action_mask, 0
    for index in range(8):
        games = generator.permutation(width)[5:] if index % 2 else np.arange(width)
        step = batch.step(random_actions(generator, masks[games]), games if index % 2 else None)
        masks[games] = step.action_mask
        total = zlib.crc32(b"".join(step_bytes(step)), total)
    return zlib.crc32(batch.save(), total)


def test_any_number_of_threads_gives_the_same_results():
    assert checksum(1) == checksum(2) == checksum(3) == checksum(64)


@forks
def test_a_forked_worker_can_use_threads_after_its_parent_has():
    expected, context = checksum(3), multiprocessing.get_context("fork")
    answers = context.Queue()
    worker = context.Process(target=lambda: answers.put(checksum(3)), daemon=True)
    worker.start()
    try:
        assert answers.get(timeout=300) == expected
    finally:
        worker.kill()
        worker.join()


def sb3_rollout(env):
    from sb3_contrib.common.maskable.utils import get_action_masks

    env.seed(0)
    generator, seen = np.random.default_rng(0), [env.reset()]
    for _ in range(40):
        observations, rewards, dones, infos = env.step(random_actions(generator, get_action_masks(env)))
        seen.append([observations, rewards.astype(np.float32), dones, [info.get("losers") for info in infos]])
    env.close()
    assert sum(step[2].sum() for step in seen[1:]) > 3
    return seen


@pytest.mark.parametrize("start_method", [pytest.param("fork", marks=forks), "spawn"])
def test_sb3s_subproc_vec_env_plays_as_its_dummy_vec_env(start_method):
    from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

    makers = [make_env] * (2 if start_method == "fork" else 1)  # a spawned worker spends seconds importing PyTorch
    np.testing.assert_equal(sb3_rollout(DummyVecEnv(makers)), sb3_rollout(SubprocVecEnv(makers, start_method)))
