import asyncio
import contextvars
import json
import multiprocessing
import re
import signal
import threading

import numpy as np
import pytest

from positions import choice, position, positions
from schwimmen_agents import evaluate
from schwimmen_agents.cli import main
from schwimmen_agents.interrupts import on_interrupt
from schwimmen_agents.players.external.text import AnswerCounts, TextPlayer
from schwimmen_env import KNOCK, PASS, SWAP_ALL, InputError, decode
from schwimmen_env.options import game_options
from schwimmen_env.records import to_arrays
from schwimmen_env.render.moves import action_text
from schwimmen_env.state.position import read_position

pytestmark = pytest.mark.filterwarnings("ignore:player .* (passes where|will ask again)")

HANDS, TABLE = ["AS KS 7H", "7C 7D 9H"], "QS 9D 8C"


def first_turn(**options):
    return position(HANDS, TABLE, 1, ["keep"], **options)


def prompt_for(observations, masks):
    prompts = []
    TextPlayer(lambda prompt: prompts.append(prompt) or "pass").act(observations, masks)
    return prompts[0]


@pytest.mark.parametrize(
    ("answer", "move"),
    [
        ("7h qs", "swap 7H QS"),
        ("I could knock or pass.\nBut 31 is there.\n\n**Final answer:** Swap 7♥️ for Q♠️.\n", "swap 7H QS"),
        ("```\nQ♠ 7♥\n```", "swap 7H QS"),
        ('Move: "Knock!"', "knock"),
        ("swap all", "swap all"),
        ("Your move: knock", "knock"),
        ("two cards to swap: 7♥ Q♠", "swap 7H QS"),
        (r"The best move is $\boxed{7♥ Q♠}$.", "swap 7H QS"),
        ("\\[\n\\boxed{\\text{Swap } 7\\heartsuit \\text{ for } Q\\spadesuit}\n\\]", "swap 7H QS"),
        ("I have 21. <answer>all</answer>", "swap all"),
        ("<answer>\nall\n</answer>", "swap all"),
        ("<think></think>all", "swap all"),
        ("<think>\nknock\n</think>\n\nall", "swap all"),
    ],
)
def test_the_last_line_is_read_as_the_terminal_reads_it(answer, move):
    player = TextPlayer(lambda prompt: answer)
    assert choice(player, *first_turn()) == move
    assert player.counts == AnswerCounts(decisions=1)


def test_the_prompts_own_words_are_moves():
    dealing = position(HANDS, TABLE, 0, [])
    after_a_move = position(HANDS, TABLE, 1, ["keep", "pass"], rules="pagat")
    for seen, actions in ((dealing, [PASS, SWAP_ALL]), (after_a_move, [KNOCK, PASS])):
        offered = re.search(r"Your move: (.*), or (.*)\.", prompt_for(*seen)).groups()
        for words, action in zip(offered, actions, strict=True):
            player = TextPlayer(lambda prompt, words=words: words)
            assert (player.act(*seen).tolist(), player.counts.unreadable) == ([action], 0)


CUT_OFF = ["<think>\nK", "<think>\nI could\nknock", "<think>\nknock</think>", "My hand has\nK"]


@pytest.mark.parametrize(
    "answer",
    ["", None, "do not knock", "knock or pass", "7C QS", "help", "11", pytest.param("x" * 10**6, id="long"), *CUT_OFF],
)
def test_an_unreadable_answer_is_asked_again_then_passes_and_is_counted(answer):
    player = TextPlayer(lambda prompt: answer, name="model")
    with pytest.warns(UserWarning, match="player 'model' passes where its answer cannot be read"):
        assert player.act(*first_turn()).tolist() == [PASS]
    assert player.counts == AnswerCounts(decisions=1, unreadable=2, forced_passes=1)
    first, second = player.examples
    assert second.prompt.startswith(first.prompt)
    assert second.prompt.endswith(first.reason)
    assert len(second.prompt) < len(first.prompt) + 500


def test_an_illegal_move_is_put_right_after_the_reason_was_given():
    player = TextPlayer(lambda prompt: "knock" if "do not allow swapping all" in prompt else "all")
    assert choice(player, *first_turn(rules="french")) == "knock"
    assert player.counts == AnswerCounts(decisions=1, unreadable=1)


