import re
from itertools import starmap

import numpy as np
import pytest

from recorded import one_round
from schwimmen_agents import load_player
from schwimmen_agents.evaluation.analysis.decisions import history_of, view_at
from schwimmen_agents.evaluation.analysis.judge import judge_of
from schwimmen_agents.evaluation.analysis.reasons import cause_of, reason
from schwimmen_env import KNOCK, PASS, SWAP_ALL, BatchEnv, decode, swap
from schwimmen_env.cards import card_id
from schwimmen_env.options import game_options
from schwimmen_env.records import Record
from schwimmen_env.state.position import read_position
from schwimmen_env.state.snapshot import score

OPTIONS = game_options(2, "standard", "round")
NINES = "9S 9D TD", "JS 8H QD", "keep, swap JS 9C, pass, swap 8H 9H"  # the opponent has taken two nines
HEARTS = "KS QS 7C", "AH 8D 7D", "keep, swap 8D KH, pass, swap 7D QH"
PASSED = "KS QS 9S", "7H 8D 7C", "keep, pass"


def position_record(typed, action, seed=0):
    """The seed deals the cards that the mover cannot see."""
    position = read_position(OPTIONS, *typed)
    cards, actions = position.history(seed)
    return Record(OPTIONS, "ab", position.dealer, [cards], [*actions, action])


def judged(record, opponent):
    """The cause and the reason of the last move's cost, and the best move."""
    history, _ = history_of([record], np.zeros(1, int))
    judge, row = judge_of("greedy", opponent, 1024, 0, False).thorough(1), len(record.actions) - 1
    [best], _, [outcomes] = judge.costs(record.options, history, np.array([row]))
    view, played = view_at(history, row), record.actions[-1]
    return cause_of(view, outcomes[played], outcomes[best])[0], reason(view, outcomes, best, played), best


def counted(typed, action, opponent, deals):
    """Deal the unseen cards at random, keep the deals that look the same, and play on after the action.

    Returns the opponent's observations after its answer, and the mover's rewards. It shares nothing with the judge.
    """
    record = position_record(typed, action)
    dealt, generator = read_position(OPTIONS, *typed).dealt, np.random.default_rng(0)
    known = [card for three in dealt for card in (*three, *[-1] * (3 - len(three)))]
    decks = np.tile(known + [-1] * (32 - len(known)), (deals, 1))
    decks[decks < 0] = generator.permuted(np.tile(np.setdiff1d(range(32), known), (deals, 1)), axis=1).ravel()
    batch, games, players = BatchEnv(deals, 2, episode="round", seed=0), np.arange(deals), ["greedy", opponent]
    step = batch.reset(decks=decks[:, None], dealers=np.full(deals, record.dealer))
    for game, made in record.replay():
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
    if action < SWAP_ALL:
        return {*view.hand, view.table[action % 3]} - {view.hand[action // 3]}
    return set(view.table if action == SWAP_ALL else view.hand)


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
        (("AS KS 7H", "QS 9D 8C", "keep"), PASS, "greedy", "weaker_hand", "Passing with only 21 loses"),
        (("AS KS 9S", None, None), SWAP_ALL, "greedy", "weaker_hand", "Keeping a hand of 30 loses"),
    ],
)
def test_the_reason_names_the_cause_that_was_built_in(typed, action, opponent, cause, words):
    found, again = (judged(position_record(typed, action, seed), opponent) for seed in (0, 1))
    assert found == again
    assert found[0] == cause
    assert words in found[1]


def test_a_gain_and_a_loss_of_one_kind_get_the_same_cause():
    history, _ = history_of([position_record(("KS QS JS", "7H 8D 7C", "keep"), PASS)], np.zeros(1, int))
    judge, view = judge_of("greedy", "greedy:31", 256, 0, False), view_at(history, 1)
    [outcomes] = judge.outcomes(OPTIONS, history, np.array([1]), np.ones((1, 12), bool))
    for worse, better in ((PASS, KNOCK), (KNOCK, PASS)):
        assert cause_of(view, outcomes[worse], outcomes[better])[0] == "opponent_improves"


def test_a_safe_move_may_still_spare_an_opponent():
    # Both opponents show their hands. With 8♥ the next one would tie with the knocker, and both would lose.
    moves = [PASS, SWAP_ALL, SWAP_ALL, PASS, PASS, KNOCK, swap(0, 0)]
    record = one_round("9C KS AS  7S 8D TD  8H 7D 9D  7C 8S TH", moves, seats=3, episode="round")
    cause, words, _ = judged(record, "greedy")
    assert cause == "opponent_spared"
    assert "spares the player 2 turns later (who loses 0% of the time instead of 100%)" in words


def test_the_card_that_a_better_move_waits_for_is_named():
    # The opponent has shown 8♣ 9♣ A♦, and will lay down A♦ for a club. The mover breaks up its aces for 26.
    moves = [PASS, SWAP_ALL, swap(2, 2)]
    record = one_round("7S AS AH  QC KC 8S  8C 9C AD", moves, episode="round")
    cause, words, _ = judged(record, "greedy:31")
    assert cause == "hand_improves_less"
    assert "later gets A♦ (100% of the time, for three aces)" in words
    assert "makes 26, ends the round with 26.0 on average instead of 32.0" in words


def test_the_figures_of_a_card_that_may_be_needed_are_true():
    typed, action = ("KS QS AH", "7S 8C 8D", "keep, swap 8C KH"), swap(2, 1)
    _, words, best = judged(position_record(typed, action), "greedy")
    (answers, rewards), (_, better) = (counted(typed, move, "greedy", 8_000) for move in (action, best))
    made = np.mean([score(hand) == 31 and card_id("AH") in hand for hand in starmap(after, answers)])
    assert re.search(r"lays down A♥ \(the opponent takes it \d+% of the time, for 31\)", words) and 0.2 < made < 0.8
    assert shares(words) == pytest.approx([np.mean(better < 0), made, np.mean(rewards < 0)], abs=0.03)
    ties = [int(figure) / 100 for figure in re.findall(r"ties: (\d+)%", words)]
    assert ties[0] == pytest.approx(np.mean(better == 0), abs=0.03)


def test_the_figures_of_a_new_table_are_true():
    _, words, best = judged(position_record(PASSED, PASS), "greedy:31")
    (answers, rewards), (_, better) = (counted(PASSED, move, "greedy:31", 6_000) for move in (PASS, best))
    improves = np.mean([action < PASS for _, action in answers])  # greedy swaps only to raise its score
    assert shares(words) == pytest.approx([np.mean(better < 0), improves, np.mean(rewards < 0)], abs=0.04)
