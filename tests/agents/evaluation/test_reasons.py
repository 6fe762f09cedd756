import re
from dataclasses import replace

import numpy as np
import pytest

from schwimmen_agents import analyze, load_player
from schwimmen_agents.evaluation.analysis import analysis_text
from schwimmen_env import KNOCK, PASS, BatchEnv, decode, swap
from schwimmen_env.cards import card_id
from schwimmen_env.options import game_options
from schwimmen_env.records import Record
from schwimmen_env.state.position import read_position

OPTIONS = game_options(2, "standard", "round")
NINES = "9S 9D TD", "JS 8H QD", "keep, swap JS 9C, pass, swap 8H 9H"  # the opponent has taken two nines
KINGS = "KS 7D 8C", "QS JS 7H", "keep, swap 7H AH, pass, swap QS KH"
HEARTS = "KS QS 7C", "AH 8D 7D", "keep, swap 8D KH, pass, swap 7D QH"
PASSED = "KS QS 9S", "7H 8D 7C", "keep, pass"


def mistake(typed, action, opponent, options=OPTIONS, seed=0):
    position = read_position(options, *typed)
    deck, actions = position.history(seed)
    record = Record(
        options, ["me", *["other"] * (options.num_players - 1)], position.dealer, [deck], [*actions, action]
    )
    found = analyze([record], opponent, name="me", judge="greedy", rollouts=128, worst=1)
    return found, next(it for it in found.worst if it.move == len(actions) + 1), record


def counted(typed, record, action, opponent, deals=40_000):
    """Deal the unseen cards at random, keep the deals that look the same, and play on after the action.

    Returns the opponent's observations after its answer, and the mover's rewards. It shares nothing with the judge.
    """
    dealt, generator = read_position(OPTIONS, *typed).dealt, np.random.default_rng(0)
    known = [card for three in dealt for card in (*three, *[-1] * (3 - len(three)))]
    decks = np.tile(known + [-1] * (32 - len(known)), (deals, 1))
    decks[decks < 0] = generator.permuted(np.tile(np.setdiff1d(range(32), known), (deals, 1)), axis=1).ravel()
    batch, games, players = BatchEnv(deals, 2, episode="round", seed=0), np.arange(deals), ["greedy", opponent]
    step = batch.reset(decks=decks[:, None], dealers=np.full(deals, record.dealer))
    for game, made in replace(record, actions=[*record.actions[:-1], action]).replay():
        if made is None:
            break
        actions, fits = load_player(opponent).act(step.observation, step.action_mask), ~step.done
        if game.to_move == 0:
            actions[:], fits = made, fits & (step.observation == game.observe(0)[0]).all(axis=1)
        step = batch.step(actions[fits], games := games[fits])
    rewards, answers = [], None
    while not step.done.all():
        rewards += step.rewards[step.done, 0].tolist()
        own, other = (load_player(name).act(step.observation, step.action_mask) for name in players)
        actions, games, before = np.where(step.seat, other, own)[~step.done], games[~step.done], step
        answers = answers or [(decode(seen), it) for seen, it in zip(before.observation, actions, strict=True)]
        step = batch.step(actions, games)
    return answers, np.array(rewards + step.rewards[:, 0].tolist())


def after(view, action):
    if action < 9:
        return {*view.hand, view.table[action % 3]} - {view.hand[action // 3]}
    return set(view.table if action == 9 else view.hand)


def shares(text):
    return [int(figure) / 100 for figure in re.findall(r"(\d+)% of the time", text)]


@pytest.mark.parametrize(
    ("typed", "action", "opponent", "cause", "words"),
    [
        (
            NINES,
            swap(0, 2),
            "greedy",
            "card_given",
            "makes 29, lays down 9♠ (the opponent takes it 100% of the time, for three nines)",
        ),
        (
            HEARTS,
            PASS,
            "greedy",
            "card_left",
            "Passing with 20 leaves A♥ (the opponent takes it 100% of the time, for 31)",
        ),
        (NINES, PASS, "greedy", "opponent_improves", "Passing with 19 lets the opponent get 9♠"),
        (PASSED, PASS, "greedy:31", "new_table", "Passing with 29 brings a new table"),
        (KINGS, KNOCK, "greedy:31", "hand_improves_less", "ends the round with 10.0 on average instead of 30.0"),
        (("AS KS 7H", "QS 9D 8C", "keep"), PASS, "greedy", "weaker_hand", "Passing with only 21 loses"),
        (("AS KS 9S", None, None), 9, "greedy", "weaker_hand", "Keeping a hand of 30 loses"),
    ],
)
def test_the_reason_names_the_cause_that_was_built_in(typed, action, opponent, cause, words):
    (found, it, _), (_, again, _) = (mistake(typed, action, opponent, seed=seed) for seed in (0, 1))
    assert (it.cause, again.reason) == (cause, it.reason)  # the seed deals the cards that the seat cannot see
    assert words in it.reason
    assert it.reason in analysis_text(found)
    assert sum(loss.mean for loss in found.causes.values()) == pytest.approx(found.kinds["swap"].mean)


def test_the_figures_of_a_card_that_may_be_needed_are_true():
    _, it, record = mistake(KINGS, 9, "greedy:31")
    (answers, rewards), (_, better) = (counted(KINGS, record, move, "greedy:31") for move in (9, it.best_action))
    kings = np.mean([{card % 8 for card in after(*answer)} == {card_id("KS") % 8} for answer in answers])
    assert "lays down K♠" in it.reason and "three kings" in it.reason and 0.05 < kings < 0.5
    assert shares(it.reason) == pytest.approx([np.mean(better < 0), kings, np.mean(rewards < 0)], abs=0.025)


def test_the_figures_of_a_new_table_are_true():
    _, it, record = mistake(PASSED, PASS, "greedy:31")
    (answers, rewards), (_, better) = (counted(PASSED, record, move, "greedy:31") for move in (PASS, KNOCK))
    improves = np.mean([action < PASS for _, action in answers])  # greedy swaps only to raise its score
    assert shares(it.reason) == pytest.approx([np.mean(better < 0), improves, np.mean(rewards < 0)], abs=0.04)
