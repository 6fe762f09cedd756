"""The Gymnasium interfaces: seat 0 against opponents that move inside."""

from random import Random

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

from random_games import random_actions, random_options
from schwimmen_env import KNOCK, PASS, SWAP_ALL, BatchEnv, GreedyPlayer, InputError, Rules, decode
from schwimmen_env.envs.batch import game_seeds
from schwimmen_env.envs.seat_batch import SeatBatch
from scripted_game import deck_lost_by, stacked, text

HANDS = ["7C 8S 9H", "8C TS 7D", "9C 7S AD"]
TABLE = "JC QH KD"
THREE = [0, 1, 2]
SUDDEN_DEATH = Rules(lives=1, swimming=False)


class Passer:
    """Always passes, and keeps what it was shown."""

    def __init__(self):
        self.views = []

    def act(self, observations, masks):
        self.views += map(decode, observations)
        return np.full(len(masks), PASS)


class Knocker:
    def act(self, observations, masks):
        return np.where(masks[:, KNOCK], KNOCK, PASS)


class OneOfMany:
    """The vector interface with one game, called like the single one."""

    def __init__(self, **options):
        self.env = gymnasium.make_vec("Schwimmen-v0", num_envs=1, **options)

    def reset(self, seed, options):
        rows, info = self.env.reset(seed=[seed], options={"dealers": [options["dealer"]], "decks": [options["decks"]]})
        return rows[0], {key: value[0] for key, value in info.items()}

    def step(self, action):
        rows, rewards, terminated, truncated, info = self.env.step(np.array([action]))
        rows, info = (info["final_obs"], info["final_info"]) if terminated[0] else (rows, info)
        return rows[0], rewards[0], terminated[0], truncated[0], {key: value[0] for key, value in info.items()}


def one(**options):
    return gymnasium.make("Schwimmen-v0", **options).unwrapped


def many(num_envs, **options):
    return gymnasium.make_vec("Schwimmen-v0", num_envs=num_envs, **options)


interfaces = pytest.mark.parametrize("interface", [one, OneOfMany])


@interfaces
def test_each_opponent_sees_its_own_seats_observation(interface):
    opponent = Passer()
    env = interface(num_players=3, episode="round", opponent=opponent)
    observation, _ = env.reset(seed=0, options={"dealer": 1, "decks": [stacked(HANDS, TABLE)]})
    env.step(SWAP_ALL)
    assert text(decode(observation).hand) == HANDS[0]
    assert [text(view.hand) for view in opponent.views] == [HANDS[1], HANDS[2], HANDS[1], HANDS[2]]
    assert [view.dealer for view in opponent.views] == [0, 2, 0, 2]


@interfaces
def test_a_loss_decided_on_another_seats_move_reaches_seat_0(interface):
    env = interface(num_players=2, episode="round")
    env.reset(seed=0, options={"dealer": 1, "decks": [stacked([HANDS[0], "JH AH 7D"], TABLE)]})
    observation, reward, terminated, truncated, info = env.step(PASS)
    assert (reward, terminated, truncated, list(info["scores"])) == (-0.5, True, False, [9, 31])
    assert (text(decode(observation).hand), decode(observation).phase) == (HANDS[0], "over")


@interfaces
def test_the_reward_of_a_round_before_its_first_decision_is_carried_to_its_first_step(interface):
    env = interface(num_players=2, reward="lives", opponent=Passer())
    decks = [stacked([HANDS[0], "JH QH AH"], "JC QS KD"), stacked(HANDS[:2], TABLE)]
    observation, info = env.reset(seed=0, options={"dealer": 1, "decks": decks})
    assert (decode(observation).me.tokens, info["redeals"]) == (2, 0)
    assert [env.step(PASS)[1] for _ in range(2)] == [-0.5, 0]


@interfaces
def test_the_rewards_of_several_rounds_between_two_decisions_add_up(interface):
    env = interface(num_players=3, reward="lives", opponent=Passer())
    dealt_31 = stacked([HANDS[0], "JH QH AH", HANDS[2]], "JC QS KD")
    env.reset(seed=0, options={"dealer": 0, "decks": [dealt_31] * 3})
    observation, reward, terminated, _, _ = env.step(PASS)
    assert (reward, terminated, decode(observation).me.tokens) == (pytest.approx(-2), False, 0)


@interfaces
def test_an_episode_that_is_over_before_its_first_decision_is_dealt_again(interface):
    env = interface(num_players=2, episode="round", opponent=Passer())
    observation, info = env.reset(seed=0, options={"dealer": 1, "decks": [stacked([HANDS[0], "JH QH AH"], "JC QS KD")]})
    assert (info["redeals"], decode(observation).me.to_move) == (1, True)
    assert env.step(PASS)[1:3] == (0, False)


