import pytest
import torch

from schwimmen_agents.training.runs import run


@pytest.fixture(autouse=True)
def quick_runs(monkeypatch):
    monkeypatch.setattr(run, "_CURVE_GAMES", 200)
    monkeypatch.setattr(run, "_FINAL_GAMES", 400)
    monkeypatch.setattr(run, "_warm_up", lambda learner: None)  # some tests count the updates
    monkeypatch.setattr(run, "curves_picture", lambda charts: b"")  # drawing takes longer than a small run
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as in a run: another number would round otherwise
    yield
    torch.set_num_threads(threads)
