"""Each kind of bad input raises an error that names the cause, and leaves the game as it was."""

import copy
import itertools
from random import Random

import gymnasium
import numpy as np
import pytest

from random_games import play_on, random_actions, step_bytes
from schwimmen_env import (
    KNOCK,
    PASS,
    SWAP_ALL,
    BatchEnv,
    GreedyPlayer,
    InputError,
    RandomPlayer,
    Rules,
    card_text,
    decode,
    schwimmen_v0,
    score,
    swap,
)
from schwimmen_env.kernel import state as s
from scripted_game import deal

DECK = list(range(32))
NOT_ACTIONS = [-1, 12, 2**64, np.int64(-1), np.uint8(200), 1.0, float("nan"), "3", True, None, [PASS], np.array([PASS])]
BAD_DEALS = [
    ({"dealer": 4}, "dealer"),
    ({"dealer": -1}, "dealer"),
    ({"dealer": "player_0"}, "dealer"),
    ({"decks": [[0, *DECK[:31]]]}, "7C is repeated"),
    ({"decks": [DECK, DECK[:31]]}, "deck 1 .* lacks AD"),
    ({"decks": [[*DECK[:31], 32]]}, "card id .* 32"),
    ({"decks": [[*DECK[:31], -1]]}, "card id .* -1"),
    ({"decks": [[*DECK[:31], "1D"]]}, "'1D' is not a card"),
    ({"decks": [np.arange(32.0)]}, "card id"),
    ({"decks": [set(DECK)]}, "order"),
    ({"decks": DECK}, "list of cards"),
    ({"decks": "7C 8C"}, "list of decks"),
    ({"decks": 5}, "list of decks"),
    ({"decks": np.array(5)}, "list of decks"),
    ({"decks": itertools.repeat(DECK)}, "at most"),
    ([DECK], "options must be a dict"),
]
INTERFACES = [
    schwimmen_v0.env,
    lambda **options: BatchEnv(2, **options),
    lambda **options: gymnasium.make("Schwimmen-v0", **options),
    lambda **options: gymnasium.make_vec("Schwimmen-v0", num_envs=2, **options),
]


@pytest.fixture
def env():
    """An AEC environment in mid-round. After the test it must go on as an untouched copy does."""
    env = schwimmen_v0.env()
    env.reset(seed=0)
    env.step(PASS)
    twin = copy.deepcopy(env)
    yield env
    assert play_on(env, Random(0), 60) == play_on(twin, Random(0), 60)


@pytest.fixture
def batch():
    """Three games at the dealer's choice, checked likewise."""
    batch = BatchEnv(3, seed=0)
    step = batch.reset(decks=[[DECK[::-1]] * 2] * 3)
    twin, generator = copy.deepcopy(batch), np.random.default_rng(0)
    yield batch
    for _ in range(40):
        actions = random_actions(generator, step.action_mask)
        step = batch.step(actions)
        assert step_bytes(step) == step_bytes(twin.step(actions))


@pytest.fixture
def one():
    """The single Gymnasium interface, checked likewise, with the episode that follows."""
    env = gymnasium.make("Schwimmen-v0", illegal="raise").unwrapped
    env.reset(seed=0, options={"dealer": 0})
    twin = copy.deepcopy(env)
    yield env
    np.testing.assert_equal([env.step(PASS), env.reset()], [twin.step(PASS), twin.reset()])


@pytest.mark.parametrize("interface", INTERFACES)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_players": 1}, "num_players .* 2 to 9, not 1"),
        ({"num_players": 10}, "num_players .* 2 to 9, not 10"),
        ({"num_players": 4.0}, "num_players"),
        ({"rules": "frenhc"}, "Did you mean 'french'"),
        ({"rules": None}, "unknown rules preset"),
        ({"rules": {"live": 2}}, "Did you mean 'lives'"),
        ({"rules": Rules(suits=1)}, "cannot cover the deal"),
        ({"episode": "game"}, "unknown episode 'game'"),
        ({"reward": 1}, "unknown reward 1"),
        ({"observation": "features-v2"}, "unknown observation 'features-v2'.*features-v1"),
        ({"illegal": "ignore"}, "unknown illegal 'ignore'"),
    ],
)
def test_bad_options(interface, options, message):
    with pytest.raises(ValueError, match=message):
        interface(**options)


