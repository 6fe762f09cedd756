import os
import runpy
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import gymnasium
import minari
import numpy as np
import pytest

from schwimmen_agents import evaluate
from schwimmen_env import KNOCK, PASS, GreedyPlayer, InputError, schwimmen_v0
from schwimmen_env.options import game_options
from schwimmen_env.records import Record, read_records, to_minari
from schwimmen_env.wrappers import SingleSeat
from scripted_game import stacked

pytestmark = pytest.mark.filterwarnings("ignore:`.*` is set to None")

ROUND = Record(game_options(2, "standard", "round"), ["Ann", "Bob"], 0, [range(32)], [PASS, KNOCK, PASS])


@pytest.fixture(autouse=True)
def datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    return tmp_path / "datasets"


@pytest.mark.parametrize(
    ("game", "stored"),
    [
        ({"num_players": 2}, {}),
        (
            {"num_players": 3, "episode": "match", "reward": "lives", "rules": {"lives": 1, "knock": "after_move"}},
            {"observation": "features", "data_format": "arrow"},
        ),
    ],
)
def test_an_episode_is_what_the_recovered_environment_gives(game, stored, tmp_path):
    evaluate("random", "greedy", games=18, record=tmp_path / "games.jsonl", **game)
    records = list(read_records(tmp_path / "games.jsonl"))
    to_minari(tmp_path / "games.jsonl", "schwimmen/test-v0", "random", **stored)
    dataset = minari.load_dataset("schwimmen/test-v0")
    env, compared = dataset.recover_environment(opponent=GreedyPlayer()), 0
    assert (env.observation_space, env.action_space) == (dataset.observation_space, dataset.action_space)
    for episode, source in zip(dataset, dataset.storage.get_episode_metadata(dataset.episode_indices), strict=True):
        record = records[source["game"]]
        assert source["player"] == record.players[source["seat"]] == "random"
        assert episode.rewards.sum() == pytest.approx(record.returns[source["seat"]])
        if source["seat"] == 0:
            observation, info = env.reset(seed=0, options={"dealer": record.dealer, "decks": record.decks})
            observations, rewards, ends, cuts, infos = zip(*map(env.step, episode.actions), strict=True)
            assert np.array_equal(episode.observations, [observation, *observations])
            assert np.array_equal(episode.infos["action_mask"], [each["action_mask"] for each in (info, *infos)])
            assert np.array_equal([episode.rewards, episode.terminations, episode.truncations], [rewards, ends, cuts])
            compared += 1
    assert compared >= 5


def test_a_round_before_the_first_decision_is_paid_and_a_cut_off_game_is_truncated():
    decks = [stacked(["7C 8S 9H", "JH QH AH"], "JC QS KD"), range(32)]
    record = Record(game_options(2, "standard", "match", "lives"), ["Ann", "Bob"], 1, decks, [PASS, PASS, PASS])
    ann, bob = to_minari([record], "cut-v0")
    assert (ann.rewards.tolist(), ann.truncations.tolist(), ann.terminations.tolist()) == ([-0.5], [True], [False])
    assert (bob.rewards.tolist(), bob.truncations.tolist(), len(bob.observations)) == ([0.5, 0], [False, True], 3)
    assert [episode.infos["action_mask"][-1].sum() for episode in (ann, bob)] == [12, 1]


@pytest.mark.parametrize(
    ("records", "given", "message"),
    [
        ([], {}, "no records"),
        ([ROUND], {"dataset_id": "mine"}, "a name and a version"),
        ([ROUND], {"dataset_id": "../mine-v0"}, "a name and a version"),
        ([ROUND], {"player": "Anne"}, "unknown player 'Anne'. Choose from: Ann, Bob"),
        ([ROUND], {"observation": "pixels"}, "unknown observation"),
        ([ROUND, replace(ROUND, options=game_options(2, "french", "round"))], {}, "game 2 differs .* in rules"),
        ([ROUND, replace(ROUND, actions=[KNOCK])], {}, "illegal"),
        ([replace(ROUND, actions=[PASS])], {"player": "Bob"}, "no decision by 'Bob'"),
    ],
)
def test_a_refusal_names_the_cause_and_leaves_no_dataset(records, given, message, datasets):
    with pytest.raises(InputError, match=message):
        to_minari(records, **{"dataset_id": "mine-v0", **given})
    assert not list(datasets.glob("*"))


def test_a_relative_folder_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", "datasets")
    with pytest.raises(InputError, match="MINARI_DATASETS_PATH must be an absolute path"):
        to_minari([ROUND], "mine-v0")


def test_an_episode_without_a_decision_has_the_environments_one_step():
    deal = {"dealer": 1, "decks": [stacked(["7C 8S 9H", "JH QH AH"], "JC QS KD")]}
    dataset = to_minari([replace(ROUND, **deal, actions=[PASS])], "short-v0", "Ann")
    env = dataset.recover_environment()
    observations = env.reset(options=deal)[0], env.step(PASS)[0]
    assert np.array_equal(dataset[0].observations, observations)
    assert [part.tolist() for part in (dataset[0].actions, dataset[0].rewards)] == [[PASS], [-0.5]]
    assert dataset[0].terminations.all() and dataset[0].infos["action_mask"].sum() == 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_killed_conversion_leaves_no_dataset_and_does_not_block_the_next():
    class Fatal(Record):
        def replay(self):
            os._exit(9)

    worker = get_context("fork").Process(target=to_minari, args=([ROUND, Fatal(**vars(ROUND))], "games/mine-v0"))
    worker.start()
    worker.join()
    assert worker.exitcode == 9 and not minari.list_local_datasets()
    assert to_minari([ROUND], "games/mine-v0").total_steps == 3
    assert list(minari.list_local_datasets()) == ["games/mine-v0"]


@pytest.mark.parametrize("make", [partial(gymnasium.make, "Schwimmen-v0"), lambda: SingleSeat(schwimmen_v0.env())])
def test_minaris_collector_stores_the_infos(make):
    env = minari.DataCollector(make(), record_infos=True)
    for seed in range(2):
        env.reset(seed=seed)
        while not env.step(PASS)[2]:
            pass
    for episode in env.create_dataset("collected-v0"):
        rounds = episode.infos["round"]
        assert len(rounds) == len(episode.observations) and rounds[0] == -1 < rounds[-1]
        assert episode.infos["placing"][-1, 0] > 0


def test_a_dataset_is_never_replaced():
    to_minari([ROUND], "mine-v0")
    with pytest.raises(InputError, match="mine-v0 exists"):
        to_minari([ROUND, ROUND], "mine-v0")
    assert minari.load_dataset("mine-v0").total_steps == 3


def test_the_example_saves_a_clone_that_beats_random_play(tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "minari_cloning.py"))
    example["main"](["--games", "200", "--eval-games", "20", "--out", str(tmp_path / "clone.safetensors")])
    assert evaluate(tmp_path / "clone.safetensors", "random", games=400).low > 0.25
