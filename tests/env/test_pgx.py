"""The game in JAX plays as the kernel does, and keeps Pgx's conventions."""

from functools import partial
from random import Random
from typing import Literal
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import chisquare

from quick_jax import jax, pgx
from random_games import TABLE_SIZES, random_action, random_options
from schwimmen_env import KNOCK, PASS, BatchEnv, InputError, Rules, card_text, decode
from schwimmen_env.cards import members
from schwimmen_env.pgx import Schwimmen
from schwimmen_env.pgx.chance import Chance, first_dealer, first_three

KEY = np.zeros(2, np.uint32)
ROUNDS = 200  # more than any match of these tests has


def under_any_rules(num_players, method):
    """A jitted method that takes another environment's options as an argument, so that one compilation serves all."""

    def call(numbers, *arguments):
        env = Schwimmen(num_players)
        env._numbers = numbers
        return method(env, *arguments)

    return jax.jit(call)


def play_beside_the_kernel(options, random, init_with, step):
    """One episode. `init_with` gets the decks with the cards that the rules leave out at their ends."""
    deck = options["rules"].deck
    decks = np.random.default_rng(random.getrandbits(32)).permuted(np.tile(deck, (ROUNDS, 1)), axis=1)
    left_out = np.tile(np.setdiff1d(range(32), deck), (ROUNDS, 1))
    dealer, kernel = random.randrange(options["num_players"]), BatchEnv(1, **options)
    expected = kernel.reset(dealers=[dealer], decks=decks[None])
    state = init_with(KEY, dealer, np.hstack([decks, left_out]))
    while not expected.done[0]:
        assert not state.terminated
        assert int(state.current_player) == expected.seat[0]
        assert np.asarray(state.observation).tobytes() == expected.observation.tobytes()
        assert np.asarray(state.legal_action_mask).tobytes() == expected.action_mask.tobytes()
        action = random_action(random, expected.action_mask[0])
        state, expected = step(state, action), kernel.step([action])
        assert np.asarray(state.rewards).tolist() == pytest.approx(expected.rewards[0].tolist(), abs=1e-7)
    assert state.terminated
    assert np.array_equal(state.observation, expected.showdowns.observe(int(state.current_player))[0])


