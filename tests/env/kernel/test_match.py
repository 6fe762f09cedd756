"""Tokens, swimming, the passing of the deal, and the rewards."""

from collections import Counter

import pytest

from schwimmen_env import schwimmen_v0
from scripted_game import deal, match_lost_by

TWO, THREE, FOUR = [0, 1], [0, 1, 2], [0, 1, 2, 3]
SUDDEN_DEATH = {"lives": 1, "swimming": False}


def test_each_player_starts_with_three_tokens_and_a_loser_pays_one():
    game = match_lost_by((THREE, [1]), (THREE, [1, 2]), num_players=3)
    assert game.now.lives == [3, 3, 3]
    assert game.play_rounds().now.lives == [3, 2, 3]
    assert game.play_rounds().now.lives == [3, 1, 2]


def test_a_player_without_tokens_swims_on_and_is_out_at_the_next_loss():
    game = match_lost_by(*[(THREE, [1])] * 3, (THREE, [0]), (THREE, [1]), num_players=3).play_rounds(4)
    assert (game.now.lives, game.now.in_play) == ([2, 0, 3], [True, True, True])
    assert game.play_rounds().env.agents == ["player_0", "player_2"]


def test_if_everybody_would_go_out_nobody_does():
    game = match_lost_by((TWO, TWO), (TWO, TWO), num_players=2, lives=1).play_rounds(2)
    assert (game.losers, game.now.in_play, game.now.round, game.returns) == (TWO, [True, True], 2, [0, 0])


def test_if_everybody_would_go_out_nobody_pays():
    game = match_lost_by((TWO, TWO), num_players=2, **SUDDEN_DEATH).play_rounds()
    assert (game.losers, game.now.lives, game.over) == (TWO, [1, 1], False)


def test_when_everybody_loses_a_swimmer_goes_out_if_another_can_pay():
    game = match_lost_by((TWO, [0]), (TWO, TWO), num_players=2, lives=1).play_rounds(2)
    assert (game.result["tokens"], game.result["placing"]) == ([0, 0], [2, 1])


def test_the_first_dealer_is_drawn_at_random():
    env, dealers = schwimmen_v0.env(num_players=3), Counter()
    for seed in range(900):
        env.reset(seed=seed)
        dealers[env.agent_selection] += 1
    assert all(240 < dealers[agent] < 360 for agent in env.possible_agents)


def test_the_deal_passes_clockwise():
    game = match_lost_by(*[(THREE, [0])] * 3, num_players=3, dealer=1)
    assert [game.play_rounds().now.dealer for _ in range(3)] == [2, 0, 1]


@pytest.mark.parametrize(("losers", "next_dealer"), [([3], 0), ([2], 3), ([2, 3], 0), ([0, 3], 1)])
def test_the_deal_passes_over_seats_that_are_out(losers, next_dealer):
    game = match_lost_by((FOUR, losers), num_players=4, dealer=2, **SUDDEN_DEATH)
    assert game.play_rounds().now.dealer == next_dealer


def test_only_seats_in_play_get_cards_counted_from_the_lowest():
    now = match_lost_by((FOUR, [1]), num_players=4, **SUDDEN_DEATH).play_rounds().now
    assert now.hands == [sorted(now.deck[:3]), [], sorted(now.deck[3:6]), sorted(now.deck[6:9])]
    assert (now.table, now.stock) == (sorted(now.deck[9:12]), now.deck[12:])


def test_only_seats_in_play_take_turns_and_need_to_pass():
    game = match_lost_by((FOUR, [0]), ([1, 2, 3], [1]), num_players=4, **SUDDEN_DEATH).play_rounds()
    game.play("keep", "pass", "pass", "pass")
    assert (game.movers[-4:], len(game.now.gone)) == ([1, 2, 3, 1], 3)


def test_the_last_player_in_wins():
    game = match_lost_by((FOUR, [0]), ([1, 2, 3], [1, 3]), num_players=4, **SUDDEN_DEATH).play_rounds(2)
    assert (game.over, game.result["placing"], game.result["went_out"]) == (True, [4, 2, 1, 2], [1, 3])


def test_the_win_reward_is_paid_on_going_out_and_to_the_winner():
    game = match_lost_by((THREE, [0]), (THREE, [0]), *[([1, 2], [2])] * 2, num_players=3, lives=1)
    assert game.play_rounds().returns == [0, 0, 0]
    assert game.play_rounds().returns == [-0.5, 0, 0]
    assert game.play_rounds(2).returns == [-0.5, 1, -0.5]


def test_the_lives_reward_is_the_round_reward_among_the_seats_in_that_round():
    game = match_lost_by((FOUR, [0, 1]), ([2, 3], [3]), num_players=4, reward="lives", **SUDDEN_DEATH)
    assert game.play_rounds().returns == [-0.5, -0.5, 0.5, 0.5]
    assert game.play_rounds().returns == [-0.5, -0.5, 1, 0]


@pytest.mark.parametrize("reward", ["win", "lives"])
def test_a_round_episode_pays_the_round_reward_and_is_over_for_all(reward):
    game = deal(["7C 8S 9H", "8C TS 7D", "9C 7S AD"], "JC QH KD", dealer=0, reward=reward).play_rounds()
    assert (game.over, game.returns) == (True, pytest.approx([1 / 3 - 1, 1 / 3, 1 / 3]))


@pytest.mark.parametrize(("other_hand", "returns"), [("7C 8S 9H", [0.5, -0.5]), ("TC 8S 9H", [0, 0])])
def test_heads_up_a_round_pays_a_half_or_nothing_for_a_tie(other_hand, returns):
    assert deal(["8C TS 7D", other_hand], "JC QH KD", dealer=0).play_rounds().returns == returns