@pytest.mark.parametrize(
    ("field", "values"),
    {
        "lives": [0, 10, 2.0, True, "3"],
        "max_circuits": [0, 101],
        "suits": [0, 5, "CS"],
        "ranks": ["", "77", "6789", 789, None],
        "knock": ["before", None],
        "ties": ["lowest"],
        "swimming": [1, "false", None],
    }.items(),
)
def test_bad_rules(field, values):
    for value in values:
        with pytest.raises(InputError, match=field):
            Rules(**{field: value})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: schwimmen_v0.env(render_mode="video"), "render_mode"),
        (lambda: BatchEnv(0), "num_games"),
        (lambda: BatchEnv(10**12), "num_games"),
        (lambda: BatchEnv(1, threads=0), "threads"),
        (lambda: gymnasium.make("Schwimmen-v0", opponent="gredy"), "Did you mean 'greedy'"),
        (lambda: gymnasium.make("Schwimmen-v0", opponent="greedy:high"), "threshold"),
        (lambda: gymnasium.make("Schwimmen-v0", opponent=GreedyPlayer), "act method"),
        (lambda: gymnasium.make_vec("Schwimmen-v0", autoreset_mode="Never"), "autoreset_mode"),
        (lambda: GreedyPlayer("25"), "threshold"),
        (lambda: GreedyPlayer(float("nan")), "threshold"),
        (lambda: RandomPlayer(seed=-1), "seed"),
        (lambda: score(["AH", "KH"]), "3 cards, not 2"),
        (lambda: score(["AH", "AH", "KH"]), "AH is repeated"),
        (lambda: card_text(-1), "card id"),
        (lambda: card_text(32), "card id"),
        (lambda: swap(3, 0), "hand_slot"),
        (lambda: swap(0, 23), "table_slot"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(InputError, match=message):
        make()


@pytest.mark.parametrize(
    ("rules", "moves", "action", "reason"),
    [
        ({}, [], 0, "dealer keeps"),
        ({}, [], KNOCK, "dealer keeps"),
        ({}, ["keep", "knock"], KNOCK, "has knocked already"),
        ({"swap_all": False}, ["keep"], SWAP_ALL, "do not allow swapping all"),
        ({"first_turn_knock": False}, ["keep"], KNOCK, "first turn"),
        ({"knock": "after_move"}, ["keep"], KNOCK, "after your move"),
        ({"knock": "after_move"}, ["keep", "pass"], 4, "the choice is KNOCK"),
    ],
)
def test_an_illegal_action_says_why(rules, moves, action, reason):
    game = deal(["7C 8S 9H", "8C TS 7D"], "JC QH KD", dealer=0, **rules).play(*moves)
    before = game.now, game.env.state().tolist()
    with pytest.raises(InputError, match=reason):
        game.play(action)
    assert (game.now, game.env.state().tolist()) == before


def test_what_is_no_action(env, one):
    for interface, action in itertools.product((env, one), NOT_ACTIONS):
        with pytest.raises(InputError, match="an action must be a whole number from 0 to 11"):
            interface.step(action)
    with pytest.raises(InputError, match="illegal"):
        one.step(KNOCK)


@pytest.mark.parametrize(("options", "message"), BAD_DEALS)
def test_bad_deals(env, one, options, message):
    for interface in (env, one):
        with pytest.raises(InputError, match=message):
            interface.reset(options=options)


def test_bad_seeds(env, one, batch):
    for interface, seed in itertools.product((env, one, batch), (-1, 1.5, "7", True)):
        with pytest.raises(InputError, match="seed"):
            interface.reset(seed=seed)


def test_a_misspelt_option_is_ignored_with_a_warning_and_a_foreign_one_silently(recwarn):
    env = schwimmen_v0.env()
    env.reset(options={"curriculum": 1, 5: 5})
    assert not recwarn
    with pytest.warns(UserWarning, match="'deck'.* 'decks'"):
        env.reset(options={"deck": DECK})
    with pytest.warns(UserWarning, match="'deelers'.* 'dealers'"):
        gymnasium.make_vec("Schwimmen-v0").reset(options={"deelers": [0]})


def test_an_unknown_agent(env):
    with pytest.raises(InputError, match="unknown agent 'player_4'"):
        env.observe("player_4")


def test_calls_before_reset():
    env, batch, one, many = (interface() for interface in INTERFACES)
    calls = [env.last, env.state, env.snapshot, env.agent_iter, lambda: env.step(PASS), lambda: env.observe("player_0")]
    calls += [batch.state, lambda: batch.step([PASS] * 2), lambda: batch.reset(games=[0])]
    calls += [lambda: one.unwrapped.step(PASS), one.unwrapped.action_masks, lambda: many.step([PASS] * 2)]
    for call in calls:
        with pytest.raises(InputError, match=r"call reset\(\)"):
            call()


def test_calls_after_the_end():
    game = deal(["7C 8S 9H", "JH QH AH"], "JC QS KD", dealer=0)
    game.env.step(PASS)
    with pytest.raises(InputError, match="its only action is None"):
        game.env.step(PASS)
    assert len(play_on(game.env, Random(0))) == 2
    one = gymnasium.make("Schwimmen-v0", episode="round")
    one.reset(seed=0)
    while not one.step(KNOCK)[2]:
        pass
    for interface in (game.env, one):
        with pytest.raises(InputError, match=r"call reset\(\)"):
            interface.step(PASS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda batch: batch.step([PASS, PASS, KNOCK]), "game 2: action 11 is illegal"),
        (lambda batch: batch.step([PASS, PASS, 74]), "game 2: action 74 is out of range"),
        (lambda batch: batch.step([PASS, -54, PASS]), "game 1: action -54 is out of range"),
        (lambda batch: batch.step(np.array([PASS, PASS, 2**63 + PASS], np.uint64)), "out of range"),
        (lambda batch: batch.step([PASS] * 2), r"shape \(3,\)"),
        (lambda batch: batch.step([[PASS]] * 3), r"shape \(3,\)"),
        (lambda batch: batch.step([PASS, [PASS], PASS]), r"shape \(3,\)"),
        (lambda batch: batch.step(PASS), r"shape \(3,\)"),
        (lambda batch: batch.step([10.0] * 3), "integers"),
        (lambda batch: batch.step([PASS] * 2, games=[1, 1]), "distinct"),
        (lambda batch: batch.step([PASS], games=[3]), "from 0 to 2"),
        (lambda batch: batch.step([PASS], games=[-1]), "from 0 to 2"),
        (lambda batch: batch.step([PASS] * 3, games=[True] * 3), "integers"),
        (lambda batch: batch.observe(4), "seat"),
        (lambda batch: batch.observe([0, -1, 0]), "seat"),
        (lambda batch: batch.snapshot(3), "from 0 to 2"),
        (lambda batch: batch.reset(0, seeds=[1, 2, 3]), "not both"),
        (lambda batch: batch.reset(seeds=[1, 2, -1]), "seeds"),
        (lambda batch: batch.reset(dealers=[0, 0, 4], decks=[[DECK] * 2] * 3), "dealers"),
        (lambda batch: batch.reset(decks=[[DECK]] * 2), "each of the 3 games"),
        (lambda batch: batch.reset(decks=[[DECK] * 2, [DECK], [DECK[1:]]]), "game 2: deck 0"),
        (lambda batch: batch.reset(decks=np.zeros((3, 1, 32), int)), "game 0: .* repeated"),
        (lambda batch: batch.reset(decks=np.tile(np.arange(32) + 256, (3, 1, 1))), "card id"),
        (lambda batch: batch.restore(batch.save()[:, :-1]), "shape"),
        (lambda batch: batch.restore(np.zeros_like(batch.save())), "another game"),
    ],
)
def test_bad_batch_calls(batch, call, message):
    with pytest.raises(InputError, match=message):
        call(batch)


