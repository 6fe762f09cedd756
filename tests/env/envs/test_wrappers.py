"""`SingleSeat` and `FixedShape`."""

from random import Random

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test
from pettingzoo.utils import AssertOutOfBoundsWrapper, BaseWrapper, OrderEnforcingWrapper, TerminateIllegalWrapper

from random_games import random_action, random_options
from schwimmen_env import KNOCK, PASS, GreedyPlayer, InputError, decode, schwimmen_v0
from schwimmen_env.wrappers import FixedShape, SingleSeat
from scripted_game import deck_lost_by


class Changed(BaseWrapper):
    """Observations pass through `change`."""

    def __init__(self, env, space, change):
        super().__init__(env)
        self.space, self.change = space, change

    def observation_space(self, agent):
        return self.space

    def observe(self, agent):
        return self.change(self.env.observe(agent))


@pytest.mark.parametrize("seed", range(6))
def test_single_seat_plays_the_vector_environments_games(seed):
    options = {**random_options(Random(seed), 2 + seed % 4), "illegal": "pass"}
    opponent, kind = ["greedy", "random"][seed % 2], ["plain-float32", "features", "features"][seed % 3]
    many = gymnasium.make_vec("Schwimmen-v0", **options, opponent=opponent, observation=kind, autoreset_mode="Disabled")
    env = schwimmen_v0.env(**options, observation=kind.removesuffix("-float32"))
    seat = SingleSeat(OrderEnforcingWrapper(AssertOutOfBoundsWrapper(env)), opponent)
    for name in ("observation_space", "options", "observation_kind"):
        assert (getattr(seat, name),) == many.get_attr(name)
    ended = True
    for turn, action in enumerate(np.random.default_rng(seed).integers(12, size=100)):
        if ended:
            seat.reset(seed=turn)
            many.reset(seed=[turn])
        observation, reward, ended, _, info = seat.step(action)
        observations, rewards, terminated, _, infos = many.step([action])
        assert (reward, ended, info["round"] >= 0) == (rewards[0], terminated[0], "round" in infos)
        assert all(np.array_equal(info[key], infos[key][0]) for key in info.keys() & infos.keys())
        assert np.array_equal(seat.action_masks(), many.action_masks()[0]) and observation in seat.observation_space
        if not ended:
            np.testing.assert_array_equal(observation, observations[0], strict=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["plain", "features"])
def test_single_seat_passes_check_env(kind):
    check_env(SingleSeat(schwimmen_v0.env(illegal="pass", observation=kind)), skip_render_check=True)


@pytest.mark.parametrize(
    ("space", "change", "expected"),
    [
        (spaces.Box(-1, 0, (2,), np.int8), lambda seen: -seen["action_mask"][PASS:], [-1, 0]),
        (
            spaces.Dict(action_mask=spaces.MultiBinary(12), hint=spaces.Discrete(2), more=spaces.Box(0, 9, (1,))),
            lambda seen: {"action_mask": seen["action_mask"], "hint": 1, "more": np.array([7], np.float32)},
            [0, 1, 7],
        ),
    ],
)
def test_a_wrapper_changes_what_the_learner_sees_but_not_what_the_opponent_sees(space, change, expected):
    seat = SingleSeat(Changed(schwimmen_v0.env(2, episode="round"), space, change))
    observation = seat.reset(seed=0, options={"dealer": 0})[0]
    assert observation.tolist() == expected and observation in seat.observation_space
    assert np.flatnonzero(seat.action_masks()).tolist() == [9, PASS]
    while not seat.step(PASS)[2]:
        pass


def test_a_wrapper_may_end_the_episode():
    seat = SingleSeat(TerminateIllegalWrapper(schwimmen_v0.env(), illegal_reward=-3))
    seat.reset(seed=0, options={"dealer": 0})
    assert seat.step(KNOCK)[1:3] == (-3, True)