@interfaces
def test_a_match_that_it_leaves_before_its_first_decision_is_dealt_again_and_pays_nothing(interface):
    env = interface(num_players=3, rules=SUDDEN_DEATH, opponent=Passer())
    decks = [stacked([HANDS[0], "JH QH AH", HANDS[2]], "JC QS KD")]
    observation, info = env.reset(seed=0, options={"dealer": 1, "decks": decks})
    assert (info["redeals"], [seat.in_play for seat in decode(observation).seats]) == (1, [True] * 3)
    assert env.step(PASS)[1:3] == (0, False)


@interfaces
def test_going_out_in_mid_match_ends_its_episode(interface):
    env = interface(num_players=3, rules=SUDDEN_DEATH, opponent=Passer())
    env.reset(seed=0, options={"dealer": 2, "decks": [deck_lost_by([0], THREE)]})
    observation, reward, terminated, _, info = env.step(KNOCK)
    assert (reward, terminated, info["placing"][0]) == (-0.5, True, 3)
    assert (text(decode(observation).hand), decode(observation).me.in_play) == ("7C 7S 8H", False)


def test_after_it_goes_out_the_vector_interface_starts_a_whole_new_match():
    env = many(2, num_players=3, rules=SUDDEN_DEATH, opponent=Passer())
    env.reset(seed=0, options={"dealers": [2, 2], "decks": [[deck_lost_by([seat], THREE)] for seat in (0, 1)]})
    observations, rewards, terminated, _, _ = env.step(np.array([KNOCK, KNOCK]))
    assert (rewards.tolist(), terminated.tolist()) == ([-0.5, 0], [True, False])
    assert [[seat.in_play for seat in decode(row).seats] for row in observations] == [[True] * 3, [True, False, True]]


@interfaces
def test_an_illegal_action_is_played_as_a_pass_and_counted(interface):
    env = interface(num_players=3, episode="round", opponent=Passer())
    env.reset(seed=0, options={"dealer": 0, "decks": [stacked(HANDS, TABLE)]})
    observation, _, _, _, info = env.step(KNOCK)
    assert (text(decode(observation).hand), info["illegal_actions"]) == (HANDS[0], 1)
    assert env.step(KNOCK)[4]["illegal_actions"] == 1


def test_the_mask_comes_from_action_masks_and_from_info():
    for env in (one(), many(3)):
        info = env.reset(seed=0)[1]
        assert (info["action_mask"].dtype, env.action_masks().dtype) == (np.int8, bool)
        assert np.array_equal(info["action_mask"], env.action_masks()) and env.action_masks()[..., PASS].all()


def test_a_game_in_which_seat_0_never_decides_is_refused():
    class Taker:
        def act(self, observations, masks):
            return np.where(masks[:, KNOCK], KNOCK, SWAP_ALL)

    env = one(num_players=9, rules="french", episode="round", opponent=Taker())
    with pytest.MonkeyPatch.context() as patch, pytest.raises(InputError, match="no decision in 1 episodes"):
        patch.setattr("schwimmen_env.envs.seat_batch.MAX_REDEALS", 1)
        for seed in range(20):
            env.reset(seed=seed)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("mode", [AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP])
def test_each_game_of_a_wide_vector_goes_as_it_would_alone(seed, mode):
    options = {**random_options(Random(seed), 2 + seed % 4), "opponent": [Knocker(), "random"][seed % 2]}
    wide, generator = many(12, **options, autoreset_mode=mode), np.random.default_rng(seed)
    wide.reset(seed=seed)
    actions = generator.integers(12, size=(40, 12))
    steps = [wide.step(row) for row in actions]
    for game in (0, 5, 11):
        alone = many(1, **options, autoreset_mode=mode)
        alone.reset(seed=game_seeds(seed, [game]))
        for action, step in zip(actions, steps, strict=True):
            own = alone.step(action[[game]])
            np.testing.assert_equal([part[0] for part in own[:4]], [part[game] for part in step[:4]])
            np.testing.assert_equal(
                [own[4][key][0] for key in ("action_mask", "redeals", "illegal_actions")],
                [step[4][key][game] for key in ("action_mask", "redeals", "illegal_actions")],
            )


