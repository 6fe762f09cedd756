from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from positions import choice, position, positions
from schwimmen_agents import load_player
from schwimmen_agents.solving.ranges.determinization import ALL_HANDS, Ranges
from schwimmen_agents.solving.ranges.history import History
from schwimmen_agents.solving.search import SearchPlayer
from schwimmen_agents.solving.search import past_moves as reconstruction
from schwimmen_agents.solving.search.lookahead import Lookahead
from schwimmen_agents.solving.search.past_moves import hand_at, past_moves
from schwimmen_agents.solving.search.settings import ATTACKS, PLAY
from schwimmen_env import PASS, PRESETS, InputError, card_id, decode, score
from schwimmen_env.cards import card_set, members
from schwimmen_env.envs.step import observe_rows
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.rebuild import deal_unseen, rebuild
from schwimmen_env.options import game_options
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.state.game import Game


def true_world(game):
    """The game as its mover would build it, had it guessed every hand right."""
    mover, seats, hands = game.to_move, game.options.num_players, game.snapshot().hands
    world = np.empty_like(game.array)
    rebuild(game.observe(mover)[0], world)
    for seat in range(1, seats):
        world[hand_at(seat)] = card_set(hands[(mover + seat) % seats])
    deal_unseen(world, 0)
    return world


@pytest.mark.parametrize(("rules", "seats"), [("standard", 2), ("standard", 4), ("pagat", 2), ("pagat", 3)])
def test_the_reconstruction_finds_the_positions_that_the_others_really_saw(rules, seats):
    generator, counter = np.random.default_rng(0), load_player("counter")
    decisions = found = whole_rounds = 0
    for seed in range(20):
        game, history = Game(game_options(seats, rules, "round"), seed), []
        while game.to_move is not None:
            observation, mask = game.observe(game.to_move)
            past = past_moves(decode(observation), true_world(game))
            assert past is not None
            for (then, move), (seen, action) in zip(reversed(past), reversed(history), strict=False):
                rebuilt = observe_rows(then[None], np.array([0]), then[[s.MOVER]])[0][0]
                was, now = decode(seen), decode(rebuilt)
                assert (now.hand, now.table, now.passes, now.circuits) == (
                    was.hand,
                    was.table,
                    was.passes,
                    was.circuits,
                )
                assert move == action
                assert len(past) < len(history) or (rebuilt == seen).all()
            decisions, found = decisions + 1, found + bool(past or not history)
            whole_rounds += len(past) == len(history)
            other = generator.choice([PASS, generator.choice(np.flatnonzero(mask))])
            history.append((observation, other if generator.random() < 0.5 else counter.act([observation], [mask])[0]))
            game.play(history[-1][1])
    assert found > 0.97 * decisions
    assert whole_rounds > 0.5 * decisions


def drawn_hands(observations, model, noise, count):
    search = SearchPlayer(load_player(model), seed=0)
    ranges = Ranges.at(*search.history(observations), CheckedPlayer(search.model), ALL_HANDS, noise=noise)
    return ranges.worlds(np.array([count]))[0][None, :, hand_at(1)]


def test_moves_that_few_deals_fit_still_count_and_those_that_none_fits_are_refused(monkeypatch):
    observations, _ = position(["7C 9S 8H", "9D TD JD"], "7S 8C 7H", 1, ["keep", "pass", "knock"])
    tries = iter(range(100))
    monkeypatch.setattr(reconstruction, "past_moves", lambda *given: None if next(tries) < 99 else past_moves(*given))
    assert all(score(members(hand)) >= 23 for hand in drawn_hands(observations, "greedy", 1e-9, 50)[0])
    monkeypatch.setattr(reconstruction, "past_moves", lambda *_: None)
    with pytest.raises(InputError, match="no game leads to this observation"):
        drawn_hands(observations, "greedy", 1e-9, 1)


def test_the_posterior_keeps_only_hands_that_explain_the_moves():
    # greedy kept its hand, so it has 18 or more; and it knocked, so it has 23 or more.
    observations, _ = position(["7C 9S 8H", "9D TD JD"], "7S 8C 7H", 1, ["keep", "pass", "knock"])
    hands = [members(hand) for hand in drawn_hands(observations, "greedy", 1e-9, 300)[0]]
    assert all(23 <= score(hand) < 31 for hand in hands)
    assert len(set(hands)) > 30
    assert not any(card_id("7C") in hand for hand in hands)


def test_a_dealer_who_took_the_middle_may_hold_anything():
    observations, _ = position(["QH AH 8D", "7C KC TS"], "AS 8H 9D", 1, ["take the middle"])
    hands, counts = np.unique(drawn_hands(observations, "champion", 1e-3, 100_000), return_counts=True)
    unseen = decode(observations[0]).unseen
    assert set(hands.tolist()) == {card_set(hand) for hand in combinations(unseen, 3) if score(hand) < 31}
    assert counts.max() - counts.min() <= 6


def test_it_overrules_a_poor_policy_where_the_playouts_are_clear():
    search = SearchPlayer(load_player("greedy"), own=load_player("random"), seed=0)
    assert choice(search, *position(["AS KS 7C", "8D 9H 7H"], "QS 8C 9C", 1, ["keep"])) == "swap 7C QS"


@pytest.mark.parametrize("rules", PRESETS)
def test_it_plays_legally_in_rounds_and_matches(rules):
    search = load_player("search", seed=0)
    for seats, episode in [(2, "round"), (2, "match")] + [(9, "match")] * (len(PRESETS[rules].deck) == 32):
        observations, masks = (rows[::-37] for rows in positions(seats, rules, episode, games=2, steps=150))
        assert masks[np.arange(len(masks)), search.act(observations, masks)].all()


@pytest.mark.parametrize("noise", [0, 1.5])
def test_a_noise_that_is_no_share_is_refused(noise):
    with pytest.raises(InputError, match="noise must be above 0"):
        replace(PLAY, noise=noise)


def test_a_seed_fixes_its_play_and_it_gives_no_probabilities():
    observations, masks = positions(games=2, steps=5)
    first, again = (load_player("search", seed=3) for _ in range(2))
    assert (first.act(observations, masks) == again.act(observations, masks)).all()
    assert not hasattr(first, "probabilities")


@pytest.mark.parametrize("seats", [2, 4])
def test_its_worlds_do_not_depend_on_the_true_hidden_cards(seats):
    options, player, worlds = game_options(seats, "standard", "round"), CheckedPlayer(load_player("counter")), []
    deck = np.random.default_rng(0).permutation(32).tolist()
    for first in (deck, [deck[-1], *deck[1:-1], deck[0]]):  # the dealer has a card of the stock instead
        game = Game(options, 0, 0, [first])
        before = game.array.copy()
        game.play(PASS)
        history = History(np.stack([before, game.array]), np.array([PASS, PASS]))
        worlds.append(
            Lookahead(options, player, player, ATTACKS["standard"])
            .ranges(history, np.array([1]))
            .worlds(np.array([50]))[0]
        )
    assert (worlds[0] == worlds[1]).all()
