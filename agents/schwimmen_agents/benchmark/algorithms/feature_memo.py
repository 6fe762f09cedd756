"""Remembers the features of the mini round. The solver asks every policy about nearly the same 20 million
observations, and those have far fewer distinct rows of features."""

from functools import cache

import numpy as np

from schwimmen_agents.solving.numbering import Numbering, row_keys
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.features.layout import feature_size
from schwimmen_env.features.rows import feature_bytes
from schwimmen_env.support.arrays import Array, Bytes

_OBSERVATIONS = 42_000_000  # mini has 41 million information states
_ROWS = 1 << 23


class FeatureMemo:
    """Numbers heads-up observations, so that two share a number if their features and masks are equal."""

    def __init__(self) -> None:
        self._observations, self.rows = Numbering(_OBSERVATIONS), Numbering(_ROWS)
        self._row_of = np.empty(_OBSERVATIONS, np.int32)
        self.features: Bytes = np.empty((0, feature_size(2)), np.int8)
        """By number. Rows from `rows.size` on are spare room."""

    def numbers(self, observations: Bytes, masks: Bytes) -> Array:
        seen, new = self._observations.add(row_keys(observations))
        if len(new):
            rows = feature_bytes(observations[new])
            numbers, firsts = self.rows.add(row_keys(rows) ^ (masks[new] != 0) @ (1 << np.arange(NUM_ACTIONS)))
            if self.rows.size > len(self.features):
                self.features = with_room(self.features, self.rows.size)
            self._row_of[seen[new]], self.features[numbers[firsts]] = numbers, rows[firsts]
        return self._row_of[seen]


@cache
def shared_memo() -> FeatureMemo:
    """The memo of this process, which serves run after run."""
    return FeatureMemo()


def with_room(rows: Array, needed: int) -> Array:
    """A longer copy, padded with zeros."""
    longer = np.zeros((2 * needed, *rows.shape[1:]), rows.dtype)
    longer[: len(rows)] = rows
    return longer
