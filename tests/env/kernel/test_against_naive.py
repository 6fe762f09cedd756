"""The kernel against the naive reading of the rules."""

import itertools
from collections import Counter
from random import Random

import numpy as np
import pytest

import naive_rules as naive
from naive_duel import TEXTS, check_view, duel
from random_games import ALL_SWITCHES, TABLE_SIZES, random_options
from schwimmen_env import GreedyPlayer, card_id, score
from schwimmen_env.cards import card_set
from schwimmen_env.kernel.scoring import strength
from schwimmen_env.rules import TIES

ALL_HANDS = list(itertools.combinations(TEXTS, 3))
RARE_EVENTS = {
    *("knock", "schnauz", "feuer", "stock", "circuits"),
    *("top hand at the deal", "top hand in a last turn", "last turns past max_circuits", "table renewed"),
    *("everybody loses", "nobody pays", "several go out", "the dealer goes out", "triple loses", "tie broken"),
}


def events_of(match):
    ended = match.finished_round
    scores = [naive.score(hand) for hand in ended.hands.values()]
    out = [seat for seat in ended.seats if seat not in match.in_play]
    top = ended.ending in ("schnauz", "feuer")
    happened = {
        ended.ending: True,
        "top hand at the deal": top and len(ended.events) == 1,
        "top hand in a last turn": top and ended.knocker is not None,
        "last turns past max_circuits": max(ended.turns.values()) > match.rules.max_circuits,
        "table renewed": ended.gone,
        "everybody loses": match.losers == ended.seats,
        "nobody pays": match.nobody_paid,
        "several go out": len(out) > 1 and not match.over,
        "the dealer goes out": ended.dealer in out and not match.over,
        "triple loses": min(scores) == 30.5,
        "tie broken": scores.count(min(scores)) > len(match.losers),
    }
    return [event for event, applies in happened.items() if applies]


def test_every_hand_scores_alike():
    assert [score(hand) for hand in ALL_HANDS] == [naive.score(hand) for hand in ALL_HANDS]


@pytest.mark.parametrize("ties", TIES)
def test_all_hands_are_ordered_alike(ties):
    hands = sorted(ALL_HANDS, key=lambda hand: naive.strength(hand, ties))
    kernel = [strength(card_set(map(card_id, hand)), TIES.index(ties)) for hand in hands]
    rises = [naive.strength(a, ties) < naive.strength(b, ties) for a, b in itertools.pairwise(hands)]
    assert np.sign(np.diff(kernel)).tolist() == rises


def test_games_agree_for_every_switch_and_table_size():
    random, seen = Random(0), Counter()
    tables = [(size, switches) for switches in ALL_SWITCHES for size in (2, *random.sample(TABLE_SIZES[1:], 3))]
    for num_players, switches in tables:
        latest = None
        for _, match in duel(random_options(random, num_players, switches), random):
            if match.finished_round is not latest:
                latest = match.finished_round
                seen.update(events_of(match))
    assert not {event for event in RARE_EVENTS if seen[event] < 3}, seen


@pytest.mark.parametrize("num_players", TABLE_SIZES)
def test_decode_gives_the_naive_memory(num_players):
    random = Random(num_players)
    for _ in range(24 // num_players):
        for env, match in duel(random_options(random, num_players), random):
            observer = random.randrange(num_players)
            check_view(env.observe(f"player_{observer}")["observation"], match, observer)


@pytest.mark.parametrize("threshold", [None, 0, 17, 21, 25, 30.5, 31, 33])
def test_greedy_plays_as_the_naive_one(threshold):
    random, asked, expected = Random(str(threshold)), [], []
    for _ in range(20):
        for env, match in duel(random_options(random, 3), random):
            if not match.over:
                asked.append(env.last()[0])
                expected.append(match.round.greedy(threshold))
    observations, masks = (np.array([row[key] for row in asked]) for key in ("observation", "action_mask"))
    assert GreedyPlayer(threshold).act(observations, masks).tolist() == expected
