"""Advantages for self-play, where one game's steps belong to several seats. It needs only NumPy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_env.errors import InputError
from schwimmen_env.support.arrays import Array, Ints


def seat_advantages(
    values: Array, seats: Ints, rewards: Array, terminated: Array, gamma: float = 1.0, gae_lambda: float = 0.8
) -> Array:
    """Generalised advantage estimates `(T, B)`, each from a seat's decision to that same seat's next.

    `values` and `seats` are `(T + 1, B)`: the last row is the decision that is pending. `rewards` and `terminated` are
    `(T, B, players)`. A decision whose seat has neither moved again nor finished gets NaN. Dropping those would bias
    the gradient towards moves that end an episode: `SeatRollout` keeps them for the next update.
    """
    steps, games, players = rewards.shape
    if not values.shape == seats.shape == (steps + 1, games) or terminated.shape != rewards.shape:
        raise InputError(f"values and seats must have shape {steps + 1, games}, and terminated {rewards.shape}")
    advantages, rows = np.empty((steps, games), np.float32), np.arange(games)
    ahead = np.full((games, players), np.nan)  # each seat's return from here on
    ahead[rows, seats[steps]] = gamma * values[steps]
    for step in reversed(range(steps)):
        ahead = np.where(terminated[step], 0, ahead) + rewards[step]
        advantages[step] = ahead[rows, seats[step]] - values[step]
        ahead[rows, seats[step]] = gamma * (values[step] + gae_lambda * np.nan_to_num(advantages[step]))
    return advantages


class Decisions(NamedTuple):
    """What to learn from, with a row for each decision."""

    advantages: Array
    returns: Array
    """The critic's targets."""
    games: Ints
    """The game of the batch in which each was made."""
    data: list[Array]
    """The further arrays that `add` was given."""


class SeatRollout:
    """Collects the steps of a batch, and hands out every decision exactly once, as soon as its advantage is known."""

    def __init__(self, gamma: float = 1.0, gae_lambda: float = 0.8) -> None:
        self._discounts = gamma, gae_lambda
        self._steps: list[tuple[Array, ...]] = []
        self._data: list[list[Array]] = []

    def add(self, seats: Ints, values: ArrayLike, rewards: Array, terminated: Array, *data: ArrayLike) -> None:
        """One step: who moved, the critic's value, what followed for each seat, and any arrays with a row a game."""
        waiting = np.ones(len(seats), bool)
        self._steps.append((np.asarray(values).flatten(), *map(np.array, (seats, rewards, terminated)), waiting))
        self._data.append([np.arange(len(seats)), *(np.asarray(array).copy() for array in data)])

    def finish(self, seats: Ints, values: ArrayLike) -> Decisions:
        """End a rollout, given who is to move now and their value. Decisions without a successor wait for the next."""
        if not self._steps:
            raise InputError("add a step before finish()")
        earlier, movers, rewards, terminated, waiting = map(np.stack, zip(*self._steps, strict=True))
        both = np.vstack([earlier, np.asarray(values).ravel()]), np.vstack([movers, seats])
        advantages = seat_advantages(*both, rewards, terminated, *self._discounts)
        ready = waiting & ~np.isnan(advantages)
        taken = np.split(ready[waiting], np.cumsum([len(block[0]) for block in self._data])[:-1])
        games, *data = _selected(self._data, taken)
        self._data, waiting = [_selected(self._data, [~rows for rows in taken])], waiting & ~ready
        kept = np.logical_or.accumulate(waiting.any(axis=1))
        self._steps = list(zip(*(part[kept] for part in (earlier, movers, rewards, terminated, waiting)), strict=True))
        return Decisions(advantages[ready], (advantages + earlier)[ready], games, data)


def _selected(blocks: list[list[Array]], masks: list[Array]) -> list[Array]:
    """Each column's chosen rows. Most blocks are taken whole, and a mask would copy them once more."""
    parts = [block if rows.all() else [it[rows] for it in block] for block, rows in zip(blocks, masks, strict=True)]
    return [np.concatenate(column) for column in zip(*parts, strict=True)]
