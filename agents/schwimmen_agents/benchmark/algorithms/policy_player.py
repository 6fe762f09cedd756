"""An algorithm's policy as a player, so that the arena scores the very policy that was trained."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_agents.players.folding import fold_illegal_into_pass
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.features.rows import features
from schwimmen_env.players import SamplingPlayer
from schwimmen_env.players.protocol import has_memory
from schwimmen_env.support.arrays import Array, Bytes, Floats

_CHUNK = 1024  # rows at a time, so that their inputs stay in the processor's cache


class PolicyPlayer(SamplingPlayer):
    """Gives the algorithm the inputs that it trains on. An illegal action is a pass, as in training."""

    def __init__(self, name: str, algorithm: Any, inputs: str, deterministic: bool) -> None:
        super().__init__(0)
        self.name = name
        self._algorithm = algorithm
        self._uses_features = inputs == "features"
        self._plain_type = np.float32 if getattr(algorithm, "plays_every_seat", False) else np.int8
        self._deterministic = deterministic
        self._decisions = 0
        self._illegal = 0.0

    @property
    def illegal_rate(self) -> float:
        """The mean probability of an illegal action, over all that it was asked."""
        return self._illegal / max(self._decisions, 1)

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        rows, masks = np.asarray(observations), np.asarray(action_masks)
        played = np.empty(masks.shape)
        for start in range(0, len(rows), _CHUNK):
            part = slice(start, start + _CHUNK)
            answer = self._algorithm.probabilities(self._inputs(rows[part]), masks[part].copy())
            played[part] = self._as_played(answer, masks[part])
        return played

    def _inputs(self, observations: Bytes) -> Array:
        return features(observations) if self._uses_features else observations.astype(self._plain_type, copy=False)

    def _as_played(self, answer: ArrayLike, masks: Bytes) -> Floats:
        probabilities = np.array(answer, np.float64)
        if probabilities.shape != masks.shape:
            raise InputError(f"probabilities must have shape {masks.shape}, not {probabilities.shape}")
        if self._deterministic and np.isfinite(probabilities).all():  # the arena refuses the rest
            probabilities = np.eye(NUM_ACTIONS).take(probabilities.argmax(axis=1), axis=0)
        self._decisions += len(masks)
        self._illegal += float(probabilities.sum(where=masks == 0))
        return fold_illegal_into_pass(probabilities, masks)


class RecurrentPolicyPlayer(PolicyPlayer):
    """Whoever runs the games carries its memory."""

    def initial_memory(self, count: int) -> Array:
        return np.asarray(self._algorithm.initial_memory(count))

    def probabilities_with_memory(
        self, observations: Bytes, action_masks: Bytes, memory: Array
    ) -> tuple[Floats, Array]:
        inputs = self._inputs(observations)
        answer, memory = self._algorithm.probabilities_with_memory(inputs, action_masks.copy(), memory)
        return self._as_played(answer, action_masks), memory

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        raise InputError("a recurrent policy cannot answer without its memory")


def as_player(name: str, algorithm: Any, inputs: str, deterministic: bool = False) -> PolicyPlayer:
    """A live view of the algorithm's policy."""
    kind = RecurrentPolicyPlayer if has_memory(algorithm) else PolicyPlayer
    return kind(name, algorithm, inputs, deterministic)