def test_each_other_seat_keeps_its_own_memory_for_one_episode():
    class Counting(GreedyPlayer):
        def initial_memory(self, count):
            return np.zeros(count, int)

        def probabilities_with_memory(self, observations, masks, memory):
            asked.append((decode(observations[0]), memory.item()))
            return self.probabilities(observations, masks), memory + 1

    asked = []
    seat = SingleSeat(schwimmen_v0.env(3, episode="round", observation="features"), Counting())
    for seed in range(10):
        seat.reset(seed=seed)
        while not seat.step(PASS)[2]:
            pass
    for view, decisions in asked:
        assert decisions == (view.circuits + (view.dealer == 0) if view.table else 0)
    assert max(decisions for _, decisions in asked) > 2


def test_single_seats_mistakes_are_named():
    for wrapper in (SingleSeat, FixedShape):
        with pytest.raises(InputError, match=r"schwimmen_v0\.env\(\)"):
            wrapper(gymnasium.make("Schwimmen-v0"))
    seat = SingleSeat(schwimmen_v0.env(episode="round"))
    for call in (seat.action_masks, lambda: seat.step(PASS)):
        with pytest.raises(InputError, match=r"call reset\(\)"):
            call()
    seat.reset(seed=0, options={"dealer": 0})
    with pytest.raises(InputError, match=r'illegal for seat 0.*illegal="pass"'):
        seat.step(KNOCK)
    while not seat.step(PASS)[2]:
        pass
    with pytest.raises(InputError, match=r"call reset\(\)"):
        seat.step(PASS)


@pytest.mark.filterwarnings("ignore:Observation")
@pytest.mark.parametrize("episode", ["round", "match"])
def test_fixed_shape_passes_api_test(episode):
    api_test(FixedShape(schwimmen_v0.env(rules={"lives": 1}, episode=episode)), num_cycles=100)


@pytest.mark.parametrize("is_outside", [True, False])
def test_an_illegal_action_ends_a_fixed_shape_match_also_after_a_player_has_gone_out(is_outside):
    raw = schwimmen_v0.env(3, {"lives": 1, "swimming": False})
    env = TerminateIllegalWrapper(FixedShape(raw), -3) if is_outside else FixedShape(TerminateIllegalWrapper(raw, -3))
    env.reset(seed=0, options={"dealer": 2, "decks": [deck_lost_by([0], [0, 1, 2])]})
    for action in (PASS, KNOCK, PASS, PASS):
        env.step(action)
    offender, returns = env.agent_selection, {}
    env.step(KNOCK)
    for agent in env.agent_iter(10):
        _, returns[agent], terminated, _, info = env.last()
        assert terminated and info["went_out"].tolist() == [True, False, False]
        env.step(None)
    assert not env.agents and returns == {"player_0": -0.5, "player_1": 0, "player_2": 0, offender: -3}


@pytest.mark.parametrize("seed", range(4))
def test_fixed_shape_plays_the_same_game_and_ends_for_all_at_once(seed):
    def play(env):
        env.reset(seed=seed)
        random, decisions, returns, shapes = Random(seed), [], dict.fromkeys(env.agents, 0.0), set()
        for agent in env.agent_iter():
            observed, reward, terminated, _, info = env.last()
            returns[agent] += reward
            if isinstance(env, FixedShape):
                assert len(set(env.terminations.values())) == 1 and observed["action_mask"][PASS]
                shapes.add(tuple((key, np.shape(value), np.asarray(value).dtype) for key, value in info.items()))
                assert len(shapes) == 1
            if not terminated:
                decisions.append((agent, observed["observation"].tobytes()))
            env.step(None if terminated else random_action(random, observed["action_mask"]))
        return decisions, returns, info

    options = random_options(Random(seed), 2 + seed % 4)
    env = schwimmen_v0.env(**options)
    expected, (decisions, returns, info) = play(env), play(FixedShape(schwimmen_v0.env(**options)))
    assert (decisions, returns) == expected[:2]
    assert (info["round"], info["placing"].tolist()) == (env.result["round"], env.result["placing"])
    assert np.flatnonzero(info["losers"]).tolist() == env.result["losers"]
    assert info["hands"].tolist() == [hand or [-1] * 3 for hand in env.result["hands"]]
