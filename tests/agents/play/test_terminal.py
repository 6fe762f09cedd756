import io
import re
import signal
import sys
from itertools import accumulate

import pytest

from recorded import FIXTURE, deck, one_round, saved
from schwimmen_agents.cli import main
from schwimmen_agents.play import session
from schwimmen_agents.play.terminal import game as terminal
from schwimmen_env import KNOCK, PASS, SWAP_ALL, InputError, decode, swap
from schwimmen_env.records import read_records
from schwimmen_env.render.typed import typed_action
from schwimmen_env.state.game import Game

PLAY = ["play", "greedy", "--coach", "greedy", "--seed", "1", "--no-review"]
PASSES = "pass\n" * 500
TOP = "7D TH 8C  7S 8D 9H  JH AS 9C"  # the dealer holds 8♣ 10♥ 7♦, and the table is 9♣ A♠ J♥


def typed(line, actions=(PASS, PASS), rules="standard"):
    *_, (game, _) = one_round(TOP, actions, rules=rules).replay()
    return typed_action(line, decode(game.observe(0)[0]), game.legal_actions())


@pytest.mark.parametrize(
    ("lines", "action"),
    [
        (["7d jh", "7D JH", "jh 7d", "swap 7d for jh", "7d,jh", "7djh", " 7♦  J♥ \r\n", "7d -> jh"], swap(2, 2)),
        (["10♥ a♠", "th as", "10H AS", "10♥\ufe0f A♠\ufe0f"], swap(1, 1)),
        (["all", "ALL", "swap all"], SWAP_ALL),
        (["pass", "Pass", "p"], PASS),
        (["knock", "KNOCK", "k"], KNOCK),
    ],
)
def test_moves_as_people_type_them(lines, action):
    assert [typed(line) for line in lines] == [action] * len(lines)


def test_the_other_two_decisions():
    assert [typed(line, ()) for line in ("keep", "pass", "take the middle", "all")] == [PASS, PASS, SWAP_ALL, SWAP_ALL]
    assert [typed(line, [PASS] * 4, "pagat") for line in ("knock", "yes", "pass", "no")] == [KNOCK, KNOCK, PASS, PASS]


@pytest.mark.parametrize(
    ("line", "actions", "rules", "explanation"),
    [
        ("knok", [PASS, PASS], "standard", "Did you mean 'knock'"),
        ("7x jh", [PASS, PASS], "standard", "'7x' is not a card"),
        ("7d", [PASS, PASS], "standard", "two cards to swap"),
        ("ad jh", [PASS, PASS], "standard", "A♦ is not in your hand, which is 8♣ 10♥ 7♦"),
        ("7d 8c", [PASS, PASS], "standard", "8♣ is not on the table"),
        ("7d jh", [], "standard", "keep your hand, or take"),
        ("all", [PASS, PASS], "french", "do not allow swapping all"),
        ("knock", [PASS, KNOCK], "standard", "knocked already"),
        ("knock", [PASS] * 3, "pagat", "after your move"),
        ("knock", [PASS, PASS], {"first_turn_knock": False}, "first turn"),
    ],
)
def test_a_mistake_is_explained(line, actions, rules, explanation):
    with pytest.raises(InputError, match=explanation):
        typed(line, actions, rules)


@pytest.fixture
def run(monkeypatch, capsys):
    def run(arguments, keys="", status=0, keyboard=False):
        monkeypatch.setattr(sys, "stdin", io.StringIO(keys) if isinstance(keys, str) else keys)
        for stream in (sys.stdin, sys.stdout):
            monkeypatch.setattr(stream, "isatty", lambda: keyboard)
        assert main(list(map(str, arguments))) == status
        return "".join(capsys.readouterr())

    for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(terminal, "_SECONDS_PER_MOVE", 0)
    return run


@pytest.mark.parametrize(("seats", "rules"), [(2, "mini"), (4, "pagat"), (9, "french")])
def test_a_whole_match_through_a_pipe(run, tmp_path, seats, rules):
    output = run([*PLAY, "--players", seats, "--rules", rules, "--record", tmp_path / "mine.jsonl"], PASSES)
    [record] = read_records(tmp_path / "mine.jsonl")
    assert record.players == ("person", *["greedy"] * (seats - 1))
    assert max(record.returns) == 1
    assert output.count("\nShowdown\n") == len(record.decks)
    assert output.count("won the match.") == 1
    assert "\x1b" not in output


