"""A training run from its first update to its score."""

import time
from dataclasses import asdict, dataclass
from pathlib import Path
from threading import Event

import torch

from schwimmen_agents.evaluation import Duel, evaluate
from schwimmen_agents.interrupts import deferred_interrupt
from schwimmen_agents.players import load_player
from schwimmen_agents.players.loading import player_files
from schwimmen_agents.players.neural import NeuralPlayer
from schwimmen_agents.reporting.charts import Chart
from schwimmen_agents.reporting.page import ReportTable, as_html
from schwimmen_agents.reporting.plots import curves_picture
from schwimmen_agents.reporting.progress import Show, progress_bar
from schwimmen_agents.stats.intervals import Estimate
from schwimmen_agents.training.config import SCHEDULES, TrainConfig, trained_weights
from schwimmen_agents.training.learner import BaseLearner
from schwimmen_agents.training.runs.folder import RunFolder, RunHistory, make_learner
from schwimmen_env.errors import InputError
from schwimmen_env.rules import rules_name
from schwimmen_env.support.files import FilePath, as_path, locked_folder, write_whole

# Heads-up rounds. Longer games get fewer, for about the same time.
_CURVE_GAMES = 8_000
_FINAL_GAMES = 100_000
# A new budget puts a run back on its schedules. At a jump it would unlearn, so going all the way back takes this long.
_REWIND_STEPS = 8_000_000


@dataclass(frozen=True)
class TrainResult:
    """A finished run, and its score against `score_against` on fresh deals with the 95% interval."""

    out: Path
    steps: int
    seconds: float
    mean: float
    low: float
    high: float
    games: int

    def _repr_html_(self) -> str:
        score = Estimate(self.mean, self.low, self.high).figures()
        row = str(self.out), f"{self.steps:,}", f"{self.seconds:.0f}", *score, f"{self.games:,}"
        return as_html([ReportTable(["Run", "Steps", "Seconds", "Mean return", "95% interval", "Games"], [row])])


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped the run, and it was saved to `out`."""

    def __init__(self, out: Path) -> None:
        super().__init__(f"interrupted, and saved to {out}")
        self.out = out


def train(config: TrainConfig | None = None, out: FilePath | None = None, progress: bool = False) -> TrainResult:
    """Train a player into the new folder `out`, by default `runs/run-N`. SB3 seeds the global generators."""
    config = config or TrainConfig()
    for first, final in SCHEDULES.items():  # only here, since a stored run resumes with whatever it had
        if getattr(config, final) > getattr(config, first):
            raise InputError(f"{final} is above {first}: lower it, or leave it out, so that it follows {first}")
    paths = {key: _anchored(name) for key in ("init", "opponent", "score_against") if (name := getattr(config, key))}
    if out is not None:
        RunFolder(out).require_unused()
    learner = _new_learner(config.changed(**paths, rule_players=list(map(_anchored, config.rule_players))))
    load_player(config.score_against)  # a wrong name fails before there is a folder
    folder = RunFolder(out)
    with locked_folder(folder.path):
        folder.require_unused()
        folder.write_config(learner.config)
        folder.write_versions()
        return _finish(folder, learner, RunHistory(), progress)


def resume(
    out: FilePath,
    seconds: float | None = None,
    steps: int | None = None,
    device: str | None = None,
    progress: bool = False,
) -> TrainResult:
    """Carry a run on from its last checkpoint: to the end of its budget, or for `seconds` or `steps` more."""
    folder = RunFolder(out)
    config = folder.read_config()
    config.changed(seconds=seconds, steps=steps)  # refuses a bad budget
    config = config.changed(device=device or config.device)
    with locked_folder(folder.path):
        learner, history = folder.load(config) or (_new_learner(config), RunHistory())
        history.schedule = max(history.schedule, _progress(learner, history))  # the first release stored none
        if seconds is not None:
            learner.config = learner.config.changed(seconds=history.seconds + seconds)
        if steps is not None:
            learner.config = learner.config.changed(steps=learner.steps + steps)
        if learner.updates:
            folder.save(learner, history)
        else:
            folder.write_versions()
        folder.write_config(learner.config)
        return _finish(folder, learner, history, progress)


def _anchored(player: str) -> str:
    """A player's name with its full path, so that the run resumes from any folder."""
    file = next((file for file in player_files(player) if file.exists()), None)
    if file and file.suffix == ".py":
        return f"{file.absolute()}:{player.rpartition(':')[2]}"
    return str(as_path(player).absolute()) if file and as_path(player).exists() else player


