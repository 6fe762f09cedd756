"""Asks a player once about each observation. Rollouts from one position meet the same few again and again."""

import numpy as np

from schwimmen_agents.solving.numbering import Numbering, row_keys
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.kernel.api import compiled
from schwimmen_env.players.checked import CheckedPlayer, Choice
from schwimmen_env.players.protocol import sample
from schwimmen_env.support.arrays import Array, Bytes, Floats

_CAPACITY = 1 << 19


class CachedPlayer(CheckedPlayer):
    """For one thread. A player whose answer depends on more than the observation, or is quick, is simply asked."""

    def __init__(self, player: CheckedPlayer) -> None:
        vars(self).update(vars(player))
        self._keeps = self.gives_probabilities and not self.has_memory and not (self.is_ours and self.is_deterministic)
        self._seen, self._answers = Numbering(_CAPACITY), np.empty((_CAPACITY, NUM_ACTIONS))
        self._asked: Bytes | None = None

    def choose(
        self, observations: Bytes, masks: Bytes, draws: Floats | None = None, memory: Array | None = None
    ) -> Choice:
        if not self._keeps or len(masks) > _CAPACITY:
            return super().choose(observations, masks, draws, memory)
        if self._seen.size + len(masks) > _CAPACITY:
            self._seen = Numbering(_CAPACITY)
        numbers, new = self._seen.add(row_keys(observations))
        if self._asked is None:
            self._asked = np.empty((_CAPACITY, observations.shape[1]), np.int8)
        is_sound = _note_and_compare(np.ascontiguousarray(observations), numbers, new, self._asked)
        if len(new):
            self._answers[numbers[new]] = super().choose(observations[new], masks[new]).distribution()
        if not is_sound:
            return super().choose(observations, masks, draws, memory)
        probabilities = self._answers.take(numbers, axis=0)
        return Choice(sample(probabilities, np.zeros(len(masks)) if draws is None else draws), probabilities, None)


@compiled
def _note_and_compare(observations: Bytes, numbers: Array, new: Array, asked: Bytes) -> bool:
    """Whether each observation is the one that its number stands for. Two might share a hash."""
    for at in new:
        row, noted = observations[at], asked[numbers[at]]
        for byte in range(len(row)):
            noted[byte] = row[byte]
    differences = np.int8(0)
    for at in range(len(numbers)):
        row, noted = observations[at], asked[numbers[at]]
        for byte in range(len(row)):
            differences = np.int8(differences | row[byte] ^ noted[byte])
    return bool(differences == 0)
