"""The policy that is responded to, a player or a table, behind one way of asking."""

from typing import NamedTuple, Protocol

import numpy as np

from schwimmen_agents.solving.exact.lines import observe_lines, recall_lines
from schwimmen_agents.solving.exact.table import PolicyTable
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.kernel.api import observation_size
from schwimmen_env.options import GameOptions
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.state.information import information_state
from schwimmen_env.support.arrays import Array, Bytes, Floats, Ints


class Questions(NamedTuple):
    """Information states of one seat and depth, each given by one history that leads to it."""

    options: GameOptions
    decks: Bytes
    deals: Array
    lines: Ints
    depth: int
    seat: int

    def observations(self) -> tuple[Bytes, Bytes]:
        """The observations and the action masks."""
        observations = np.empty((len(self.lines), observation_size(2)), np.int8)
        masks = np.empty((len(self.lines), NUM_ACTIONS), np.int8)
        scratch = np.tile(self.options.blank_game(), (2, 1))
        observe_lines(scratch, self.decks, self.deals, self.lines, self.depth, observations, masks)
        return observations, masks

    def texts(self) -> list[str]:
        """The keys of a table."""
        sights = np.empty((len(self.lines), self.depth + 1), np.int64)
        recall_lines(self.options.blank_game(), self.decks, self.deals, self.lines, self.seat, sights)
        return [information_state(self.seat, row) for row in sights.tolist()]


class Policy(Protocol):
    def initial_memory(self) -> Array | None:
        """One row, or `None` for one who keeps no memory."""

    def answer(self, questions: Questions, memory: Array | None) -> tuple[Floats, Array | None]:
        """Checked probabilities, and the new memory."""


class PlayerPolicy:
    """A player, asked as the arena asks it."""

    def __init__(self, player: CheckedPlayer) -> None:
        self._player = player

    def initial_memory(self) -> Array | None:
        return self._player.initial_memory(1)

    def answer(self, questions: Questions, memory: Array | None) -> tuple[Floats, Array | None]:
        choice = self._player.choose(*questions.observations(), memory=memory)
        return choice.distribution(), choice.memory


class TablePolicy:
    """A policy table."""

    def __init__(self, table: PolicyTable) -> None:
        self._table = table

    def initial_memory(self) -> None:
        return None

    def answer(self, questions: Questions, memory: Array | None) -> tuple[Floats, None]:
        return self._table.look_up(questions.texts(), questions.observations()[1]), None
