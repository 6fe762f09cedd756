"""Saves the games of an evaluation."""

from collections.abc import Callable, Sequence

import numpy as np

from schwimmen_agents.solving.rollouts import StepMoves, Watcher
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.envs.step import Step
from schwimmen_env.records import Record
from schwimmen_env.support.arrays import Array, Ints


class Recorder(Watcher):
    """Collects the decks and actions of a batch of games, to write them as records."""

    def __init__(self, write: Callable[[Record], None], names: Sequence[str]) -> None:
        self._write = write
        self._names = names

    def begin(self, batch: BatchEnv, dealers: Ints, seating: Ints) -> None:
        self._options, self._dealers, self._seating = batch.options, dealers, seating
        self._returns, self._is_over = np.zeros(seating.shape), np.zeros(len(seating), bool)
        self._actions: list[tuple[Ints, Array]] = []
        self._decks: list[tuple[Ints, Array]] = []

    def after(self, decisions: StepMoves, step: Step) -> None:
        self._actions.append((decisions.games, decisions.actions.astype(np.int8)))
        if len(step.showdowns):
            self._decks.append((decisions.games[step.round_over], step.showdowns.decks))
            self._returns[decisions.games[step.round_over]] += step.rewards[step.round_over]
            self._is_over[decisions.games] = step.done

    def flush(self) -> None:
        """Write the games that are over, in the order of their deals."""
        if not self._is_over.any():
            return
        decks, actions = _by_game(self._decks), _by_game(self._actions)
        for game in np.flatnonzero(self._is_over):
            players, dealer = [self._names[index] for index in self._seating[game]], int(self._dealers[game])
            played = decks[game].tolist(), actions[game].tolist(), self._returns[game].tolist()
            self._write(Record(self._options, players, dealer, *played))


def _by_game(parts: Sequence[tuple[Ints, Array]]) -> list[Array]:
    games, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    return np.split(values[np.argsort(games, kind="stable")], np.bincount(games).cumsum()[:-1])
