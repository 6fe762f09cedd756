import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from schwimmen_agents import TrainConfig, load_player, resume, train
from schwimmen_agents.cli import main
from schwimmen_agents.training.runs.folder import RunFolder
from schwimmen_env import InputError, Rules
from small_runs import small

ROOT = Path(__file__).parents[3]
CHAMPIONS = ROOT / "agents/schwimmen_agents/players/champions"


def schedules(config):
    return config.learning_rate, config.final_learning_rate, config.ent_coef, config.final_ent_coef


def test_the_final_values_follow_the_first():
    assert schedules(TrainConfig()) == (7.5e-3, 1.25e-4, 0.05, 0.005)
    assert schedules(TrainConfig(learning_rate=6e-6, ent_coef=0)) == (6e-6, 1e-7, 0, 0)
    assert schedules(TrainConfig().changed(init="champion", ent_coef=0.004)) == (1e-4, 1e-5, 0.004, 0.002)
    assert TrainConfig(final_ent_coef=0.005).changed(ent_coef=0.2).final_ent_coef == 0.005


def tuned_together(config):
    return config.optimiser, config.learning_rate, config.clip_range, config.overlap


@pytest.mark.parametrize("settings", [{}, {"players": 4}, {"n_envs": 512}, {"optimiser": "muon"}])
def test_the_default_run_overlaps_and_uses_muon(tmp_path, settings):
    RunFolder(tmp_path).write_config(TrainConfig(**settings))
    stored = RunFolder(tmp_path).read_config()
    assert tuned_together(stored) == ("muon", 7.5e-3, 0.4, True)
    assert tuned_together(stored.changed(init="champion:1")) == ("adam", 1e-4, 0.2, False)


def test_a_sweep_over_one_setting_changes_no_other():
    assert tuned_together(TrainConfig(learning_rate=3e-3)) == ("muon", 3e-3, 0.4, True)
    assert tuned_together(TrainConfig(network={"width": 8})) == tuned_together(TrainConfig())


@pytest.mark.parametrize("settings", [{"optimiser": "adam"}, {"algorithm": "qpg"}])
def test_a_run_with_adam_has_no_overlap(settings):
    assert tuned_together(TrainConfig(**settings)) == ("adam", 3e-3, 0.2, False)


def test_a_run_that_a_release_stored_does_not_begin_to_overlap(tmp_path):
    (tmp_path / "run.toml").write_text('format = 1\noptimiser = "muon"\nlearning_rate = 7.5e-3')
    assert not TrainConfig.from_file(tmp_path / "run.toml").overlap


def test_no_new_run_has_a_rising_schedule_but_a_stored_one_keeps_it(tmp_path):
    rising = replace(small(steps=1), ent_coef=0)
    with pytest.raises(InputError, match="final_ent_coef is above ent_coef"):
        train(rising, tmp_path)
    RunFolder(tmp_path).write_config(rising)
    resume(tmp_path)
    assert RunFolder(tmp_path).read_config() == rising


def test_a_value_that_is_given_holds_wherever_it_was_copied_from():
    plain, tuned = TrainConfig(), TrainConfig(init="champion:1")
    assert (tuned.learning_rate, tuned.n_steps, tuned.network.width) == (1e-4, 16, 192)
    assert TrainConfig(init="champion", learning_rate=plain.learning_rate).learning_rate == 7.5e-3
    assert TrainConfig(learning_rate=tuned.learning_rate).learning_rate == 1e-4
    assert replace(tuned, n_steps=plain.n_steps).n_steps == 4
    assert replace(tuned, seed=1) == tuned.changed(seed=1)
    assert pickle.loads(pickle.dumps(plain)).changed(init="champion:1") == tuned
    assert tuned.changed(init=None) == plain
    assert TrainConfig(4, "french").changed(seed=1) == TrainConfig(players=4, rules="french", seed=1)


@pytest.mark.parametrize("algorithm", ["ppo", "qpg"])
def test_a_plain_runs_config_json_with_init_keeps_only_what_was_chosen(tmp_path, algorithm):
    chosen = TrainConfig(players=3, steps=1, n_envs=8, ent_coef=0.03, algorithm=algorithm)
    RunFolder(tmp_path).write_config(chosen)
    flags = ["--config", f"{tmp_path}/config.json", "--init", "champion:1", "--out", f"{tmp_path}/tuned"]
    assert main(["train", *flags]) == 0
    tuned = RunFolder(tmp_path / "tuned").read_config()
    assert schedules(tuned) == (1e-4, 1e-5, 0.03, 0.015)
    assert tuned == chosen.changed(init="champion:1")


