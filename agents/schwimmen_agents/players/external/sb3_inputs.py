"""Tells what an SB3 model was fed. One that saw other numbers than it gets now would play on, and get a wrong score."""

from dataclasses import dataclass

import numpy as np

from schwimmen_agents.players.trained_on import GameFlags, game_of
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.features.kinds import FEATURES, ObservationKind, kind_of_size
from schwimmen_env.features.layout import PER_ACTION, SCALE, SITUATION_AT, Situation
from schwimmen_env.options import game_options
from schwimmen_env.state.view import decode
from schwimmen_env.support.arrays import Array

WRAP_IT = "wrap the model in a class that does the same, and name that as module:Class"
# In features, the block of each action begins with four flags for its kind: a single swap, swap all, pass or knock.
_KIND_FLAGS = np.eye(4)[[0] * 9 + [1, 2, 3]]


@dataclass(frozen=True)
class TrainingInputs:
    """What an SB3 model keeps of the observations that it was trained on."""

    size: int
    highs: Array | None
    """Of its observation space, if they are known."""
    last: Array | None
    """`(envs, size)`: what the policy saw last. Loading a model with a new environment drops it."""
    original: Array | None
    """The same before VecNormalize. An off-policy model keeps it without that wrapper too."""

    def kind_and_seats(self) -> tuple[ObservationKind, int]:
        """The kind of observation, and the size of the table."""
        if (found := kind_of_size(self.size)) is None:
            raise InputError(f"no table has observations of size {self.size}. If a wrapper changed them, {WRAP_IT}")
        (kind, seats), seen = found, self._unnormalised
        # A plain observation that decodes is proof enough. Features that were clipped show it only in their space.
        is_proven = seen is not None and kind is not FEATURES
        space_fits = is_proven or self.highs is None or np.allclose(self.highs, kind.space(seats).high)
        if not space_fits or (seen is not None and not self._are_unchanged(seen)):
            raise InputError(f"its observations are not Schwimmen's. If a wrapper changed them, {WRAP_IT}")
        return found

    @property
    def _unnormalised(self) -> Array | None:
        return self.last if self.original is None else self.original

    @property
    def was_normalised(self) -> bool | None:
        """Whether VecNormalize changed its observations; `None` if that no longer shows."""
        if self.original is None:
            return False
        return None if self.last is None else not self._are_unchanged(self.last)

    def games(self) -> list[GameFlags]:
        """The games that fit its last observation."""
        (kind, seats), seen = self.kind_and_seats(), self._unnormalised
        if seen is None:
            return []
        if kind is not FEATURES:
            view = decode(seen[0])
            return [game_of(game_options(seats, view.rules, view.episode, view.reward))]
        match: GameFlags = {"players": seats, "episode": "match"}
        if seen[0, SITUATION_AT + Situation.IS_MATCH]:
            return [{**match, "reward": "win"}]
        return [{"players": seats, "episode": "round"}, {**match, "reward": "lives"}]

    def _are_unchanged(self, rows: Array) -> bool:
        found = kind_of_size(self.size)
        if found and found[0] is FEATURES:
            flags = rows[:, :SITUATION_AT].reshape(-1, NUM_ACTIONS, PER_ACTION)[:, :, :4]
            flags_fit = flags.any() and np.isclose(flags, _KIND_FLAGS)[flags != 0].all()
            return bool(flags_fit and np.allclose(rows * SCALE, np.round(rows * SCALE), atol=1e-3))
        try:
            decode(rows[0])
        except InputError:
            return False
        return True
