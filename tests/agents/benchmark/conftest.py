import pytest


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch, as_worker):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_report(monkeypatch):
    """Spares a test the pictures."""
    monkeypatch.setattr("schwimmen_agents.benchmark.results.report.write_report", lambda *arguments, **results: None)
