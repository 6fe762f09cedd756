"""`--network cards` gives the built-in algorithms the card network."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
import safetensors.numpy

from bench_jobs import job
from schwimmen_agents import evaluate
from schwimmen_agents.benchmark.algorithms.built_in import BUILT_IN, SB3
from schwimmen_agents.benchmark.execution.run import run_job
from schwimmen_agents.benchmark.runner import line_up
from schwimmen_agents.cli import main

CARDS = ["--inputs", "plain", "--network", "cards"]
SMALL = ["--steps", "64", "--n-envs", "16", "--games", "20"]


@pytest.mark.parametrize("algorithm", ["maskable_ppo", "trpo", "dqn", "qrdqn", "nfsp", "MyA2C"])
def test_each_algorithm_keeps_a_card_network_that_scores_what_the_run_did(algorithm):
    task = "tiny" if algorithm == "nfsp" else "round-2p"
    settings = {"width": 8} if algorithm in BUILT_IN else {}
    own = job(algorithm, task, settings=settings, inputs="plain", network="cards", steps=96, games=400, points=1)
    result = run_job(replace(own, folder=Path("out")))
    assert result.get("player"), result.get("traceback") or result["why_no_player"]
    file = Path("out", result["player"])
    assert "network.same_suit" in safetensors.numpy.load_file(file)
    duel = evaluate(file, "random", rules=own.task.rules, games=40, seed=own.stream("scoring"))
    assert duel.mean == pytest.approx(result["against_random"]["mean"], abs=0.026)


def test_a_folder_holds_the_runs_of_one_network(pool, no_report, capsys):
    command = [
        "bench",
        "--algos",
        "a2c",
        "--tasks",
        "round-2p",
        "--seeds",
        "1",
        "--points",
        "1",
        "--out",
        "out",
        *SMALL,
    ]
    assert main([*command, *CARDS]) == 0
    assert pool.ran[-1].conditions.network == "cards"
    assert main([*command, "--inputs", "plain"]) == 2
    assert "network was 'cards', and is 'mlp' now" in capsys.readouterr().err


def test_it_is_tuned_too(pool):
    assert main(["tune", "--algos", "a2c", "--trials", "1", "--out", "out", *SMALL, *CARDS]) == 0
    assert pool.ran[0].conditions.network == json.loads(Path("out/trials.json").read_text())["network"] == "cards"


def test_the_recurrent_algorithm_is_left_out_by_default():
    assert {*SB3} - {*line_up(None, None, network="cards")[0]} == {"recurrent_ppo"}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["bench", "--network", "cards"], "add --inputs plain"),
        (["bench", "--inputs", "plain", "--network", "card"], "unknown network"),
        (["bench", "--algos", "recurrent_ppo", *CARDS], "use --network mlp"),
        (["tune", "--algos", "sb3_contrib:ARS", *CARDS], "use --network mlp"),
    ],
)
def test_what_does_not_fit_is_refused_before_any_run(pool, capsys, command, cause):
    assert main(command) == 2
    assert cause in capsys.readouterr().err and not Path("results").exists()
