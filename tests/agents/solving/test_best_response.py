from copy import copy
from dataclasses import replace

import numpy as np
import pytest

from naive_response import Moody, Quirky, lookalike_decks, naive_value
from schwimmen_agents import evaluate
from schwimmen_agents.solving.exact import best_response
from schwimmen_agents.solving.exact.bounds import find_bounds
from schwimmen_agents.solving.exact.policies import as_policy
from schwimmen_agents.solving.exact.replays import all_deals
from schwimmen_agents.solving.exact.response import respond, whole_graph
from schwimmen_agents.solving.exact.walk import GameGraph
from schwimmen_agents.solving.size import estimated_histories
from schwimmen_env import PASS, PRESETS, BatchEnv, GreedyPlayer, InputError, Rules
from schwimmen_env.options import game_options
from schwimmen_env.players import DeterministicPlayer

MINI = PRESETS["mini"]
TINY = Rules(suits=3, ranks="9TA", max_circuits=1)
TWELVE = Rules(suits=4, ranks="7KA", max_circuits=2)  # with triples, Feuer, and a stock for one new table


def graph_of(rules, decks):
    return GameGraph(game_options(2, rules, "round"), np.array(decks, np.int8))


@pytest.mark.parametrize(
    ("rules", "player", "deals"),
    [
        (MINI, Quirky(1, support=1), (8, 4)),
        (MINI, Moody(2, support=1), (8, 4)),
        (MINI, GreedyPlayer(), (12, 5)),
        (replace(MINI, max_circuits=1), Quirky(3), (12, 5)),
        (replace(MINI, max_circuits=1, knock="after_move", ties="suit"), Moody(4, support=2), (9, 4)),
        (replace(MINI, swap_all=False, last_turn=False, ties="rank"), Quirky(5, support=1), (8, 4)),
        (replace(TWELVE, first_turn_knock=False), Quirky(6, support=1), (22, 4)),
        (replace(TWELVE, max_circuits=1, knock="after_move"), Quirky(7), (4, 3)),
    ],
)
def test_the_value_is_that_of_a_brute_force(rules, player, deals):
    decks = lookalike_decks(rules, *deals)
    graph, policy = graph_of(rules, decks), as_policy(player, rules)
    found, expected = respond(graph, policy), [naive_value(player, rules, decks, seat) for seat in range(2)]
    assert [found.as_dealer, found.as_non_dealer] == pytest.approx(expected, abs=1e-12)
    assert found.value == pytest.approx(np.mean(expected), abs=1e-12)
    peeking = np.mean([respond(graph_of(rules, [deck]), policy).value for deck in decks])
    assert peeking > found.value + 0.01, "these deals would not catch a solver that peeks"


class Passing(DeterministicPlayer):
    def act(self, observations, action_masks):
        return np.full(len(observations), PASS)


def test_over_all_deals_of_mini_a_responder_that_may_only_pass_scores_as_in_the_arena():
    graph, player = copy(whole_graph(game_options(2, MINI, "round"))), Moody(0, support=1)
    graph.bounds = [
        find_bounds([it._replace(legal=np.where(it.movers == seat, 1 << PASS, it.legal)) for it in graph.layers], seat)
        for seat in (0, 1)
    ]
    duel = evaluate(Passing(), player, rules="mini", games=100_000)
    assert respond(graph, as_policy(player, MINI)).value == pytest.approx(duel.mean, abs=duel.high - duel.low)


def test_greedys_exploitability_on_mini_never_changes():
    shares = []
    found = best_response("greedy", progress=shares.append)
    assert found.value == pytest.approx(12834 / 33600, abs=1e-12)  # the brute force's, over all deals
    assert found.states == 627_602  # more if the bounds skip nothing
    assert shares == sorted(shares) and shares[-1] == 1


def test_each_deal_is_there_once():
    decks = all_deals(MINI)
    assert (np.sort(decks) == MINI.deck).all()
    assert len({tuple(frozenset(deck[at : at + 3]) for at in (0, 3, 6)) for deck in decks.tolist()}) == len(decks)
    assert len(decks) == 120 * 35 * 4


def test_the_size_estimate_is_near_the_count():
    layers = whole_graph(game_options(2, MINI, "round")).layers
    ways, total = np.ones(len(layers[0].movers)), 0
    for layer in layers:
        total += ways.sum()
        goes_on = layer.successors >= 0
        ways = np.bincount(layer.successors[goes_on], np.repeat(ways, goes_on.sum(axis=1)))
    assert estimated_histories(game_options(2, MINI, "round")) == pytest.approx(total, rel=0.2)


@pytest.mark.parametrize(
    "rules",
    [
        "standard",
        Rules(max_circuits=100),
        Rules(max_circuits=1),
        replace(MINI, max_circuits=3),
        replace(MINI, ranks="9TJQKA"),
        Rules(suits=3, ranks="TJQKA", max_circuits=1, swap_all=False, first_turn_knock=False),
    ],
)
def test_larger_rules_are_refused_before_the_player_is_loaded(rules):
    with pytest.raises(InputError, match="too large to solve exactly: a round has"):
        best_response("no such player", rules)


def test_a_stock_whose_order_matters_is_refused():
    rules = Rules(suits=4, ranks="789T", max_circuits=2)
    with pytest.raises(InputError, match="stock too deep"):
        graph_of(rules, [rules.deck])


def test_a_player_without_probabilities_is_refused():
    class Silent:
        act = Passing.act

    with pytest.raises(InputError, match="needs probabilities, and player 'Silent'"):
        best_response(Silent(), TINY)


def test_probability_on_an_illegal_action_is_refused():
    class Careless(Passing):
        def probabilities(self, observations, action_masks):
            return np.full(action_masks.shape, 1 / 12)

    with pytest.raises(InputError, match="illegal action"):
        best_response(Careless(), TINY)


def test_mini_is_for_two_players_only():
    with pytest.raises(InputError, match="two players only, not 3"):
        BatchEnv(1, num_players=3, rules="mini")
