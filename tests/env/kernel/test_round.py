"""A round, one rule at a time."""

import pytest

from schwimmen_env import KNOCK, PASS, SWAP_ALL, decode, schwimmen_v0
from scripted_game import deal, text

HANDS = ["7C 8S 9H", "8C TS 7D", "9C 7S AD"]
TABLE = "JC QH KD"


@pytest.mark.parametrize("num_players", range(2, 10))
def test_each_seat_gets_the_next_three_cards_then_the_middle_and_the_rest_is_the_stock(num_players):
    deck = [7 * position % 32 for position in range(32)]
    env = schwimmen_v0.env(num_players=num_players)
    env.reset(options={"dealer": num_players - 1, "decks": [deck]})
    now, middle = env.snapshot(), 3 * num_players
    assert env.agents == [f"player_{seat}" for seat in range(num_players)]
    assert now.hands == [sorted(deck[3 * seat : 3 * seat + 3]) for seat in range(num_players)]
    assert (now.table, now.stock) == (sorted(deck[middle : middle + 3]), deck[middle + 3 :])


def test_the_dealer_decides_first_and_sees_only_their_own_cards():
    game = deal(HANDS, TABLE, dealer=1)
    assert (game.to_move, game.legal) == (1, [SWAP_ALL, PASS])
    assert (text(game.view(1).hand), game.view(1).table, len(game.view(1).unseen)) == (HANDS[1], [], 29)


def test_when_the_dealer_keeps_the_middle_becomes_the_table():
    game = deal(HANDS, TABLE, dealer=1).play("keep")
    assert (game.hand(1), text(game.view(0).table)) == (HANDS[1], TABLE)


def test_when_the_dealer_takes_the_middle_the_old_hand_becomes_the_table():
    game = deal(HANDS, TABLE, dealer=1).play("take")
    assert (game.hand(1), text(game.view(0).table)) == (TABLE, HANDS[1])


def test_keeping_is_not_a_counted_pass():
    game = deal(HANDS, TABLE, dealer=0).play("keep", "pass", "pass")
    assert game.table == TABLE
    assert game.play("pass").table != TABLE


def test_the_dealers_choice_is_not_a_turn():
    game = deal(HANDS, TABLE, dealer=0, max_circuits=1).play("take", "pass", "pass")
    assert (game.to_move, game.view(0).me.recent) == (0, [])


def test_the_dealers_choice_comes_even_before_a_dealt_feuer():
    game = deal(["AC AS AH", "8C TS 7D"], TABLE, dealer=1)
    assert (game.over, game.to_move) == (False, 1)


def test_turns_go_clockwise_from_the_seat_after_the_dealer():
    game = deal(HANDS, TABLE, dealer=1).play("keep", "pass", "pass", "swap all", "pass")
    assert game.movers == [1, 2, 0, 1, 2]


