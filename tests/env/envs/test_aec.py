"""The AEC environment's own duties, and the environment inside other people's wrappers."""

from random import Random

import numpy as np
import pytest
from pettingzoo.test import api_test
from pettingzoo.utils import wrappers
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

from random_games import play_on, random_action
from schwimmen_env import KNOCK, PASS, schwimmen_v0
from scripted_game import deal, match_lost_by

FOUR = [0, 1, 2, 3]


def stock_wrappers(env):
    env = wrappers.TerminateIllegalWrapper(env, illegal_reward=-1)
    return wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(env))


def test_players_who_go_out_together_each_take_a_dead_step_with_their_reward():
    env = (
        match_lost_by((FOUR, [1, 3]), num_players=4, lives=1, swimming=False).play("keep", "knock", "pass", "pass").env
    )
    env.step(PASS)
    for agent in ("player_1", "player_3"):
        observed, reward, terminated, truncated, info = env.last()
        assert (env.agent_selection, reward, info["went_out"]) == (agent, pytest.approx(-1 / 3), [1, 3])
        assert terminated is True and truncated is False and not observed["action_mask"].any()
        env.step(None)
    assert (env.agents, env.agent_selection, env.last()[1:3]) == (["player_0", "player_2"], "player_2", (0, False))


def test_the_result_stays_readable_after_the_last_player_has_left():
    game = deal(["7C 8S 9H", "8C TS 7D"], "JC QH KD", dealer=0).play_rounds()
    _, reward, terminated, _, info = game.env.last()
    assert (game.env.agents, reward, terminated) == ([], 0, True)
    assert (
        info
        == game.env.result
        == {
            **{"round": 0, "dealer": 0, "knocker": 1, "hands": [[0, 9, 18], [1, 11, 24]], "table": [4, 21, 30]},
            **{"scores": [9, 10], "losers": [0], "tokens": [2, 3], "went_out": [], "placing": [2, 1]},
        }
    )


def test_only_the_seat_to_move_has_legal_actions():
    env = deal(["7C 8S 9H", "8C TS 7D"], "JC QH KD", dealer=0).env
    assert [bool(env.observe(agent)["action_mask"].any()) for agent in env.agents] == [True, False]


def test_illegal_actions_can_be_played_as_passes_and_counted():
    env, twin = schwimmen_v0.env(illegal="pass"), schwimmen_v0.env()
    for each, action in ((env, KNOCK), (twin, PASS)):
        each.reset(seed=0, options={"dealer": 2})
        each.step(action)
    assert (env.snapshot(), env.infos["player_2"]) == (twin.snapshot(), {"illegal_actions": 1})


def test_human_mode_prints_what_ansi_mode_returns(capsys):
    human, ansi = (schwimmen_v0.env(render_mode=mode) for mode in ("human", "ansi"))
    for env in (human, ansi):
        env.reset(seed=0)
    assert capsys.readouterr().out.strip() == ansi.render()
    for env in (human, ansi):
        env.step(PASS)
    assert capsys.readouterr().out.strip() == ansi.render()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("wrap", [stock_wrappers, lambda env: wrappers.ClipRewardV1(env)])
def test_pettingzoos_wrappers_change_no_match(wrap):
    plain, wrapped = schwimmen_v0.env(), wrap(schwimmen_v0.env())
    for env in (plain, wrapped):
        env.reset(seed=3)
    assert play_on(wrapped, Random(0)) == play_on(plain, Random(0))
    api_test(wrapped, num_cycles=50)


def test_terminate_illegal_wrapper_ends_the_episode_and_the_next_one_is_sound():
    env, plain = wrappers.TerminateIllegalWrapper(schwimmen_v0.env(num_players=3), -1), schwimmen_v0.env(num_players=3)
    env.reset(seed=0, options={"dealer": 1})
    env.step(KNOCK)
    assert {agent: reward for agent, _, _, reward, _ in play_on(env, Random(0))} == {
        "player_0": 0,
        "player_1": -1,
        "player_2": 0,
    }
    assert env.unwrapped.last()[1:] == (0, True, False, {})
    for each in (env, plain):
        each.reset(seed=1)
    assert play_on(env, Random(0)) == play_on(plain, Random(0))


def test_multi_episode_wrapper_plays_on():
    env = wrappers.MultiEpisodeEnv(schwimmen_v0.env(num_players=2, episode="round"), num_episodes=3)
    env.reset(seed=0)
    assert sum("losers" in info for *_, info in play_on(env, Random(0))) == 6


def aec_returns(seed, **options):
    env = schwimmen_v0.env(**options)
    env.reset(seed=seed)
    steps = play_on(env, Random(seed))
    return {agent: sum(step[3] for step in steps if step[0] == agent) for agent in env.possible_agents}


@pytest.mark.parametrize("reward", ["win", "lives"])
def test_turn_based_aec_to_parallel_pays_the_same_returns(reward):
    env, random = turn_based_aec_to_parallel(schwimmen_v0.env(reward=reward)), Random(4)
    observations, _ = env.reset(seed=4)
    returns, left = dict.fromkeys(env.agents, 0.0), []
    while env.agents:
        (mover,) = (agent for agent in env.agents if observations[agent]["action_mask"].any())
        actions = {**dict.fromkeys(env.agents, PASS), mover: random_action(random, observations[mover]["action_mask"])}
        observations, rewards, terminations, _, _ = env.step(actions)
        returns |= {agent: returns[agent] + paid for agent, paid in rewards.items()}
        left += [agent for agent, terminated in terminations.items() if terminated]
    assert (returns, sorted(left)) == (pytest.approx(aec_returns(4, reward=reward)), env.possible_agents)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("reward", ["win", "lives"])
def test_rllibs_pettingzoo_env_pays_the_same_returns(reward):
    from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv

    env, random = PettingZooEnv(schwimmen_v0.env(reward=reward)), Random(4)
    observations, _ = env.reset(seed=4)
    returns, terminations = dict.fromkeys(env.possible_agents, 0.0), {"__all__": False}
    while not terminations["__all__"]:
        assert all(observed in env.observation_space[agent] for agent, observed in observations.items())
        (mover,) = (agent for agent in observations if not terminations.get(agent))
        action = np.int32(random_action(random, observations[mover]["action_mask"]))
        observations, rewards, terminations, _, _ = env.step({mover: action})
        returns |= {agent: returns[agent] + paid for agent, paid in rewards.items()}
    assert returns == pytest.approx(aec_returns(4, reward=reward))
