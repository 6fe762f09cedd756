"""The games of a QPG run, in two halves. One half is stepped in the background while the other is learned from."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any

import numpy as np

from schwimmen_agents.nn.inputs import inputs_of
from schwimmen_agents.nn.weights import Weights
from schwimmen_agents.players import load_player
from schwimmen_agents.training.config import TrainConfig
from schwimmen_agents.training.envs.games import TrainingGames, Transitions, row_size
from schwimmen_agents.training.league import SELF, divided
from schwimmen_env.support.arrays import Bytes, Ints

_GAMES_A_SEED = 2048  # as when champion:2 was trained, so that its recipe deals the same cards
_ACTOR = threading.local()


class Actors:
    """A thread, or `config.workers` processes with equal shares of the games. Each has a row of two `seeds`."""

    def __init__(self, config: TrainConfig, seeds: Ints) -> None:
        counts = _counts(config)
        self.tables = np.tile(np.repeat(range(len(counts)), counts), config.workers)
        """For each game of a half, the index of its table."""
        for table in config.tables:
            if table.opponent:
                load_player(table.opponent)  # a wrong name is reported here, and not by an actor
        # The rows are too large to send through a pipe at every step.
        context = multiprocessing.get_context("spawn")
        shared = context.RawArray("b", config.n_envs * row_size(config, config.all_tables))
        self._rows, self._actors = _rows_in(shared, config), list[Executor]()
        for index, own in enumerate(seeds.tolist()):
            arguments = config, own, shared, index
            if config.workers == 1:
                self._actors.append(ThreadPoolExecutor(1, initializer=_set_up, initargs=arguments))
            else:
                self._actors.append(ProcessPoolExecutor(1, context, _set_up_process, arguments))
        self._pending: list[list[Future[Transitions]]] = [[], []]

    def use(self, weights: Weights) -> None:
        """Steps that are started from now on make the rows that this network reads."""
        copy = Weights(weights.shape, dict(weights.arrays))
        for actor in self._actors:
            actor.submit(_use, copy)

    def start(self, half: int, actions: Ints | None) -> None:
        """Begin to play an action in each game of a half, or with `None` to deal the first cards."""
        shares = [None] * len(self._actors) if actions is None else np.split(actions, len(self._actors))
        self._pending[half] = [actor.submit(_step, half, own) for actor, own in zip(self._actors, shares, strict=True)]

    def finish(self, half: int) -> Transitions:
        """Wait for the step of a half. Its `rows` are overwritten once that half is started again."""
        _, *others = zip(*(future.result() for future in self._pending[half]), strict=True)
        return Transitions(self._rows[half].reshape(len(self.tables), -1), *map(np.concatenate, others))


def _counts(config: TrainConfig) -> list[int]:
    return divided(config.n_envs // 2 // config.workers, [table.share for table in config.all_tables])


def _rows_in(shared: Any, config: TrainConfig) -> Bytes:
    return np.frombuffer(shared, np.int8).reshape(2, config.workers, config.n_envs // 2 // config.workers, -1)


def _set_up_process(*arguments: Any) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # the learner needs its actors until it has saved the run
        signal.signal(number, signal.SIG_IGN)
    parent: Any = multiprocessing.parent_process()
    threading.Thread(target=lambda: parent.join() or os._exit(1), daemon=True).start()
    os.environ["OMP_NUM_THREADS"] = "1"
    _set_up(*arguments)


def _set_up(config: TrainConfig, seeds: list[int], shared: Any, index: int) -> None:
    seating = [
        (table, table.opponent or SELF, min(count - start, _GAMES_A_SEED))
        for table, count in zip(config.all_tables, _counts(config), strict=True)
        for start in range(0, count, _GAMES_A_SEED)
    ]
    _ACTOR.halves = [TrainingGames(config, seating, seed) for seed in seeds]
    _ACTOR.rows = _rows_in(shared, config)[:, index]
    for name in {table.opponent for table in config.tables if table.opponent}:
        player = load_player(name, config.seed + index)
        for games in _ACTOR.halves:
            games.seat_opponent(name, player)


def _use(weights: Weights) -> None:
    _ACTOR.halves[0].inputs = _ACTOR.halves[1].inputs = inputs_of(weights)


def _step(half: int, actions: Ints | None) -> Transitions:
    step: Transitions = _ACTOR.halves[half].step(actions)
    _ACTOR.rows[half] = step.rows
    return step._replace(rows=step.rows[:0])
