"""A job: all that a worker needs for one run, as plain data that can travel to another machine."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from schwimmen_agents.benchmark.algorithms.built_in import BUILT_IN, MAX_STORED_STEPS
from schwimmen_agents.benchmark.tasks import Task
from schwimmen_agents.reporting.text import printable
from schwimmen_env.errors import InputError, one_of, whole_number

Result: TypeAlias = dict[str, Any]

FORMAT_VERSION = 1
INPUTS = ("features", "plain")
YARDSTICKS = ("random", "greedy")
"""Players that are scored on each task beside the algorithms, without training."""

MAX_STEPS = 10**12
MAX_ENVS = 4096
MAX_POINTS = 1000
MAX_GAMES = 10**9

_ARENA_POINTS = 8
_EXACT_POINTS = 4
_STEPS_PER_EXACT_POINT = 16_384


@dataclass(frozen=True)
class Conditions:
    """What all runs of one comparison share."""

    steps: int = 131_072
    """The learner's decisions in a run, rounded up to a multiple of `envs`."""
    envs: int = 128
    """Games that are played side by side."""
    inputs: str = "features"
    """`"features"` for the shared features, or `"plain"` for the observation as it is."""
    points: int | None = None
    """Scores on a learning curve. By default 8 from the arena, or up to 4 from the exact solver, which is slow."""
    games: int = 50_000
    """Arena games for a final score. Each earlier point gets a tenth."""

    def __post_init__(self) -> None:
        envs = whole_number("envs", self.envs, 1, MAX_ENVS)
        rows = -(-whole_number("steps", self.steps, 2, MAX_STEPS) // envs)
        checked = {
            "steps": rows * envs,
            "envs": envs,
            "inputs": one_of("inputs", self.inputs, INPUTS),
            "points": None if self.points is None else whole_number("points", self.points, 1, MAX_POINTS),
            "games": whole_number("games", self.games, 10, MAX_GAMES),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)


@dataclass(frozen=True)
class Job:
    """One algorithm, or a yardstick, on one task with one seed."""

    algorithm: str
    task: Task
    seed: int
    conditions: Conditions
    settings: dict[str, Any] = field(default_factory=dict)
    trial: int | None = None
    """Its number in a study. Trials have random streams of their own, and get a final score only."""

    def __post_init__(self) -> None:
        rollout = (
            min(self.settings.get("n_steps", 1) * self.conditions.envs, self.conditions.steps)
            if self.algorithm in BUILT_IN
            else 0
        )
        if rollout > MAX_STORED_STEPS:
            raise InputError(
                f"{self.algorithm}.n_steps times envs is {rollout:,}, past the limit of {MAX_STORED_STEPS:,}"
            )

    @property
    def key(self) -> tuple[str, str, int]:
        return self.algorithm, self.task.id, self.seed

    @property
    def is_yardstick(self) -> bool:
        return self.algorithm in YARDSTICKS

    @property
    def marks(self) -> list[int]:
        """The steps at which the curve has a point. The last is the budget; the arena also scores before training."""
        steps, envs = self.conditions.steps, self.conditions.envs
        usual = min(max(steps // _STEPS_PER_EXACT_POINT, 1), _EXACT_POINTS) if self.task.is_exact else _ARENA_POINTS
        rows = steps // envs
        points = min(self.conditions.points or usual, rows)
        return [rows * point // points * envs for point in range(self.task.is_exact, points + 1)]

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
            "conditions": vars(self.conditions),
            "settings": self.settings,
        }

    def failure(self, error: str, traceback: str = "") -> Result:
        """The result of a run that did not finish."""
        return self.heading() | {"status": "failed", "error": error, "traceback": traceback}

    def outcome(self, result: Result) -> str:
        """A line of progress."""
        which = "" if self.is_yardstick else f", seed {self.seed}" if self.trial is None else f", trial {self.trial}"
        if result["status"] == "failed":
            return f"{self.algorithm} on {self.task.name}{which} FAILED: {printable(result['error'])}"
        cost = "" if self.is_yardstick else f" after {result['cpu_seconds']:.0f} s"
        return f"{self.algorithm} on {self.task.name}{which}: {self.task.metric} {result['score']:+.3f}{cost}"
