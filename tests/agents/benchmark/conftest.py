import pytest
import torch

from schwimmen_agents.benchmark.execution import pools
from toy_algorithms import InlinePool


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    """Runs in the test's process set PyTorch up as a worker's, which other tests must not inherit."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(torch.distributions.Distribution, "_validate_args", False)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def pool(monkeypatch):
    """Spares a test the seconds that a worker process takes to start."""
    inline = InlinePool()
    monkeypatch.setattr(pools, "open_pool", lambda *arguments: inline)
    monkeypatch.setattr(pools, "usable_cores", lambda: 1)
    return inline


@pytest.fixture
def no_report(monkeypatch):
    """Spares a test the pictures."""
    monkeypatch.setattr("schwimmen_agents.benchmark.results.report.write_report", lambda *arguments, **results: None)
