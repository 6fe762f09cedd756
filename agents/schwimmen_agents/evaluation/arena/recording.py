"""Saves the games of an evaluation."""

from collections.abc import Callable, Sequence

import numpy as np

from schwimmen_agents.evaluation.arena.games import StepMoves, Watcher
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.envs.step import Step
from schwimmen_env.records import Record
from schwimmen_env.support.arrays import Array, Floats, Ints


class Recorder(Watcher):
    """Writes the games of each batch when it ends, in the order of their deals."""

    def __init__(self, write: Callable[[Record], None], names: Sequence[str]) -> None:
        self._write = write
        self._names = names

    def begin(self, batch: BatchEnv, dealers: Ints, seating: Ints) -> None:
        self._options, self._dealers, self._seating = batch.options, dealers, seating
        self._actions: list[tuple[Ints, Array]] = []
        self._decks: list[tuple[Ints, Array]] = []

    def after(self, decisions: StepMoves, step: Step) -> None:
        self._actions.append((decisions.games, decisions.actions.astype(np.int8)))
        if len(step.showdowns):
            self._decks.append((decisions.games[step.round_over], step.showdowns.decks))

    def end(self, returns: Floats) -> None:
        games = zip(self._seating, self._dealers, _by_game(self._decks), _by_game(self._actions), returns, strict=True)
        for seating, dealer, decks, actions, paid in games:
            players = [self._names[index] for index in seating]
            self._write(Record(self._options, players, int(dealer), decks.tolist(), actions.tolist(), paid.tolist()))


def _by_game(parts: Sequence[tuple[Ints, Array]]) -> list[Array]:
    games, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    return np.split(values[np.argsort(games, kind="stable")], np.bincount(games).cumsum()[:-1])
