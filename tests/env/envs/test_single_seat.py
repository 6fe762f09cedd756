"""The Gymnasium interfaces: seat 0 against opponents that move inside."""

from functools import partial
from random import Random
from zlib import crc32

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

from random_games import random_actions, random_options
from schwimmen_agents.training import SchwimmenVecEnv
from schwimmen_env import KNOCK, PASS, SWAP_ALL, BatchEnv, GreedyPlayer, InputError, Rules, decode, schwimmen_v0
from schwimmen_env.envs.batch import game_seeds
from schwimmen_env.envs.seat_batch import SeatBatch
from schwimmen_env.wrappers import SingleSeat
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


class Sb3OneOfMany:
    def __init__(self, **options):
        self.env = SchwimmenVecEnv(1, **options)

    def reset(self, seed, options):
        self.env.seed(seed)
        self.env.set_options(options)
        return self.env.reset()[0], {"action_mask": self.env.action_masks()[0]}

    def step(self, action):
        _, rewards, terminated, infos = self.env.step(np.array([action]))
        return infos[0].get("terminal_observation"), rewards[0], terminated[0], False, infos[0]


def wrapped(opponent, **options):
    return SingleSeat(schwimmen_v0.env(**options), opponent)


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
    assert (decode(observation).me.tokens, info.get("round", -1)) == (2, -1)
    assert [env.step(PASS)[1] for _ in range(2)] == [-0.5, 0]


@interfaces
def test_the_rewards_of_several_rounds_between_two_decisions_add_up(interface):
    env = interface(num_players=3, reward="lives", opponent=Passer())
    dealt_31 = stacked([HANDS[0], "JH QH AH", HANDS[2]], "JC QS KD")
    env.reset(seed=0, options={"dealer": 0, "decks": [dealt_31] * 3})
    observation, reward, terminated, _, _ = env.step(PASS)
    assert (reward, terminated, decode(observation).me.tokens) == (pytest.approx(-2), False, 0)


@pytest.mark.parametrize("interface", [one, OneOfMany, wrapped, Sb3OneOfMany])
@pytest.mark.parametrize(
    ("game", "hands", "rounds", "paid"),
    [
        ({"num_players": 2, "episode": "round"}, [HANDS[0], "JH QH AH"], 1, -0.5),
        ({"num_players": 3, "episode": "match", "rules": SUDDEN_DEATH}, [HANDS[0], "JH QH AH", HANDS[2]], 1, -0.5),
        (
            {"num_players": 3, "episode": "match", "reward": "lives", "rules": {"lives": 1}},
            [HANDS[0], "JH QH AH", HANDS[2]],
            2,
            -4 / 3,
        ),
    ],
)
def test_an_episode_that_is_over_before_its_first_decision_has_one_step(interface, game, hands, rounds, paid):
    env = interface(**game, illegal="raise", opponent=Passer())
    for action in (PASS, KNOCK):
        _, info = env.reset(seed=0, options={"dealer": 1, "decks": [stacked(hands, "JC QS KD")] * rounds})
        assert np.flatnonzero(info["action_mask"]).tolist() == [PASS]
        with pytest.raises(InputError):
            env.step(12)
        _, reward, terminated, _, info = env.step(action)
        assert (reward, terminated) == (pytest.approx(paid), True)
        assert (info["round"], info["scores"][1], info["losers"][0]) == (rounds - 1, 31, True)


def test_such_an_episode_shows_its_showdown():
    deal = {"dealer": 1, "decks": [stacked([HANDS[0], "JH QH AH", HANDS[2]], "JC QS KD")]}
    single, vector = (make(num_players=3, rules=SUDDEN_DEATH, opponent=Passer()) for make in (one, partial(many, 1)))
    observation = single.reset(seed=0, options=deal)[0]
    assert np.array_equal(vector.reset(seed=[0], options=deal)[0][0], observation)
    assert (decode(observation).phase, text(decode(observation).hand)) == ("over", HANDS[0])
    assert vector.snapshot() == (single.snapshot(),) and single.snapshot().phase == "round_over"


@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
def test_greedy_among_its_copies_has_the_returns_of_seat_0_in_every_episode_that_the_seed_deals(mode):
    """Seat 0 is a seat like any other, so over all episodes its mean return is 0."""
    game, greedy = {"num_players": 9, "rules": "french", "episode": "round"}, GreedyPlayer()
    batch, env = BatchEnv(16, **game, seed=0), many(16, **game, autoreset_mode=mode)
    dealt, played, undecided = [[] for _ in range(16)], [[] for _ in range(16)], 0
    step = batch.reset()
    while min(map(len, dealt)) < 20:
        step = batch.step(greedy.act(step.observation, step.action_mask))
        for row in np.flatnonzero(step.done):
            dealt[row].append(step.rewards[row, 0])
    observations, info = env.reset(seed=0)
    while min(map(len, played)) < 20:
        masks = info["action_mask"]
        observations, rewards, terminated, _, info = env.step(greedy.act(observations, masks))
        undecided += (terminated & (masks.sum(axis=1) == 1)).sum()
        for row in np.flatnonzero(terminated):
            played[row].append(rewards[row])
    assert [returns[:20] for returns in played] == [returns[:20] for returns in dealt]
    assert undecided > 20


def test_dropping_those_episodes_gives_the_training_games_that_the_first_benchmark_tasks_always_had():
    digests = []
    for drops in (True, False):
        seat, digest = SeatBatch(BatchEnv(64, 4, episode="round", illegal="pass", seed=0), "random"), 0
        seat.drops_episodes = drops
        seat.reset()
        for step in map(seat.step, np.random.default_rng(0).integers(12, size=(40, 64))):
            digest = crc32(b"".join(map(np.ndarray.tobytes, (step.observation, step.reward, step.terminated))), digest)
        digests.append(digest)
    assert digests[0] == 3030768814 != digests[1]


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


@pytest.mark.parametrize("make", [one, partial(many, 2), partial(SchwimmenVecEnv, 2)])
def test_observations_are_float32_by_default(make):
    env = make()
    first = env.reset()
    assert env.observation_space.dtype == (first[0] if isinstance(first, tuple) else first).dtype == np.float32


def test_an_opponent_that_is_set_from_outside_plays():
    made = gymnasium.make("Schwimmen-v0")
    made.opponent = passer = Passer()
    made.reset(seed=0, options={"dealer": 1})
    assert passer.views
    for env in (DummyVecEnv([partial(gymnasium.make, "Schwimmen-v0")]), SchwimmenVecEnv(1)):
        monitor, passer = VecMonitor(env), Passer()
        monitor.set_attr("opponent", passer)
        monitor.set_options({"dealer": 1})
        monitor.reset()
        assert passer.views and monitor.get_attr("opponent") == [passer]


@pytest.mark.parametrize("seed", range(4))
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
                [own[4][key][0] for key in ("action_mask", "illegal_actions")],
                [step[4][key][game] for key in ("action_mask", "illegal_actions")],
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