def test_the_champion_is_the_default_opponent_and_coach(run):
    output = run(["play"], "hint\n")
    assert "champion  [" in output
    assert "Coach: the best move is " in output


def test_the_coach_names_what_a_move_cost(run, monkeypatch):
    def coach(top, keys, *flags):
        monkeypatch.setattr(session, "Game", lambda options, seed, **_: Game(options, 0, 0, [deck(top)]))
        output = run(["play", "greedy", "--episode", "round", *flags], keys)
        assert "Showdown" in output
        return re.findall(r"^Coach.*(?:\n  .*)*", output, re.MULTILINE)

    top = "7C KS AS  QD KD 9D  QS 8H 8C"  # greedy knocks at once
    assert coach(top, "keep\n7c qs\n") == coach(top, "keep\npass\n", "--no-review") == []
    assert coach(top, "keep\npass\n") == [
        "Coach: with 7♣ K♠ A♠ at the table 8♣ Q♠ 8♥, pass cost 1.00. Best: 7♣ for Q♠.\n"
        "  Swapping 7♣ for Q♠ makes 31 and loses 0% of the time. Passing with only 21\n  loses 100% of the time."
    ]


def test_a_replay_can_begin_at_a_move(run):
    whole, later = (run(["replay", FIXTURE, "--game", 1, "--round", 1, *flags]) for flags in ([], ["--after", 2]))
    assert whole.endswith(later)
    assert whole.count("  table ") + whole.count("  middle ") == later.count("  table ") + 2
    assert "--after must be" in run(["replay", FIXTURE, "--after", 999], status=2)


def test_hint_help_and_a_typo_cost_no_turn(run):
    output = run(PLAY, "hint\nhelp\nrules\npss\n\n[bold]\npass\n")
    for expected in ("the best move is", "ask the coach", "Feuer", "Did you mean 'pass'", "'[bold]' is not a move"):
        assert expected in output
    assert output.count("You passed.") + output.count("You kept the hand.") == 1
    assert output.endswith("You left the table.\n")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_finished_rounds_and_the_earlier_games(run, tmp_path, stop):
    class Interrupted(io.StringIO):
        def readline(self, size):
            return super().readline(size) or signal.raise_signal(stop)

    path = tmp_path / "mine.jsonl"
    path.write_text(FIXTURE.read_text())
    output = run([*PLAY, "--record", path], Interrupted("pass\n" * 8), status=130)
    *earlier, mine = read_records(path)
    assert earlier == list(read_records(FIXTURE))
    assert (len(mine.decks), mine.returns) == (output.count("\nShowdown\n"), None)


def test_each_round_is_in_the_file_before_the_next_question(run, tmp_path):
    class Killable(io.StringIO):
        def readline(self, size):
            on_disk.append([len(game.decks) for game in read_records(path)] if path.exists() else [0])
            return super().readline(size)

    path, on_disk = tmp_path / "mine.jsonl", []
    *before_questions, _ = (
        run([*PLAY, "--record", path], Killable("pass\n" * 12)).replace("> \n", "> pass").split("> pass")
    )
    assert on_disk == [[shown] for shown in accumulate(part.count("\nShowdown\n") for part in before_questions)]
    assert on_disk[-1] > [1]


def test_no_output_replaces_an_input(run, short_game, tmp_path):
    (rules := tmp_path / "rules.toml").touch()
    before = short_game.read_bytes()
    assert "reads or writes that file" in run(["replay", short_game, "--gif", short_game], status=2)
    assert "reads or writes that file" in run([*PLAY, "--rules", rules, "--record", rules], PASSES, status=2)
    assert (short_game.read_bytes(), rules.read_bytes()) == (before, b"")


def test_a_gif_replaces_a_gif_and_no_other_file(run, short_game, tmp_path):
    (other := tmp_path / "other.jsonl").write_bytes(FIXTURE.read_bytes())
    assert "no GIF" in run(["replay", short_game, "--gif", other], status=2)
    assert other.read_bytes() == FIXTURE.read_bytes()
    (gif := tmp_path / "game.gif").write_bytes(b"GIF89a")
    assert "Saved 5 frames" in run(["replay", short_game, "--gif", gif])
    assert gif.stat().st_size > 1000


def test_colour_is_for_terminals_without_no_color(run, monkeypatch):
    assert "\x1b[" in run(PLAY, "quit\n", keyboard=True)
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in run(PLAY, "quit\n", keyboard=True)


