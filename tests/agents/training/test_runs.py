import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from positions import positions
from schwimmen_agents import TrainConfig, evaluate, load_player, resume, train
from schwimmen_agents.cli import build_parser, main
from schwimmen_agents.nn.checkpoints import run_checkpoints
from schwimmen_agents.reporting.plots import curves_picture
from schwimmen_agents.training.ppo.learner import Learner
from schwimmen_agents.training.runs import run
from schwimmen_agents.training.runs.folder import RunFolder
from schwimmen_env import InputError
from schwimmen_env.options import game_options
from small_runs import ROLLOUT, SMALL_TOML, small

ROOT = Path(__file__).parents[3]


def weights(player):
    return np.concatenate(
        [array.ravel() for array in dict(sorted(load_player(player).weights.arrays.items())).values()]
    )


def test_a_short_run_really_learns(tmp_path):
    train(TrainConfig(steps=600_000, n_envs=1024), tmp_path)
    assert evaluate(tmp_path, "greedy", games=20_000, seed=99).low > 0.03


def test_the_folder_holds_the_whole_run(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "curves_picture", curves_picture)
    config = small(players=3, rules="pagat", checkpoint_every=1e-6, score_every=1e-6)
    result = train(config, tmp_path)
    assert (result.steps, result.out) == (3 * ROLLOUT, tmp_path)
    assert TrainConfig.from_file(tmp_path / "config.json") == config
    assert json.loads((tmp_path / "config.json").read_text()).keys() == {"format", *config.to_settings()}
    assert json.loads((tmp_path / "versions.json").read_text())["numpy"] == np.__version__
    assert json.loads((tmp_path / "result.json").read_text())["mean"] == result.mean
    assert Image.open(tmp_path / "learning_curve.png").size == (730, 457)
    checkpoints = run_checkpoints(tmp_path)
    assert len(checkpoints) == 3
    assert not any("rew" in tag for tag in EventAccumulator(str(tmp_path / "tensorboard")).Reload().Tags()["scalars"])
    assert (weights(tmp_path) == weights(checkpoints[-1])).all()
    assert (weights(tmp_path) != weights(checkpoints[0])).any()
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("score/against_greedy")
    curve = json.loads((tmp_path / "curve.json").read_text())["points"]
    assert [(event.step, event.value) for event in logged] == [(p["steps"], pytest.approx(p["mean"])) for p in curve]


@pytest.mark.parametrize(
    "settings",
    [
        {"players": 9, "episode": "match", "rules": "french"},
        {"players": 4, "episode": "match", "reward": "lives", "every_seat": False},
        {"rules": "mini", "opponent": "counter"},
        {"tables": [{"players": 2}, {"players": 6, "episode": "match"}], "averaging": 0.9},
        {"network": {"width": 16, "tactics": True}, "optimiser": "muon", "bfloat16": True},
    ],
)
def test_any_table_trains(tmp_path, settings):
    train(small(checkpoint_every=1e-6, **settings), tmp_path)
    assert (weights(tmp_path) != weights(run_checkpoints(tmp_path)[0])).any()


