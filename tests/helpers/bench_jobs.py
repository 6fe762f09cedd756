"""Small benchmark jobs, run in the test's own process."""

from schwimmen_agents.benchmark import Conditions
from schwimmen_agents.benchmark.algorithms.built_in import BUILT_IN
from schwimmen_agents.benchmark.algorithms.registry import TUNED, full_settings, read_algorithm_settings
from schwimmen_agents.benchmark.execution.jobs import Job
from schwimmen_agents.benchmark.execution.run import run_job
from schwimmen_agents.benchmark.tasks import find_task


def job(algorithm, task="round-2p", seed=0, tuned=True, settings=None, **conditions):
    name = algorithm if algorithm in BUILT_IN else f"toy_algorithms:{algorithm}"
    small = Conditions(**{"steps": 256, "n_envs": 16, "points": 2, "games": 200} | conditions)
    layers = read_algorithm_settings(TUNED if tuned else None), {name: settings or {}}
    return Job(name, find_task(task), seed, small, full_settings(name, *layers))


def finished(*arguments, **conditions):
    result = run_job(job(*arguments, **conditions))
    assert result["status"] == "finished", result["traceback"]
    return result
