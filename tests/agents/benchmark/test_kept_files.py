"""What a run leaves in its folder: its player, its duels, its log, and a checkpoint while it lasts."""

import json
import shutil
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from bench_jobs import job
from schwimmen_agents import evaluate, load_player
from schwimmen_agents.benchmark import Conditions, bench, tune
from schwimmen_agents.benchmark.algorithms.built_in import BUILT_IN, SB3
from schwimmen_agents.benchmark.execution import keeping, run
from schwimmen_agents.benchmark.execution.checkpoints import checkpoint
from schwimmen_agents.benchmark.execution.jobs import HeadToHead, deliver
from schwimmen_agents.cli import main
from schwimmen_env import InputError

SMALL = Conditions(steps=512, n_envs=16, games=1000, points=2)


def in_folder(algorithm, **conditions):
    task = "tiny" if algorithm in BUILT_IN and algorithm not in SB3 else "round-2p"
    return replace(job(algorithm, task, **conditions), folder=Path("out"))


@pytest.mark.parametrize(
    ("algorithm", "inputs", "suffix"),
    [
        *((name, "features", ".safetensors") for name in (*BUILT_IN, "MyA2C")),
        *((name, "plain", ".safetensors") for name in ("dqn", "mmd")),
        ("Transposed", "features", ".safetensors"),
        ("OwnArray", "features", ".safetensors"),
        *((name, "features", ".onnx") for name in ("Normed", "OwnFile", "OwnBytes")),
    ],
)
def test_the_kept_player_scores_what_the_run_did(algorithm, inputs, suffix):
    own = in_folder(algorithm, inputs=inputs, games=2000, points=1)
    result = run.run_job(own)
    assert result["player"].endswith(suffix)
    duel = evaluate(
        Path("out", result["player"]), "random", rules=own.task.rules, games=200, seed=own.stream("scoring")
    )
    assert duel.mean == pytest.approx(result["against_random"]["mean"], abs=0.0051)


@pytest.mark.parametrize("algorithm", ["Fixed", "Misleading"])
def test_no_player_is_kept_that_would_play_otherwise_than_the_run(algorithm):
    result = run.run_job(own := in_folder(algorithm))
    assert result["status"] == "finished" and result["player"] is None and "`actor`" in result["why_no_player"]
    assert own.outcome(result).endswith(f"no player is kept: {result['why_no_player']}")
    assert not Path("out/players").exists()


def test_an_own_onnx_file_that_would_play_otherwise_is_not_kept():
    result = run.run_job(in_folder("OwnFile", settings={"illegal": "mask"}))
    assert result["player"] is None and ".onnx file would play otherwise" in result["why_no_player"]


def test_it_is_the_written_file_that_is_checked(monkeypatch):
    write = keeping.policy_file
    monkeypatch.setattr(keeping, "policy_file", lambda actor, model: write(actor, replace(model, is_masked=True)))
    result = run.run_job(in_folder("ppo"))
    assert result["player"] is None and "file would play otherwise" in result["why_no_player"]


def test_the_commands_take_a_kept_player(capsys, monkeypatch):
    result = run.run_job(in_folder("mmd"))
    file = f"out/{result['player']}"
    assert main(["exploit", file, "--exact", "--rules", "tiny", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["value"] == pytest.approx(result["score"], abs=1e-6)
    assert main(["play", "--watch", file, "greedy", "--rules", "tiny", "--episode", "round"]) == 0
    assert main(["export", file, "--out", "mmd.onnx"]) == 0


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda header, weights: weights.pop("biases.1"), "wrong shape"),
        (lambda header, weights: header.update(activation="eval"), "unknown activation"),
        (lambda header, weights: header.update(observation="features-v2"), "this release does not have"),
        (lambda header, weights: header.pop("is_masked"), "is_masked"),
        (lambda header, weights: header.update(format=2), "format version 2"),
    ],
)
def test_a_damaged_player_is_named(damage, cause):
    file = Path("out", run.run_job(in_folder("a2c"))["player"])
    with safetensors.safe_open(file, "numpy") as opened:
        header, weights = json.loads(opened.metadata()["schwimmen"]), safetensors.numpy.load(file.read_bytes())
    damage(header, weights)
    Path("damaged.safetensors").write_bytes(safetensors.numpy.save(weights, {"schwimmen": json.dumps(header)}))
    with pytest.raises(InputError, match=cause):
        load_player("damaged.safetensors")


