from concurrent.futures import ThreadPoolExecutor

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


def test_an_evaluation_replaces_only_an_earlier_one(tmp_path):
    path, games = tmp_path / "games.jsonl", [played(seed=seed) for seed in range(4)]
    path.write_text(FIXTURE.read_text())
    assert evaluated(path, *games[:2]) == evaluated(path, *games[:2])
    SharedRecords(path).save(games[2])
    evaluated(path, games[3])
    assert moves(read_records(path)) == moves([*read_records(FIXTURE), *games[2:]])


def test_an_evaluation_repeated_on_the_first_releases_file_has_each_game_once(tmp_path):
    game = played()
    assert evaluated(saved(tmp_path / "old.jsonl", game), game) == evaluated(tmp_path / "new.jsonl", game)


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
