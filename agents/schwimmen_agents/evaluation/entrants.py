"""A player as the arena holds it: with the name that the user gave it, and with every answer checked."""

import itertools
import os
from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from schwimmen_agents.evaluation.seeds import stream_seed
from schwimmen_agents.players import PlayerLike, load_player
from schwimmen_agents.players.blame import blamed
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.arrays import Array, Bytes, Floats, Ints
from schwimmen_env.asking import (
    checked_actions,
    checked_memory,
    checked_probabilities,
    fresh_memory,
    has_memory,
    player_name,
    sample,
)
from schwimmen_env.errors import InputError
from schwimmen_env.players import DeterministicPlayer

Players: TypeAlias = Sequence[PlayerLike] | Mapping[str, PlayerLike]


class Choice(NamedTuple):
    """A player's answer for some games."""

    actions: Ints
    probabilities: Floats | None
    """What the actions were sampled from, if the arena did the sampling."""
    memory: Array | None

    def chance_of(self, actions: Ints) -> Floats:
        if self.probabilities is None:
            return np.asarray(self.actions == actions, np.float64)
        return self.probabilities[np.arange(len(actions)), actions]

    def distribution(self) -> Floats:
        """A player that gave no probabilities has 1 for its action."""
        return np.eye(NUM_ACTIONS)[self.actions] if self.probabilities is None else self.probabilities


class Entrant:
    """One player of an evaluation."""

    def __init__(self, name: str, player: Any, source: PlayerLike | None = None) -> None:
        self.name = name
        self.player = player
        self._source = os.fspath(source) if isinstance(source, str | os.PathLike) else id(player)
        self.has_memory = has_memory(player)
        own = getattr(player, "probabilities", None)
        is_stock = getattr(own, "__func__", None) is DeterministicPlayer.probabilities
        self.is_deterministic = is_stock and not self.has_memory
        self.gives_probabilities = self.has_memory or callable(own)
        self.is_ours = type(player).__module__.startswith(("schwimmen_env.", "schwimmen_agents."))

    def is_same_as(self, other: "Entrant") -> bool:
        """Whether both are one object, or were loaded by one name."""
        return self._source == other._source

    def initial_memory(self, count: int) -> Array:
        with blamed(self.name):
            return fresh_memory(self.player, count)

    def choose(self, observations: Bytes, masks: Bytes, draws: Floats, memory: Array | None = None) -> Choice:
        """Legal actions. Probabilities are sampled with `draws`."""
        if self.is_ours and self.is_deterministic:  # checking a rule player would take as long as asking it
            return Choice(self.player.act(observations, masks), None, None)
        with blamed(self.name):
            if memory is not None:
                answer, remembered = self.player.probabilities_with_memory(observations, masks.copy(), memory)
                memory = checked_memory(self, remembered, memory)
            elif self.gives_probabilities and not self.is_deterministic:
                answer = self.player.probabilities(observations, masks.copy())
            else:
                return Choice(checked_actions(self, self.player.act(observations, masks.copy()), masks), None, None)
        probabilities = checked_probabilities(self, answer, masks)
        return Choice(sample(probabilities, draws), probabilities, memory)


def label(player: PlayerLike) -> str:
    """What tables and messages call a player."""
    return os.fspath(player) if isinstance(player, str | os.PathLike) else player_name(player)


def enter(players: Players, seed: int, likeliest: bool = False) -> list[Entrant]:
    """Load players. A mapping gives them names."""
    return [
        Entrant(name, load_player(player, stream_seed(seed, f"player {index}"), likeliest), player)
        for index, (name, player) in enumerate(named(players))
    ]


def named(players: Players) -> list[tuple[str, PlayerLike]]:
    """Each player with a name of its own: a second `greedy` becomes `greedy (2)`."""
    if isinstance(players, str | os.PathLike) or not isinstance(players, Sequence | Mapping):
        raise InputError(f"players must be a list, or a mapping from names to players, not {players!r}")
    given = players.items() if isinstance(players, Mapping) else [(label(player), player) for player in players]
    found: dict[str, PlayerLike] = {}
    for name, player in given:
        found[unused_name(str(name), found)] = player
    return list(found.items())


def unused_name(name: str, taken: Container[str]) -> str:
    """`name`, with a number if it is taken."""
    spellings = (name if number == 1 else f"{name} ({number})" for number in itertools.count(1))
    return next(spelling for spelling in spellings if spelling not in taken)