@pytest.mark.parametrize("n_steps", [1, 4])
def test_nine_seats_learn_from_a_rollout_shorter_than_the_table(tmp_path, n_steps):
    # Against itself and without an entropy bonus, so that only the advantages of self-play can teach it.
    settings = {"players": 9, "self_play": 1, "past_selves": 0, "ent_coef": 0, "final_ent_coef": 0, "batch_size": 512}
    train(TrainConfig(steps=40_000, n_envs=1024 // n_steps, n_steps=n_steps, **settings), tmp_path)
    assert evaluate(tmp_path, "random", num_players=9, games=1000, seed=99).low > 0.05


def test_a_run_resumes_before_any_decision_was_complete(tmp_path):
    train(small(players=9, n_envs=1, n_steps=1, steps=1, self_play=1, past_selves=0), tmp_path)
    first = weights(tmp_path)
    resume(tmp_path, steps=12)
    assert (weights(tmp_path) != first).any()


def test_a_short_run_from_the_champion_leaves_it_as_strong(tmp_path):
    train(TrainConfig(steps=32_768).changed(init="champion"), tmp_path)
    observations, masks = positions(2, games=20, episode="round")
    before, after = (load_player(name).probabilities(observations, masks) for name in ("champion", tmp_path))
    assert 0 < np.abs(before - after).sum(axis=1).mean() / 2 < 0.03


def test_a_new_budget_winds_the_schedules_back_slowly(tmp_path, monkeypatch):
    train(small(), tmp_path)
    update, seen = Learner.update, []
    monkeypatch.setattr(Learner, "update", lambda learner, at: seen.append(at) or update(learner, at))
    monkeypatch.setattr(run, "_REWIND_STEPS", 10 * ROLLOUT)
    resume(tmp_path, steps=7 * ROLLOUT)
    assert seen == pytest.approx([0.9, 0.8, 0.7, 0.6, 0.7, 0.8, 0.9])


def test_a_run_resumes_from_another_folder_and_is_scored_against_whom_it_names(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(train(small(), "~/run0").out.parent)
    Path("anchored_bot.py").write_text("from schwimmen_env import GreedyPlayer as Bot")
    train(small(opponent="run0", score_against="run0"), "one")
    train(small(init="run0", rule_players=["run0", "anchored_bot:Bot"]), "league")
    monkeypatch.chdir("run0")
    assert resume("../league", steps=1).steps == 4 * ROLLOUT
    result = resume("~/one", steps=1)
    assert result.mean == evaluate(result.out, tmp_path / "run0", games=400, seed=1).mean
    assert json.loads((result.out / "curve.json").read_text())["against"] == str(tmp_path / "run0")


def test_the_suggested_command_scores_the_game_that_was_learned(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("small.toml").write_text('episode = "match"\nreward = "lives"\nrules = { lives = 1, suits = 3 }' + SMALL_TOML)
    assert main(["train", "--config", "small.toml", "--steps", "1", "--out", "my run"]) == 0
    suggested = next(shlex.split(line)[1:] for line in capsys.readouterr().out.splitlines() if "schwimmen eval" in line)
    asked = build_parser().parse_args(suggested)
    played = game_options(2, asked.rules, asked.episode, asked.reward)
    assert played == TrainConfig.from_file("small.toml").options


WARM_UP = run._warm_up


def test_a_cpu_run_asks_for_no_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_rng_state", pytest.fail)
    WARM_UP(Learner(small()))


@pytest.mark.parametrize("overlap", [False, True])
def test_the_same_seed_and_steps_give_the_same_weights(tmp_path, monkeypatch, overlap):
    train(small(seed=4, overlap=overlap), tmp_path / "first")
    monkeypatch.setattr(run, "_warm_up", WARM_UP)
    train(small(seed=4, overlap=overlap, checkpoint_every=1e-6, score_every=1e-6), tmp_path / "again")
    train(small(seed=5, overlap=overlap), tmp_path / "other")
    assert run_checkpoints(tmp_path / "first")[-1].read_bytes() == run_checkpoints(tmp_path / "again")[-1].read_bytes()
    assert (weights(tmp_path / "first") != weights(tmp_path / "other")).any()


def test_resuming_goes_on_for_more_and_a_bare_resume_of_a_finished_run_changes_nothing(tmp_path):
    train(small(), tmp_path)
    first = weights(tmp_path)
    assert resume(tmp_path).steps == 3 * ROLLOUT
    assert (weights(tmp_path) == first).all()
    assert resume(tmp_path, steps=2 * ROLLOUT).steps == 5 * ROLLOUT
    assert (weights(run_checkpoints(tmp_path)[0]) == first).all()
    assert resume(tmp_path, seconds=1e-6).steps == 6 * ROLLOUT


@pytest.mark.parametrize("settings", [{}, {"optimiser": "muon"}])
def test_the_saved_state_is_the_whole_learner(tmp_path, settings):
    config = small(averaging=0.5, exploiter_every=2, exploiter_updates=1, **settings)
    train(config, tmp_path)
    twin = Learner(config)
    for update in range(3):
        twin.update(update / 3)
    restored, _ = RunFolder(tmp_path).load(config)
    assert (len(restored.league.selves), len(restored.league.exploiters), restored.updates) == (2, 1, 3)
    assert restored.state().keys() == twin.state().keys()
    for name, array in twin.state().items():
        np.testing.assert_allclose(restored.state()[name], array, atol=1e-5, err_msg=name)


def test_a_grown_network_starts_out_playing_as_the_small_one_did(tmp_path):
    trained = train(small(), tmp_path / "small").out
    larger = {"width": 70, "depth": 3, "action_width": 20, "opponent_width": 8, "tactics": True}
    still = small(init=str(trained), grow=True, network=larger, learning_rate=1e-9, final_learning_rate=0)
    grown = load_player(train(still, tmp_path / "grown").out)
    asked = positions(3, games=8)
    assert grown.weights.shape == still.network
    np.testing.assert_allclose(grown.probabilities(*asked), load_player(trained).probabilities(*asked), atol=1e-5)
    with pytest.raises(InputError, match="width = 16, and cannot grow to 8"):
        train(still.changed(network=larger | {"width": 8}), tmp_path / "shrunk")


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not an empty folder"):
        train(small(), tmp_path)
    train(small(), tmp_path / "run")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(InputError, match="--resume"):
        train(small(seed=1), tmp_path / "run")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_the_command_prints_the_score_and_what_to_try_next(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("small.toml").write_text("players = 5\nsteps = 9999999\n" + SMALL_TOML)
    assert main(["train", "--config", "small.toml", "--steps", "600", "--players", "3"]) == 0
    printed = capsys.readouterr()
    assert "Trained for 1,024 steps" in printed.out
    assert "Against greedy" in printed.out
    assert "95% interval" in printed.out
    suggested = next(shlex.split(line)[1:] for line in printed.out.splitlines() if "schwimmen eval" in line)
    assert main([*suggested, "--games", "30", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["games"] == 30
    assert main(["train", "--config", "runs/run-1/config.json", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["out"] == str(Path("runs/run-2"))
    assert (weights("runs/run-1") == weights("runs/run-2")).all()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--players", "10"], "from 2 to 9"),
        (["--rules", "frensh"], "Did you mean 'french'"),
        (["--seconds", "nan"], "seconds must be a finite number"),
        (["--steps", "0"], "steps must be"),
        (["--opponent", "nobody"], "unknown player 'nobody'"),
        (["--init", "greedy"], "init must be"),
        (["--device", "abacus"], "device 'abacus'"),
        (["--config", "missing.toml"], "cannot read missing.toml"),
        (["--resume", "missing"], "no run folder"),
        (["--resume", "missing", "--seed", "1"], "--seed cannot go with --resume"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_folder(tmp_path, monkeypatch, capsys, flags, words):
    monkeypatch.chdir(tmp_path)
    assert main(["train", *flags]) == 2
    printed = capsys.readouterr()
    assert words in printed.err
    assert (printed.out, len(printed.err.splitlines()), list(tmp_path.iterdir())) == ("", 1, [])


def test_a_run_folder_of_format_1_plays_as_it_did_and_resumes(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/run-format-1", tmp_path / "run")
    recorded = json.loads((ROOT / "tests/fixtures/run-format-1-probabilities.json").read_text())
    stored = np.array(recorded["observations"], np.int8), np.array(recorded["masks"], np.int8)
    np.testing.assert_allclose(load_player(folder).probabilities(*stored), recorded["probabilities"], atol=1e-4)
    steps = json.loads((folder / "result.json").read_text())["steps"]
    assert resume(folder, steps=1).steps == steps + ROLLOUT