def test_the_prompt_has_the_rules_and_the_seats_view_and_no_hidden_card():
    options = game_options(3, "pagat", "match")
    typed = read_position(options, "AS KS 7H", TABLE, "take, pass, swap 8C AH, knock, swap 9D JD")
    prompts = {prompt_for(*(part[None] for part in typed.game(seed).observe(0))) for seed in range(3)}
    (prompt,) = prompts
    assert "After your move you may knock" in prompt
    assert prompt.split("\n\n", 2)[2].splitlines() == [
        "Your hand: K♠ A♠ 7♥ (score 21)",
        "Table: 8♣ Q♠ 9♦",
        "The dealer took the middle. Circuits of turns completed: 1. Passes in a row: 0.",
        "Player 1 has knocked: this is your last turn.",
        "The seats, in the order of play:",
        "- You: tokens: 3; latest turns, oldest first: passed; left lying: Q♠ A♥ J♦.",
        "- Player 1: tokens: 3; latest turns, oldest first: swapped (laid 8♣, took A♥); seen to hold: A♥; "
        "laid down: 8♣; left lying: Q♠ J♦.",
        "- Player 2 (dealer): tokens: 3; latest turns, oldest first: swapped (laid 9♦, took J♦); seen to hold: J♦; "
        "laid down: Q♠ A♥ 9♦ J♦; left lying: 8♣.",
        "",
        "Your move: two cards to swap (as in K♠ 8♣), all, pass.",
        "End your answer with a line that holds only the move.",
    ]


@pytest.mark.parametrize(("seats", "rules"), [(2, "mini"), (4, "pagat"), (9, "standard")])
def test_every_move_can_be_answered_and_reaches_its_own_game(seats, rules):
    observations, masks = positions(seats, rules, games=2, steps=30)
    wanted = (np.random.default_rng(0).random(masks.shape) * masks).argmax(axis=1)
    views = [decode(row) for row in observations]
    answers = {}
    for row, (view, action) in enumerate(zip(views, wanted, strict=True)):
        prompt = prompt_for(observations[[row]], masks[[row]])
        wanted[row] = answers.setdefault(prompt, (action, action_text(action, view.hand, view.table)))[0]
    player = TextPlayer(lambda prompt: answers[prompt][1])
    assert np.array_equal(player.act(observations, masks), wanted)
    assert player.counts == AnswerCounts(decisions=len(wanted))


def test_as_many_games_as_there_are_workers_are_asked_at_once():
    barrier, threads = threading.Barrier(4, timeout=30), set()

    def ask(prompt):
        threads.add(threading.get_ident())
        barrier.wait()
        return "pass"

    TextPlayer(ask, workers=4).act(*positions(games=12, steps=1))
    assert len(threads) == 4
    threads.clear()
    barrier = threading.Barrier(1)
    TextPlayer(ask, workers=1).act(*positions(games=2, steps=1))
    assert threads == {threading.get_ident()}


def test_an_async_function_is_asked_several_times_at_once_in_one_loop():
    barrier = asyncio.Barrier(3)

    async def ask(prompt):
        await asyncio.wait_for(barrier.wait(), 30)
        return "take"

    player = TextPlayer(ask, workers=3)
    for _ in range(2):
        assert player.act(*positions(games=3, steps=1)).tolist() == [9] * 3


async def knocks(prompt):
    return "knock"