@pytest.mark.parametrize(("task", "seats"), [("round-2p", 2), ("round-4p", 4)])
def test_head_to_head_is_the_arenas_and_each_duel_is_played_once(pool, no_report, task, seats):
    bench("out", ["a2c", "dqn"], [task], 1, SMALL)
    found = bench("out", ["ppo", "dqn", "a2c", "toy_algorithms:Fixed"], [task], 1, SMALL)
    assert bench("out", ["ppo", "dqn", "a2c"], [task], 1, SMALL).duels == found.duels
    assert [len(it.pairs) for it in pool.ran if isinstance(it, HeadToHead)] == [seats // 2, seats]
    files, seed = {it["algorithm"]: f"out/{it['player']}" for it in found.runs}, job("a2c", task).stream("scoring")
    table = found.summary["tasks"][f"{task}-v1"]["head_to_head"]
    assert len(found.duels) == 6
    for duel in found.duels:
        expected = evaluate(files[duel["algorithm"]], files[duel["other"]], seats, games=100, seed=seed)
        assert (duel["mean"], duel["low"]) == pytest.approx((expected.mean, expected.low))
        assert table[duel["algorithm"]][duel["other"]]["value"] == duel["mean"]


def test_a_duel_that_fails_is_reported_and_costs_no_run(pool):
    bench("out", ["a2c"], ["round-2p"], 1, SMALL)
    Path("out/players/round-2p-v1/a2c-0.safetensors").write_text("damaged")
    found = bench("out", ["a2c", "dqn"], ["round-2p"], 1, SMALL)
    assert [it["algorithm"] for it in found.failures] == ["head to head"] and len(found.runs) == 2
    assert "head to head on round-2p" in Path("out/report.html").read_text()


def test_tensorboard_reads_the_curve_and_the_algorithms_own_scalars():
    result = run.run_job(in_folder("ppo", steps=1024))
    log = EventAccumulator("out/tensorboard/round-2p-v1/ppo-0").Reload()
    logged = [(it.step, it.value) for it in log.Scalars("score/return")]
    assert np.allclose(logged, [(point["steps"], point["score"]) for point in result["curve"]])
    assert {"train/value_loss", "time/steps_per_second"} <= set(log.Tags()["scalars"])


def killed_at(steps, monkeypatch):
    """A checkpoint at every step, and a kill just after the one at `steps`."""
    between_steps, runs = run._Run._between_steps, []

    def killing(self):
        with monkeypatch.context() as patch:
            patch.setattr(run, "_CHECKPOINT_SECONDS", 0 if self._meter.steps == steps and not runs else 1e9)
            between_steps(self)
        if self._meter.steps == steps and not runs:
            runs.append(self)
            raise KeyboardInterrupt

    monkeypatch.setattr(run._Run, "_between_steps", killing)
    return runs


def learned(algorithm):
    """Every number, array and weight that its attributes hold, found without its own list of them."""
    found = {}
    for name, value in vars(getattr(algorithm, "model", algorithm)).items():
        if isinstance(value, torch.nn.Module | torch.optim.Optimizer):
            found[name] = checkpoint(SimpleNamespace(it=value, state=["it"]), {})
        elif name in ("replay", "reservoir", "replay_buffer"):
            found[name] = str(
                {key: np.asarray(it).sum() for key, it in vars(value).items() if np.ndim(it) or type(it) is int}
            )
        elif not hasattr(algorithm, "model") and isinstance(value, np.ndarray | int) and name != "seed":
            found[name] = np.asarray(value).sum()
    return found


RESUMED = {
    "nfsp": {"replay_capacity": 1000, "reservoir_capacity": 500},
    "ppo_self_play": {"n_steps": 4},
    "MyDQN": {
        "buffer_size": 1024,
        "optimize_memory_usage": True,
        "replay_buffer_kwargs": {"handle_timeout_termination": False},
    },
}


@pytest.mark.parametrize("algorithm", [*BUILT_IN, "MyDQN"])
def test_a_killed_run_goes_on_from_all_that_it_had_learned(algorithm, monkeypatch):
    own = in_folder(algorithm, steps=2048, n_envs=64, points=2, settings=RESUMED.get(algorithm))
    killed = killed_at(1536, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        run.run_job(own)
    resumed = run._Run(replace(own, checkpoint=own.checkpoint_file.read_bytes()), deliver)
    assert learned(resumed._algorithm) == learned(killed[0]._algorithm) != learned(run._Run(own, deliver)._algorithm)
    result = resumed.result()
    assert (result["steps"], result["resumed_at"]) == (2048, [1536])
    assert result["curve"][:-1] == killed[0]._curve and result["cpu_seconds"] > killed[0]._curve[-1]["cpu_seconds"]
    if algorithm in SB3:
        assert attrgetter("model.num_timesteps")(resumed._algorithm) == 2048


def test_ars_goes_on_from_its_weights(monkeypatch):
    own = in_folder("MyARS", steps=64, n_envs=1, settings={"n_delta": 2})
    killed = killed_at(48, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        run.run_job(own)
    resumed = run._Run(replace(own, checkpoint=own.checkpoint_file.read_bytes()), deliver)
    assert torch.equal(weights := resumed._algorithm.model.weights, killed[0]._algorithm.model.weights)
    assert not torch.equal(weights, run._Run(own, deliver)._algorithm.model.weights) and resumed.result()["player"]


def test_psro_goes_on_with_the_policy_that_it_has_restored(monkeypatch):
    own, killed = in_folder("psro", steps=512, settings={"epochs": 1, "n_steps": 1}), killed_at(480, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        run.run_job(own)
    resumed = run._Run(replace(own, checkpoint=own.checkpoint_file.read_bytes()), deliver)
    with torch.no_grad():
        distilled = resumed._algorithm.policy.actions.bias.add_(torch.arange(12)).clone()
    resumed.result()
    assert killed and torch.allclose(resumed._algorithm.policy.actions.bias, distilled, atol=0.1)


def test_the_same_command_finds_the_checkpoint_and_removes_it_at_the_end(pool, no_report, monkeypatch):
    for command, folder in (
        (lambda: bench("a", ["a2c"], ["round-2p"], 1, SMALL), "a"),
        (lambda: tune("b", ["a2c"], trials=1, conditions=SMALL), "b"),
    ):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            killed_at(384, patch)
            command()
        (file,) = Path(folder, "checkpoints").rglob("*.safetensors")
        command()
        assert pool.ran[-1].checkpoint and not file.exists()
    assert json.loads(Path("a/runs/round-2p-v1/a2c-0.json").read_text())["resumed_at"] == [384]


def test_a_run_that_the_last_release_left_unfinished_goes_on(pool, no_report):
    shutil.copytree(Path(__file__).parents[2] / "fixtures/release-2/unfinished", "out")
    conditions, settings = Conditions(256, 16, "plain", 2, 100), {"a2c": {"width": 2, "depth": 1}}
    (result,) = bench("out", ["a2c"], ["round-2p"], 1, conditions, settings=settings).runs
    assert (result["steps"], result["resumed_at"], len(result["curve"])) == (256, [128], 3)


def test_a_checkpoint_of_other_settings_is_not_used_and_a_damaged_one_is_named(monkeypatch):
    own = in_folder("a2c")
    killed_at(128, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        run.run_job(own)
    saved = own.checkpoint_file.read_bytes()
    assert run.run_job(replace(own, checkpoint=saved, settings=own.settings | {"gamma": 0.5}))["resumed_at"] == []
    assert f"delete the damaged {own.checkpoint_file}" in run.run_job(replace(own, checkpoint=saved[:99]))["error"]


@pytest.mark.parametrize("command", [["bench", "--tasks", "round-2p", "--seeds"], ["tune", "--trials"]])
@pytest.mark.parametrize("changed", ["algorithm", "helper"])
def test_changed_code_does_not_pass_for_the_old(pool, no_report, capsys, command, changed):
    files = {part: Path(f"{part}_{command[0]}_{changed}.py") for part in ("algorithm", "helper")}
    files["helper"].write_text("from toy_algorithms import Fixed\nclass Base(Fixed): pass\n")
    files["algorithm"].write_text(f"from {files['helper'].stem} import Base\nclass Mine(Base): pass\n")
    flags = ["--algos", f"{files['algorithm']}:Mine", "--steps", "64", "--games", "100", "--out", "out"]
    assert main([*command, "1", *flags]) == 0
    files[changed].write_text(files[changed].read_text(), newline="\r\n")
    assert main([*command, "2", *flags]) == 0
    files[changed].write_text(files[changed].read_text() + "RATE = 2\n")
    ran = len(pool.ran)
    assert main([*command, "3", *flags]) == 2
    assert "Mine has changed since" in capsys.readouterr().err and len(pool.ran) == ran
