"""A job: all that a worker needs for one run, as plain data that can travel to another machine."""

import hashlib
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Annotated, Any, TypeAlias

from pydantic import Field

from schwimmen_agents.benchmark.algorithms.built_in import BUILT_IN, MAX_STORED_STEPS
from schwimmen_agents.benchmark.tasks import Task
from schwimmen_agents.reporting.text import printable
from schwimmen_agents.settings import Count, Settings
from schwimmen_env.errors import InputError, one_of
from schwimmen_env.support.released import renamed

Result: TypeAlias = dict[str, Any]

FORMAT_VERSION = 1
BASELINES = ("random", "greedy")
"""Players that are scored on each task beside the algorithms, without training."""
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")

_ARENA_POINTS = 8
_EXACT_POINTS = 4
_STEPS_PER_EXACT_POINT = 16_384


@renamed(envs="n_envs")
@dataclass(frozen=True)
class Conditions(Settings):
    """What all runs of one comparison share."""

    steps: Annotated[Count, Field(ge=2, le=10**12)] = 131_072
    """The learner's decisions in a run, rounded up to a multiple of `n_envs`."""
    n_envs: Annotated[Count, Field(le=4096)] = 128
    """Games that are played side by side."""
    inputs: str = "features"
    """`"features"` for the shared features, or `"plain"` for the observation as it is."""
    points: Annotated[Count, Field(le=1000)] | None = None
    """Scores on a learning curve. By default 8 from the arena, or up to 4 from the exact solver, which is slow."""
    games: Annotated[Count, Field(ge=10, le=10**9)] = 50_000
    """Arena games for a final score. Each earlier point gets a tenth."""

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "steps", -(-self.steps // self.n_envs) * self.n_envs)
        object.__setattr__(self, "inputs", one_of("inputs", self.inputs, ("features", "plain")))

    def stored(self) -> dict[str, Any]:
        """As files hold them, where `n_envs` is `envs`."""
        return {name.removeprefix("n_"): value for name, value in vars(self).items()}


@dataclass(frozen=True)
class Job:
    """One algorithm, or a baseline, on one task with one seed."""

    algorithm: str
    task: Task
    seed: int
    conditions: Conditions
    settings: dict[str, Any] = field(default_factory=dict)
    trial: int | None = None
    """Its number in a study. Trials have random streams of their own, and get a final score only."""

    def __post_init__(self) -> None:
        each = self.settings.get("n_steps", 1) if self.algorithm in BUILT_IN else 0
        if (steps := min(each * self.conditions.n_envs, self.conditions.steps)) > MAX_STORED_STEPS:
            raise InputError(f"{self.algorithm}'s rollout is {steps:,}, past the limit of {MAX_STORED_STEPS:,}")

    @property
    def key(self) -> tuple[str, str, int]:
        return self.algorithm, self.task.id, self.seed

    @property
    def is_baseline(self) -> bool:
        return self.algorithm in BASELINES

    @property
    def marks(self) -> list[int]:
        """The steps at which the curve has a point. The last is the budget; the arena also scores before training."""
        steps, n_envs = self.conditions.steps, self.conditions.n_envs
        usual = min(max(steps // _STEPS_PER_EXACT_POINT, 1), _EXACT_POINTS) if self.task.is_exact else _ARENA_POINTS
        rows = steps // n_envs
        points = min(self.conditions.points or usual, rows)
        return [rows * point // points * n_envs for point in range(self.task.is_exact, points + 1)]

    def stream(self, purpose: str) -> int:
        """A seed for one purpose. Algorithms share it, so they meet the same deals; trials and runs do not."""
        game = f"{self.task.rules}/{self.task.episode}/{self.task.num_players}/{self.task.opponent}"
        words = f"{'bench' if self.trial is None else 'tune'}/{purpose}/{game}/{self.seed}"
        return int.from_bytes(hashlib.sha256(words.encode()).digest()[:4]) >> 1

    def heading(self) -> Result:
        """The part of a result that says which run it is."""
        return {
            "format_version": FORMAT_VERSION,
            "algorithm": self.algorithm,
            "task": self.task.name,
            "task_version": self.task.version,
            "seed": self.seed,
            "conditions": self.conditions.stored(),
            "settings": self.settings,
        }

    def failure(self, error: str, traceback: str = "") -> Result:
        """The result of a run that did not finish."""
        return self.heading() | {"status": "failed", "error": error, "traceback": traceback}

    def outcome(self, result: Result) -> str:
        """A line of progress."""
        which = "" if self.is_baseline else f", seed {self.seed}" if self.trial is None else f", trial {self.trial}"
        if result["status"] == "failed":
            return f"{self.algorithm} on {self.task.name}{which} FAILED: {printable(result['error'])}"
        cost = "" if self.is_baseline else f" after {result['cpu_seconds']:.0f} s"
        return f"{self.algorithm} on {self.task.name}{which}: {self.task.metric} {result['score']:+.3f}{cost}"


def run_in_worker(job: Job, expected: str) -> Result:
    """What a pool calls, so that only its workers import PyTorch. They must have the `expected` version."""
    from schwimmen_agents.benchmark.execution.run import run_job

    if (installed := version("schwimmen")) != expected:
        return job.failure(f"a node has schwimmen {installed}, not {expected}")
    return run_job(job)
