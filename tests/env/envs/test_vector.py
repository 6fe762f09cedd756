"""Our vector environment does what Gymnasium's own does with the single one."""

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from schwimmen_env import KNOCK, PASS, GreedyPlayer, InputError, card_text

DECK = list(range(32))
SEEDS = [3, 1, 4, 15, 9]
SHORT_MATCH = {"num_players": 3, "rules": {"lives": 1}}


def both(mode="SameStep", **options):
    ours = gymnasium.make_vec("Schwimmen-v0", len(SEEDS), autoreset_mode=mode, **options)
    sync = gymnasium.make_vec("Schwimmen-v0", len(SEEDS), "sync", {"autoreset_mode": mode}, **options)
    return ours, sync


def assert_same_results(ours, sync):
    told = sync["round"] >= 0
    assert np.array_equal(ours.get("_round", np.zeros_like(told)), told)
    for key in (key for key in sync if told.any() and not key.startswith("_")):
        assert np.array_equal(ours[key], sync[key])


def test_without_autoreset_they_play_alike():
    ours, sync = both("Disabled", **SHORT_MATCH, opponent="random", render_mode="ansi")
    assert np.array_equal(ours.reset(seed=SEEDS)[0], sync.reset(seed=SEEDS)[0])
    ends = rounds = 0
    for turn, actions in enumerate(np.random.default_rng(0).integers(12, size=(80, len(SEEDS)))):
        step, expected = ours.step(actions), sync.step(actions)
        np.testing.assert_equal(step[:4], expected[:4])
        assert_same_results(step[4], expected[4])
        rounds += np.sum(step[4].get("_round", 0))
        # Some games are reset in mid-episode, and some that have ended wait for a second reset.
        for mask in (np.arange(len(SEEDS)) == turn % 20, step[2]):
            if mask.any():
                seeds = [seed + 100 * turn for seed in SEEDS]
                first, other = (env.reset(seed=seeds, options={"reset_mask": mask}) for env in (ours, sync))
                assert np.array_equal(first[0], other[0])
            for name in ("action_masks", "snapshot", "render"):
                np.testing.assert_equal(ours.call(name), sync.call(name))
        ends += step[2].sum()
    assert rounds > ends > 10


def test_an_ended_game_waits_for_its_reset_under_gymnasiums_wrappers():
    env = RecordEpisodeStatistics(both("Disabled", episode="round")[0])
    env.reset(seed=0)
    while not (terminated := env.step(np.full(len(SEEDS), KNOCK))[2]).any():
        pass
    with pytest.raises(InputError, match="reset_mask"):
        env.step(np.full(len(SEEDS), PASS))
    env.reset(options={"reset_mask": terminated})
    env.step(np.full(len(SEEDS), PASS))
    assert (env.episode_lengths[terminated] == 1).all()


@pytest.mark.parametrize("deck", [DECK, np.array(DECK), list(map(card_text, DECK)), " ".join(map(card_text, DECK))])
def test_one_dealer_and_one_list_of_decks_go_for_all_games(deck):
    ours, sync = both()
    expected = sync.reset(seed=SEEDS, options={"dealer": 0, "decks": [deck]})[0]
    for decks in ([deck], [[deck]] * len(SEEDS)):
        assert np.array_equal(ours.reset(seed=SEEDS, options={"dealer": 0, "decks": decks})[0], expected)


def test_a_list_of_seeds_may_have_gaps():
    ours, sync = both()
    assert np.array_equal(*(env.reset(seed=[None, *SEEDS[1:]])[0][1:] for env in (ours, sync)))


def test_a_game_without_a_seed_goes_on_from_its_last_one():
    envs = both()[0], both()[0]
    first = [env.reset(seed=SEEDS)[0] for env in envs]
    second = [env.reset(seed=[None, *SEEDS[1:]])[0] for env in envs]
    assert np.array_equal(*second)
    assert (first[0] == second[0]).all(axis=1).tolist() == [False, True, True, True, True]


def test_each_game_can_have_its_own_opponent():
    envs, eager = both("Disabled", num_players=2), GreedyPlayer(0)
    for env in envs:
        env.set_attr("opponent", ["random", eager, "greedy", eager, "random"])
        env.reset(seed=SEEDS)
        assert [player.name for player in env.get_attr("opponent")][:3] == ["random", "greedy:0", "greedy"]
    for _ in range(3):
        np.testing.assert_equal(*(env.step(np.full(len(SEEDS), PASS))[:3] for env in envs))
    for name in ("options", "observation_kind", "observation_space"):
        assert envs[0].get_attr(name) == envs[1].get_attr(name)
    envs[0].set_attr("opponent", eager)
    assert envs[0].get_attr("opponent") == (eager,) * len(SEEDS)


@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
def test_no_mask_is_ever_empty(mode):
    for env in both(mode, episode="round"):
        env.reset(seed=0)
        ends = 0
        for _ in range(10):
            _, _, terminated, _, info = env.step(np.full(len(SEEDS), KNOCK))
            assert info["action_mask"][:, PASS].all() and np.array_equal(env.call("action_masks"), info["action_mask"])
            assert (
                info.get("final_info", info)["action_mask"][terminated].tolist()
                == [[0] * PASS + [1, 0]] * terminated.sum()
            )
            ends += terminated.sum()
        assert ends


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda env: env.reset(options={"reset_mask": np.zeros(5, bool)}), "not all false"),
        (lambda env: env.reset(options={"reset_mask": [0, 1, 2, 3, 4]}), "booleans"),
        (lambda env: env.reset(seed=[1], options={"reset_mask": np.arange(5) == 0}), "each of the 5 games"),
        (lambda env: env.reset(options={"dealer": 0, "dealers": [0] * 5}), "not both"),
        (lambda env: env.reset(options={"decks": [DECK[1:]]}), "lacks 7C"),
        (lambda env: env.set_attr("opponent", ["greedy"] * 2), "each of the 5 games"),
        (lambda env: env.set_attr("render_mode", ["ansi"] + [None] * 4), "share render_mode"),
        (lambda env: env.call("step", PASS), "no step of their own"),
    ],
)
def test_mistakes_are_named_and_change_nothing(call, cause):
    env = both()[0]
    env.reset(seed=0)
    before = env.snapshot()
    with pytest.raises(InputError, match=cause):
        call(env)
    assert env.snapshot() == before
