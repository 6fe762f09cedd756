"""A run on disk. Every file is replaced whole, so a run that is killed at any moment can be resumed."""

import platform
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from schwimmen_agents.nn.checkpoints import FORMAT_VERSION, checkpoint_path, read_tensors, save_network, write_tensors
from schwimmen_agents.reporting.tensorboard import event, events_name
from schwimmen_agents.settings import Count, NonNegative, Share, validated
from schwimmen_agents.stats.intervals import Estimate
from schwimmen_agents.training.config import CONFIG_FORMAT, TrainConfig
from schwimmen_agents.training.learner import BaseLearner
from schwimmen_agents.training.ppo.learner import Learner
from schwimmen_agents.training.qpg.learner import QpgLearner
from schwimmen_env.errors import InputError
from schwimmen_env.rules import PRESETS
from schwimmen_env.support.files import FilePath, as_path, write_json

_CONFIG = "config.json"
_STATE = "resume.safetensors"
_STATE_KIND = "training state"
_LIBRARIES = ("schwimmen", "numpy", "numba", "torch", "gymnasium", "pettingzoo", "stable-baselines3", "sb3-contrib")


def _stored_point(point: Any) -> Any:
    return (point.get("steps"), point.get("seconds"), point) if isinstance(point, dict) else point


@dataclass
class RunHistory:
    """How far a run has come."""

    seconds: NonNegative = 0.0
    schedule: Share = 0.0
    """Where the learning rate and entropy stand, from their first values to their final ones."""
    curve: list[Annotated[tuple[int, float, Estimate], BeforeValidator(_stored_point)]] = field(default_factory=list)
    """The steps, the seconds and the score at each point of the learning curve."""

    def points(self) -> list[dict[str, float]]:
        """The curve as files hold it."""
        return [{"steps": steps, "seconds": seconds, **asdict(score)} for steps, seconds, score in self.curve]


def make_learner(config: TrainConfig, updates: int = 0) -> BaseLearner:
    """A learner of the run's algorithm."""
    return QpgLearner(config, updates) if config.algorithm == "qpg" else Learner(config, updates)


def _unused_folder() -> Path:
    """Make `runs/run-1`, or the first such folder that is not there."""
    for number in count(1):
        with suppress(FileExistsError):
            (folder := Path(f"runs/run-{number}")).mkdir(parents=True)
            break
    return folder


class RunFolder:
    """Reads and writes one run's files."""

    def __init__(self, path: FilePath | None) -> None:
        self.path = _unused_folder() if path is None else as_path(path)
        self._events = self.path / "tensorboard" / events_name()

    def require_unused(self) -> None:
        """An existing run, or anything else, is never overwritten."""
        if (self.path / _CONFIG).exists():
            raise InputError(f"{self.path} holds a run already: carry it on with --resume, or choose another --out")
        leftovers = {self.path / ".lock", *self.path.glob(f".{_CONFIG}.*.tmp")}  # of a run that was killed at its start
        if self.path.exists() and (not self.path.is_dir() or set(self.path.iterdir()) - leftovers):
            raise InputError(f"{self.path} exists and is not an empty folder: choose another --out")

    def read_config(self) -> TrainConfig:
        if not (self.path / _CONFIG).is_file():
            raise InputError(f"{self.path} is no run folder: it has no {_CONFIG}")
        return TrainConfig.from_file(self.path / _CONFIG)

    def write_config(self, config: TrainConfig) -> None:
        write_json(self.path / _CONFIG, {"format": CONFIG_FORMAT, **config.to_settings()})
        if config.rules not in PRESETS.values():
            write_json(self.path / "rules.json", asdict(config.options.rules))  # for the other commands' --rules

    def write_versions(self) -> None:
        libraries = {name: version(name) for name in _LIBRARIES}
        self.write("versions.json", {"environment": "schwimmen-v0", "python": platform.python_version(), **libraries})

    def write(self, name: str, content: dict[str, Any]) -> None:
        """A JSON file with the format version."""
        write_json(self.path / name, {"format": FORMAT_VERSION, **content})

    def log(self, steps: int, scalars: dict[str, float]) -> None:
        """For TensorBoard."""
        self._events.parent.mkdir(exist_ok=True)
        with self._events.open("ab") as stream:
            stream.write(event(steps, scalars))

    def save(self, learner: BaseLearner, history: RunHistory) -> None:
        """Write the state, then the checkpoint. If only the first gets there, resuming writes the second."""
        header = {"updates": learner.updates, **vars(history), "curve": history.points()}
        write_tensors(self.path / _STATE, _STATE_KIND, header, learner.state())
        path = checkpoint_path(self.path, learner.steps)
        if not path.exists():
            (self.path / "result.json").unlink(missing_ok=True)  # it scores a checkpoint that is no longer the latest
        path.parent.mkdir(exist_ok=True)
        save_network(path, learner.average, {"steps": learner.steps})

    def load(self, config: TrainConfig) -> tuple[BaseLearner, RunHistory] | None:
        """The run as it was last saved, or `None` if it was stopped before its first checkpoint."""
        file = self.path / _STATE
        if not file.exists():
            if any(checkpoint_path(self.path, 0).parent.glob("step-*")):
                raise InputError(f"{file} is missing, so the run cannot go on. A new one can start from it with --init")
            return None
        header, state = read_tensors(file, _STATE_KIND)
        history = validated(RunHistory, header, f"{file} is damaged: header")
        learner = make_learner(config, validated(Count, header.get("updates"), f"{file} is damaged: updates"))
        try:
            learner.restore(state)
        except InputError as error:
            raise InputError(f"{file} does not fit {_CONFIG}: {error}") from None
        return learner, history
