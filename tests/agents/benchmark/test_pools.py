"""Real worker processes, and a real Ray on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock

from schwimmen_agents.benchmark import Conditions
from schwimmen_agents.benchmark.execution.jobs import Job
from schwimmen_agents.benchmark.execution.run import run_job
from schwimmen_agents.benchmark.tasks import find_task
from schwimmen_agents.cli import main

FIXED = "toy_algorithms:Fixed"
SMALL = ["--tasks", "round-2p", "--seeds", "1", "--steps", "64", "--n-envs", "16", "--games", "100", "--out", "out"]
PATIENCE = 600

OWN_MODULE = """
import os, time
from unittest import mock
import numpy as np, torch
from filelock import FileLock

class Knocker:
    def __init__(self, env, seed):
        assert torch.get_num_threads() == 1 and os.environ["OMP_NUM_THREADS"] == "1"
        self.env, self.actor = env, torch.nn.Linear(448, 12).requires_grad_(False)
        self.actor.weight.zero_(), self.actor.bias.copy_(torch.arange(12))

    def learn(self, steps):
        self.env.reset()
        for _ in range(steps // self.env.num_envs):
            self.env.step(np.full(self.env.num_envs, 11))

    def probabilities(self, inputs, action_masks):
        return np.eye(12)[np.full(len(inputs), 11)]

class Raising(Knocker):
    state = ("actor",)

    def learn(self, steps):
        if self.env.steps:
            return super().learn(steps - self.env.steps)
        with mock.patch("schwimmen_agents.benchmark.execution.run._CHECKPOINT_SECONDS", 0):
            super().learn(48)
        raise RuntimeError("diverged")

class Stuck(Knocker):
    def learn(self, steps):
        with FileLock("held"):
            open("stuck", "w").close()
            time.sleep(600)
"""


def command(*arguments):
    return [sys.executable, "-m", "schwimmen_agents", "bench", *SMALL, *arguments]


def score_here():
    return run_job(Job(FIXED, find_task("round-2p"), 0, Conditions(64, 16, games=100)))["score"]


def test_a_worker_that_is_killed_or_exits_fails_only_its_own_run(no_report, capfd):
    algorithms = ["toy_algorithms:Leaving", FIXED, "toy_algorithms:Dying"]
    assert main(["bench", *SMALL, "--algos", *algorithms, "--workers", "2", "--json"]) == 1
    printed = capfd.readouterr()
    left, finished, died = json.loads(printed.out)["runs"]
    assert left["error"] == "its worker process ended with exit status 0" and "killed by signal 9" in died["error"]
    assert finished["score"] == score_here() and "chatter" in printed.err


@pytest.mark.parametrize(
    ("line", "victim"),
    [(["bench", *SMALL], "command"), (["tune", "--trials", "1", "--steps", "64", "--games", "100"], "worker")],
)
def test_sigterm_ends_the_workers_and_fails_nothing_and_the_same_command_goes_on(no_report, request, line, victim):
    line = [*line, "--algos", "toy_algorithms:Terminated", "--workers", "1"]
    Path("victim").write_text(victim)
    assert main(line) == 130
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("worker").read_text()), 0)
    Path("victim").unlink()
    pool = request.getfixturevalue("pool")
    assert main(line) == 0
    assert [job.algorithm for job in pool.ran] == ["toy_algorithms:Terminated"]


def test_a_killed_benchmark_leaves_no_worker_and_keeps_its_finished_runs(pool, no_report):
    Path("killed_here.py").write_text(OWN_MODULE)
    algorithms = ["--algos", "killed_here:Knocker", "killed_here:Stuck"]
    with subprocess.Popen(command(*algorithms, "--workers", "1"), stderr=subprocess.DEVNULL) as process:
        deadline = time.monotonic() + PATIENCE
        while not Path("stuck").exists() and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
        process.kill()
    assert Path("stuck").exists()
    with FileLock("held", timeout=60):  # free once the worker has gone
        assert main(["bench", *SMALL, *algorithms[:2]]) == 0
    assert not pool.ran


HEAD = """
import sys
from schwimmen_agents.benchmark.execution.ray_pool import start_local_ray
import ray, psutil  # Ray brings psutil

address = start_local_ray(1).address_info["gcs_address"]
family = psutil.Process().children(recursive=True)
assert not any("dashboard.py" in word for process in family for word in process.cmdline())
listening = {c.laddr.ip for p in family for c in p.net_connections("tcp") if c.status == "LISTEN"}
assert listening and listening <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}, listening
print(address, flush=True)
sys.stdin.read()
ray.shutdown()
"""


@pytest.fixture
def ray_environment():
    pytest.importorskip("ray")
    others = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    # At Ray's usual low priority, its workers would starve beside other tests.
    return others | {"RAY_USAGE_STATS_ENABLED": "0", "RAY_worker_niceness": "0"}


def run_on_ray(environment, *address):
    line = command("--algos", "only_here:Raising", "only_here:Knocker", "--workers", "1", "--json", "--ray", *address)
    return subprocess.run(line, env=environment, capture_output=True, text=True, timeout=PATIENCE)


def test_a_local_ray_gives_the_same_results_and_a_cluster_needs_no_shared_disk(ray_environment, tmp_path_factory):
    Path("only_here.py").write_text(OWN_MODULE)
    done = run_on_ray(ray_environment)
    assert done.returncode == 1 and done.stdout, done.stderr
    failed, finished = json.loads(done.stdout)["runs"]
    assert (failed["error"], finished["score"]) == ("RuntimeError: diverged", score_here())
    assert Path("out", finished["player"]).is_file() and list(Path("out/tensorboard").glob("*/*Knocker*/events*"))

    elsewhere = tmp_path_factory.mktemp("cluster")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HEAD], cwd=elsewhere, env=ray_environment, **pipes) as head:
        address = head.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        again = run_on_ray(ray_environment | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}, address)
    assert again.returncode == 0, again.stderr
    found = json.loads(again.stdout)
    assert [run["resumed_at"] for run in found["runs"]] == [[32], []]
    assert Path("out", found["runs"][0]["player"]).is_file() and found["runs"][0]["score"] == finished["score"]
    assert [duel["status"] for duel in found["duels"]] == ["finished"] * 2
    assert not list(elsewhere.iterdir())


def test_a_wrong_address_is_refused_at_once(ray_environment, capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{closed.getsockname()[1]}", "127.0.0.1"):
            assert main(["bench", *SMALL, "--algos", FIXED, "--ray", address]) == 2
            assert f"cannot connect to Ray at '{address}'" in capsys.readouterr().err
