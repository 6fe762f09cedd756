import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from recorded import FIXTURE, played, saved
from schwimmen_env import InputError
from schwimmen_env.records import read_records
from schwimmen_env.records.writing import SharedRecords


def evaluated(path, *games):
    with SharedRecords(path).evaluation() as write:
        for game in games:
            write(game)
    return path.read_bytes()


def moves(games):
    return [list(game.actions) for game in games]


def test_an_evaluation_keeps_every_other_game_and_adds_none_twice(tmp_path):
    path, games = tmp_path / "games.jsonl", [played(seed=seed) for seed in range(4)]
    path.write_text(FIXTURE.read_text())
    first = [games[0], games[1], games[1]]
    assert evaluated(path, *first) == evaluated(path, *first)
    SharedRecords(path).save(games[2])
    evaluated(path, games[3])
    assert moves(read_records(path)) == moves([*read_records(FIXTURE), *first, *games[2:]])
    assert {file.name for file in tmp_path.glob("*.jsonl")} == {"games.jsonl"}


@pytest.mark.parametrize("release", [1, 2])
def test_an_evaluation_repeated_on_a_released_file_has_each_game_once(tmp_path, release):
    path = shutil.copy(FIXTURE.parent / f"release-{release}/games.jsonl", tmp_path / "old.jsonl")
    games = list(read_records(path))
    assert evaluated(path, *games) == evaluated(tmp_path / "new.jsonl", *games)


def test_games_that_cannot_be_added_stay_in_a_file_that_the_error_names(tmp_path, monkeypatch):
    path = saved(tmp_path / "games.jsonl", old := played(seed=0))
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
    with pytest.raises(OSError, match=r"No space left\. The games so far are in ") as caught:
        evaluated(path, new := played(seed=1))
    assert moves([*read_records(path), *read_records(str(caught.value).split()[-1])]) == moves([old, new])


def test_a_file_that_is_no_record_is_refused_and_kept(tmp_path):
    (path := tmp_path / "notes.txt").write_text("my notes")
    with pytest.raises(InputError, match="line 1: not a JSON record"):
        evaluated(path, played())
    assert path.read_text() == "my notes"


def test_writers_at_the_same_time_lose_nothing_even_of_equal_games(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    begun, finished = played(seed=1), played(seed=2)

    def play(_):
        file = SharedRecords("~/games.jsonl")
        file.save(begun)
        file.save(finished)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(play, range(6)))
    assert moves(read_records("~/games.jsonl")) == moves([finished] * 6)
