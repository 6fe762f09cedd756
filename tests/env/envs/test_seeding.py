"""A seed fixes a game, a copy goes on alike, and what a caller keeps never changes."""

import copy
import pickle
import random
from random import Random

import gymnasium
import numpy as np
import pytest
from scipy.stats import chisquare

from random_games import play_on, random_actions, step_bytes
from schwimmen_env import PASS, BatchEnv, RandomPlayer, schwimmen_v0
from schwimmen_env.envs.batch import game_seeds

copiers = pytest.mark.parametrize("copier", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])


def started(seed, **options):
    env = schwimmen_v0.env(**options)
    env.reset(seed=seed)
    return env


def gymnasium_steps(env, steps):
    """Plays a Gymnasium interface with unmasked actions, and returns all that it gave."""
    generator, seen = np.random.default_rng(0), []
    for _ in range(steps):
        seen.append(env.step(generator.integers(12, size=getattr(env, "num_envs", None))))
        if seen[-1][2] is True:
            seen.append(env.reset())
    return seen


def batch_steps(batch, step, steps):
    generator, seen = np.random.default_rng(0), []
    for _ in range(steps):
        step = batch.step(random_actions(generator, step.action_mask))
        seen.append(step)
    return seen


def gymnasium_interfaces(**options):
    options = {"opponent": "random", "num_players": 3, **options}
    return [gymnasium.make("Schwimmen-v0", **options), gymnasium.make_vec("Schwimmen-v0", num_envs=5, **options)]


@pytest.mark.parametrize("seed", [0, 2**63 - 1, 2**200, np.uint32(7)])
def test_a_seed_fixes_a_whole_match_whatever_came_before(seed):
    used = started(99)
    play_on(used, Random(1), steps=30)
    used.reset(seed=seed)
    match = play_on(used, Random(0))
    assert match == play_on(started(seed), Random(0)) != play_on(started(seed + 1), Random(0))


def test_a_seed_also_fixes_the_episodes_that_follow():
    first, second = started(3), started(3)
    decks = [first.snapshot().deck]
    play_on(first, Random(0))
    for _ in range(3):
        first.reset()
        second.reset()
        assert first.snapshot() == second.snapshot() and first.snapshot().deck not in decks
        decks.append(first.snapshot().deck)


def test_without_a_seed_games_differ():
    assert started(None).snapshot().deck != started(None).snapshot().deck
    assert not np.array_equal(BatchEnv(20).reset().observation, BatchEnv(20).reset().observation)


def test_the_play_changes_no_later_deck():
    def decks(play_seed):
        env, random, seen = started(5), Random(play_seed), {}
        while env.snapshot().round < 3:
            play_on(env, random, steps=1)
            seen[env.snapshot().round] = env.snapshot().deck
        return seen

    assert decks(0) == decks(1)


def test_after_the_given_decks_the_seed_shuffles():
    given, shuffled = started(5), started(5)
    given.reset(seed=5, options={"decks": [range(32)]})
    assert given.snapshot().deck == list(range(32))
    for env in (given, shuffled):
        while env.snapshot().round == 0:
            env.step(PASS)
    assert given.snapshot().deck == shuffled.snapshot().deck


def test_each_card_is_as_likely_in_each_place_and_after_each_other_card():
    batch = BatchEnv(20_000, num_players=2, rules={"max_circuits": 1}, seed=0)
    batch.reset()
    decks = np.concatenate([batch.step(np.full(20_000, PASS)).showdowns.decks.reshape(-1, 32) for _ in range(6)])
    decks = decks.astype(int)
    places = np.bincount((32 * decks + np.arange(32)).ravel())
    pairs = np.bincount((32 * decks[:, :-1] + decks[:, 1:]).ravel(), minlength=1024)[~np.eye(32, dtype=bool).ravel()]
    assert chisquare(places, ddof=62).pvalue > 0.001 and chisquare(pairs, ddof=62).pvalue > 0.001


