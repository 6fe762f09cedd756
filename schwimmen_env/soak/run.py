"""Plays batches at random under every combination of the options, and checks what must always hold."""

import itertools
import math
import mmap
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from schwimmen_env.cards import RANKS, SUITS
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.envs.step import Step
from schwimmen_env.errors import whole_number
from schwimmen_env.kernel import many
from schwimmen_env.kernel.soundness import FAULTS
from schwimmen_env.options import ILLEGAL, MAX_PLAYERS, MIN_PLAYERS, REWARDS, checked_seed
from schwimmen_env.rules import KNOCKS, MAX_CIRCUITS, MAX_LIVES, TIES, Rules, rules_name
from schwimmen_env.soak.checks import ENDINGS, STEP_FAULTS, check_rewards, check_showdowns, choose_actions
from schwimmen_env.state.view import observation_highs

WIDTH = 512
SHORTEST_RUN = 64
AUDIT_EVERY = 3
"""Rewards and showdowns are checked at every step. A look at whole games costs more than a step, so it is rarer."""
MAX_MEMORY_GROWTH = 32 << 20

_BOTH = (True, False)
_SWITCHES = {
    "swimming": _BOTH,
    "swap_all": _BOTH,
    "knock": KNOCKS,
    "last_turn": _BOTH,
    "first_turn_knock": _BOTH,
    "ties": TIES,
}
_EPISODES = (("round", None), ("match", "win"), ("match", "lives"))
_COMBINATIONS: list[Any] = list(itertools.product(range(MIN_PLAYERS, MAX_PLAYERS + 1), _EPISODES, *_SWITCHES.values()))


@dataclass
class SoakReport:
    """What a soak has played so far. It stops at the first fault."""

    steps: int = 0
    setups: int = 0
    """Batches played, each under another combination of table size, episode, reward and rule switches."""
    endings: dict[str, int] = field(default_factory=lambda: dict.fromkeys(ENDINGS, 0))
    """Rounds, by what ended them."""
    cpu_seconds: float = 0.0
    memory_early: int | None = None
    """Resident bytes after the first tenth of the steps, where the system tells."""
    memory_highest: int | None = None
    """The most since then."""
    fault: str | None = None


class _BrokenInvariantError(Exception):
    pass


def soak(steps: int = 10**9, seed: int | None = 0, progress: Callable[[SoakReport], None] | None = None) -> SoakReport:
    """Play at least `steps` steps. From 76 million on, that reaches every combination."""
    steps, random = whole_number("steps", steps, 1), Random(checked_seed(seed))
    length = max(SHORTEST_RUN, math.ceil(steps / (WIDTH * len(_COMBINATIONS))))
    report, started = SoakReport(), time.process_time()
    for batch in _batches(random):
        try:
            _play(batch, length, random, report)
            if report.steps >= steps / 10:
                _watch_memory(report)
        except _BrokenInvariantError as broken:
            game = batch.options
            setup = f"{game.num_players} players, {game.episode}, reward {game.reward}, rules {rules_name(game.rules)}"
            report.fault = f"{broken} ({setup})"
        report.cpu_seconds = time.process_time() - started
        if progress:
            progress(report)
        if report.fault or report.steps >= steps:
            break
    return report


def _batches(random: Random) -> Iterator[BatchEnv]:
    """One batch for each combination, in random order. The options that are numbers are drawn, often small."""
    for players, (episode, reward), *switches in random.sample(_COMBINATIONS, len(_COMBINATIONS)):
        shapes = itertools.product(range(1, len(SUITS) + 1), range(1, len(RANKS) + 1))
        small = random.choice([(suits, ranks) for suits, ranks in shapes if suits * ranks >= 3 * players + 3])
        suits, ranks = random.choice([small, (len(SUITS), len(RANKS))])
        rules = Rules(
            lives=random.randint(1, random.choice([3, MAX_LIVES])),
            max_circuits=random.randint(1, random.choice([3, 20, MAX_CIRCUITS])),
            suits=suits,
            ranks="".join(random.sample(RANKS, ranks)),
            **dict(zip(_SWITCHES, switches, strict=True)),
        )
        reward, illegal = reward or random.choice(REWARDS), random.choice(ILLEGAL)
        yield BatchEnv(WIDTH, players, rules, episode, reward, illegal, seed=random.getrandbits(63))


def _play(batch: BatchEnv, length: int, random: Random, report: SoakReport) -> None:
    step, actions = batch.reset(), np.empty(WIDTH, np.int64)
    returns, finished = np.zeros(WIDTH), np.zeros(WIDTH, np.int64)
    endings = np.zeros(len(ENDINGS), np.int64)
    audit = _auditor(batch)
    for index in range(length):
        choose_actions(step.action_mask, random.getrandbits(63), batch.illegal == "pass", actions)
        step = batch.step(actions)
        report.steps += WIDTH
        fault = check_rewards(step.rewards, step.terminated, step.done, step.round_over, returns, finished)
        if fault := fault or check_showdowns(step.showdowns.games, endings):
            raise _BrokenInvariantError(STEP_FAULTS[fault])
        if index % AUDIT_EVERY == 0:
            audit(step)
    report.setups += 1
    for ending, rounds in zip(ENDINGS, endings.tolist(), strict=True):
        report.endings[ending] += rounds


def _auditor(batch: BatchEnv) -> Callable[[Step], None]:
    blank, highs = batch.options.blank_game(), observation_highs(batch.num_players)
    faults = np.empty(WIDTH, np.int64)

    def audit(step: Step) -> None:
        many.find_faults(batch.save(), blank, faults)
        if faults.any():
            raise _BrokenInvariantError(f"a game is unsound: {FAULTS[faults.max()]}")
        if (step.observation.view(np.uint8).max(axis=0) > highs).any():
            raise _BrokenInvariantError("an observation is outside its space")

    return audit


def _watch_memory(report: SoakReport) -> None:
    statm = Path("/proc/self/statm")
    if not statm.exists():
        return
    resident = int(statm.read_text().split()[1]) * mmap.PAGESIZE
    report.memory_early = report.memory_early or resident
    report.memory_highest = max(report.memory_highest or 0, resident)
    if resident > report.memory_early + MAX_MEMORY_GROWTH:
        raise _BrokenInvariantError(f"memory has grown by {(resident - report.memory_early) / 1e6:.0f} MB")
