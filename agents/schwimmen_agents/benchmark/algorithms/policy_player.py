"""An algorithm's policy as a player, so that the arena scores the very policy that was trained."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_agents.benchmark.algorithms.feature_memo import FeatureMemo, with_room
from schwimmen_agents.players.folding import fold_illegal_into_pass
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.features.rows import as_numbers, features
from schwimmen_env.players import SamplingPlayer
from schwimmen_env.players.protocol import has_memory
from schwimmen_env.support.arrays import Array, Bytes, Floats


class PolicyPlayer(SamplingPlayer):
    """Gives the algorithm the inputs that it trains on. An illegal action is a pass, as in training."""

    def __init__(self, name: str, algorithm: Any, inputs: str, deterministic: bool) -> None:
        super().__init__(0)
        self.name = name
        self._algorithm = algorithm
        self._uses_features = inputs == "features"
        self._deterministic = deterministic
        self._decisions = 0
        self._illegal = 0.0

    @property
    def illegal_rate(self) -> float:
        """The mean probability of an illegal action, over all that it was asked."""
        return self._illegal / max(self._decisions, 1)

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        masks = np.asarray(action_masks)
        return self._as_played(self._algorithm.probabilities(self._inputs(observations, masks), masks.copy()), masks)

    def _inputs(self, observations: ArrayLike, masks: Bytes) -> Array:
        return features(np.asarray(observations)) if self._uses_features else np.asarray(observations)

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
        inputs = self._inputs(observations, action_masks)
        answer, memory = self._algorithm.probabilities_with_memory(inputs, action_masks.copy(), memory)
        return self._as_played(answer, action_masks), memory

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        raise InputError("a recurrent policy cannot answer without its memory")


class _AskedOnce(PolicyPlayer):
    """For a policy that stands still: it is asked once about each row of features."""

    def __init__(self, name: str, algorithm: Any, memo: FeatureMemo) -> None:
        super().__init__(name, algorithm, "features", deterministic=False)
        self._memo = memo
        self._answers = np.zeros((0, NUM_ACTIONS))
        self._answered = np.zeros(0, bool)

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        masks = np.asarray(action_masks)
        numbers = self._memo.numbers(np.asarray(observations), masks)
        if self._memo.rows.size > len(self._answers):
            self._answers = with_room(self._answers, self._memo.rows.size)
            self._answered = with_room(self._answered, self._memo.rows.size)
        if len(rows := np.flatnonzero(~self._answered[numbers])):
            new, firsts = np.unique(numbers[rows], return_index=True)
            masks = masks[rows[firsts]]
            answer = self._algorithm.probabilities(as_numbers(self._memo.features[new]), masks.copy())
            self._answers[new], self._answered[new] = self._as_played(answer, masks), True
        return self._answers.take(numbers, axis=0)


class _RecurrentOnMemo(RecurrentPolicyPlayer):
    """Its answers depend on its memory, so only the features are saved."""

    def __init__(self, name: str, algorithm: Any, memo: FeatureMemo) -> None:
        super().__init__(name, algorithm, "features", deterministic=False)
        self._memo = memo

    def _inputs(self, observations: ArrayLike, masks: Bytes) -> Array:
        numbers = self._memo.numbers(np.asarray(observations), masks)
        return as_numbers(self._memo.features.take(numbers, axis=0))


def as_memoised_player(name: str, algorithm: Any, memo: FeatureMemo) -> PolicyPlayer:
    """The policy of an algorithm that reads features, for one exact solution, during which it does not learn."""
    kind = _RecurrentOnMemo if has_memory(algorithm) else _AskedOnce
    return kind(name, algorithm, memo)


def as_player(name: str, algorithm: Any, inputs: str, deterministic: bool = False) -> PolicyPlayer:
    """A live view of the algorithm's policy."""
    kind = RecurrentPolicyPlayer if has_memory(algorithm) else PolicyPlayer
    return kind(name, algorithm, inputs, deterministic)
