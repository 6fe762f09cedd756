"""Each option and preset."""

from dataclasses import FrozenInstanceError, asdict

import pytest

from schwimmen_env import KNOCK, PASS, PRESETS, SWAP_ALL, InputError, Rules, schwimmen_v0
from scripted_game import deal, match_lost_by, text

HANDS = ["7C 8S 9H", "8C TS 7D", "9C 7S AD"]
TABLE = "JC QH KD"


def test_the_defaults():
    assert asdict(Rules()) == {
        **{"lives": 3, "swimming": True, "swap_all": True, "knock": "instead", "last_turn": True},
        **{"first_turn_knock": True, "ties": "shared", "max_circuits": 20, "suits": 4, "ranks": "789TJQKA"},
    }
    env = schwimmen_v0.env()
    assert (env.max_num_agents, env.options.rules, env.options.episode) == (4, Rules(), "match")
    assert (env.options.reward, env.illegal) == ("win", "raise")


def test_rules_are_frozen():
    with pytest.raises(FrozenInstanceError):
        Rules().lives = 5


def test_the_presets():
    assert PRESETS["standard"] == Rules()
    assert PRESETS["french"] == Rules(swap_all=False, last_turn=False)
    assert PRESETS["pagat"] == Rules(knock="after_move", ties="suit")


def test_mini_is_a_smaller_game_for_two_players_only():
    assert len(PRESETS["mini"].deck) < 32 and PRESETS["mini"].max_circuits < 20
    with pytest.raises(InputError, match="two players only"):
        schwimmen_v0.env(num_players=3, rules="mini")


@pytest.mark.parametrize("lives", [1, 9])
def test_lives_are_the_tokens_at_the_start(lives):
    game = match_lost_by(*[([0, 1], [1])] * (lives + 1), num_players=2, lives=lives)
    assert game.now.lives == [lives, lives]
    assert not game.play_rounds(lives).over
    assert game.play_rounds().over


def test_without_swimming_a_player_is_out_on_paying_the_last_token():
    game = match_lost_by(*[([0, 1], [1])] * 3, num_players=2, swimming=False)
    assert not game.play_rounds(2).over
    assert game.play_rounds().result["tokens"] == [3, 0]
    assert game.over


def test_without_swap_all_the_dealer_may_still_take_the_middle():
    game = deal(HANDS, TABLE, dealer=0, swap_all=False).play("take")
    assert (game.hand(0), game.legal) == (TABLE, [*range(SWAP_ALL), PASS, KNOCK])


@pytest.mark.parametrize("move", ["swap 7C JC", "swap all", "pass"])
def test_a_knock_after_the_move_is_a_decision_of_its_own(move):
    game = deal(HANDS, TABLE, dealer=2, knock="after_move").play("keep")
    assert (game.to_move, game.legal) == (0, list(range(KNOCK)))
    game.play(move)
    assert (game.to_move, game.legal) == (0, [PASS, KNOCK])


def test_nobody_is_asked_to_knock_after_a_last_turn():
    game = deal(HANDS, TABLE, dealer=2, knock="after_move").play("keep", "pass", "knock", "pass", "pass")
    assert (game.movers, game.over) == ([2, 0, 0, 1, 2], True)


def test_nobody_is_asked_to_knock_after_a_move_that_ends_the_round():
    assert deal(["JH AH 7C", *HANDS[1:]], TABLE, dealer=2, knock="after_move").play("keep", "swap 7C QH").over
    assert (
        deal(["7C 8S 9H", "8C 9S 7H"], "9C 7S 8H", 1, knock="after_move", suits=3, ranks="789")
        .play("keep", "pass", "pass", "pass")
        .over
    )


def test_not_knocking_is_no_counted_pass_and_the_table_is_replaced_before_the_question():
    game = deal(HANDS, TABLE, dealer=2, stock="7H AH 8D", knock="after_move").play("keep", *["pass"] * 4)
    assert (game.table, game.now.passes) == (TABLE, 2)
    game.play("pass")
    assert (game.table, game.to_move, game.legal) == ("7H AH 8D", 2, [PASS, KNOCK])


