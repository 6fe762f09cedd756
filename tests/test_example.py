"""The examples on Stable-Baselines3 and in plain PyTorch learn, and save a player."""

import re
import runpy
from pathlib import Path

import pytest
import torch

from schwimmen_agents import evaluate


def run(name, *flags):
    threads = torch.get_num_threads()
    try:
        runpy.run_path(str(Path(__file__).parents[1] / "examples" / name))["main"](list(map(str, flags)))
    finally:
        torch.set_num_threads(threads)


def test_maskable_ppo_learns_to_beat_random_play(tmp_path, capsys):
    out = tmp_path / "model.zip"
    run("pettingzoo_maskable_ppo.py", "--steps", 16384, "--opponent", "random", "--episodes", 400, "--out", out)
    (before, _), (after, margin) = (map(float, pair) for pair in re.findall(r"(\S+) ± (\S+)", capsys.readouterr().out))
    assert after - margin > max(before, 0.05)
    assert evaluate(out, "random", games=400).mean == pytest.approx(after, abs=0.01)


def test_self_play_in_plain_pytorch_learns_to_beat_greedy(tmp_path):
    pytest.importorskip("onnxruntime")
    run("batch_self_play.py", "--steps", 200_000, "--games", 100, "--out", tmp_path / "agent.onnx")
    assert evaluate(tmp_path / "agent.onnx", "greedy", games=10_000, seed=99).low > 0
