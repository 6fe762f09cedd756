from dataclasses import replace

import numpy as np
import pytest

from recorded import one_round
from schwimmen_agents.play import advice
from schwimmen_agents.play.advice import hints, load_coach
from schwimmen_agents.play.review import costly_moves
from schwimmen_agents.play.session import PERSON, Occupant, Session, seat_players
from schwimmen_env import KNOCK, PASS, SWAP_ALL, GreedyPlayer, swap
from schwimmen_env.options import game_options
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.state.position import read_position

GREEDY = load_coach("greedy")


def hints_at(hand, table, moves, opponent="greedy", seats=2, seed=0):
    """The hints by their words. The seed deals the cards that the person cannot see."""
    options = game_options(seats, "standard", "round")
    position = read_position(options, hand, table, moves)
    cards, actions = position.history(seed)
    record = replace(one_round("", actions, seats), options=options, dealer=position.dealer, decks=[cards])
    return {hint.words: hint for hint in hints(record, seat_players([opponent], seats, True), GREEDY)}


def test_the_top_hint_and_its_equals_are_never_charged_and_any_other_move_as_the_hint_said():
    def table():
        return seat_players(["champion"], 2, True), load_coach("champion")

    (occupants, coach), charges = table(), 0
    session = Session(game_options(2, "mini", "match"), occupants, seed=1)
    for pick in (0, "equal", -1, 0):
        expected = []
        while session.waiting_for in ("person", "player"):
            if session.waiting_for == "player":
                session.advance()
                continue
            shown = hints(session.so_far(), occupants, coach)
            hint = [it for it in shown if not it.cost][-1] if pick == "equal" else shown[pick]
            expected += [(hint.words, shown[0].words, hint.cost, hint.reason)] * bool(hint.cost)
            session.play(hint.action)
        review = costly_moves(session.record(), *table())  # with players loaded anew, nothing is remembered
        assert [(it.yours, it.best, it.cost, it.reason) for it in review] == expected
        assert pick == -1 or not review
        charges += len(review)
        session.advance()
    assert charges


@pytest.mark.parametrize(("seats", "moves"), [(2, "keep, swap 8H 9C"), (3, "take, pass, swap 8H 9C"), (2, None)])
def test_a_hint_does_not_depend_on_the_hidden_cards_or_the_stock(seats, moves):
    first, second = (hints_at("9S 9D TD", moves and "JS 8H QD", moves, "counter", seats, seed) for seed in (0, 1))
    assert first == second
    assert any(hint.cost for hint in first.values())


def test_a_charge_does_not_depend_on_the_later_moves():
    def first_charge(*later):
        record = one_round("7C KS AS  QD 7D 9H  QS 8H 8C", [SWAP_ALL, PASS, *later])
        return costly_moves(record, [PERSON, GREEDY], GREEDY)[0]

    assert first_charge(KNOCK, PASS) == first_charge(PASS, KNOCK, swap(0, 0))
    assert first_charge(KNOCK, PASS).after == 0


def test_moves_that_do_the_same_are_equal_and_a_lost_round_is_still_played_well():
    shown = hints_at("7C 8S 9H", "TC 7H 8D", "keep, knock")  # greedy knocks with 23 or more
    assert {hint.cost for hint in shown.values()} == {0}
    stubborn = Occupant("stubborn", CheckedPlayer(Stubborn()))
    record = one_round("7C 8S 9H  QD KD 9D  TC 7H 8D", [PASS, KNOCK])
    assert hints(record, [PERSON, GREEDY], stubborn)[0].words == "8♠ for 10♣"


class Stubborn(GreedyPlayer):
    """Has a memory, and always passes."""

    def initial_memory(self, count):
        return np.zeros(count, int)

    def probabilities_with_memory(self, observations, masks, memory):
        return np.eye(12)[[PASS] * len(masks)], memory


def test_the_coach_plays_the_later_turns_unless_it_has_a_memory():
    record = one_round("7C KS AS  QD 7D 9H  QS 8H 8C", [])
    coaches = GREEDY, load_coach("greedy:10"), load_coach("champion"), Occupant("", CheckedPlayer(Stubborn()))
    greedy, hasty, champion, stubborn = (hints(record, [PERSON, GREEDY], coach) for coach in coaches)
    assert greedy != hasty != champion == stubborn


def test_a_move_that_the_search_missed_is_the_best_if_it_is_clearly_better(monkeypatch):
    monkeypatch.setattr("schwimmen_agents.solving.search.lookahead.Lookahead.choose", lambda *_: [KNOCK])
    advice._hints.cache_clear()
    assert next(iter(hints_at("AS KS 7H", "QS 9D 8C", "keep"))) == "7♥ for Q♠"