@pytest.mark.parametrize(("answer", "over"), [("pass", True), ("knock", False)])
def test_max_circuits_is_checked_after_the_knock_decision(answer, over):
    game = deal(HANDS[:2], TABLE, dealer=1, knock="after_move", max_circuits=1)
    game.play("keep", "swap all", "pass", "swap all")
    assert game.play(answer).over == over


def test_without_last_turns_a_knock_is_followed_by_the_showdown():
    assert deal(HANDS, TABLE, dealer=0, last_turn=False).play("keep", "knock").losers == [0]


def test_without_first_turn_knock_each_player_may_knock_from_their_second_turn():
    game = deal(HANDS, TABLE, dealer=1, first_turn_knock=False).play("keep")
    for _ in range(3):
        assert KNOCK not in game.legal
        game.play("swap all")
    assert KNOCK in game.legal


def test_without_first_turn_knock_nobody_is_asked_after_their_first_move():
    game = deal(HANDS[:2], TABLE, dealer=1, knock="after_move", first_turn_knock=False)
    game.play("keep", "swap all", "swap all", "swap all")
    assert (game.movers, game.to_move, game.legal) == ([1, 0, 1, 0], 0, [PASS, KNOCK])


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("KC TC 7H", "QS JS QD"),  # the highest rank decides
        ("KC JC 7H", "KS TS 9D"),  # then the second
        ("KC TC 8H", "KS TS 7D"),  # then the third
        ("JC TC AH", "KS QS KD"),  # a card outside the scoring suit counts too
        ("8C 9C 7H", "AS KH QD"),  # but the score comes first
    ],
)
def test_ties_by_rank(better, worse):
    assert deal([better, worse], "7C 8S 9H", dealer=0, ties="rank").play_rounds().losers == [1]


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("TC JC 7D", "KS QS AH"),
        ("TS JS 7D", "KH QH AC"),
        ("TH JH 7D", "KD QD AC"),
        ("TC JD 7H", "KS 8C 8H"),  # where two suits give the total, the better one counts
        ("8D 9D 7H", "AC KH QS"),  # the score comes first
    ],
)
def test_ties_by_suit(better, worse):
    assert deal([better, worse], "7C 8S 9H", dealer=0, ties="suit").play_rounds().losers == [1]


@pytest.mark.parametrize(("ties", "hands"), [("rank", ["KC TC 8H", "KS TS 8D"]), ("suit", ["KC 7S 8H", "TC 9S 8D"])])
def test_whoever_is_still_tied_loses(ties, hands):
    assert deal(hands, "7C 8S 9H", dealer=0, ties=ties).play_rounds().losers == [0, 1]


@pytest.mark.parametrize("max_circuits", [1, 100])
def test_max_circuits(max_circuits):
    game = deal(HANDS[:2], TABLE, dealer=0, max_circuits=max_circuits)
    assert not game.play("keep", *["swap all"] * (2 * max_circuits - 1)).over
    assert game.play("swap all").view(0).circuits == max_circuits
    assert game.over


def test_a_smaller_deck_has_the_first_suits_and_keeps_its_card_ids():
    env = schwimmen_v0.env(num_players=2, rules=Rules(suits=3, ranks="7KA"))
    env.reset(seed=0)
    assert sorted(env.snapshot().deck) == [0, 6, 7, 8, 14, 15, 16, 22, 23]
    assert text(env.options.rules.deck) == "7C KC AC 7S KS AS 7H KH AH"


def test_the_deck_must_cover_the_deal():
    with pytest.raises(InputError, match="9 cards cannot cover the deal: 3 players need 12"):
        schwimmen_v0.env(num_players=3, rules=Rules(suits=3, ranks="7KA"))
