import base64
import csv
import errno
import io
import json
import os
import re
import shutil
import sys
from html.parser import HTMLParser
from pathlib import Path
from unittest.mock import Mock
from xml.etree import ElementTree

import pytest

from recorded import FIXTURE
from schwimmen_agents import TextPlayer, evaluate, load_player
from schwimmen_agents.cli import main
from schwimmen_agents.evaluation import mixed_table, tournament
from schwimmen_agents.evaluation.output import result_text, write_csv, write_report
from schwimmen_agents.nn.checkpoints import checkpoint_path, save_network
from schwimmen_agents.reporting import progress
from schwimmen_agents.reporting.page import write_page
from schwimmen_agents.stats import ratings
from schwimmen_env.records import read_records, to_arrays

NAMES = ['<script>alert("x")</script>', '=1+1,"$\\frac{$"', "\x1b[2J[red]a\nb"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(ratings, "_RESAMPLES", 50)


def printed(capsys, command):
    assert main(command.split()) == 0
    out = capsys.readouterr().out
    return json.loads(out) if "--json" in command else out


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data)


def test_a_duel_prints_what_the_function_returns(capsys):
    command = "eval counter greedy --games 999 --seed 3 --players 3 --rules french --episode match --reward lives"
    duel = evaluate("counter", "greedy", 3, "french", "match", 999, 3, "lives")
    answer = printed(capsys, f"{command} --json")
    assert [answer[key] for key in ("mean", "low", "high", "games")] == [duel.mean, duel.low, duel.high, 999]
    assert f"{duel.mean:+.4f}  {duel.low:+.4f} to {duel.high:+.4f}" in printed(capsys, command)


def test_the_verdict_follows_the_interval(capsys):
    assert "greedy is better." in printed(capsys, "eval random --games 200")
    assert "do not show a difference" in printed(capsys, "eval greedy:25 greedy --games 200")


def test_the_options_reach_the_arena(capsys, tmp_path):
    flags = "--precision 0.05 --control-variate --baseline greedy:27 --habits --record games.jsonl --json"
    answer = printed(capsys, f"eval counter greedy {flags}")
    assert (answer["baselines"], list(answer["habits"])) == (["greedy:27"], ["counter", "greedy"])
    assert answer["high"] - answer["low"] < 0.11
    assert len((tmp_path / "games.jsonl").read_text().splitlines()) == answer["games"]


