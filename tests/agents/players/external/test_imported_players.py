import importlib
import os
import sys

import pytest

from schwimmen_agents import evaluate, load_player
from schwimmen_agents.players.external import modules
from schwimmen_env import InputError

BOTS = """
from schwimmen_env import GreedyPlayer

class Plain:
    def act(self, observations, action_masks):
        import bots_sibling
        return GreedyPlayer(bots_sibling.THRESHOLD).act(observations, action_masks)

class Seeded(Plain):
    def __init__(self, seed):
        self.seed = seed

class Needy(Plain):
    def __init__(self, weights): ...

class Idle: ...

ready = Plain()
def make(): return Plain()
"""


@pytest.fixture(autouse=True)
def bots(tmp_path, monkeypatch):
    (tmp_path / "deep").mkdir()
    for folder, name in ((tmp_path, "bots"), (tmp_path / "deep", "far_bots")):
        (folder / f"{name}.py").write_text(BOTS)
    for name, text in {"bots_sibling": "THRESHOLD = 19", "typo": "def (", "lacking": "import nope", "json": ""}.items():
        (tmp_path / f"{name}.py").write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(modules, "_imported", {})
    yield
    for name in ("bots", "far_bots", "bots_sibling", "deep", "deep.far_bots", "bot", "old_bot", "config", "helper"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("name", ["bots:Plain", "bots:ready", "bots:make", "bots.py:Plain", "deep.far_bots:Plain"])
def test_a_class_an_object_or_a_function_in_this_folder_plays(name):
    assert evaluate(name, "greedy", games=100).mean == evaluate("greedy:19", "greedy", games=100).mean


def test_a_file_elsewhere_is_found_and_gets_the_seed():
    assert load_player("deep/far_bots.py:Seeded", seed=7).seed == 7


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("botz:Plain", "no module 'botz'"),
        ("botz.py:Plain", "no file botz.py"),
        ("bots:plane", "Did you mean 'Plain'"),
        ("bots:", "name a module and a class"),
        ("bots:Idle", "needs a method act"),
        ("bots:Needy", "missing 1 required positional argument: 'weights'"),
        ("typo:Plain", r"SyntaxError.*typo.py, line 1"),
        ("lacking:Plain", r"No module named 'nope' \(lacking.py, line 1\)"),
        ("json:Plain", "rename json.py"),
    ],
)
def test_what_cannot_be_imported_is_named_with_the_cause(name, cause):
    with pytest.raises(InputError, match=f"player '{name}'.*{cause}"):
        load_player(name)


AT_THE_TOP = """
import config
from schwimmen_env import GreedyPlayer
def make():
    return GreedyPlayer(config.THRESHOLD)
"""
LATE = """
from schwimmen_env import GreedyPlayer
class make:
    def act(self, *seen):
        from {} import THRESHOLD
        return GreedyPlayer(THRESHOLD).act(*seen)
"""


def write_bot(file, threshold, code=AT_THE_TOP):
    file.parent.mkdir(exist_ok=True)
    file.write_text(code)
    file.with_name("config.py").write_text(f"THRESHOLD = {threshold}")
    return f"{file}:make"


@pytest.mark.parametrize("other", ["old/old_bot.py", "old/bot.py", "old_bot.py"])
def test_two_bots_each_get_their_own_config(other, tmp_path):
    new, old = write_bot(tmp_path / "new/bot.py", 25), write_bot(tmp_path / other, 10)
    assert evaluate(new, old, games=200).mean == evaluate("greedy:25", "greedy:10", games=200).mean > 0
    assert [load_player(name).threshold for name in (new, old, new)] == [25, 10, 25]


@pytest.mark.parametrize("imported", ["config", "helper"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_late_import_that_would_get_the_others_config_is_refused(imported, order, tmp_path):
    names = write_bot(tmp_path / "new/bot.py", 25, LATE.format(imported)), write_bot(tmp_path / "old/old_bot.py", 10)
    (tmp_path / "new/helper.py").write_text("from config import THRESHOLD")
    first, second = names[::order]
    load_player(first)
    with pytest.raises(InputError, match=r"may import config late, and get .*old.config.py"):
        load_player(second)


def test_an_edited_file_is_read_again_and_an_unedited_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    name, config = write_bot(tmp_path / "bot.py", 25), tmp_path / "config.py"
    assert load_player(name).threshold == 25
    written = config.stat().st_mtime_ns
    config.write_text("THRESHOLD = 19")
    os.utime(config, ns=(written, written))  # as if within the same second
    assert load_player(name).threshold == 19
    assert load_player("bots:ready") is load_player("bots.py:ready")


def test_a_file_that_the_user_imported_and_then_edited_is_read_again(tmp_path):
    write_bot(tmp_path / "bot.py", 25)
    sys.path.insert(0, str(tmp_path))
    assert importlib.import_module("bot").make().threshold == 25
    assert load_player(write_bot(tmp_path / "bot.py", 19)).threshold == 19
