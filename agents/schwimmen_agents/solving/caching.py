"""Asks a player once about each observation. Rollouts from one position meet the same few again and again."""

import numpy as np

from schwimmen_agents.solving.numbering import Numbering, row_keys
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.players.checked import CheckedPlayer, Choice
from schwimmen_env.players.protocol import sample
from schwimmen_env.support.arrays import Array, Bytes, Floats

_CAPACITY = 1 << 19  # so many 63-bit hashes hold a collision once in 70 million times


class CachedPlayer(CheckedPlayer):
    """Remembers a player's probabilities, for one thread. A player with a memory, or a quick one, is just asked."""

    def __init__(self, player: CheckedPlayer) -> None:
        vars(self).update(vars(player))
        is_quick = self.is_cheap and self.is_deterministic
        self._is_cached = self.gives_probabilities and not self.has_memory and not is_quick
        self._seen, self._answers = Numbering(_CAPACITY), np.empty((_CAPACITY, NUM_ACTIONS))

    def choose(
        self, observations: Bytes, masks: Bytes, draws: Floats | None = None, memory: Array | None = None
    ) -> Choice:
        if not self._is_cached or len(masks) > _CAPACITY:
            return super().choose(observations, masks, draws, memory)
        if self._seen.size + len(masks) > _CAPACITY:
            self._seen = Numbering(_CAPACITY)
        numbers, new = self._seen.add(row_keys(observations))
        if len(new):
            self._answers[numbers[new]] = super().choose(observations[new], masks[new]).distribution()
        probabilities = self._answers.take(numbers, axis=0)
        return Choice(sample(probabilities, np.zeros(len(masks)) if draws is None else draws), probabilities, None)
