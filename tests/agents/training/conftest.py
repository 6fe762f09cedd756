import pytest

from schwimmen_agents.training.ppo.learner import Learner
from schwimmen_agents.training.runs import run


@pytest.fixture(autouse=True)
def short_scoring(monkeypatch):
    monkeypatch.setattr(run, "_CURVE_GAMES", 200)
    monkeypatch.setattr(run, "_FINAL_GAMES", 400)
    monkeypatch.setattr(Learner, "warm_up", lambda self: None)  # some tests count the updates
