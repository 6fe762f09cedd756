"""A training run from its first update to its score."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from schwimmen_agents.evaluation import evaluate
from schwimmen_agents.nn.network import Network
from schwimmen_agents.players import load_player
from schwimmen_agents.players.neural import NeuralPlayer
from schwimmen_agents.training.config import TrainConfig
from schwimmen_agents.training.ppo.learner import Diverged, Learner, warm_up
from schwimmen_agents.training.runs.curve import curve_picture
from schwimmen_agents.training.runs.folder import CurvePoint, History, RunFolder, unused_folder
from schwimmen_agents.training.runs.monitor import EventLog, ProgressBar
from schwimmen_env.errors import InputError
from schwimmen_env.support.files import FilePath, write_whole

# Heads-up rounds. Longer games get fewer, for about the same time.
_CURVE_GAMES = 8_000
_FINAL_GAMES = 100_000


@dataclass(frozen=True)
class TrainResult:
    """A finished run, and its score against `greedy` on fresh deals with the 95% interval."""

    out: Path
    steps: int
    seconds: float
    mean: float
    low: float
    high: float
    games: int


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped the run, and it was saved to `out`."""

    def __init__(self, out: Path) -> None:
        super().__init__(f"interrupted, and saved to {out}")
        self.out = out


def train(config: TrainConfig | None = None, out: FilePath | None = None, progress: bool = False) -> TrainResult:
    """Train a player into the new folder `out`, by default `runs/run-N`. SB3 seeds the global generators."""
    config = config or TrainConfig()
    if out is not None:
        RunFolder(Path(out)).require_unused()
    learner = _new_learner(config)
    folder = RunFolder(unused_folder() if out is None else Path(out))
    with folder.locked():
        folder.require_unused()
        folder.write_config(learner.config)
        folder.write_versions()
        return _Run(folder, learner, History()).finish(progress)


def resume(
    out: FilePath,
    seconds: float | None = None,
    steps: int | None = None,
    device: str | None = None,
    progress: bool = False,
) -> TrainResult:
    """Carry a run on from its last checkpoint: to the end of its budget, or for `seconds` or `steps` more."""
    folder = RunFolder(Path(out))
    config = folder.read_config()
    if seconds is not None or steps is not None:
        config = config.changed(seconds=seconds, steps=steps)
    if device is not None:
        config = config.changed(device=device)
    with folder.locked():
        learner, history = folder.load(config) or (_new_learner(config), History())
        if seconds is not None:
            learner.config = learner.config.changed(seconds=history.seconds + seconds)
        if steps is not None:
            learner.config = learner.config.changed(steps=learner.steps + steps)
        folder.write_config(learner.config)
        if learner.updates:
            folder.save_checkpoint(learner)
        else:
            folder.write_versions()
        return _Run(folder, learner, history).finish(progress)


def _new_learner(config: TrainConfig) -> Learner:
    if config.init is None:
        return Learner(config)
    network = getattr(load_player(config.init), "network", None)
    if not isinstance(network, Network):
        raise InputError(
            f"init must be the champion, a run folder or a checkpoint, and {config.init!r} is none of them"
        )
    learner = Learner(config if config.grow else config.changed(network=network.shape))
    learner.start_from(network)
    return learner


class _Run:
    def __init__(self, folder: RunFolder, learner: Learner, history: History) -> None:
        self._folder, self._learner, self._history = folder, learner, history
        self._config = learner.config

    def finish(self, show_progress: bool) -> TrainResult:
        kept = f"{self._folder.path} stays as it was at its last checkpoint"
        try:
            with _torch_threads(self._config.threads):
                with _deferred_interrupt() as interrupted, ProgressBar(show_progress) as bar:
                    self._use_budget(bar, interrupted)
                if interrupted.is_set():
                    raise Interrupted(self._folder.path)
                return self._conclude()
        except Diverged as error:
            raise Diverged(f"{error}. {kept}") from None
        except OSError as error:
            raise OSError(f"cannot write {error.filename or 'the run'}: {error.strerror}. {kept}") from None

    def _progress(self) -> float:
        if self._config.steps is not None:
            return self._learner.steps / self._config.steps
        return self._history.seconds / (self._config.seconds or 1)

    def _use_budget(self, bar: ProgressBar, interrupted: threading.Event) -> None:
        config, learner, history = self._config, self._learner, self._history
        log = EventLog(self._folder.path / "tensorboard", learner.steps)
        warm_up()
        self._score(games=1, seed=0)  # the arena's share of the compiling
        started = time.monotonic() - history.seconds
        while self._progress() < 1:
            before = history.seconds
            scalars = learner.update(self._progress())
            history.seconds = time.monotonic() - started
            is_last = self._progress() >= 1 or interrupted.is_set()
            if is_last or history.seconds // config.score_every > before // config.score_every:
                mean, low, high, _ = self._score(_CURVE_GAMES, 2 * config.seed)
                history.curve.append(CurvePoint(learner.steps, round(history.seconds, 2), mean, low, high))
                scalars["score/against_greedy"] = mean
            if is_last or history.seconds // config.checkpoint_every > before // config.checkpoint_every:
                self._folder.save(learner, history)
            log.write(learner.steps, {**scalars, "time/steps_per_second": learner.steps / history.seconds})
            bar.show(self._progress(), learner.steps, history)
            if is_last:
                break
        if history.curve:
            self._folder.write("curve.json", {"against": "greedy", "points": list(map(asdict, history.curve))})
            write_whole(self._folder.path / "learning_curve.png", curve_picture(history.curve, config.options))

    def _score(self, games: int, seed: int) -> tuple[float, float, float, int]:
        options = self._config.options
        rounds = options.num_players * options.rules.lives if options.episode == "match" else 1
        result = evaluate(
            NeuralPlayer(self._learner.player_network(), str(self._folder.path)),
            "greedy",
            num_players=options.num_players,
            rules=options.rules,
            episode=options.episode,
            reward=options.reward,
            games=max(2 * games // (options.num_players * rounds), 100),
            seed=seed,
        )
        return result.mean, result.low, result.high, result.games

    def _conclude(self) -> TrainResult:
        score = self._score(_FINAL_GAMES, 2 * self._config.seed + 1)
        result = TrainResult(self._folder.path, self._learner.steps, self._history.seconds, *score)
        self._folder.write("result.json", {name: value for name, value in asdict(result).items() if name != "out"})
        return result


@contextmanager
def _torch_threads(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """A first Ctrl-C only sets the event, so that the update can end and be saved. A second one stops at once."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(number: int, frame: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    before = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)
