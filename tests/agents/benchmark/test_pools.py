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

class Leaving(Knocker):
    def learn(self, steps):
        os._exit(0)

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


def test_a_worker_that_is_killed_fails_only_its_own_run(no_report, capfd):
    assert main(["bench", *SMALL, "--algos", "toy_algorithms:Dying", FIXED, "--workers", "1", "--json"]) == 1
    printed = capfd.readouterr()
    died, finished = json.loads(printed.out)["runs"]
    assert died["status"] == "failed" and "killed by signal 9" in died["error"]
    assert finished["score"] == score_here() and "chatter" in printed.err


def test_a_worker_that_ends_with_status_0_fails_its_run_and_not_the_one_beside_it(no_report, capfd):
    Path("leaving.py").write_text(OWN_MODULE)
    assert main(["bench", *SMALL, "--algos", "leaving:Leaving", "leaving:Knocker", "--workers", "2", "--json"]) == 1
    left, finished = json.loads(capfd.readouterr().out)["runs"]
    assert (left["error"], finished["status"]) == ("its worker process ended with exit status 0", "finished")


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


def bench_on_ray(environment, *address):
    Path("only_here.py").write_text(OWN_MODULE)
    done = run_on_ray(environment, *address)
    assert done.returncode == 1 and done.stdout, done.stderr
    failed, finished = json.loads(done.stdout)["runs"]
    assert failed["error"] == "RuntimeError: diverged"
    assert finished["score"] == score_here()
    assert len(list(Path("out/runs").glob("*/only_here*.json"))) == 2
    assert Path("out", finished["player"]).is_file() and list(Path("out/tensorboard").glob("*/*Knocker*/events*"))


def test_a_local_ray_gives_the_same_results(ray_environment):
    bench_on_ray(ray_environment)


def test_a_cluster_needs_neither_the_users_module_nor_the_results_folder(ray_environment, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("cluster")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HEAD], cwd=elsewhere, env=ray_environment, **pipes) as head:
        address = head.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        bench_on_ray(environment := ray_environment | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}, address)
        again = run_on_ray(environment, address)
    assert again.returncode == 0, again.stderr
    found = json.loads(again.stdout)
    assert [run["resumed_at"] for run in found["runs"]] == [[32], []]
    assert [duel["status"] for duel in found["duels"]] == ["finished"] * 2
    assert not list(elsewhere.iterdir())


def test_a_wrong_address_is_refused_at_once(ray_environment, capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{closed.getsockname()[1]}", "127.0.0.1"):
            assert main(["bench", *SMALL, "--algos", FIXED, "--ray", address]) == 2
            assert f"cannot connect to Ray at '{address}'" in capsys.readouterr().err
