import pytest

from recorded import one_round, played
from schwimmen_env import KNOCK, PASS, SWAP_ALL, decode
from schwimmen_env.render.scene import record_scenes

KNOCK_AT_ONCE = [PASS, KNOCK, PASS]
ONE_TOKEN = {"lives": 1}
SUDDEN_DEATH = {"lives": 1, "swimming": False}


def last_scene(top, actions, viewer=None, **options):
    return [scene for scene, _, _ in record_scenes(one_round(top, actions, **options), viewer)][-1]


@pytest.mark.parametrize(
    ("top", "actions", "rules", "verdict"),
    [
        ("AH KH 7C 7S 8D 9H", KNOCK_AT_ONCE, {}, "Bob called the showdown. Bob lost with 9. Bob paid a token."),
        ("AH KH QH 7S 8D 9H", [PASS], {}, "Ann got Schnauz: 31! Bob lost with 9. Bob paid a token."),
        ("AH KH QH AS AD AC", [PASS], {}, "Bob got Feuer: three aces! Ann lost to it. Ann paid a token."),
        ("AH KH 7C 7S 8D 9H", [PASS] * 3, {"max_circuits": 1}, "The turns ran out. Bob lost"),
        ("AH KH 7C 7S 8D 9H", [PASS] * 17, {}, "The stock ran out. Bob lost"),
        ("AH KH 7C AS KS 8C", KNOCK_AT_ONCE, {}, "Ann and Bob lost with 21. Ann and Bob paid a token."),
        ("AH KH 7C AS KS 8C", KNOCK_AT_ONCE, {"ties": "suit"}, "Ann lost with 21, by suit."),
        ("7H 7C 7S 8H 8C 8S", KNOCK_AT_ONCE, {"ties": "suit"}, "Ann lost with 30.5, by rank."),
        ("AH KH 7C 7S 8D 9H", KNOCK_AT_ONCE, ONE_TOKEN, "Bob paid the last token and began to swim."),
        ("AH KH 7C 7S 8D 9H", KNOCK_AT_ONCE, SUDDEN_DEATH, "Bob lost with 9. Bob went out. Ann won the match."),
        ("AH KH 7C AS KS 8C", KNOCK_AT_ONCE, SUDDEN_DEATH, "Everyone would have gone out, so nobody did."),
    ],
)
def test_the_verdict_says_why_the_round_ended_and_what_it_costs(top, actions, rules, verdict):
    assert verdict in " ".join(last_scene(top, actions, rules=rules).verdict)


def test_moves_are_told_by_their_cards():
    top = "AH KH 7C  7S 8D TH  8C 9C JD"
    assert last_scene(top, [PASS, 5]).news == ["Bob swapped 10♥ for J♦."]
    assert last_scene(top, [PASS] * 3).news == ["Ann passed.", "Everyone passed. The new table: 10♣ J♣ Q♣."]


def test_the_middle_that_the_dealer_takes_stays_hidden():
    scene = last_scene("AH KH 7C  7S 8D TH  8C 9C JD", [SWAP_ALL], viewer=1)
    assert (scene.seats[0].cards, scene.last_move.took) == ([None] * 3, [])


@pytest.mark.parametrize("rules", ["standard", "pagat"])
def test_a_seat_is_shown_just_the_cards_that_its_observation_holds(rules):
    for scene, game, _ in record_scenes(played(seats=4, rules=rules), viewer=1):
        if scene.verdict or not scene.seats[1].in_play:
            continue
        view = decode(game.observe(1)[0])
        assert scene.seats[1].cards == view.hand
        assert scene.table == (view.table or [None] * 3)
        for offset, seat in enumerate(view.opponents, 2):
            assert scene.seats[offset % 4].cards == (seat.holds + [None] * 3)[: 3 * seat.in_play]
            assert (scene.seats[offset % 4].score is None) == (len(seat.holds) < 3)
