"""The two promises: programs written against a release keep working, and what a release stored still opens.

The first release, commit 4586ef1, wrote everything in `fixtures/release-1`.
"""

import dataclasses
import inspect
import json
import shutil
from pathlib import Path

import pytest

from schwimmen_agents import TrainConfig, evaluate, resume
from schwimmen_agents.cli import main
from schwimmen_env.records import read_records

STORED = Path(__file__).parent / "fixtures" / "release-1"
NAMES = json.loads((STORED / "names.json").read_text())
FLAGS = json.loads((STORED / "flags.json").read_text())
SMALL = ["--algos", "a2c", "--steps", "256", "--envs", "16", "--games", "100", "--workers", "1", "--json"]


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def printed(capsys, *command):
    assert main(command) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("name", NAMES)
def test_a_released_name_has_its_old_path_arguments_and_members(name):
    module, member = name.split(":")
    found, released = getattr(__import__(module, fromlist=[member]), member), NAMES[name]
    if takes := released.get("takes"):
        new_names = getattr(found, "renamed", {})
        assert list(inspect.signature(found).parameters)[: len(takes)] == [new_names.get(old, old) for old in takes]
    fields = {field.name for field in dataclasses.fields(found)} if dataclasses.is_dataclass(found) else set()
    assert {member for member in released.get("has", ()) if not hasattr(found, member)} <= fields


@pytest.mark.parametrize("command", FLAGS)
def test_a_command_knows_its_released_flags(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert set(FLAGS[command]) <= set(capsys.readouterr().out.translate(str.maketrans(",[]", "   ")).split())


def test_a_run_keeps_its_settings_and_resumes(stored):
    config = TrainConfig.from_file("run/config.json")
    assert (config.games, config.rollout, config.minibatch, config.epochs) == (64, 8, 128, 2)
    assert (config.entropy, config.final_entropy) == (0.04, 0.004)
    assert dataclasses.replace(config, games=32).games == config.changed(games=32).games == 32
    assert resume("run", steps=512).steps == 1536


def test_its_weights_get_the_same_score_under_the_old_keywords(stored):
    released = json.loads(Path("duel.json").read_text())
    duel = evaluate("run", "greedy", games=2000, likeliest=True, control_variate=True, stand_in="greedy")
    assert (duel.likeliest, duel.stand_ins) == (True, ["greedy"])
    now = duel.to_dict()
    assert now.keys() >= released.keys()
    assert now["uncorrected"] == pytest.approx(released["uncorrected"], abs=1e-3)
    assert released["low"] < now["mean"] < released["high"]


def test_records_replay(stored):
    assert [sorted(record.players) for record in read_records("games.jsonl")] == [["greedy", "run"]] * 4


def test_a_policy_table_has_the_same_exploitability(stored, capsys):
    Path("tiny.toml").write_text('suits = 3\nranks = "9TA"\nmax_circuits = 1')
    found = printed(capsys, "exploit", "table.json", "--exact", "--rules", "tiny.toml", "--json")
    assert found["value"] == pytest.approx(0.42813570977633486, abs=1e-12)


def test_a_benchmark_goes_on_and_keeps_its_runs(stored, capsys):
    released = json.loads(Path("bench/results.json").read_text())
    now = printed(capsys, "bench", *SMALL, "--tasks", "round-2p", "--seeds", "2", "--points", "1", "--out", "bench")
    assert [run["status"] for run in now["runs"]] == ["finished"] * 2
    assert (now["runs"][:1], now["yardsticks"]) == (released["runs"], released["yardsticks"])


def test_a_study_goes_on_and_keeps_its_trials(stored, capsys):
    released = json.loads(Path("tune/trials.json").read_text())["trials"]
    trials = printed(capsys, "tune", *SMALL, "--trials", "3", "--out", "tune")["trials"]
    assert (len(trials), trials[:2]) == (3, released)
