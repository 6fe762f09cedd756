"""Asks a player for actions, and checks both the question and the answer."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.arrays import Array, Bytes, Floats, Ints
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.jit import compiled
from schwimmen_env.view import table_size

_ROUNDING = 1e-4
_ILLEGAL_DUST = 1e-9


def player_name(player: object) -> str:
    """What messages call a player: its `name`, or else its class."""
    name = getattr(player, "name", None)
    return name if isinstance(name, str) else type(player).__name__


def checked_batch(observations: ArrayLike, action_masks: ArrayLike) -> tuple[Bytes, Bytes]:
    """A player's arguments as contiguous int8, fit for compiled code."""
    rows, masks = np.asarray(observations), np.asarray(action_masks)
    if rows.ndim != 2 or masks.shape != (len(rows), NUM_ACTIONS):
        raise InputError(
            f"a player takes observations (B, D) and masks (B, {NUM_ACTIONS}), not {rows.shape} and {masks.shape}"
        )
    table_size(rows.shape[1])
    masks = np.ascontiguousarray(masks != 0).view(np.int8)
    if (empty := _first_empty(masks)) >= 0:
        raise InputError(f"the action mask in row {empty} allows nothing: that seat is not to move")
    return np.ascontiguousarray(rows, np.int8), masks


def sample(probabilities: Floats, draws: Floats) -> Ints:
    """One action per row, by a uniform number per row. An action with probability 0 is never picked."""
    if probabilities.shape != (len(draws), NUM_ACTIONS):
        raise InputError(f"expected probabilities of shape ({len(draws)}, {NUM_ACTIONS}), not {probabilities.shape}")
    actions = np.empty(len(draws), np.int64)
    _sample(np.ascontiguousarray(probabilities, np.float64), np.ascontiguousarray(draws, np.float64), actions)
    return actions


def ask(player: Any, observations: Bytes, masks: Bytes, draws: Floats) -> Ints:
    """Legal actions from a player: sampled with `draws` if it gives probabilities, else from its `act`."""
    if callable(getattr(player, "probabilities", None)):
        return sample(ask_probabilities(player, observations, masks), draws)
    return checked_actions(player, player.act(observations, masks.copy()), masks)


def ask_probabilities(player: Any, observations: Bytes, masks: Bytes) -> Floats:
    """A player's probabilities, if they are a distribution over the legal actions."""
    return checked_probabilities(player, player.probabilities(observations, masks.copy()), masks)


def has_memory(player: object) -> bool:
    """Whether whoever runs the games must carry a memory for the player."""
    return callable(getattr(player, "probabilities_with_memory", None))


def fresh_memory(player: Any, count: int) -> Array:
    """A player's initial memory, if it has a row for each of `count` seats."""
    memory = np.array(player.initial_memory(count))
    if memory.shape[:1] != (count,):
        raise InputError(
            f"player {player_name(player)!r} must return a memory with {count} rows, not shape {memory.shape}"
        )
    return memory


def checked_memory(player: object, answer: ArrayLike, old: Array) -> Array:
    """A player's new memory, if it can take the place of the old."""
    new = np.asarray(answer)
    if new.shape != old.shape or not np.can_cast(new.dtype, old.dtype, "same_kind"):
        raise InputError(
            f"player {player_name(player)!r} must return a memory like the one that it got, {old.dtype} of shape "
            f"{old.shape}, not {new.dtype} of shape {new.shape}"
        )
    return new


def checked_probabilities(player: object, given: object, masks: Bytes) -> Floats:
    """A player's answer as probabilities, if it is a distribution over the legal actions."""
    answer = _as_array(player, given, masks.shape, "probabilities", "fiub")
    probabilities = np.array(answer, np.float64, order="C")
    if (row := _settle_probabilities(probabilities, np.ascontiguousarray(masks))) >= 0:
        shares = answer[row].astype(np.float64)
        illegal = np.flatnonzero((shares > _ILLEGAL_DUST) & (masks[row] == 0))
        fault = f"probability to the illegal action {illegal[0]}" if len(illegal) else "no distribution"
        raise InputError(f"player {player_name(player)!r} gave {fault}: {np.round(shares, 4).tolist()}")
    return probabilities


def checked_actions(player: object, answer: object, masks: Bytes) -> Ints:
    """A player's answer as actions, if each is legal."""
    actions: Ints = _as_array(player, answer, (len(masks),), "integer actions", "iu").astype(np.int64)
    legal = (actions >= 0) & (actions < NUM_ACTIONS)
    legal &= masks[np.arange(len(masks)), np.where(legal, actions, 0)] != 0
    if not legal.all():
        row = int(np.argmin(legal))
        raise InputError(
            f"player {player_name(player)!r} chose the illegal action {actions[row]}; "
            f"the legal ones were {np.flatnonzero(masks[row]).tolist()}"
        )
    return actions


def _as_array(player: object, answer: object, shape: tuple[int, ...], what: str, kinds: str) -> Any:
    try:
        array = np.asarray(answer)
    except (ValueError, TypeError, RuntimeError):
        array = np.asarray(None)
    if array.shape != shape or array.dtype.kind not in kinds:
        given = f"{array.dtype} of shape {array.shape}" if array.dtype != object else type(answer).__name__
        raise InputError(f"player {player_name(player)!r} must return {what} of shape {shape}, not {given}")
    return array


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
def _settle_probabilities(probabilities: Floats, masks: Bytes) -> int:
    """Remove rounding errors in place. Returns the first row that has more than those, or -1."""
    for row in range(len(masks)):
        total = 0.0
        for action in range(NUM_ACTIONS):
            if not 0 <= probabilities[row, action] <= (2.0 if masks[row, action] else _ILLEGAL_DUST):
                return row
            if not masks[row, action]:
                probabilities[row, action] = 0.0
            total += probabilities[row, action]
        if abs(total - 1) > _ROUNDING:
            return row
        if total != 1:
            for action in range(NUM_ACTIONS):
                probabilities[row, action] /= total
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
