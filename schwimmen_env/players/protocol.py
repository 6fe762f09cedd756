"""What a player is, and two base classes that supply half of one."""

from abc import ABC, abstractmethod
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.jit import compiled
from schwimmen_env.options import checked_seed
from schwimmen_env.state.view import plain_observations
from schwimmen_env.support.arrays import Array, Bytes, Floats, Ints


@runtime_checkable
class Player(Protocol):
    """Chooses actions from observations alone, and holds no per-game state.

    It may also have `probabilities(observations, action_masks)`, giving `(B, 12)`. Whoever runs the games then samples
    from those, so that a seed fixes the play.

    Its class may set two flags, which are not inherited. `is_thread_safe = True` lets several threads ask it at once.
    `is_cheap = True` lets a control variate ask it about millions of positions besides those that are played.
    """

    def act(self, observations: Bytes, action_masks: Bytes) -> Array:
        """`(B, D)` and `(B, 12)` to `(B,)` legal actions."""


class SamplingPlayer(ABC):
    """A base class for a player that defines `probabilities`. Its `act` samples from them."""

    def __init__(self, seed: int | None = None) -> None:
        self._generator = np.random.default_rng(checked_seed(seed))

    @abstractmethod
    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        """`(B, 12)`, with 0 for each illegal action."""

    def act(self, observations: ArrayLike, action_masks: ArrayLike) -> Ints:
        probabilities = as_numpy(self.probabilities(observations, action_masks))
        return sample(probabilities, self._generator.random(len(probabilities)))


class DeterministicPlayer(ABC):
    """A base class for a player whose `act` always answers a position with the same action."""

    @abstractmethod
    def act(self, observations: ArrayLike, action_masks: ArrayLike) -> Ints:
        """`(B,)` legal actions."""

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        return np.eye(NUM_ACTIONS).take(self.act(observations, action_masks), axis=0)


def player_name(player: object) -> str:
    """What messages call a player: its `name`, or else its class."""
    name = getattr(player, "name", None)
    return name if isinstance(name, str) else type(player).__name__


def has_memory(player: object) -> bool:
    """Whether whoever runs the games must carry a memory for the player."""
    return callable(getattr(player, "probabilities_with_memory", None))


def as_numpy(values: Any) -> Array:
    """Anything like an array, or a PyTorch tensor of any precision, on any device, with or without a gradient."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() and values.itemsize < 4 else values
    return np.asarray(values)


def checked_batch(observations: ArrayLike, action_masks: ArrayLike) -> tuple[Bytes, Bytes]:
    """A player's arguments as contiguous int8, fit for compiled code."""
    rows, masks = np.asarray(observations), np.asarray(action_masks)
    if rows.ndim != 2 or masks.shape != (len(rows), NUM_ACTIONS):
        raise InputError(
            f"a player takes observations (B, D) and masks (B, {NUM_ACTIONS}), not {rows.shape} and {masks.shape}"
        )
    masks = np.ascontiguousarray(masks != 0).view(np.int8)
    if (empty := _first_empty(masks)) >= 0:
        raise InputError(f"the action mask in row {empty} allows nothing: that seat is not to move")
    return plain_observations(rows), masks


def sample(probabilities: Floats, draws: Floats) -> Ints:
    """One action per row, by a uniform number per row. An action with probability 0 is never picked."""
    if probabilities.shape != (len(draws), NUM_ACTIONS):
        raise InputError(f"expected probabilities of shape ({len(draws)}, {NUM_ACTIONS}), not {probabilities.shape}")
    actions = np.empty(len(draws), np.int64)
    _sample(np.ascontiguousarray(probabilities, np.float64), np.ascontiguousarray(draws, np.float64), actions)
    return actions


@compiled
def _first_empty(masks: Bytes) -> int:
    for row in range(len(masks)):
        allowed = 0
        for action in range(NUM_ACTIONS):
            allowed |= masks[row, action]
        if not allowed:
            return row
    return -1


@compiled
def _sample(probabilities: Floats, draws: Floats, actions: Ints) -> None:
    for row in range(len(draws)):
        chosen, passed = 0, 0.0
        for action in range(NUM_ACTIONS):
            if (probabilities[row, action] > 0) & (passed <= draws[row]):
                chosen = action
            passed += probabilities[row, action]
        actions[row] = chosen
