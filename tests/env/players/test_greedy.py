"""The baseline player, one rule at a time, and the random one."""

import itertools

import numpy as np
import pytest

from schwimmen_env import KNOCK, PASS, SWAP_ALL, RandomPlayer, score
from schwimmen_env.players import rule_player
from scripted_game import deal, stacked

OTHER = "7S 8D 9S"


def choice(game, name="greedy"):
    observed = game.env.last()[0]
    return rule_player(name).act(observed["observation"][None], observed["action_mask"][None])[0]


def first_turn(hand, table, **rules):
    return deal([hand, OTHER], table, dealer=1, **rules).play("keep")


@pytest.mark.parametrize(("hand", "action"), [("8H TH 7C", PASS), ("7H TH 7C", SWAP_ALL)])
def test_as_dealer_it_keeps_18_or_more(hand, action):
    assert choice(deal([hand, OTHER], "JC QS KD", dealer=0)) == action


def test_it_makes_the_swap_that_gives_the_highest_score():
    game = first_turn("7C 8H TH", "JC 9H KD")
    assert choice(game) == game.action("swap 7C 9H")


def test_it_swaps_all_if_that_is_best_and_legal():
    assert choice(first_turn("7C 8H TD", "9C JC KC")) == SWAP_ALL
    assert choice(first_turn("7C 8H TD", "9C JC KC", swap_all=False)) < SWAP_ALL


def test_among_equal_swaps_it_takes_the_lowest_action_id():
    game = first_turn("7C 8S TD", "9H JD KD")
    assert choice(game) == game.action("swap 7C JD") == 1


def test_it_passes_if_no_swap_raises_its_score():
    assert choice(first_turn("7C TH JH", "8C QS KD")) == PASS


def test_it_knocks_from_its_threshold_on_even_if_it_could_do_better():
    game = first_turn("7H 8H TH", "JC KH KD")
    assert choice(game, "greedy:25") == KNOCK
    assert choice(game, "greedy:26") == game.action("swap 7H KH")


def test_it_does_not_knock_if_a_swap_reaches_31_or_feuer():
    game = first_turn("7H TH JH", "JC AH KD")
    assert choice(game) == game.action("swap 7H AH")
    game = first_turn("AC AH 7D", "JC AS KD")
    assert choice(game, "greedy:10") == game.action("swap 7D AS")


def test_it_swaps_where_it_may_not_knock():
    game = first_turn("7H 8H TH", "JC KH KD", first_turn_knock=False)
    assert choice(game) == game.action("swap 7H KH")


def test_asked_after_a_move_it_knocks_with_its_threshold_or_more():
    game = first_turn("7H TH JH", "JC AH KD", knock="after_move").play("pass")
    assert (choice(game, "greedy:27"), choice(game, "greedy:28")) == (KNOCK, PASS)


@pytest.mark.parametrize(
    ("hand", "others", "action"),
    [
        ("TH AH 7D", [OTHER], PASS),
        ("7H 8H 9H", [OTHER], KNOCK),
        ("7H 8H TH", [OTHER, "7C 8C 9D"], PASS),
        ("7H 9H TH", [OTHER, "7C 8C 9D"], KNOCK),
    ],
)
def test_plain_greedy_knocks_from_23_heads_up_and_from_26_with_more(hand, others, action):
    assert choice(deal([hand, *others], "JC QS KD", dealer=len(others)).play("keep")) == action


def test_plain_greedy_counts_the_seats_in_play():
    second = stacked(["7H 8H 9H", OTHER], "JC QS KD")
    hands = ["TC JS QH", "AS JH QD", "7C 7S 8H"]
    game = deal(hands, "9C 9S KD", dealer=0, episode="match", then=[second], lives=1, swimming=False).play_rounds()
    assert (game.now.in_play, choice(game.play("keep"))) == ([True, True, False], KNOCK)


def test_no_hand_scores_22_or_23_and_only_a_suited_7_8_9_scores_24():
    near = [hand for hand in itertools.combinations(range(32), 3) if 22 <= score(hand) <= 24]
    assert near == [(suit, suit + 1, suit + 2) for suit in (0, 8, 16, 24)]


def test_random_picks_evenly_among_the_legal_actions():
    observed = first_turn("7C 8H TH", "JC 9H KD", swap_all=False).env.last()[0]
    observations, masks = (np.tile(observed[key], (11_000, 1)) for key in ("observation", "action_mask"))
    actions = RandomPlayer(seed=0).act(observations, masks)
    assert np.bincount(actions) == pytest.approx(1000 * masks[0].astype(int), rel=0.12)
    assert actions.tolist() == RandomPlayer(seed=0).act(observations, masks).tolist()
