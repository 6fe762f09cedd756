import numpy as np
import pytest

from positions import position, positions
from schwimmen_env import InputError
from schwimmen_env.features.cards_layout import CARDS_SIZE, NAMES_AT, ORDER_AT, PLACES_AT, SWAPS_AT, Plane
from schwimmen_env.features.rows import feature_bytes
from schwimmen_env.features.tactics_layout import TACTICS_SIZE
from schwimmen_env.state.view import decode


def card_features(observations):
    return feature_bytes(observations, use_tactics=True, use_cards=True)[:, TACTICS_SIZE:][:, :CARDS_SIZE]


@pytest.mark.parametrize("seats", [2, 5])
def test_they_leave_the_other_features_as_they_are(seats):
    observations, _ = positions(seats)
    rows = feature_bytes(observations, use_tactics=True, use_cards=True)
    others = np.delete(rows, slice(TACTICS_SIZE, TACTICS_SIZE + CARDS_SIZE), axis=1)
    assert (others == feature_bytes(observations, use_tactics=True)).all()


def test_each_card_has_a_place_of_its_own_and_is_shown_there():
    observations, _ = positions(2, games=4, steps=100)
    for observation, row in zip(observations, card_features(observations), strict=True):
        view, places = decode(observation), row[PLACES_AT:]
        assert sorted(places) == list(range(32))
        planes = row[:SWAPS_AT].reshape(-1, 32)[:, places]
        shown = [set(np.flatnonzero(planes[plane])) for plane in (Plane.HAND, Plane.TABLE, Plane.THEY_HOLD)]
        assert shown == [set(view.hand), set(view.table), set(view.seats[1].holds)]


def test_positions_that_differ_by_the_names_of_suits_and_court_cards_look_alike_but_for_their_order():
    first = position(["AH KH 7D", "7C 8C 9S"], "QH 9D 8S", 1, ["keep"])[0]
    second = position(["AS TS 7H", "7C 8C 9S"], "KS 9H 8D", 1, ["keep"])[0]
    rows = card_features(np.concatenate([first, second]))
    assert (rows[0, :ORDER_AT] == rows[1, :ORDER_AT]).all()
    assert (rows[0, ORDER_AT:NAMES_AT] != rows[1, ORDER_AT:NAMES_AT]).any()


def test_swaps_that_differ_only_by_like_suits_share_a_name():
    observations, _ = position(["7C 7S AD", "7H 8H 9H"], "8D 9D KD", 1, ["keep"])
    names = card_features(observations)[0, NAMES_AT:][:12].tolist()
    assert names[:3] == names[3:6]
    assert len(set(names)) == 9


def test_they_need_the_tactical_features():
    with pytest.raises(InputError, match="need the tactical"):
        feature_bytes(positions(2)[0], use_cards=True)