def test_a_hand_written_default_holds_with_init(tmp_path):
    (tmp_path / "run.toml").write_text("format = 2\nlearning_rate = 3e-3")
    assert TrainConfig.from_file(tmp_path / "run.toml").changed(init="champion").learning_rate == 3e-3


@pytest.mark.parametrize("width", [256, 64])
def test_another_shape_than_that_of_init_is_refused(tmp_path, width):
    with pytest.raises(InputError, match=r"width = 192.*grow = true"):
        train(TrainConfig(steps=1, init="champion:1", network={"width": width}), tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_init_may_be_a_run_that_is_yet_to_be_made(tmp_path):
    second = TrainConfig(steps=1, n_envs=8, init=str(tmp_path / "first"))
    train(small(steps=1), tmp_path / "first")
    assert load_player(train(second, tmp_path / "second").out).weights.shape.width == 16


def test_the_champion_is_stored_with_its_number(tmp_path):
    names = dict.fromkeys(("init", "opponent", "score_against"), "Champion")
    train(TrainConfig(steps=1, n_envs=8, rule_players=["greedy", "champion"], **names), tmp_path)
    stored = json.loads((tmp_path / "config.json").read_text())
    assert [stored[name] for name in (*names, "rule_players")] == [*["champion:2"] * 3, ["greedy", "champion:2"]]


@pytest.mark.parametrize("release", [1, 2])
def test_a_stored_run_resumes_with_its_values_and_the_champion_of_its_release(tmp_path, release):
    file = shutil.copytree(ROOT / f"tests/fixtures/release-{release}/run", tmp_path / "run") / "config.json"
    old = json.loads(file.read_text()) | {"entropy": 0.0, "init": "champion", "opponent": "champion"}
    file.write_text(json.dumps(old | {"rule_players": ["champion"]}))
    curve = json.loads(file.with_name("curve.json").read_text())["points"]
    resume(file.parent, steps=1)
    new, champion = json.loads(file.read_text()), f"champion:{release}"
    assert (new["n_envs"], new["n_steps"], new["ent_coef"], new["final_ent_coef"]) == (64, 8, 0, 0.004)
    changes = {key: new[key] for key in old.keys() & new.keys() - {"network"} if new[key] != old[key]}
    assert changes == {"format": 2, "steps": 1025, "init": champion, "opponent": champion, "rule_players": [champion]}
    assert json.loads(file.with_name("curve.json").read_text())["points"][:-1] == curve


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_configuration_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = '\r\n\r\nEpisode = "Match"\r\n\r\nlearning-rate = 1e-3\r\nsteps = 1e6\r\n[rules]\r\nlives = 2\r\n'
    (tmp_path / "run.toml").write_bytes(text.encode(encoding))
    expected = TrainConfig(episode="match", learning_rate=0.001, steps=1_000_000, rules=Rules(lives=2))
    assert TrainConfig.from_file(tmp_path / "run.toml") == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ent_ceof = 0.1", "Did you mean 'ent_coef'"),
        ("Final-Entropy = 0.1", "now called final_ent_coef"),
        ("format = 1\ngames = 4\nn_envs = 8", "now called n_envs"),
        ("format = 3", "upgrade"),
        ("[network]\nwidht = 3", "Did you mean 'width'"),
        ("[[tables]]\nplayers = 1", "from 2 to 9"),
        ('gamma = "1"', "gamma must be a number"),
        ("seconds = 1\nsteps = 1", "not both"),
        ("n_envs = 100000\nn_steps = 1000", "n_envs times n_steps"),
        ("format = 1\ngames = 4194304\nrollout = 1", "n_envs must be less than or equal to 262144"),
        ("self_play = 0.9\npast_selves = 0.2", "more than 1"),
        ('rule_players = "greedy"', "must be a list"),
        ("games =", "not valid TOML"),
        ('optimiser = "moun"', "Did you mean 'muon'"),
        ("[network]\ntactics = true\nbeliefs = false", "needs beliefs"),
        ("[[tables]]\nby_rounds = true", "by_rounds needs"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, words):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(InputError, match=rf"run\.toml.*{words}"):
        TrainConfig.from_file(tmp_path / "run.toml")


def test_the_champions_configuration_is_what_made_it():
    runs = [TrainConfig.from_file(CHAMPIONS / f"1-{run}.toml") for run in ("first", "second", "third")]
    assert runs[-1].network == load_player("champion:1").weights.shape
    assert sum(run.seconds for run in runs) <= 2 * 3600
    assert [(run.optimiser, run.clip_range, run.overlap) for run in runs[:2]] == [("adam", 0.2, False)] * 2
    second = TrainConfig.from_file(CHAMPIONS / "2.toml")
    assert (second.network, *schedules(second)) == (load_player("champion:2").weights.shape, 8e-4, 1e-5, 0.016, 0.004)
