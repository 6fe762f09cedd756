import gymnasium
import numpy as np
import pytest

from schwimmen_env import PASS, BatchEnv, InputError, decode, schwimmen_v0, swap
from schwimmen_env.state.position import read_position
from schwimmen_env.wrappers import FixedShape, SingleSeat
from scripted_game import text

GAME = {"num_players": 3, "episode": "match", "reward": "lives"}
POSITION = {"hand": "AS KS 7H", "table": "QS 9D 8C", "moves": "keep, swap 8C AH, knock"}
ONE_SEAT = {
    "gymnasium": lambda: gymnasium.make("Schwimmen-v0", **GAME),
    "single seat": lambda: SingleSeat(FixedShape(schwimmen_v0.env(**GAME))),
}
INTERFACES = ONE_SEAT | {
    "aec": lambda: schwimmen_v0.env(**GAME),
    "vector": lambda: gymnasium.make_vec("Schwimmen-v0", 2, **GAME),
}


def started(seed, options=POSITION):
    env = schwimmen_v0.env(**GAME)
    env.reset(seed=seed, options=options)
    return env


def test_the_aec_environment_starts_at_the_decision_and_the_seed_deals_the_rest():
    env = started(1)
    view = decode(env.last()[0]["observation"])
    assert (env.agent_selection, text(view.hand), text(view.table)) == ("player_0", "KS AS 7H", "8C QS 9D")
    assert (text(view.seats[1].holds), view.knocker) == ("AH", 2)
    assert env.snapshot() == started(1).snapshot() != started(2).snapshot()
    env.step(swap(2, 1))
    assert env.result["scores"][0] == 31
    plain = started(1, {"dealer": 0})
    while plain.snapshot().round == 0:
        plain.step(PASS)
    assert env.snapshot().deck == plain.snapshot().deck


def test_hands_and_a_table_are_dealt_as_given():
    hands = ["KS AS 7H", "7C 9H 7D", "TC JH QD"]
    now = started(0, {"hands": hands, "table": "8C QS 9D", "dealer": 1}).snapshot()
    assert ([text(hand) for hand in now.hands], text(now.table), now.to_move) == (hands, "8C QS 9D", 2)


@pytest.mark.parametrize("make", ONE_SEAT.values(), ids=ONE_SEAT)
def test_one_seat_gets_the_same_game_for_one_episode(make):
    env, aec = make(), started(4)
    assert np.array_equal(env.reset(seed=4, options=POSITION)[0], aec.last()[0]["observation"])
    _, reward, _, _, info = env.step(swap(2, 1))
    aec.step(swap(2, 1))
    assert reward == aec.rewards["player_0"]
    assert np.array_equal(info["hands"], aec.result["hands"])
    assert np.array_equal(env.reset(seed=4)[0], make().reset(seed=4)[0])


def test_each_game_of_a_vector_or_batch_deals_the_hidden_cards_by_its_own_seed():
    expected = [started(seed).snapshot() for seed in (5, 6)]
    vector, batch = INTERFACES["vector"](), BatchEnv(2, **GAME)
    observations, _ = vector.reset(seed=[5, 6], options=POSITION)
    step = batch.reset(seeds=[5, 6], position=read_position(batch.options, **POSITION))
    assert list(vector.unwrapped.snapshot()) == [batch.snapshot(0), batch.snapshot(1)] == expected
    assert (observations == step.observation).all()
    assert (observations == started(0).last()[0]["observation"]).all()
    vector.reset(options={"hand": "7C 8C 9C", "reset_mask": np.array([False, True])})
    first, second = vector.unwrapped.snapshot()
    assert (first, text(second.hands[0]), second.phase) == (expected[0], "7C 8C 9C", "dealers_choice")


def test_a_batch_refuses_what_is_no_position_of_its_game():
    batch = BatchEnv(1, **GAME)
    for wrong in (POSITION, read_position(BatchEnv(1, 2).options, "AS KS 7H")):
        with pytest.raises(InputError, match=r"read_position\(batch.options"):
            batch.reset(position=wrong)
    with pytest.raises(InputError, match="not both"):
        batch.reset(position=read_position(batch.options, "AS KS 7H"), dealers=[0])


@pytest.mark.parametrize("name", INTERFACES)
def test_what_cannot_start_is_refused(name):
    env = INTERFACES[name]()
    with pytest.raises(InputError, match="AS cannot be both"):
        env.reset(options={"hands": ["AS KS 7H", "AS 7C 7D"], "table": "QS 9D 8C"})
    with pytest.raises(InputError, match=r"either decks or a position \(hand\)"):
        env.reset(options={"hand": "AS KS 7H", "decks": [range(32)]})
    with pytest.warns(UserWarning, match="Did you mean 'table'"):
        env.reset(options={"hand": "AS KS 7H", "tabel": "QS 9D 8C"})
    if name != "aec":
        with pytest.raises(InputError, match="seat 1 is to move in this position, and you are seat 0"):
            env.reset(options={"hand": "AS KS 7H", "table": "QS 9D 8C", "dealer": 0})
