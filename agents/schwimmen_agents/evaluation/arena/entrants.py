"""A player as the arena holds it: with the name that the user gave it, and with every answer checked."""

import itertools
import os
from collections.abc import Container, Mapping, Sequence
from typing import Any, TypeAlias

from schwimmen_agents.evaluation.arena.seeds import stream_seed
from schwimmen_agents.players import PlayerLike, load_player
from schwimmen_agents.players.loading import label
from schwimmen_env.errors import InputError
from schwimmen_env.players.checked import CheckedPlayer

Players: TypeAlias = Sequence[PlayerLike] | Mapping[str, PlayerLike]


class Entrant(CheckedPlayer):
    """One player of an evaluation."""

    def __init__(self, name: str, player: Any, source: PlayerLike | None = None) -> None:
        super().__init__(player, name)
        self._source = os.fspath(source) if isinstance(source, str | os.PathLike) else id(player)

    def is_same_as(self, other: "Entrant") -> bool:
        """Whether both are one object, or were loaded by one name."""
        return self._source == other._source


def enter(players: Players, seed: int, deterministic: bool = False) -> list[Entrant]:
    """Load players. A mapping gives them names."""
    return [
        Entrant(name, load_player(player, stream_seed(seed, f"player {index}"), deterministic), player)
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
