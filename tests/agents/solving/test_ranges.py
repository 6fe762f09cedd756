from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from naive_response import Moody, Quirky
from schwimmen_agents.solving.ranges import PublicState
from schwimmen_agents.solving.ranges.determinization import ALL_HANDS, Ranges
from schwimmen_agents.solving.ranges.history import History
from schwimmen_env import KNOCK, PASS, PRESETS, InputError, Rules, score
from schwimmen_env.cards import card_set, members
from schwimmen_env.kernel import state as s
from schwimmen_env.options import game_options
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.state.game import Game

TWELVE = Rules(suits=4, ranks="7KA", max_circuits=4)


def random_round(rules, seed):
    """Its deck, and the game and the actions so far before each decision."""
    game, generator, actions = Game(game_options(2, rules, "round"), seed, 0), np.random.default_rng(seed), []
    deck = game.snapshot().deck
    while game.to_move is not None:
        yield deck, game, list(actions)
        actions.append(PASS if generator.random() < 0.4 else int(generator.choice(game.legal_actions())))
        game.play(actions[-1])


@pytest.mark.parametrize("rules", ["standard", "pagat", "french", "mini"])
def test_the_true_hand_is_in_the_range_with_the_true_observation(rules):
    for seed in range(12):
        for deck, game, actions in random_round(rules, seed):
            state = PublicState.of_game(deck, actions, rules)
            assert state.to_move == game.to_move
            for seat, hand in enumerate(game.snapshot().hands):
                (row,) = np.flatnonzero((state.hands(seat) == hand).all(axis=1))
                assert [part[row].tolist() for part in state.observations(seat)] == [
                    part.tolist() for part in game.observe(seat)
                ]


def brute_posterior(player, rules, state, seat, holding):
    """Plays every deal in which the other seat may have begun, and keeps those that go as the public state did."""
    options, weights = game_options(2, rules, "round"), {}
    first, renewed = state.moves[0][1], [card for kind, table in state.moves[1:] if kind == "pass" for card in table]
    rest = [card for card in rules.deck if card not in first]
    for hands in ((one, two) for one in combinations(rest, 3) for two in combinations(sorted({*rest} - {*one}), 3)):
        stock = sorted({*rest} - {*hands[0], *hands[1]}, key=lambda card: card not in renewed)
        dealt = (*first, *hands[1], *hands[0]) if state.moves[0][0] == "take" else (*hands[0], *hands[1], *first)
        game, weight, memory = Game(options, 0, 0, [[*dealt, *stock]]), 1.0, CheckedPlayer(player).initial_memory(1)
        for kind, table in state.moves:
            if game.to_move is None:
                break
            now, (observation, mask) = game.snapshot(), game.observe(game.to_move)
            action = {"keep": PASS, "pass": PASS, "knock": KNOCK}.get(kind, 9)
            if kind == "swap":
                (laid,), (taken,) = {*table} - {*now.table}, {*now.table} - {*table}
                if laid not in now.hands[now.to_move]:
                    break
                action = 3 * now.hands[now.to_move].index(laid) + now.table.index(taken)
            if now.to_move == seat:
                choice = CheckedPlayer(player).choose(observation[None], mask[None], memory=memory)
                weight, memory = weight * choice.probabilities[0, action], choice.memory
            game.play(action)
            if members(game.array[s.TABLE]) != table:
                break
        else:
            if game.to_move is not None and (ends := game.snapshot().hands)[1 - seat] == holding:
                weights[card_set(ends[seat])] = weights.get(card_set(ends[seat]), 0) + weight
    return {hand: weight / sum(weights.values()) for hand, weight in weights.items()}


@pytest.mark.parametrize(
    ("player", "rules", "seed"),
    [(Quirky(0), TWELVE, 1), (Moody(1), TWELVE, 17), (Moody(2), replace(TWELVE, knock="after_move"), 4)],
)
def test_the_posterior_is_that_of_a_brute_force(player, rules, seed):
    positions, decisions = [], random_round(rules, seed)
    for _ in range(4):
        deck, game, actions = next(decisions)
        positions.append(game.array.copy())
    seat, holding = 1 - game.to_move, game.snapshot().hands[game.to_move]
    state = PublicState.of_game(deck, actions, rules)
    expected = brute_posterior(player, rules, state, seat, holding)
    assert len(set(np.round(list(expected.values()), 6))) > 2
    found = zip(state.hand_sets(seat).tolist(), state.posterior(seat, player, holding), strict=True)
    assert {hand: share for hand, share in found if share} == pytest.approx(expected)

    history = History(np.array(positions), np.array([*actions, PASS]))
    worlds, _ = Ranges.at(history, np.array([len(actions)]), CheckedPlayer(player), ALL_HANDS).worlds(np.array([5000]))
    drawn = worlds[:, s.SEATS + s.SEAT_SIZE * seat]
    assert {hand: (drawn == hand).mean() for hand in expected} == pytest.approx(expected, abs=0.002)


def test_showdown_values_and_a_spectators_posterior_are_those_of_all_pairs():
    state = PublicState(replace(PRESETS["mini"], suits=3)).after("keep", "7C 9S AH").after("swap", "7C 9S TC")
    own, others = state.hand_sets(0), state.hand_sets(1)
    meet, weights = own[:, None] & others == 0, np.random.default_rng(0).random(len(others))
    lead = np.subtract.outer(
        *([score(hand) + hand[0] % 8 / 99 * (score(hand) == 30.5) for hand in state.hands(seat)] for seat in (0, 1))
    )
    assert state.showdown_values(0, weights) == pytest.approx(meet * np.sign(lead) @ weights / 2)
    joint = meet * np.outer(state.reach(0, Quirky(0)), state.reach(1, Quirky(0)))
    assert state.posterior(0, Quirky(0)) == pytest.approx(joint.sum(axis=1) / joint.sum())


@pytest.mark.parametrize(
    ("kind", "table"),
    [
        ("swap", None),
        ("swap", "7C 8C 9H"),
        ("pass", "7C 9S TH"),
        ("swap-all", "7C 8C 9C"),
        ("swap", "7C 9S"),
        ("keep", None),
    ],
)
def test_a_move_that_cannot_be_is_refused(kind, table):
    with pytest.raises(InputError, match=kind):
        PublicState().after("keep", "7C 9S AH").after(kind, table)


def test_a_state_that_the_player_never_reaches_has_no_posterior():
    with pytest.raises(InputError, match="never reaches"):
        PublicState().after("keep", "AC KC QC").after("pass").posterior(1, "greedy")
