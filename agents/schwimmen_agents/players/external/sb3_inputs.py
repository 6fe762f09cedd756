"""Tells what an SB3 model was fed. One that saw other numbers than it gets now would play on, and get a wrong score."""

from dataclasses import dataclass

import numpy as np

from schwimmen_agents.players.trained_on import GameFlags, game_of
from schwimmen_env.errors import InputError
from schwimmen_env.features.kinds import FEATURES, ObservationKind, kind_of_size
from schwimmen_env.features.layout import SCALE, SITUATION_AT, Situation
from schwimmen_env.options import game_options
from schwimmen_env.state.view import decode
from schwimmen_env.support.arrays import Array

WRAP_IT = "wrap the model in a class that does the same, and name that as module:Class"


@dataclass(frozen=True)
class Traces:
    """What a model keeps of its environment."""

    size: int
    highs: Array | None
    """Of its observation space, if they are known."""
    last: Array | None
    """`(envs, size)`: what the policy saw last. Loading a model with a new environment drops it."""
    original: Array | None
    """The same before VecNormalize. An off-policy model keeps it without that wrapper too."""

    def inputs(self) -> tuple[ObservationKind, int]:
        """The kind of observation, and the size of the table."""
        if (found := kind_of_size(self.size)) is None:
            raise InputError(f"it takes observations of size {self.size}, which no table of Schwimmen has")
        kind, seats = found
        seen = self.last if self.original is None else self.original
        is_our_space = self.highs is None or np.allclose(self.highs, kind.space(seats).high)
        if not (is_our_space if seen is None else self._are_the_games(seen)):
            raise InputError(f"its observations are not Schwimmen's. If a wrapper changed them, {WRAP_IT}")
        return found

    @property
    def was_normalised(self) -> bool | None:
        """`None` if it may have been."""
        if self.original is None:
            return False
        return None if self.last is None else not self._are_the_games(self.last)

    def games(self) -> list[GameFlags]:
        """The games that fit its last observation."""
        (kind, seats), seen = self.inputs(), self.last if self.original is None else self.original
        if seen is None:
            return []
        if kind is not FEATURES:
            view = decode(seen[0])
            return [game_of(game_options(seats, view.rules, view.episode, view.reward))]
        match: GameFlags = {"players": seats, "episode": "match"}
        if seen[0, SITUATION_AT + Situation.IS_MATCH]:
            return [{**match, "reward": "win"}]
        return [{"players": seats, "episode": "round"}, {**match, "reward": "lives"}]

    def _are_the_games(self, rows: Array) -> bool:
        found = kind_of_size(self.size)
        if found and found[0] is FEATURES:
            return bool(rows.any() and np.allclose(rows * SCALE, np.round(rows * SCALE), atol=1e-3))
        try:
            decode(rows[0])
        except InputError:
            return False
        return True
