import errno
import os
import shutil
import signal
from itertools import count
from pathlib import Path

import pytest

from schwimmen_agents import load_player, resume, train
from schwimmen_agents.cli import main
from schwimmen_agents.nn.checkpoints import checkpoint_steps, run_checkpoints
from schwimmen_agents.training.ppo.learner import Learner
from schwimmen_agents.training.runs.folder import RunFolder
from schwimmen_env import InputError
from small_runs import ROLLOUT, small


def test_a_run_killed_during_any_save_resumes_and_finishes_its_budget(tmp_path, monkeypatch):
    rename, moments = Path.replace, count()

    def copy_what_a_kill_would_leave(draft, file):
        shutil.copytree(tmp_path / "whole", tmp_path / str(next(moments)))
        return rename(draft, file)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copy_what_a_kill_would_leave)
        train(small(checkpoint_every=1e-6), tmp_path / "whole")
    assert train(small(), tmp_path / "0").steps == 3 * ROLLOUT, "killed before it had a configuration"
    for fatal in range(1, 9):
        run = tmp_path / str(fatal)
        assert list(run.rglob("*.tmp"))
        saved = {
            path: load_player(path).weights.arrays["steer.weight"] for path in run.glob("checkpoints/*.safetensors")
        }
        assert resume(run).steps == 3 * ROLLOUT
        assert len(run_checkpoints(run)) == 3
        assert all((load_player(path).weights.arrays["steer.weight"] == weight).all() for path, weight in saved.items())
        assert not list(run.rglob("*.tmp"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_run_and_leaves_no_older_score(tmp_path, monkeypatch, capsys, number):
    train(small(steps=1), tmp_path)
    update = Learner.update

    def interrupted(learner, progress):
        with pytest.raises(InputError, match="in use by another process"):
            resume(tmp_path)
        signal.raise_signal(number)
        return update(learner, progress)

    monkeypatch.setattr(Learner, "update", interrupted)
    assert main(["train", "--resume", str(tmp_path), "--seconds", "300"]) == 130
    assert "--resume" in capsys.readouterr().err
    folder = RunFolder(tmp_path)
    learner, history = folder.load(folder.read_config())
    assert history.points()[-1]["steps"] == learner.steps == 2 * ROLLOUT
    assert checkpoint_steps(run_checkpoints(tmp_path)[-1]) == 2 * ROLLOUT
    assert not (tmp_path / "result.json").exists()


def test_the_schedules_go_on_where_they_stopped(tmp_path, monkeypatch):
    update, seen = Learner.update, []

    def crash_in_the_third(learner, progress):
        seen.append(progress)
        if len(seen) == 3:
            raise KeyboardInterrupt
        return update(learner, progress)

    monkeypatch.setattr(Learner, "update", crash_in_the_third)
    with pytest.raises(KeyboardInterrupt):
        train(small(steps=4 * ROLLOUT, checkpoint_every=1e-6), tmp_path)
    resume(tmp_path)
    assert seen == [0, 0.25, 0.5, 0.5, 0.75]


def test_a_full_disk_stops_the_run_and_the_last_checkpoint_stays(tmp_path, monkeypatch, capsys):
    train(small(), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.safetensors")}
    update = Learner.update

    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill_the_disk(learner, progress):
        monkeypatch.setattr(os, "fsync", no_space)
        return update(learner, progress)

    monkeypatch.setattr(Learner, "update", fill_the_disk)
    assert main(["train", "--resume", str(tmp_path), "--steps", "1"]) == 2
    assert "resume.safetensors: No space left on device" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.safetensors")} == before
    assert (tmp_path / "result.json").exists()
    assert not list(tmp_path.rglob("*.tmp"))


def test_nan_weights_stop_the_run_and_the_last_checkpoint_stays(tmp_path):
    train(small(), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.safetensors")}
    RunFolder(tmp_path).write_config(small(learning_rate=1e30, final_learning_rate=1e30))
    with pytest.raises(InputError, match=r"NaN.*last checkpoint"):
        resume(tmp_path, steps=5 * ROLLOUT)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.safetensors")} == before


@pytest.mark.parametrize("damage", ["cut", "deleted", "other network"])
def test_a_damaged_state_is_named_and_the_checkpoints_still_play(tmp_path, damage):
    train(small(), tmp_path)
    state = tmp_path / "resume.safetensors"
    if damage == "cut":
        state.write_bytes(state.read_bytes()[:-9])
    elif damage == "deleted":
        state.unlink()
    else:
        RunFolder(tmp_path).write_config(small(network={"width": 3}))
    with pytest.raises(InputError, match=r"resume\.safetensors"):
        resume(tmp_path)
    assert load_player(tmp_path).weights.shape.width == 16
