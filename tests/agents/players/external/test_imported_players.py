import sys

import pytest

from schwimmen_agents import evaluate, load_player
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
    yield
    for name in ("bots", "far_bots", "bots_sibling", "deep", "deep.far_bots"):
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