def test_next_step_mode_plays_the_same_episodes_with_a_pause_after_each():
    options = {"num_players": 3, "rules": SUDDEN_DEATH, "reward": "lives", "opponent": Knocker()}
    same, paused = many(1, **options), many(1, **options, autoreset_mode="NextStep")
    assert [env.metadata["autoreset_mode"] for env in (same, paused)] == [
        AutoresetMode.SAME_STEP,
        AutoresetMode.NEXT_STEP,
    ]
    np.testing.assert_equal(same.reset(seed=0), paused.reset(seed=0))
    episodes = 0
    for action in np.random.default_rng(0).integers(12, size=(100, 1)):
        observations, rewards, terminated, _, info = same.step(action)
        step = paused.step(action)
        assert (step[1], step[2]) == (rewards, terminated)
        if terminated[0]:
            episodes += 1
            assert np.array_equal(step[0], info["final_obs"])
            np.testing.assert_equal({key: step[4][key] for key in info["final_info"]}, info["final_info"])
            assert np.flatnonzero(paused.action_masks()).tolist() == [PASS]
            step = paused.step(action)
            assert (step[1], step[2]) == (0, False)
        assert np.array_equal(step[0], observations)
        assert "placing" not in step[4], "under NextStep it stands for an episode's end"
        told = {key: value for key, value in step[4].items() if "showdown" not in key} | step[4].get("showdown", {})
        np.testing.assert_equal(told, {key: value for key, value in info.items() if "final" not in key})
    assert episodes > 10


@pytest.mark.parametrize("mode", [AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP])
def test_gymnasiums_statistics_reward_and_info_wrappers(mode):
    core = many(16, num_players=2, episode="round", autoreset_mode=mode)
    env = wrappers.DictInfoToList(wrappers.NormalizeReward(wrappers.RecordEpisodeStatistics(core)))
    env.reset(seed=0)
    generator, returns = np.random.default_rng(0), []
    for _ in range(30):
        _, _, terminated, _, infos = env.step(random_actions(generator, core.action_masks()))
        assert ["episode" in info for info in infos] == terminated.tolist()
        for info in (info for info in infos if "episode" in info):
            losers = info.get("final_info", info)["losers"]
            returns.append(info["episode"]["r"])
            assert returns[-1] == losers.mean() - losers[0]
    assert {-0.5, 0.5} <= set(returns)


def test_gymnasiums_observation_wrappers_work_in_next_step_mode():
    core = many(4, num_players=2, episode="round", autoreset_mode=AutoresetMode.NEXT_STEP)
    env = wrappers.NormalizeObservation(wrappers.DtypeObservation(core, np.float32))
    env.reset(seed=0)
    steps = [env.step(np.full(4, KNOCK)) for _ in range(10)]
    assert all(step[0].dtype == np.float32 and np.isfinite(step[0]).all() for step in steps)
    assert any(step[2].any() for step in steps)


@pytest.mark.parametrize("mode", [AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP])
def test_gymnasiums_own_vector_env_merges_rounds_with_and_without_a_knocker(mode):
    options = {"num_players": 2, "episode": "round", "rules": Rules(max_circuits=1), "opponent": Passer()}
    env = many(2, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options)
    env.reset(seed=0, options={"dealer": 1, "decks": [stacked(HANDS[:2], TABLE)]})
    info = env.step(np.array([KNOCK, PASS]))[4]
    assert info.get("final_info", info)["knocker"].tolist() == [0, -1]


@interfaces
def test_after_an_opponents_mistake_no_action_is_played_for_the_wrong_seat(interface):
    class Stumbler:
        def act(self, observations, masks):
            return np.full(len(masks), KNOCK)

    env = interface(num_players=3, episode="round", opponent=Stumbler())
    deal = {"dealer": 2, "decks": [stacked(HANDS, TABLE)]}
    with pytest.raises(InputError, match="'Stumbler' chose the illegal action 11"):
        env.reset(seed=0, options=deal)
    env.reset(seed=0, options={**deal, "dealer": 0})
    with pytest.raises(InputError, match="'Stumbler' chose the illegal action 11"):
        env.step(PASS)
    with pytest.raises(InputError, match=r"call reset\(\)"):
        env.step(PASS)
    assert decode(env.reset(seed=0, options={**deal, "dealer": 0})[0]).phase == "dealers_choice"


@pytest.mark.parametrize("make", [one, lambda **options: many(1, **options)])
def test_human_mode_prints_each_decision(make, capsys):
    env = make(num_players=2, render_mode="human")
    env.reset(seed=0)
    assert "> player_0" in capsys.readouterr().out
    env.step(np.full(env.action_space.shape, PASS))
    assert "> player_0" in capsys.readouterr().out


def test_each_other_seat_keeps_its_own_memory_for_one_episode():
    class Counting(GreedyPlayer):
        def initial_memory(self, count):
            return np.zeros(count, int)

        def probabilities_with_memory(self, observations, masks, memory):
            asked.extend(zip(map(decode, observations), memory.tolist(), strict=True))
            return self.probabilities(observations, masks), memory + 1

    asked = []
    seat = SeatBatch(BatchEnv(8, 3, episode="round", seed=0), Counting())
    seat.reset()
    for _ in range(20):
        seat.step(np.full(8, PASS))
    for view, decisions in asked:
        assert decisions == (view.circuits + (view.dealer == 0) if view.table else 0)
    assert max(decisions for _, decisions in asked) > 2