def test_three_players_make_a_tournament_or_a_mixed_table(capsys, tmp_path):
    answer = printed(capsys, "eval random greedy counter --games 400 --json --csv out.csv")
    with (tmp_path / "out.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["measure"] for row in rows] == ["return"] * 6 + ["rating"] * 3
    for row, figure in zip(rows, answer["scores"] + answer["ratings"], strict=True):
        assert (row["player"], float(row["mean"]), float(row["low"])) == (
            figure["player"],
            figure["mean"],
            figure["low"],
        )
    mixed = printed(capsys, "eval random greedy counter --games 400 --json --mixed")
    assert (mixed["kind"], mixed["num_players"], len(mixed["scores"])) == ("mixed_table", 3, 3)


def test_a_run_folder_alone_is_a_tournament_of_its_checkpoints(capsys, tmp_path):
    paths = [checkpoint_path("run", steps) for steps in (5, 10)]
    paths[0].parent.mkdir(parents=True)
    for path in paths:
        save_network(path, load_player("champion").weights, {})
    assert printed(capsys, "eval run --games 10 --json")["players"] == [*map(str, paths), "random"]
    assert len(printed(capsys, "eval run greedy --checkpoints --games 10 --json")["players"]) == 4
    assert printed(capsys, "eval run greedy --games 10 --json")["player"] == "run"


def test_a_report_has_the_figures_and_plots_and_needs_no_other_file(capsys, tmp_path):
    answer = printed(capsys, "eval counter greedy --games 400 --json --report page.html")
    page = Page(tmp_path / "page.html")
    assert f"{answer['mean']:+.4f}" in page.text
    assert len(page.sources) == 10
    for source in page.sources:
        head, _, data = source.partition(",")
        assert head == "data:image/svg+xml;base64"
        assert ElementTree.fromstring(base64.b64decode(data)).tag.endswith("svg")


@pytest.mark.parametrize("contest", [tournament, mixed_table])
def test_names_stay_text_everywhere(contest, tmp_path):
    result = contest(dict.fromkeys(NAMES, "greedy"), games=6, habits=contest is mixed_table)
    write_report(result, "page.html")
    write_csv(result, "out.csv")
    page = Page(tmp_path / "page.html")
    assert "script" not in page.tags
    assert set(NAMES[:2]) <= set(page.text)
    with (tmp_path / "out.csv").open(newline="") as stream:
        assert {NAMES[0], f"'{NAMES[1]}"} <= {row["player"] for row in csv.DictReader(stream)}
    assert r"\x1b[2J[red]a\nb" in result_text(result)
    assert "\x1b" not in result_text(result)


def test_a_players_prints_and_the_progress_go_to_standard_error(capsys, tmp_path, monkeypatch):
    (tmp_path / "chatty.py").write_text("from schwimmen_env import GreedyPlayer\nprint('hello')")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    assert main(["eval", "chatty:GreedyPlayer", "random", "--games", "10", "--json"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["games"] == 10
    assert re.search(r"hello\n +\d+% +\d+ of 10 games", err)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("eval gredy random", "'gredy'"),
        ("eval greedy missing.zip", "'missing.zip': there is no such file"),
        ("eval .", "no run folder"),
        ("eval greedy random --games 0", "games must be"),
        ("eval greedy random --mixed --players 3", "each of the 3 seats"),
        ("eval greedy random --shuffle-seats", "goes with --mixed"),
        ("eval greedy random --csv nowhere/out.csv", "folder is missing"),
        ("eval greedy random --report .", "not a file"),
        ("eval greedy random --csv same --report same", "already"),
        ("exploit gredy", "'gredy'"),
        ("exploit greedy --games 0", "games must be"),
    ],
)
def test_a_mistake_gets_one_line_and_no_score(command, cause, capsys, tmp_path):
    assert main(command.split()) == 2
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 1)
    assert cause in err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("control_variate", [False, True])
def test_the_illegal_moves_of_a_policy_without_masks_are_counted(control_variate):
    from stable_baselines3 import PPO

    from sb3_models import make_env

    model = PPO("MlpPolicy", make_env(), seed=0)
    model.policy.action_net.bias.data[0] = 50  # always a single swap, which only the dealer's choice forbids
    duel = evaluate(model, "random", games=40, record="games.jsonl", control_variate=control_variate)
    games = to_arrays("games.jsonl")
    forbidden = 1 - games.action_masks[games.players == games.names.index(duel.player), 0].mean()
    assert duel.to_dict()["illegal"] == {duel.player: pytest.approx(forbidden)} and forbidden > 0
    assert f"{forbidden:.1%} of its moves were illegal" in result_text(duel)


@pytest.mark.parametrize(("player", "output"), [("run", "run/config.json"), ("bot:GreedyPlayer", "bot.py")])
def test_no_output_replaces_a_players_file(capsys, tmp_path, player, output):
    shutil.copytree(Path(__file__).parents[2] / "fixtures/release-1/run", tmp_path / "run")
    (tmp_path / "bot.py").write_text("from schwimmen_env import GreedyPlayer")
    before = (tmp_path / output).read_bytes()
    assert main(["eval", player, "greedy", "--games", "10", "--csv", output]) == 2
    assert "reads or writes that file already" in capsys.readouterr().err
    assert (tmp_path / output).read_bytes() == before
    assert [main(["eval", player, "greedy", "--games", "10", "--csv", "run/scores.csv"]) for _ in "12"] == [0, 0]