@pytest.mark.parametrize("num_players", TABLE_SIZES)
def test_it_plays_as_the_kernel_under_random_rules(num_players):
    init_with, step = under_any_rules(num_players, Schwimmen.init_with), under_any_rules(num_players, Schwimmen.step)
    random = Random(num_players)
    games = [random_options(random, num_players) for _ in range(max(400 // num_players**3, 3))]
    if num_players == 3:  # Feuer is rare, and makes a difference only from three seats on
        games.append({"num_players": 3, "rules": Rules(lives=9, ranks="QKA"), "episode": "match", "reward": "lives"})
    for options in games:
        numbers = jax.device_put(Schwimmen(**options)._numbers)
        play_beside_the_kernel(options, random, partial(init_with, numbers), partial(step, numbers))


def test_it_passes_the_api_test_of_pgx(monkeypatch):
    # The test knows only the ids of Pgx's own games. Its random player fails on a single game with this JAX.
    generator = np.random.default_rng(0)
    monkeypatch.setattr("pgx._src.api_test.EnvId", Literal["schwimmen"])
    monkeypatch.setattr(
        "pgx._src.api_test.act_randomly", lambda _, mask: (generator.random(mask.shape) * np.asarray(mask)).argmax(-1)
    )
    pgx.api_test(Schwimmen(3, {"lives": 1}), num=2)


@pytest.fixture(scope="module")
def heads_up():
    """A round, and its jitted functions for batches of four."""
    env = Schwimmen(2, episode="round")
    return jax.jit(jax.vmap(env.init_with)), jax.jit(jax.vmap(env.step))


def test_an_action_that_is_illegal_or_out_of_range_loses_and_a_finished_game_stays(heads_up):
    init_with, step = heads_up
    state = init_with(np.tile(KEY, (4, 1)), np.zeros(4, int), np.tile(np.arange(32), (4, 1, 1)))
    state = step(state, np.array([PASS, PASS, PASS, KNOCK]))
    assert state.rewards.tolist() == [[0, 0], [0, 0], [0, 0], [-1, 1]]
    ended = step(state, np.array([12, -1, PASS, PASS]))
    assert ended.rewards.tolist() == [[1, -1], [1, -1], [0, 0], [0, 0]]
    assert ended.terminated.tolist() == [True, True, False, True]
    assert np.asarray(ended.legal_action_mask)[[0, 1, 3]].all()
    assert np.array_equal(np.asarray(ended.observation)[3], np.asarray(state.observation)[3])


def test_under_jit_a_bad_dealer_or_deck_gives_a_terminated_state_with_nan_rewards(heads_up):
    decks = np.tile(np.arange(32), (4, 1, 1))
    decks[3, 0, 0] = 1
    state = heads_up[0](np.tile(KEY, (4, 1)), np.array([1, 2, -1, 0]), decks)
    assert state.terminated.tolist() == np.isnan(state.rewards).all(1).tolist() == [False, True, True, True]


@pytest.mark.parametrize(
    ("dealer", "decks", "message"),
    [
        (2, None, "dealer must be a whole number from 0 to 1"),
        (0, np.zeros((1, 32), int), "7C is repeated"),
        (0, np.arange(31)[None], "lacks AD"),
    ],
)
def test_a_bad_dealer_or_deck_is_refused(dealer, decks, message):
    with pytest.raises(InputError, match=message):
        Schwimmen(2).init_with(KEY, dealer, decks)


def test_traced_decks_of_a_wrong_shape_are_refused():
    with pytest.raises(InputError, match=r"decks must be integers of shape \(rounds, 10\), not int32 of shape \(10,\)"):
        jax.eval_shape(Schwimmen(2, "mini").init_with, KEY, 0, np.arange(10))


def test_the_key_deals_the_rounds_that_have_no_given_deck():
    env = Schwimmen(2, {"suits": 2, "ranks": "789TJ", "last_turn": False})
    first_deck = [card_text(card) for card in env.options.rules.deck]

    def two_rounds(key):
        first = env.init_with(key, 1, [first_deck])
        return first.observation, jax.lax.scan(lambda *it: (env.step(*it), None), first, np.array([PASS, KNOCK]))[0]

    first, second = jax.jit(jax.vmap(two_rounds))(np.arange(40, dtype=np.uint32).reshape(20, 2))
    assert {tuple(decode(row).hand) for row in np.asarray(first)} == {(3, 4, 8)}
    assert second.current_player.tolist() == [0] * 20
    hands = {tuple(decode(row).hand) for row in np.asarray(second.observation)}
    assert len(hands) > 15
    assert set().union(*hands) == set(env.options.rules.deck)


def test_a_given_round_can_be_followed_by_auto_reset():
    env = Schwimmen(2, episode="round")
    given = jax.eval_shape(env.init_with, jax.random.key(0), 0, np.tile(np.arange(32), (3, 1)))
    assert given == jax.eval_shape(env.init, KEY)


def test_neighbouring_keys_and_rounds_deal_evenly_and_independently():
    deck = np.uint32(0x01810103)  # six cards, for 20 hands

    def deal(seed):
        chance = Chance(seed, np.zeros((1, 32), np.int8), np.int32(0))
        return first_dealer(seed, 3), *(first_three(chance, np.int32(number), deck, deck) for number in range(2))

    seeds = np.uint32([[0, number] for number in range(24_000)])
    dealers, first, second = map(np.asarray, jax.jit(jax.vmap(deal))(seeds))
    assert all(len(members(hand)) == 3 and hand & ~deck == 0 for hand in np.unique(first))
    for outcomes, cells in [((dealers, first, second), 1200), ((first[::2], first[1::2]), 400)]:
        counts = np.unique(np.stack(outcomes), axis=1, return_counts=True)[1]
        assert len(counts) == cells
        assert chisquare(counts).pvalue > 0.001


def test_a_drawing_shows_each_game_of_a_batch(heads_up):
    state = heads_up[0](np.tile(KEY, (4, 1)), np.array([0, 1, 1, 1]), np.tile(np.arange(32), (4, 1, 1)))
    texts = list(ElementTree.fromstring(state.to_svg()).itertext())
    assert texts[:6] == ["middle", "K♣ A♣ 7♠", "round 1, stock 23", "seat 0 ◀", "7♣ 8♣ 9♣", "tokens 3, dealer"]
    assert texts.count("seat 1 ◀") == 3