def test_a_damaged_saved_game_is_refused_or_else_plays_soundly():
    batch, random, generator = BatchEnv(1, num_players=3, seed=0), Random(0), np.random.default_rng(0)
    step, refused = batch.reset(), 0
    for _ in range(1500):
        damaged = batch.save()
        damaged[0, random.randrange(s.game_size(3))] ^= random.choice([-1, 1 << random.randrange(63), 1, 2, 4])
        try:
            step = batch.restore(damaged)
        except InputError:
            refused += 1
        step = batch.step(random_actions(generator, step.action_mask))
        now = batch.snapshot(0)
        assert sorted(itertools.chain(*now.hands, now.table, now.stock, now.gone)) == DECK
        if random.random() < 0.1:
            step = batch.reset()
    assert 500 < refused < 1500


@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
def test_bad_vector_calls(mode):
    env = gymnasium.make_vec("Schwimmen-v0", num_envs=2, illegal="raise", autoreset_mode=mode)
    env.reset(seed=0, options={"dealers": [0, 0]})
    twin = copy.deepcopy(env)
    for actions in ([PASS], [PASS, 12], [PASS, KNOCK], [1.0, 2.0], PASS, [PASS, [PASS]]):
        with pytest.raises(InputError, match="action"):
            env.step(actions)
    for arguments in ({"seed": -1}, {"seed": [1]}, {"options": {"reset_mask": np.ones(3, bool)}}):
        with pytest.raises(InputError):
            env.reset(**arguments)
    np.testing.assert_equal(env.step([PASS, PASS]), twin.step([PASS, PASS]))


def test_what_is_no_observation(env):
    observed = env.last()[0]
    flat, mask = observed.values()
    for bad in (observed, flat[:-1], flat[None], flat * 0, -flat, flat + 1, flat * 0.9, "AH KH 7C", [[1], 2]):
        with pytest.raises(InputError):
            decode(bad)
    assert decode(flat.astype(np.float32)) == decode(flat)
    for arguments in ((flat, mask), (flat[None, :-1], mask[None]), (flat[None], 0 * mask[None])):
        for player in (GreedyPlayer(), RandomPlayer()):
            with pytest.raises(InputError):
                player.act(*arguments)


def test_too_many_decks_for_a_wide_batch_and_ragged_games_are_refused():
    batch = BatchEnv(10_000, 2, seed=0)
    batch.reset()
    before = batch.save()
    with pytest.raises(InputError, match="past the limit"):
        batch.reset(games=[0], decks=np.tile(np.arange(32), (1, 7_000, 1)))
    with pytest.raises(InputError, match="differ in length"):
        batch.step([PASS, PASS], games=[[0], [1, 2]])
    assert (batch.save() == before).all()
