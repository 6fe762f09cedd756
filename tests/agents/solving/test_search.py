import json
from dataclasses import replace

import numpy as np
import pytest

from positions import choice, position, positions
from schwimmen_agents import load_player
from schwimmen_agents.cli import main
from schwimmen_agents.solving.determinization import guess
from schwimmen_agents.solving.past_moves import hand_at, past_moves
from schwimmen_agents.solving.search import WARY, SearchPlayer
from schwimmen_env import PASS, PRESETS, BatchEnv, InputError, card_id, decode, score
from schwimmen_env.cards import card_set, members
from schwimmen_env.envs.step import observe_rows
from schwimmen_env.kernel.rebuild import deal_unseen, rebuild
from schwimmen_env.options import game_options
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
def test_hindsight_finds_the_positions_that_the_others_really_saw(rules, seats):
    generator, counter = np.random.default_rng(0), load_player("counter")
    decisions = found = whole_rounds = 0
    for seed in range(40):
        game, history = Game(game_options(seats, rules, "round"), seed), []
        while game.to_move is not None:
            observation, mask = game.observe(game.to_move)
            past = past_moves(decode(observation), true_world(game))
            assert past is not None
            for (move, then), (seen, action) in zip(reversed(past), reversed(history), strict=False):
                rebuilt = observe_rows(then[None], np.array([0]), np.array([move.seat]))[0][0]
                was, now = decode(seen), decode(rebuilt)
                assert (now.hand, now.table, now.passes, now.circuits) == (
                    was.hand,
                    was.table,
                    was.passes,
                    was.circuits,
                )
                assert move.action_ids(then[hand_at(move.seat), None], card_set(now.table)) == action
                assert len(past) < len(history) or (rebuilt == seen).all()
            decisions, found = decisions + 1, found + bool(past or not history)
            whole_rounds += len(past) == len(history)
            chance = generator.choice([PASS, generator.choice(np.flatnonzero(mask))])
            history.append((observation, chance if generator.random() < 0.5 else counter.act([observation], [mask])[0]))
            game.play(history[-1][1])
    assert found > 0.97 * decisions
    assert whole_rounds > 0.5 * decisions


def test_the_guess_keeps_only_hands_that_explain_the_moves():
    # greedy kept its hand, so it has 18 or more; and it knocked, so it has 23 or more.
    observations, _ = position(["7C 9S 8H", "9D TD JD"], "7S 8C 7H", 1, ["keep", "pass", "knock"])
    generator = np.random.default_rng(0)
    worlds = guess(observations[0], load_player("greedy"), 1e-9, 2600, generator).worlds(300, generator)
    hands = [members(hand) for hand in worlds[:, hand_at(1)]]
    assert all(23 <= score(hand) < 31 for hand in hands)
    assert len(set(hands)) > 30
    assert not any(card_id("7C") in hand for hand in hands)


def test_a_dealer_who_took_the_middle_may_hold_anything():
    observations, _ = position(["QH AH 8D", "7C KC TS"], "AS 8H 9D", 1, ["take the middle"])
    found = guess(observations[0], load_player("champion"), 1e-3, 2600, np.random.default_rng(0))
    goes_on = [score(members(hand)) < 31 for hand in found.hidden[0]]
    assert found.weights[0].tolist() == goes_on


@pytest.mark.parametrize("model", ["counter", "champion"])
def test_the_guess_is_as_sure_of_the_true_hand_as_it_should_be(model):
    # Under true odds, the weight of the real hand has the mean of the sum of the squared weights.
    player, generator, surprises = load_player(model, seed=0), np.random.default_rng(0), []
    batch = BatchEnv(150, 2, episode="round", seed=0)
    step = batch.reset()
    for _ in range(3):
        step = batch.step(player.act(step.observation, step.action_mask))
    for game, observation in enumerate(step.observation):
        found = guess(observation, player, 1e-6, 3654, generator)
        chances, held = (
            found.weights[0] / found.weights.sum(),
            card_set(batch.snapshot(game).hands[1 - step.seat[game]]),
        )
        surprises.append(chances[found.hidden[0] & ~held == 0].sum() / (chances**2).sum())
    assert min(surprises) > 1e-4
    assert np.mean(surprises) == pytest.approx(1, abs=0.15)


def test_it_overrules_a_poor_policy_where_the_playouts_are_clear():
    search = SearchPlayer(load_player("greedy"), own=load_player("random"), seed=0)
    assert choice(search, *position(["AS KS 7C", "8D 9H 7H"], "QS 8C 9C", 1, ["keep"])) == "swap 7C QS"


@pytest.mark.parametrize("rules", PRESETS)
def test_it_plays_legally_in_rounds_and_matches(rules):
    search = load_player("search", seed=0)
    for seats, episode in [(2, "round"), (2, "match")] + [(9, "match")] * (rules != "mini"):
        observations, masks = (rows[::-37] for rows in positions(seats, rules, episode, games=2, steps=150))
        assert masks[np.arange(len(masks)), search.act(observations, masks)].all()


@pytest.mark.parametrize("doubt", [0, 1.5])
def test_a_doubt_that_is_no_share_is_refused(doubt):
    with pytest.raises(InputError, match="doubt must be above 0"):
        replace(WARY, doubt=doubt)


def test_a_seed_fixes_its_play_and_it_gives_no_probabilities():
    observations, masks = positions(games=2, steps=5)
    first, again = (load_player("search", seed=3) for _ in range(2))
    assert (first.act(observations, masks) == again.act(observations, masks)).all()
    assert not hasattr(first, "probabilities")


def test_it_wins_from_the_player_that_it_models(capsys):
    assert main(["exploit", "greedy:15", "--method", "search", "--games", "200", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["exact"], found["games"], found["method"]) == (False, 200, "search")
    assert found["value"] > found["low"] > 0
