import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from schwimmen_agents import exploit_over_time, train
from schwimmen_agents.cli import main
from schwimmen_agents.nn.checkpoints import checkpoint_path
from schwimmen_agents.solving.exact import best_response
from small_runs import ROLLOUT, small

EXACT = ["--exact", "--rules", "tiny"]


@pytest.fixture
def run(tmp_path):
    return train(small(steps=5 * ROLLOUT, checkpoint_every=1e-6, learning_rate=0.03), tmp_path / "run").out


def test_each_point_is_its_checkpoints_figure(run, capsys):
    assert main(["exploit", str(run), *EXACT, "--over-time", "3", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    expected = {n * ROLLOUT: best_response(checkpoint_path(run, n * ROLLOUT), "tiny").value for n in (1, 3, 5)}
    assert {point["checkpoint"]: point["value"] for point in printed["points"]} == expected
    assert len(set(expected.values())) == 3 and printed["value"] == expected[5 * ROLLOUT]
    assert json.loads((run / "exploitability-exact.json").read_text())["points"] == printed["points"]
    assert Image.open(run / "exploitability-exact.png").width > 400
    assert list(exploit_over_time(run, "exact", rules="tiny", points=1)) == [5 * ROLLOUT]


def test_a_released_run_has_a_curve_that_says_what_it_is(tmp_path, capsys):
    run = shutil.copytree(Path(__file__).parents[2] / "fixtures/run-format-1", tmp_path / "run")
    assert main(["exploit", str(run), "--method", "sampled", "--rules", "tiny", "--games", "8", "--over-time"]) == 0
    printed = capsys.readouterr().out
    assert "Exploitability, estimated" in printed and str(run / "exploitability-sampled.png") in printed


def test_bad_input_is_refused_before_any_attack(run, capsys):
    checkpoint_path(run, 5 * ROLLOUT).write_bytes(b"")
    for arguments, cause in [
        (["champion", "--over-time"], "champion is no run folder"),
        ([str(run), "--over-time", "0"], "--over-time must be"),
        ([str(run), "--over-time", "--out", "elsewhere"], "leave out --out"),
        ([str(run), "--over-time"], "is cut off"),
    ]:
        assert main(["exploit", *arguments, *EXACT]) == 2
        assert cause in capsys.readouterr().err
    assert not list(run.glob("exploitability*"))
