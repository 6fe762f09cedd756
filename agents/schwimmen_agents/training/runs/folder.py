"""A run on disk. Every file is replaced whole, so a run that is killed at any moment can be resumed."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from schwimmen_agents.nn.checkpoints import checkpoint_path, save_network
from schwimmen_agents.nn.tensor_files import FORMAT_VERSION, read_tensors, write_tensors
from schwimmen_agents.training.config import TrainConfig
from schwimmen_agents.training.ppo.learner import Learner
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.support.files import write_json

_LOCK = ".lock"
_CONFIG = "config.json"
_STATE = "resume.safetensors"
_STATE_KIND = "training state"
_LIBRARIES = ("schwimmen", "numpy", "numba", "torch", "gymnasium", "pettingzoo", "stable-baselines3", "sb3-contrib")


@dataclass(frozen=True)
class CurvePoint:
    """The score against `greedy` at one moment of a run, with its 95% interval."""

    steps: int
    seconds: float
    mean: float
    low: float
    high: float


@dataclass
class History:
    """How far a run has come."""

    seconds: float = 0.0
    curve: list[CurvePoint] = field(default_factory=list)


def unused_folder(parent: Path = Path("runs")) -> Path:
    """Make `runs/run-1`, or the first such folder that is not there."""
    for number in count(1):
        try:
            (folder := parent / f"run-{number}").mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return folder


class RunFolder:
    """Reads and writes one run's files."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def require_unused(self) -> None:
        """An existing run, or anything else, is never overwritten."""
        if (self.path / _CONFIG).exists():
            raise InputError(f"{self.path} holds a run already: carry it on with --resume, or choose another --out")
        if self.path.exists() and (not self.path.is_dir() or set(self.path.iterdir()) - set(self._leftovers(_LOCK))):
            raise InputError(f"{self.path} exists and is not an empty folder: choose another --out")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out. The system releases the lock when the process dies, however it does."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / _LOCK).acquire(timeout=0)
        except Timeout:
            raise InputError(f"another run is writing to {self.path}") from None
        with held:
            for leftover in self._leftovers():
                leftover.unlink()
            yield

    def _leftovers(self, *names: str) -> list[Path]:
        """The temporary files of a run that was killed while it wrote."""
        patterns = (".*.json.*.tmp", ".*.png.*.tmp", ".*.safetensors.*.tmp", "checkpoints/.step-*.tmp", *names)
        return [path for pattern in patterns for path in self.path.glob(pattern)]

    def read_config(self) -> TrainConfig:
        if not (self.path / _CONFIG).is_file():
            raise InputError(f"{self.path} is no run folder: it has no {_CONFIG}")
        return TrainConfig.from_file(self.path / _CONFIG)

    def write_config(self, config: TrainConfig) -> None:
        self.write(_CONFIG, config.to_settings())

    def write_versions(self) -> None:
        libraries = {name: version(name) for name in _LIBRARIES}
        self.write("versions.json", {"environment": "schwimmen-v0", "python": platform.python_version(), **libraries})

    def write(self, name: str, content: dict[str, Any]) -> None:
        """A JSON file with the format version."""
        write_json(self.path / name, {"format": FORMAT_VERSION, **content})

    def save(self, learner: Learner, history: History) -> None:
        """Write the state, then the checkpoint. If only the first gets there, resuming writes the second."""
        header = {"updates": learner.updates, **asdict(history)}
        write_tensors(self.path / _STATE, _STATE_KIND, header, learner.state())
        self.save_checkpoint(learner)

    def save_checkpoint(self, learner: Learner) -> None:
        path = checkpoint_path(self.path, learner.steps)
        path.parent.mkdir(exist_ok=True)
        save_network(path, learner.player_network(), {"steps": learner.steps})

    def load(self, config: TrainConfig) -> tuple[Learner, History] | None:
        """The run as it was last saved, or `None` if it was stopped before its first checkpoint."""
        file = self.path / _STATE
        if not file.exists():
            if any(checkpoint_path(self.path, 0).parent.glob("step-*")):
                raise InputError(f"{file} is missing, so the run cannot go on. A new one can start from it with --init")
            return None
        header, state = read_tensors(file, _STATE_KIND)
        try:
            updates = whole_number("updates", header["updates"], 1)
            history = History(float(header["seconds"]), [CurvePoint(**point) for point in header["curve"]])
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{file} is damaged: {error}") from None
        learner = Learner(config, updates)
        try:
            learner.restore(state)
        except InputError as error:
            raise InputError(f"{file} does not fit {_CONFIG}: {error}") from None
        return learner, history
