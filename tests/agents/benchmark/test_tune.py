"""`schwimmen tune`."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from schwimmen_agents.benchmark import Conditions, tune
from schwimmen_agents.benchmark.algorithms.built_in import SB3
from schwimmen_agents.benchmark.algorithms.registry import TUNED, read_algorithm_settings
from schwimmen_agents.cli import main

FIXED = "toy_algorithms:Fixed"
SMALL = Conditions(steps=64, n_envs=16, games=200)
FLAGS = ["--steps", "64", "--n-envs", "16", "--games", "200"]


def test_each_algorithm_gets_the_same_trials_and_bench_takes_the_best(pool, no_report, capsys):
    assert main(["tune", "--algos", "a2c", FIXED, "--trials", "5", "--out", "a study?%41#{x}", *FLAGS]) == 0
    trials = json.loads(Path("a study?%41#{x}/trials.json").read_text())["trials"]
    assert [trial["algorithm"] for trial in trials] == ["a2c"] * 5 + [FIXED] * 5
    assert trials[0]["settings"] == SB3["a2c"].defaults
    assert len({trial["settings"]["learning_rate"] for trial in trials[:5]}) == 5
    assert Path("a study?%41#{x}/study.db").read_bytes().startswith(b"SQLite")
    best = [max(own, key=lambda trial: trial["score"]) for own in (trials[:5], trials[5:])]
    assert f"a2c: trial {best[0]['trial']} scored best" in capsys.readouterr().out
    used = ["--settings", "a study?%41#{x}/settings.json", "--tasks", "round-2p", "--seeds", "1", *FLAGS]
    assert main(["bench", "--algos", "a2c", FIXED, *used]) == 0
    assert [job.settings for job in pool.ran[-2:]] == [trial["settings"] for trial in best]


def test_an_interrupted_study_ends_as_an_uninterrupted_one_does(pool):
    whole = tune("whole", ["a2c"], trials=6, conditions=SMALL)
    pool.limit = 6 + 2
    with pytest.raises(KeyboardInterrupt):
        tune("broken", ["a2c"], trials=6, conditions=SMALL)
    pool.limit = None
    assert tune("broken", ["a2c"], trials=6, conditions=SMALL).trials == whole.trials
    assert tune("broken", ["a2c"], trials=6, conditions=SMALL).settings == whole.settings
    assert len(pool.ran) == 12


def test_on_an_exact_task_the_least_exploitable_trial_wins(pool, monkeypatch):
    def scored(job):
        return {"status": "finished", "score": job.settings["action"] / 20, "cpu_seconds": 0}

    monkeypatch.setattr("toy_algorithms.run_job", scored)
    found = tune("out", [FIXED], "mini", 8, SMALL, workers=3)
    actions = [trial["settings"]["action"] for trial in found.trials]
    assert len(actions) == 8 and found.settings[FIXED]["action"] == min(actions) < max(actions)


def test_fixed_settings_are_not_searched(pool):
    found = tune("out", ["a2c"], trials=3, conditions=SMALL, settings={"a2c": {"learning_rate": 0.125}})
    assert {trial["settings"]["learning_rate"] for trial in found.trials} == {0.125}


def test_tuples_are_choices_and_a_pruned_trial_counts_as_a_failed_one(pool):
    tune("out", ["toy_algorithms:Layered"], trials=4, conditions=SMALL)
    trials = tune("out", ["toy_algorithms:Layered"], trials=10, conditions=SMALL).trials
    scored = [trial["settings"] for trial in trials if trial["score"] is not None]
    assert {tuple(it["layers"]) for it in scored} == {(8,), (8, 8)} and len(scored) == len(pool.ran)
    assert [trial.get("error") for trial in trials].count("search_space pruned it") == 10 - len(scored) > 0


def test_failed_trials_count_and_give_no_settings(pool, capsys):
    Path("broken").touch()
    assert main(["tune", "--algos", "toy_algorithms:Raising", FIXED, "--trials", "2", *FLAGS]) == 1
    assert "no trial finished (2 trials, 2 failed)" in capsys.readouterr().out
    assert list(read_algorithm_settings("results/tune/settings.json")) == [FIXED]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--steps", "128"], "steps was 64"),
        (["--task", "round-4p"], "task was 'round-2p-v1'"),
        (["--trials", "1"], "has had 2 trials already"),
        (["--trials", "0"], "trials must be"),
        (["--algos", "toy_algorithms:Untunable"], "search_space"),
    ],
)
def test_a_mistake_is_refused(pool, capsys, flags, cause):
    command = ["tune", "--algos", FIXED, "--trials", "2", *FLAGS]
    assert main(command) == 0
    assert main([*command, *flags]) == 2
    assert cause in capsys.readouterr().err and len(pool.ran) == 2


def test_a_later_search_keeps_the_earlier_algorithms_settings_and_trials(pool):
    first = tune("out", ["a2c"], trials=2, conditions=SMALL)
    second = tune("out", [FIXED], trials=1, conditions=SMALL)
    assert list(second.settings) == [FIXED]
    assert read_algorithm_settings("out/settings.json") == first.settings | second.settings
    assert json.loads(Path("out/trials.json").read_text())["trials"] == second.trials + first.trials


def test_the_settings_that_it_reads_are_not_replaced(pool, capsys):
    command = ["tune", "--algos", FIXED, "--trials", "1", *FLAGS, "--out", "out"]
    assert main(command) == 0
    for name, status in (("out/mine.json", 0), ("out/settings.json", 2)):
        Path(name).write_text("{}")
        assert [main([*command, "--settings", name]) for _ in "12"] == [status] * 2
        assert Path(name).read_text() == "{}"
    assert "reads or writes that file already" in capsys.readouterr().err


@pytest.mark.parametrize("statement", ["INSERT ON trials", "INSERT ON trial_params", "INSERT ON trial_values"])
def test_a_failed_write_to_the_study_is_named_and_costs_no_trial(pool, capsys, statement):
    command = ["tune", "--algos", FIXED, *FLAGS, "--out", "out", "--trials"]
    assert main([*command, "1"]) == 0
    with closing(sqlite3.connect("out/study.db")) as study:
        study.execute(f"CREATE TRIGGER fails BEFORE {statement} BEGIN SELECT abs(-9223372036854775808); END")
        assert main([*command, "2"]) == 2
        assert "cannot open or write the study" in capsys.readouterr().err.splitlines()[-1]
        study.execute("DROP TRIGGER fails")
    assert main([*command, "2"]) == 0
    assert [trial["trial"] for trial in json.loads(Path("out/trials.json").read_text())["trials"]] == [0, 1]


def test_a_damaged_study_is_named(pool, capsys):
    command = ["tune", "--algos", FIXED, "--trials", "1", *FLAGS]
    main(command)
    Path("results/tune/study.db").write_text("no database" * 100)
    assert main(command) == 2
    assert "cannot open or write the study" in capsys.readouterr().err


def test_the_committed_settings_are_the_best_of_the_committed_trials():
    trials = json.loads((Path(__file__).parents[3] / "benchmarks/results/trials-short-runs.json").read_text())["trials"]
    by_algorithm = {name: [trial for trial in trials if trial["algorithm"] == name] for name in SB3}
    assert len({len(own) for own in by_algorithm.values()}) == 1
    best = {name: max(own, key=lambda trial: trial["score"])["settings"] for name, own in by_algorithm.items()}
    assert read_algorithm_settings(TUNED).items() >= best.items()
