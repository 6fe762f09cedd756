"""The published runs: the manual has their figures, and a user's report can show them."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from schwimmen_agents.benchmark import Conditions, bench
from schwimmen_agents.benchmark.algorithms.built_in import SELF_PLAY
from schwimmen_agents.benchmark.algorithms.registry import TUNED, full_settings, read_algorithm_settings
from schwimmen_agents.benchmark.results.published import published_conditions, published_file
from schwimmen_agents.benchmark.results.summary import summarise
from schwimmen_agents.benchmark.results.tables import task_table
from schwimmen_agents.benchmark.tasks import BASELINES, find_task
from schwimmen_agents.cli import main
from schwimmen_env import InputError

ROOT = Path(__file__).parents[3]
TUNED_SETS = [
    ("round-2p", "features", "round-2p"),
    ("round-2p", "plain", "plain"),
    ("short", "features", "self-play"),
    ("selfplay-2p", "features", "self-play"),
]


@cache
def runs_of(task, inputs="features"):
    lines = map(json.loads, published_file(find_task(task), inputs).read_text().splitlines())
    return [line for line in lines if "other" not in line and line["algorithm"] not in BASELINES]


def best_trials(name, sign):
    trials = json.loads((ROOT / f"benchmarks/results/trials-{name}.json").read_text())["trials"]
    by_algorithm = {it["algorithm"]: [own for own in trials if own["algorithm"] == it["algorithm"]] for it in trials}
    assert len({len(own) for own in by_algorithm.values()}) == 1
    return {name: max(own, key=lambda it: sign * it["score"])["settings"] for name, own in by_algorithm.items()}


@pytest.mark.parametrize(("task", "inputs", "study"), TUNED_SETS)
def test_each_algorithm_has_ten_seeds_with_its_best_trials_settings(task, inputs, study):
    best, runs = best_trials(study, find_task(task).sign), runs_of(task, inputs)
    names = sorted(best)
    assert sorted((run["algorithm"], run["seed"]) for run in runs) == [(a, n) for a in names for n in range(10)]
    assert all(run["settings"] == best[run["algorithm"]] for run in runs)


def test_the_self_play_algorithms_default_to_those_settings():
    assert {name: full_settings(name, read_algorithm_settings(TUNED)) for name in SELF_PLAY} == best_trials(
        "self-play", -1
    )


@pytest.mark.parametrize(("task", "inputs", "study"), TUNED_SETS)
def test_the_manual_has_each_algorithms_figure(task, inputs, study):
    lines = (ROOT / "docs/results.md").read_text().splitlines()
    ((task_id, figures),) = summarise(runs_of(task, inputs), [])["tasks"].items()
    for name, score, *_ in task_table(task_id, figures).rows:
        assert any(line.startswith(f"| {name}") and f"| {score} |" in line for line in lines), (name, score)


def test_the_card_networks_runs_had_the_mlps_conditions_and_the_manual_has_their_figures(pool):
    found = bench(
        "out", conditions=replace(published_conditions(find_task("round-2p"), "plain"), network="cards"), published=True
    )
    assert [run["seed"] for run in found.runs] == list(range(10))
    assert "the card network" in Path("out/report.html").read_text()
    manual, ((task_id, figures),) = (ROOT / "docs/results.md").read_text(), found.summary["tasks"].items()
    assert f"card network | {task_table(task_id, figures).rows[0][1]} |" in manual
    for run in (min(found.runs, key=lambda run: run["score"]), *runs_of("round-4p", "cards")):
        assert "{score:+.3f} ({low:+.3f} to {high:+.3f})".format(**run) in manual


def test_each_self_play_algorithm_nearly_solves_tiny():
    scores = {run["algorithm"]: run["score"] for run in runs_of("tiny")}
    assert scores.keys() == SELF_PLAY.keys() and max(scores.values()) < 0.05


def test_one_flag_runs_only_the_users_algorithm_and_reports_it_among_the_published(pool, capsys):
    assert main(["bench", "--algos", "toy_algorithms:Brief", "--published", "--seeds", "1"]) == 0
    (job,) = pool.ran
    assert job.conditions == published_conditions(find_task("round-2p")) != Conditions()
    printed, page = capsys.readouterr().out, Path("results/published/report.html").read_text()
    assert all(
        name in text for name in ("toy_algorithms:Brief", "QR-DQN (published)", "greedy") for text in (printed, page)
    )
    assert all(heading in page for heading in ("Performance profiles", "Head to head", "Brief left no player"))


def test_the_published_report_needs_no_run(pool, no_report):
    found = bench("out", tasks=["short", "selfplay-2p"], published=True)
    assert not pool.ran and len(found.runs) == 100 and len(found.summary["normalised_iqm"]) == 5
    assert len(found.summary["tasks"]["short-v1"]["head_to_head"]["published/mmd"]) == 4


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--steps", "1024"], "round-2p-v1 had other conditions: steps was 1048576, and is 1024 now"),
        (["--n-envs", "128"], "n_envs was 256"),
        (["--quick"], "had other conditions"),
        (["--tasks", "round-2p", "round-4p"], "nothing is published for round-4p-v1"),
        (["--tasks", "short", "--inputs", "plain"], "nothing is published for short-v1 on plain inputs"),
    ],
)
def test_other_conditions_are_refused(pool, capsys, flags, cause):
    assert main(["bench", "--published", *flags]) == 2
    assert cause in capsys.readouterr().err and not Path("results").exists()
    with pytest.raises(InputError, match="other conditions"):
        bench("out", conditions=Conditions(), published=True)