@pytest.mark.filterwarnings("ignore:.*fork")
def test_an_async_function_answers_in_a_forked_process():
    player, seen = TextPlayer(knocks, workers=1), first_turn()
    player.act(*seen)
    child = multiprocessing.get_context("fork").Process(target=player.act, args=seen, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0


def test_in_a_notebook_an_async_function_plays_and_a_client_of_its_loop_is_explained():
    async def cell():
        assert TextPlayer(knocks).act(*first_turn()).tolist() == [KNOCK]
        reader = asyncio.StreamReader()
        with pytest.raises(InputError, match="Create the client inside ask"):
            TextPlayer(lambda prompt: reader.readline()).act(*first_turn())

    asyncio.run(cell())


@pytest.mark.parametrize("is_async", [False, True])
def test_ask_sees_the_callers_context_variables(is_async):
    model = contextvars.ContextVar("model", default="pass")

    async def ask(prompt):
        return model.get()

    model.set("knock")
    assert TextPlayer(ask if is_async else lambda prompt: model.get()).act(*first_turn()).tolist() == [KNOCK]


def test_after_a_passing_error_only_that_prompt_is_sent_again():
    asked = []

    def ask(prompt):
        asked.append(prompt)
        if len(asked) in (2, 3):
            raise ConnectionError("overloaded")
        return "take"

    player = TextPlayer(ask, workers=1, pauses=(0, 0))
    with pytest.warns(UserWarning, match="will ask again after ConnectionError"):
        assert player.act(*positions(games=3, steps=1)).tolist() == [SWAP_ALL] * 3
    assert len(asked) == 5 and asked[1] == asked[2] == asked[3]
    assert player.counts == AnswerCounts(decisions=3)


@pytest.mark.parametrize(("error", "calls"), [(ConnectionError, 3), (NameError, 1)])
def test_a_lasting_error_or_a_bug_in_ask_names_the_player(error, calls):
    asked = []

    def ask(prompt):
        asked.append(prompt)
        raise error("no luck")

    with pytest.raises(InputError, match=f"player 'model' failed: {error.__name__}: no luck"):
        evaluate(TextPlayer(ask, "model", workers=1, pauses=(0, 0)), "greedy", games=200)
    assert len(asked) == calls


@pytest.mark.parametrize("error", [ConnectionError, KeyboardInterrupt])
def test_after_an_error_or_ctrl_c_no_new_prompt_is_sent_not_even_a_retry(error, monkeypatch):
    player, asked, both_sent = TextPlayer(str, workers=2, pauses=()), [], threading.Barrier(2, timeout=30)
    stops, decide = [], player._decide
    monkeypatch.setattr(player, "_decide", lambda *game: stops.append(game[-1]) or decide(*game))

    def ask(prompt):
        asked.append(prompt)
        if len(asked) <= 2 and both_sent.wait() == 0:
            if error is ConnectionError:
                raise error
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        stops[0].wait(1)
        return "unreadable"

    player.ask = ask
    with pytest.raises(error), on_interrupt():  # a shell's background job ignores SIGINT
        player.act(*positions(games=4, steps=1))
    assert len(asked) == 2


def test_mistakes_in_its_use_are_named():
    with pytest.raises(InputError, match="ask must be a function"):
        TextPlayer("some-model")
    with pytest.raises(InputError, match="workers must be a whole number"):
        TextPlayer(str, workers=0)
    with pytest.raises(InputError, match="the answer's text, not a dict"):
        TextPlayer(lambda prompt: {"text": "pass"}).act(*first_turn())


def test_with_its_own_prompt_it_scores_as_the_rule_that_answers():
    class Knocker:
        def act(self, observations, masks):
            is_high = np.array([decode(row).score > 17 for row in observations])
            return np.where(is_high & (masks[:, KNOCK] == 1), KNOCK, PASS)

    def ask(prompt):
        return "knock" if re.fullmatch(r"(1[89]|[23]\d)\S* True", prompt) else "pass"

    player = TextPlayer(ask, prompt=lambda view, legal: f"{view.score:g} {KNOCK in legal}")
    assert evaluate(player, "greedy", games=60).mean == evaluate(Knocker(), "greedy", games=60).mean


def test_eval_reports_the_unreadable_answers_of_its_own_games(tmp_path, capsys):
    (tmp_path / "mumbler.py").write_text(
        "from schwimmen_agents.players.external.text import TextPlayer\nplayer = TextPlayer(lambda prompt: 'hm')\n"
    )
    name, records = f"{tmp_path / 'mumbler.py'}:player", tmp_path / "games.jsonl"
    command = ["eval", name, "greedy", "--games", "10", "--record", str(records)]
    main(command)
    printed = " ".join(capsys.readouterr().out.split())
    main([*command, "--json"])
    played = to_arrays(records)
    count = np.count_nonzero(played.players == played.names.index(name))
    expected = {"decisions": count, "unreadable": 2 * count, "forced_passes": count}
    assert json.loads(capsys.readouterr().out)["answers"] == {name: expected}
    assert f"unreadable answers: {2 * count}; decisions played as a pass for that: {count} of {count}." in printed
