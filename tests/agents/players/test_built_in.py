import numpy as np
import pytest

from positions import choice, fits, position, positions
from schwimmen_agents import evaluate, load_player
from schwimmen_env import PRESETS, InputError

TABLES = [
    (name, seats) for name, rules in PRESETS.items() for seats in (2, 3, 9) if seats == 2 or len(rules.deck) == 32
]


@pytest.mark.parametrize(("rules", "seats"), TABLES)
@pytest.mark.parametrize("name", ["random", "greedy", "counter", "champion", "champion:1"])
def test_plays_legally_under_every_preset(name, rules, seats):
    assert fits(PRESETS[rules], seats)
    observations, masks = positions(seats, rules, games=16)
    player = load_player(name, seed=0)
    probabilities = player.probabilities(observations, masks)
    assert masks[np.arange(len(masks)), player.act(observations, masks)].all()
    assert not probabilities[masks == 0].any()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("name", ["random", "greedy", "counter", "champion", "search"])
def test_a_batch_of_the_wrong_shape_is_refused_and_an_empty_one_answered(name):
    observations, masks = positions(games=2, steps=1)
    player = load_player(name)
    assert player.act(observations[:0], masks[:0]).shape == (0,)
    with pytest.raises(InputError, match="lengths"):
        player.act(observations[:, 1:], masks)
    with pytest.raises(InputError, match=r"\(B, D\)"):
        player.act(observations[0], masks[0])


def test_a_seed_fixes_the_sampling_and_deterministic_does_not_sample():
    observations, masks = positions()
    first, again, other = (load_player("champion", seed).act(observations, masks) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()
    deterministic = load_player("champion", deterministic=True).act(observations, masks)
    assert (deterministic == load_player("champion").probabilities(observations, masks).argmax(axis=1)).all()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("champoin", "Did you mean 'champion'"),
        ("champion:7", "champion version"),
        ("greedy:high", "threshold"),
        ("runs/nowhere", "no such file or folder"),
        (7, "a player is a name"),
    ],
)
def test_a_wrong_name_is_explained(name, words):
    with pytest.raises(InputError, match=words):
        load_player(name)


def test_counter_does_not_lay_the_card_that_gives_the_next_seat_thirty_one():
    hands = ["KH 9C 8C", "7S 8D 9D"]
    # Seat 1 collects AH and QH. Seat 0 would gain most by laying KH for TC.
    table, moves = "AH QH TC", ["keep", "swap 7S AH", "pass", "swap 8D QH"]
    assert choice(load_player("greedy"), *position(hands, table, 0, moves)) == "swap KH TC"
    assert "KH" not in choice(load_player("counter"), *position(hands, table, 0, moves))


def test_counter_weighs_a_knock_by_what_the_other_is_known_to_hold():
    def with_table(table, moves):
        return choice(load_player("counter"), *position(["9C TC JC", "7S 8D 9H"], table, 0, ["keep", *moves]))

    assert with_table("KS 7C QD", ["swap all"]) == "knock"
    assert with_table("TH QH KH", ["swap all"]) != "knock"


@pytest.mark.parametrize("seats", [2, 4])
def test_counter_beats_greedy(seats):
    assert evaluate("counter", "greedy", num_players=seats, games=3_000 * seats).low > 0


@pytest.mark.parametrize("name", ["random", "greedy", "counter", "champion", "search"])
def test_normalised_observations_are_refused_and_plain_floats_are_not(name):
    rows, masks = positions(2, "standard", games=2, steps=4)
    plain, as_floats = (load_player(name, seed=0).act(given, masks) for given in (rows, rows.astype(np.float32)))
    assert plain.tolist() == as_floats.tolist()
    for normalised in (rows / 9, (rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-8)):
        with pytest.raises(InputError, match="normalised"):
            load_player(name).act(normalised, masks)