def test_an_ascii_terminal_gets_letters_for_suits(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\xff\n"), "utf-8"))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(PLAY) == 0
    before_the_typo = sys.stdout.buffer.getvalue().decode().partition("\n> ?")[0]
    assert "[###]" in before_the_typo
    assert "?" not in before_the_typo


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["play", "gredy"], "Did you mean 'greedy'"),
        (["play", "greedy", "random", "--players", 2], "2 players are named"),
        ([*PLAY, "--players", 10], "from 2 to 9"),
        ([*PLAY, "--record", "no/such/folder.jsonl"], "cannot write"),
        (["play", "--web", "--port", 70000], "the port must be"),
        (["replay", "missing.jsonl"], "cannot read missing.jsonl"),
        (["replay", FIXTURE, "--game", 7], "no whole game 7"),
        (["replay", FIXTURE, "--seat", 3], "the seat must be"),
        (["replay", FIXTURE, "--round", 0], "the round must be"),
        (["replay", FIXTURE, "--check", "--web"], "choose one"),
        (["replay", FIXTURE, "--web", "--port", 0, "--coach", "greedy", "--after", 999], "--after must be"),
        *(
            (["replay", FIXTURE, "--check", flag, 0], f"{flag} does not go")
            for flag in ("--round", "--seat", "--after")
        ),
        (["replay", FIXTURE, "--check", "--coach", "greedy"], "--coach does not go with --check"),
        (["replay", FIXTURE, "--gif", "a.gif", "--coach", "greedy"], "--coach does not go with --gif"),
        (["replay", FIXTURE, "--gif", "a.gif", "--after", 0], "--after does not go with --gif"),
        (["replay", FIXTURE, "--port", 0], "--port goes with --web"),
        ([*PLAY, "--port", 8031], "--port goes with --web"),
        ([*PLAY, "--web"], "--no-review is for the terminal"),
        (["play", "--web", "--record", "a.jsonl"], "--record is for the terminal"),
        (["play", "--watch", "--coach", "greedy"], "--coach does not go with --watch"),
        (["play", "--watch", "--no-review"], "--no-review does not go with --watch"),
        (["play", "greedy", "--coach", "gredy"], "Did you mean 'greedy'"),
    ],
)
def test_a_bad_command_gets_one_line(run, arguments, cause):
    output = run(arguments, status=2)
    assert cause in output
    assert output.count("\n") == 1


def test_a_file_that_is_no_record_is_not_played_into(run, tmp_path):
    (tmp_path / "notes.txt").write_text("my notes")
    assert "not a JSON record" in run([*PLAY, "--record", tmp_path / "notes.txt"], PASSES, status=2)
    assert (tmp_path / "notes.txt").read_text() == "my notes"


def test_watching_players_shows_their_probabilities(run):
    output = run(["play", "--watch", "greedy", "random", "--episode", "round", "--seed", 1])
    assert "greedy would play" in output and "random would play" in output
    assert "░" not in output


@pytest.fixture
def short_game(tmp_path):
    return saved(tmp_path / "short.jsonl", one_round(TOP, [PASS, swap(0, 0), KNOCK, PASS]))


def test_a_replay_is_open_or_from_one_seat(run, short_game):
    before_the_showdown, after = run(["replay", short_game, "--seat", 0, "--coach", "greedy"]).split("Showdown")
    assert "Bob swapped 7♠ for 9♣." in before_the_showdown
    assert "8♦" not in before_the_showdown and "8♦" in after
    assert before_the_showdown.count("would play") == 2
    assert "8♦" in run(["replay", short_game]).split("Showdown")[0]


def test_a_replay_steps_back_and_forth_at_a_keyboard(run, short_game):
    output = run(["replay", short_game], "\n\nb\ns\nq\n", keyboard=True)
    assert re.findall(r"(?:At the|After move) (\w+)\.  Enter", output) == ["deal", "1", "2", "1", "4"]


def test_a_replay_checks_the_whole_file(run, tmp_path):
    assert run(["replay", FIXTURE, "--check"]) == "Checked against the rules: 6 game(s), all sound.\n"
    path = tmp_path / "games.jsonl"
    path.write_text(FIXTURE.read_text()[:-20])
    output = run(["replay", path, "--check"])
    assert "5 game(s)" in output and f"warning: {path} is cut off in line 6" in output
    path.write_text(FIXTURE.read_text().replace('"reward":"lives"', '"reward":"win"'))
    assert "line 3: the moves give the returns" in run(["replay", path], status=2)