def test_a_batch_game_depends_on_the_seed_and_its_index_but_not_on_the_width():
    narrow, wide = BatchEnv(3, seed=8), BatchEnv(50)
    narrow.reset()
    wide.reset(seed=8)
    assert np.array_equal(narrow.state(), wide.state()[:3])
    assert wide.snapshot(41) == started(game_seeds(8, [41])[0]).snapshot()
    assert len({state.tobytes() for state in wide.state()}) == 50


@pytest.mark.parametrize("interface", [0, 1])
def test_a_seed_fixes_the_gymnasium_interfaces_and_their_random_opponents(interface):
    def run(seed):
        env = gymnasium_interfaces(episode="round")[interface]
        return [given[0].tolist() for given in (env.reset(seed=seed), *gymnasium_steps(env, 40))]

    assert run(4) == run(4) != run(5)


@pytest.mark.parametrize("seed", [None, 1])
def test_no_global_generator_is_touched(seed):
    def global_states():
        return random.getstate(), pickle.dumps(np.random.get_state())

    before = global_states()
    play_on(started(seed), Random(0))
    batch = BatchEnv(4, seed=seed)
    step = batch.reset()
    batch.step(RandomPlayer(seed).act(step.observation, step.action_mask))
    for env in gymnasium_interfaces():
        env.reset(seed=seed)
        gymnasium_steps(env, 20)
    assert global_states() == before


@copiers
def test_a_copy_of_the_aec_environment_goes_on_alike_from_any_step(copier):
    def after(steps):
        env = schwimmen_v0.env(num_players=3, rules={"lives": 1}, reward="lives")
        env.reset(seed=2, options={"decks": [range(32), range(31, -1, -1)]})
        return env, play_on(env, Random(1), steps)

    for steps in range(len(after(10_000)[1])):
        env = after(steps)[0]
        twin = copier(env)
        assert play_on(env, Random(0)) == play_on(twin, Random(0))


@copiers
def test_a_copy_of_a_batch_goes_on_alike(copier):
    batch = BatchEnv(8, seed=0)
    step = batch_steps(batch, batch.reset(decks=[[range(32)] * 4] * 8), 9)[-1]
    twin = copier(batch)
    assert list(map(step_bytes, batch_steps(batch, step, 200))) == list(map(step_bytes, batch_steps(twin, step, 200)))


@copiers
@pytest.mark.parametrize("interface", [0, 1])
def test_a_copy_of_a_gymnasium_interface_goes_on_alike(copier, interface):
    env = gymnasium_interfaces(rules={"lives": 1}, reward="lives")[interface]
    env.reset(seed=0)
    gymnasium_steps(env, 3)
    twin = copier(env)
    np.testing.assert_equal(gymnasium_steps(env, 60), gymnasium_steps(twin, 60))


def test_what_the_aec_environment_gave_never_changes():
    env, random, kept = started(0), Random(0), []
    while env.agents:
        given = (env.last(), env.state(), env.snapshot())
        kept.append((given, copy.deepcopy(given)))
        play_on(env, random, steps=1)
    env.reset()
    for given, then in kept:
        np.testing.assert_equal(given, then)


def test_what_a_batch_gave_never_changes():
    batch, kept = BatchEnv(16, num_players=2, episode="round", seed=0), []
    step = batch.reset()
    for _ in range(30):
        kept.append((step, step_bytes(step)))
        step = batch_steps(batch, step, 1)[0]
    batch.reset()
    assert all(step_bytes(step) == then for step, then in kept)


@pytest.mark.parametrize("interface", [0, 1])
def test_what_a_gymnasium_interface_gave_never_changes(interface):
    env, kept = gymnasium_interfaces(episode="round")[interface], []
    given = env.reset(seed=0)
    for _ in range(30):
        kept.append((given, copy.deepcopy(given)))
        given = gymnasium_steps(env, 1)
    for given, then in kept:
        np.testing.assert_equal(given, then)


def test_writing_into_what_was_given_changes_no_game():
    env, twin = started(0), started(0)
    for array in (*env.last()[0].values(), env.state()):
        array[:] = 1
    assert play_on(env, Random(0)) == play_on(twin, Random(0))
    batch = BatchEnv(4, seed=0)
    step = batch.reset()
    step.action_mask[:] = 1
    with pytest.raises(ValueError, match="illegal"):
        batch.step([0] * 4)
