"""Every interface gives each kind of observation, made from the plain one."""

import hashlib
import pickle
from random import Random

import gymnasium
import numpy as np
import pytest

from random_games import random_action, random_actions, random_options
from schwimmen_env import PASS, BatchEnv, GreedyPlayer, InputError, RandomPlayer, decode, schwimmen_v0
from schwimmen_env.features.kinds import FEATURES, PLAIN, PLAIN_FLOAT32, kind_of_size, observation_kind
from schwimmen_env.features.rows import features
from schwimmen_env.players import opponents
from schwimmen_env.wrappers import SingleSeat

EXPECTED = {"features": features, "plain-float32": lambda rows: rows.astype(np.float32)}
kinds = pytest.mark.parametrize("kind", EXPECTED)


def assert_made_from(kind, rows, plain):
    np.testing.assert_array_equal(rows, EXPECTED[kind](plain), strict=True)


def test_version_1_of_the_features_has_the_first_releases_numbers():
    digest = hashlib.sha256()
    for seats, rules in [(2, "standard"), (4, "french"), (9, "pagat")]:
        batch = BatchEnv(16, seats, rules, seed=0, observation="features-v1")
        step = batch.reset()
        for turn in range(300):
            digest.update(step.observation.tobytes())
            step = batch.step(np.where(step.action_mask[:, turn * 7 % 12], turn * 7 % 12, PASS))
    assert digest.hexdigest()[:16] == "cff255796eddbec7"


@kinds
@pytest.mark.parametrize("seats", [2, 3, 5, 9])
def test_the_aec_environment_for_every_seat_in_or_out(kind, seats):
    random = Random(seats)
    options = {**random_options(random, seats), "episode": "match"}
    plain, env = schwimmen_v0.env(**options), schwimmen_v0.env(**options, observation=kind)
    for each in (plain, env):
        each.reset(seed=seats)
    env = pickle.loads(pickle.dumps(env))
    seen, expected = [], []
    for _ in plain.agent_iter():
        observed, _, terminated, _, _ = plain.last()
        action = None if terminated else random_action(random, observed["action_mask"])
        for each, rows in ((plain, expected), (env, seen)):
            each.step(action)
            rows += [each.observe(agent)["observation"] for agent in each.possible_agents]
    assert_made_from(kind, np.array(seen), np.array(expected))
    space = env.observation_space("player_0")["observation"]
    assert np.min(seen, axis=0) in space and np.max(seen, axis=0) in space
    assert not decode(expected[-1]).seats[0].in_play or not decode(expected[-2]).seats[0].in_play


@kinds
@pytest.mark.parametrize("threads", [1, 2])
def test_the_batch(kind, threads):
    rules = {"lives": 1, "swimming": False}
    plain, batch = (BatchEnv(600, 3, rules, seed=0, threads=threads, observation=name) for name in ("plain", kind))
    generator, step, own = np.random.default_rng(0), plain.reset(), batch.reset()
    for _ in range(12):
        assert_made_from(kind, own.observation, step.observation)
        assert np.array_equal(own.plain_observation, step.observation)
        actions = random_actions(generator, step.action_mask)
        step, own = plain.step(actions), batch.step(actions)
    results = [own.result(row) for row in np.flatnonzero(own.round_over)]
    assert own.showdowns.table.tolist() == [result["table"] for result in results]
    assert [np.flatnonzero(row).tolist() for row in own.showdowns.went_out] == [each["went_out"] for each in results]
    assert len(own.showdowns) and own.observation.shape[1] == batch.observation_size
    assert_made_from(kind, own.showdowns.observations[:, 1], step.showdowns.observe(1))
    assert_made_from(kind, batch.observe(2), plain.observe(2))
    assert_made_from(kind, batch.restore(batch.save()).observation, step.observation)


@kinds
@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
@pytest.mark.parametrize("vectorization_mode", ["vector_entry_point", "sync"])
def test_the_gymnasium_environments_whose_opponents_still_read_plain_observations(kind, mode, vectorization_mode):
    autoreset = {"autoreset_mode": mode}
    options = {"num_players": 3, "rules": {"lives": 1}, "vectorization_mode": vectorization_mode}
    options |= {"vector_kwargs": autoreset} if vectorization_mode == "sync" else autoreset
    plain, env = (gymnasium.make_vec("Schwimmen-v0", 4, **options, observation=name) for name in ("plain", kind))
    assert_made_from(kind, env.reset(seed=0)[0], plain.reset(seed=0)[0])
    ends = 0
    for actions in np.random.default_rng(0).integers(12, size=(30, 4)):
        step, own = plain.step(actions), env.step(actions)
        assert_made_from(kind, own[0], step[0])
        assert own[0] in env.observation_space
        ends += (ended := step[2]).sum()
        if "final_obs" in step[4]:
            assert_made_from(kind, np.stack(own[4]["final_obs"][ended]), np.stack(step[4]["final_obs"][ended]))
    assert ends > 3


def test_a_kind_is_told_by_its_name_or_its_size():
    assert [observation_kind(name) for name in ("plain", "Features", "features-v1")] == [PLAIN, FEATURES, FEATURES]
    assert (FEATURES.name, kind_of_size(257)) == ("features-v1", None)
    for kind in (PLAIN_FLOAT32, FEATURES):
        assert [kind_of_size(kind.space(seats).shape[0]) for seats in range(2, 10)] == [(kind, n) for n in range(2, 10)]


@pytest.mark.parametrize(
    "make",
    [
        lambda **options: gymnasium.make("Schwimmen-v0", **options).unwrapped,
        lambda **options: gymnasium.make_vec("Schwimmen-v0", **options),
        lambda **options: SingleSeat(schwimmen_v0.env(), **options),
    ],
)
def test_an_opponent_is_any_players_name_and_can_be_replaced(make, monkeypatch):
    env = make(opponent="counter")
    assert env.opponent.name == "counter"
    env.opponent = player = RandomPlayer()
    assert env.opponent is player
    with pytest.raises(InputError, match="Did you mean 'champion'"):
        env.opponent = "champoin"
    monkeypatch.setattr(opponents, "entry_points", lambda **_: ())
    opponents.entry_point.cache_clear()
    with pytest.raises(InputError, match="pip install"):
        env.opponent = "champion"
    env.opponent = "greedy:25"
    assert isinstance(env.opponent, GreedyPlayer) and env.opponent.threshold == 25