def test_a_name_that_the_output_cannot_spell_is_escaped(tmp_path, monkeypatch):
    (tmp_path / "lauf-ł.py").write_text("from schwimmen_env import GreedyPlayer")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252", write_through=True))
    assert main(["eval", "lauf-ł.py:GreedyPlayer", "random", "--games", "10"]) == 0
    assert rb"lauf-\u0142" in written.getvalue()


def test_a_record_keeps_other_games_and_holds_its_own_once():
    shutil.copy(FIXTURE, "games.jsonl")
    for player in ("greedy", "counter", "counter"):
        assert main(["eval", player, "random", "--games", "4", "--record", "games.jsonl"]) == 0
    games = list(read_records("games.jsonl"))
    assert games[:6] == list(read_records(FIXTURE))
    assert [min(game.players) for game in games[6:]] == ["greedy"] * 4 + ["counter"] * 4


@pytest.mark.parametrize("flag", ["--csv", "--report", "--record"])
@pytest.mark.parametrize("other", ["run/resume.safetensors", "bench/summary.csv", "duel.json", "page.html"])
def test_no_output_replaces_a_file_of_another_kind(capsys, flag, other):
    if other == "page.html":
        write_page("file", "benchmark", [])
    else:
        shutil.copy(FIXTURE.parent / "release-1" / other, "file")
    before = Path("file").read_bytes()
    assert main(["eval", "greedy", "random", "--games", "10", flag, "file"]) == 2
    assert (capsys.readouterr().out, Path("file").read_bytes()) == ("", before)


def test_an_output_replaces_one_of_its_own_kind():
    shutil.copy(FIXTURE.parent / "release-2/duel.csv", "out.csv")
    write_report(evaluate("greedy", "random", games=2), "page.html")
    assert main(["eval", "counter", "counter", "--games", "2", "--csv", "out.csv", "--report", "page.html"]) == 0
    assert "counter" in Path("out.csv").read_text() and "counter" in Page(Path("page.html")).text


FAILING = """
import os, signal
from schwimmen_agents import TextPlayer

def make():
    def ask(prompt):
        if player.counts.decisions >= 180:
            {fault}
        return "pass"
    player = TextPlayer(ask, workers=1, pauses=())
    return player
"""


@pytest.mark.parametrize(
    ("fault", "status"), [("raise ValueError('no credit')", 2), ("os.kill(os.getpid(), signal.SIGTERM)", 130)]
)
def test_a_run_that_breaks_off_keeps_the_finished_games_and_their_score(capsys, fault, status):
    Path(f"paid{status}.py").write_text(FAILING.format(fault=fault))
    assert main(f"eval paid{status}.py:make greedy --games 200 --record games.jsonl --json".split()) == status
    answer, records = json.loads(capsys.readouterr().out), list(read_records("games.jsonl"))
    whole = evaluate(TextPlayer(lambda prompt: "pass"), "greedy", games=answer["games"])
    assert 0 < answer["games"] < len(records) < 200  # the broken batch's finished games are recorded, and not scored
    assert [answer[key] for key in ("mean", "low", "high")] == [whole.mean, whole.low, whole.high]


def test_a_full_disk_costs_neither_the_score_nor_the_old_games(capsys, monkeypatch):
    shutil.copy(FIXTURE, "games.jsonl")
    with monkeypatch.context() as full:
        full.setattr(os, "write", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
        assert (
            main(
                [
                    "eval",
                    "greedy",
                    "random",
                    "--games",
                    "100",
                    "--batch-size",
                    "10",
                    "--record",
                    "games.jsonl",
                    "--json",
                ]
            )
            == 2
        )
    out, err = capsys.readouterr()
    assert json.loads(out)["mean"] == evaluate("greedy", "random", games=100).mean and "No space left" in err
    assert Path("games.jsonl").read_bytes() == FIXTURE.read_bytes()


def test_a_missing_library_is_named_before_the_work(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert main(["eval", "greedy", "random", "--games", "10", "--report", "page.html"]) == 2
    out, err = capsys.readouterr()
    assert out == "" and "jinja2 is not installed" in err
