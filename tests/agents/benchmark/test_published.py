"""The figures in the manual are those of the committed results."""

import csv
import json
from pathlib import Path

import pytest

from schwimmen_agents.benchmark.algorithms.registry import TUNED, read_algorithm_settings, title
from schwimmen_agents.benchmark.results.tables import figure_cell

ROOT = Path(__file__).parents[3]
RESULTS = ROOT / "benchmarks/results"

pytestmark = pytest.mark.parametrize("task", ["round-2p", "mini"])


def test_the_published_runs_used_the_tuned_settings(task):
    assert json.loads((RESULTS / task / "benchmark.json").read_text())["algorithms"] == read_algorithm_settings(TUNED)


def test_each_algorithms_row_in_the_manual_has_its_committed_figure(task):
    lines = (ROOT / "docs/benchmark.md").read_text().splitlines()
    with (RESULTS / task / "summary.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["measure"] in ("iqm", "against_random")]
    assert len(rows) == 14
    for row in rows:
        style = ".3f" if row["measure"] == "iqm" and row["task"].startswith("mini") else "+.3f"
        cell = figure_cell({key: float(row[key]) for key in ("value", "low", "high")}, style)
        assert any(line.startswith(f"| {title(row['algorithm'])} |") and f"| {cell} |" in line for line in lines), row