@pytest.mark.parametrize("action", range(9))
def test_a_single_swap_names_a_hand_slot_and_a_table_slot_in_card_id_order(action):
    game = deal(["9H 7C 8S", "8C TS 7D"], "KD JC QH", dealer=1).play("keep", action)
    hand, table = ["7C", "8S", "9H"], ["JC", "QH", "KD"]
    hand[action // 3], table[action % 3] = table[action % 3], hand[action // 3]
    assert (set(game.hand(0).split()), set(game.table.split())) == (set(hand), set(table))


def test_swap_all_exchanges_hand_and_table():
    game = deal(HANDS, TABLE, dealer=2).play("keep", "swap all")
    assert (game.hand(0), game.table) == (TABLE, HANDS[0])


def test_passing_is_legal_at_every_decision():
    game = deal(HANDS, TABLE, dealer=2, rules="pagat")
    for move in ("keep", "swap all", "knock", "pass", "pass"):
        assert PASS in game.legal
        game.play(move)
    assert game.over


def test_knocking_is_legal_until_somebody_has_knocked():
    game = deal(HANDS, TABLE, dealer=2).play("keep")
    assert game.legal == list(range(12))
    assert game.play("knock").legal == list(range(KNOCK))


def test_when_everybody_passes_the_front_of_the_stock_replaces_the_table():
    game = deal(HANDS, TABLE, dealer=2, stock="AH 7H 8D").play("keep", "pass", "pass", "pass")
    assert (game.table, text(game.now.gone), game.to_move) == ("7H AH 8D", TABLE, 0)


def test_the_count_of_passes_starts_again_with_a_new_table():
    game = deal(HANDS, TABLE, dealer=2, stock="7H AH 8D JS QS 9D").play("keep", *["pass"] * 5)
    assert game.table == "7H AH 8D"
    assert game.play("pass").table == "JS QS 9D"


@pytest.mark.parametrize("swap", ["swap 9C JC", "swap all"])
def test_any_swap_restarts_the_count_of_passes(swap):
    game = deal(HANDS, TABLE, dealer=2).play("keep", "pass", "pass", swap, "pass", "pass")
    assert game.now.gone == []
    assert len(game.play("pass").now.gone) == 3


def test_the_round_ends_when_the_stock_cannot_replace_the_table():
    game = deal(HANDS, TABLE, dealer=2).play("keep", *["pass"] * 20)
    assert (len(game.now.stock), game.over) == (2, False)
    assert game.play("pass").losers == [0]


def test_the_last_three_cards_of_the_stock_still_replace_the_table():
    game = deal(["7C 8S 9H", "8C TS 7H"], "9C 7S 8H", dealer=1, suits=3, ranks="789T").play("keep", "pass", "pass")
    assert (game.table, game.now.stock, game.over) == ("TC 9S TH", [], False)


def test_after_a_knock_no_passes_are_counted_and_every_last_turn_is_played():
    game = deal(HANDS, TABLE, dealer=2).play("keep", "pass", "pass", "knock", "pass")
    assert (game.table, game.to_move) == (TABLE, 1)
    assert game.play("pass").over


@pytest.mark.parametrize("top_hand", ["JS KS AS", "AC AS AH"])
@pytest.mark.parametrize("holder", range(3))
def test_a_dealt_schnauz_or_feuer_ends_the_round_right_after_the_dealers_choice(top_hand, holder):
    hands = [top_hand if seat == holder else hand for seat, hand in enumerate(HANDS)]
    assert deal(hands, TABLE, dealer=1).play("keep").over


def test_thirty_one_taken_from_the_middle_ends_the_round():
    assert deal(HANDS, "JH QH AH", dealer=1).play("take").losers == [0]


def test_thirty_one_on_the_table_ends_nothing_until_somebody_takes_it():
    game = deal(["JH QH AH", *HANDS[1:]], "7C 8S 9H", dealer=0).play("take", "pass")
    assert (game.table, game.over) == ("JH QH AH", False)
    assert game.play("swap all").over


def test_feuer_on_the_table_ends_nothing():
    assert not deal(HANDS, "AC AS AH", dealer=0).play("keep", "pass").over


def test_a_swap_to_thirty_one_ends_the_round_at_once():
    game = deal(["JH AH 7C", *HANDS[1:]], TABLE, dealer=2).play("keep", "swap 7C QH")
    assert (game.over, game.result["scores"]) == (True, [31, 10, 11])


def test_three_of_a_kind_does_not_end_the_round():
    assert not deal(["JS JH 7C", *HANDS[1:]], TABLE, dealer=2).play("keep", "swap 7C JC").over


def test_thirty_one_in_a_last_turn_ends_the_round_at_once():
    game = deal(hands=["AS QS 8C", "8H 7C 9D", "KD JD 8D"], table="TS 7H 9C", dealer=2)
    game.play("keep", "pass", "pass", "knock", "swap 8C TS")
    assert game.losers == [1]


def test_after_a_knock_every_other_seat_has_one_last_turn():
    game = deal(HANDS, TABLE, dealer=0).play("keep", "knock", "pass", "swap 8S JC")
    assert (game.movers, game.over, game.losers) == ([0, 1, 2, 0], True, [1])


def test_without_a_knock_the_round_ends_after_20_turns_each():
    game = deal(HANDS, TABLE, dealer=1).play("keep", *["swap all"] * 59)
    assert not game.over
    assert game.play("swap all").over


def test_a_knock_in_the_last_circuit_still_gives_the_last_turns():
    game = deal(HANDS, TABLE, dealer=2, max_circuits=1).play("keep", "pass", "pass", "knock", "pass")
    assert not game.over
    assert game.play("pass").over


def test_at_the_showdown_all_hands_are_shown_and_the_lowest_score_loses():
    game = deal(HANDS, TABLE, dealer=2).play("keep", "knock", "pass")
    game.env.step(PASS)
    for info in game.env.infos.values():
        assert ([text(hand) for hand in info["hands"]], info["scores"], info["losers"]) == (HANDS, [9, 10, 11], [0])


def test_against_feuer_every_other_player_loses():
    assert deal(["JH QH AH", "AC AS AD", "7C 8S 9H"], "JC QS KD", dealer=0).play("keep").losers == [0, 2]


def test_against_schnauz_only_the_lowest_loses():
    assert deal(["JH QH AH", "TC KC 7D", "7C 8S 9H"], "JC QS KD", dealer=0).play("keep").losers == [2]


def test_three_of_a_kind_beats_30_and_loses_to_31():
    assert deal(["7C 7S 7H", "TD JD QD"], "JC QS KD", dealer=0).play_rounds().losers == [1]
    assert deal(["KC KS KH", "TD JD AD"], "JC QS KD", dealer=0).play("keep").losers == [0]


@pytest.mark.parametrize("ties", ["shared", "rank", "suit"])
def test_among_three_of_a_kinds_the_higher_rank_is_better(ties):
    game = deal(["QS QH QD", "JC JS JH", "KC KS KD"], "7C 8S 9H", dealer=0, ties=ties)
    assert game.play_rounds().losers == [1]


def test_all_who_are_tied_for_lowest_lose():
    assert deal(["TC 7S 8H", "AC 8S 7H", "KD 9S 9H"], "JC QH QD", dealer=0).play_rounds().losers == [0, 2]


def test_everybody_loses_if_everybody_is_tied():
    assert deal(["TC 7S 8H", "JS 8C 7H", "KD 9S 9H"], "JC QH QD", dealer=0).play_rounds().losers == [0, 1, 2]


def test_everyone_sees_the_kind_of_each_action():
    game = deal(HANDS, TABLE, dealer=2).play("take", "swap 7C 9C", "swap all", "pass", "knock")
    view = game.view(1)
    assert view.dealer_took_middle
    assert [[turn.kind for turn in seat.recent] for seat in view.seats] == [["swap_all"], ["pass"], ["knock", "swap"]]


def test_everyone_sees_each_card_that_is_on_the_table_or_has_been():
    game = deal(HANDS, TABLE, dealer=2, stock="7H AH 8D").play("keep", "swap 7C JC", "pass", "pass", "pass")
    view = game.view(2)
    assert (text(view.table), text(view.gone), text(view.seats[1].holds)) == ("7H AH 8D", "7C QH KD", "JC")


def test_nobody_sees_the_stock_the_middle_or_another_hand():
    one = deal(HANDS, TABLE, dealer=0, stock="7H AH 8D")
    other = deal([HANDS[0], "AC AS 8D", "TH JH KH"], "QC 9S 9D", dealer=0, stock="KS TD JD")
    assert one.observation(0) == other.observation(0)


def test_a_middle_taken_blind_stays_hidden_from_the_others():
    one, other = (deal(HANDS, middle, dealer=0).play("take") for middle in (TABLE, "QC 9S 9D"))
    assert one.observation(1) == other.observation(1)
    assert decode(one.observation(1)).seats[2].holds == []


def test_nobody_sees_the_id_of_anothers_single_swap():
    one, other = (deal([hand, *HANDS[1:]], TABLE, dealer=2).play("keep") for hand in ("9S 9H 8D", "7C 8S 9S"))
    assert (one.action("swap 9S QH"), other.action("swap 9S QH")) == (1, 7)
    assert one.play("swap 9S QH").observation(1) == other.play("swap 9S QH").observation(1)