def _new_learner(config: TrainConfig) -> BaseLearner:
    if config.init is None:
        return make_learner(config)
    start = trained_weights(config.init)
    if not config.grow and config != config.changed(network=start.shape):
        sizes = ", ".join(f"{name} = {size}".lower() for name, size in asdict(start.shape).items())
        raise InputError(f"network differs from that of init ({sizes}): leave it out, or set grow = true")
    learner = make_learner(config)
    learner.start_from(start)
    return learner


def _progress(learner: BaseLearner, history: RunHistory) -> float:
    config = learner.config
    return min(learner.steps / config.steps if config.steps else history.seconds / (config.seconds or 1), 1.0)


def _finish(folder: RunFolder, learner: BaseLearner, history: RunHistory, show_progress: bool) -> TrainResult:
    config, threads = learner.config, torch.get_num_threads()
    torch.set_num_threads(config.threads)
    try:
        with deferred_interrupt() as interrupted, progress_bar(show_progress) as show:
            _use_budget(folder, learner, history, show, interrupted)
        if interrupted.is_set():
            raise Interrupted(folder.path)
        duel = _score(learner, _FINAL_GAMES, 2 * config.seed + 1)
        result = TrainResult(folder.path, learner.steps, history.seconds, duel.mean, duel.low, duel.high, duel.games)
        folder.write("result.json", {name: value for name, value in asdict(result).items() if name != "out"})
        return result
    except OSError as error:
        kept = f"{folder.path} stays as it was at its last checkpoint"
        raise OSError(f"cannot write {error.filename or 'the run'}: {error.strerror}. {kept}") from None
    finally:
        torch.set_num_threads(threads)


def _use_budget(folder: RunFolder, learner: BaseLearner, history: RunHistory, show: Show, stop: Event) -> None:
    config, curve, against = learner.config, history.curve, Path(learner.config.score_against).name
    _warm_up(learner)
    started, rewind = time.monotonic() - history.seconds, config.n_envs * config.n_steps / _REWIND_STEPS
    is_last = _progress(learner, history) >= 1
    while not is_last:
        at = max(_progress(learner, history), history.schedule - rewind)
        scalars = learner.update(at)
        before, history.seconds = history.seconds, time.monotonic() - started
        done, speed = _progress(learner, history), learner.steps / history.seconds
        history.schedule, is_last = max(at, done), done >= 1 or stop.is_set()
        if is_last or history.seconds // config.score_every > before // config.score_every:
            duel = _score(learner, _CURVE_GAMES, 2 * config.seed)
            curve.append((learner.steps, round(history.seconds, 2), Estimate(duel.mean, duel.low, duel.high)))
            scalars[f"score/against_{against}"] = duel.mean
        if is_last or history.seconds // config.checkpoint_every > before // config.checkpoint_every:
            folder.save(learner, history)
        folder.log(learner.steps, {**scalars, "time/steps_per_second": speed})
        score = f", {curve[-1][2].mean:+.3f} against {against}" if curve else ""
        show(done, f"{learner.steps:,} steps, {speed:,.0f}/s{score}")
    if curve:
        folder.write("curve.json", {"against": config.score_against, "points": history.points()})
        title = f"{config.players} seats, {rules_name(config.options.rules)}"
        labels = f"learner's decisions ({history.seconds:.0f} s in all)", f"return a {config.episode} (95% band)"
        points = [(steps, estimate) for steps, _, estimate in curve]
        chart = Chart(f"{title}, against {against}", *labels, {"": points}, {"even": 0})
        write_whole(folder.path / "learning_curve.png", curves_picture([[chart]]))


def _warm_up(learner: BaseLearner) -> None:
    """Compile all that an update and a score need, so that a fresh install does not spend its budget on that."""
    make_learner(TrainConfig(algorithm=learner.config.algorithm, n_envs=16, n_steps=9)).update(0)
    _score(learner, games=1, seed=0)


def _score(learner: BaseLearner, games: int, seed: int) -> Duel:
    options, against = learner.config.options, learner.config.score_against
    rounds = options.num_players * options.rules.lives if options.episode == "match" else 1
    games = max(2 * games // (options.num_players * rounds), 100)
    return evaluate(NeuralPlayer(learner.average), against, **asdict(options), games=games, seed=seed)
