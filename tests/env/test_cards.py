"""The cards and what a hand is worth."""

import pytest

from schwimmen_env import Rules, card_id, card_text, score


def test_there_are_32_cards_numbered_by_suit_then_rank():
    assert Rules().deck == tuple(range(32))
    assert [card_text(card) for card in range(32)] == [rank + suit for suit in "CSHD" for rank in "789TJQKA"]
    assert (card_id("7C"), card_id("AH")) == (0, 23)


@pytest.mark.parametrize(("rank", "points"), list(zip("789TJQKA", [7, 8, 9, 10, 10, 10, 10, 11], strict=True)))
def test_an_ace_is_worth_11_court_cards_10_and_the_others_their_number(rank, points):
    partner = "8" if rank == "7" else "7"
    assert score([f"{rank}H", f"{partner}H", "9C"]) == points + int(partner)


@pytest.mark.parametrize(("hand", "expected"), [("7S 8S AH", 15), ("9C QD 7H", 10), ("AD JD KC", 21), ("7H 8H 9H", 24)])
def test_a_hand_scores_its_highest_total_in_one_suit(hand, expected):
    assert score(hand.split()) == expected


@pytest.mark.parametrize("rank", "789TJQK")
def test_three_of_a_rank_score_30_and_a_half(rank):
    assert score([rank + suit for suit in "CSD"]) == 30.5


def test_three_ten_point_cards_of_different_ranks_are_no_triple():
    assert score(["TC", "JS", "QD"]) == 10


def test_schnauz_scores_31():
    assert score(["AC", "TC", "QC"]) == 31


def test_feuer_scores_32():
    assert score(["AC", "AH", "AD"]) == 32


def test_score_takes_ids_too():
    assert score([23, 22, 0]) == score(["AH", "KH", "7C"]) == 21.0
