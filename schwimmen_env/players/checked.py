"""The one way to ask a player: for its probabilities if it has them, with its memory, and with the answer checked."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.jit import compiled
from schwimmen_env.players.failures import attributed_to
from schwimmen_env.players.protocol import DeterministicPlayer, has_memory, player_name, sample
from schwimmen_env.support.arrays import Array, Bytes, Floats, Ints

_ROUNDING = 1e-4
_ILLEGAL_DUST = 1e-9


class Choice(NamedTuple):
    """A player's answer for some games."""

    actions: Ints
    probabilities: Floats | None
    """What the actions were sampled from, unless the player picked them itself."""
    memory: Array | None

    def chance_of(self, actions: Ints) -> Floats:
        if self.probabilities is None:
            return np.asarray(self.actions == actions, np.float64)
        return self.probabilities[np.arange(len(actions)), actions]

    def distribution(self) -> Floats:
        """A player that gave no probabilities has 1 for its action."""
        return np.eye(NUM_ACTIONS).take(self.actions, axis=0) if self.probabilities is None else self.probabilities


class CheckedPlayer:
    """A player whose answers can be trusted. With a `name`, its own exceptions become short errors that say so."""

    def __init__(self, player: Any, name: str | None = None) -> None:
        self.player = player
        self.name = player_name(player) if name is None else name
        self._is_named = name is not None
        self.has_memory = has_memory(player)
        own = getattr(player, "probabilities", None)
        is_stock = getattr(own, "__func__", None) is DeterministicPlayer.probabilities
        self.is_deterministic = is_stock and not self.has_memory
        self.gives_probabilities = self.has_memory or callable(own)
        # Not inherited, since a user's subclass may keep state of its own.
        self.is_thread_safe = bool(vars(type(player)).get("is_thread_safe"))
        self.is_ours = type(player).__module__.startswith(("schwimmen_env.", "schwimmen_agents."))

    def initial_memory(self, count: int) -> Array | None:
        """A row for each of `count` seats, or `None` for a player without a memory."""
        if not self.has_memory:
            return None
        with self._running():
            memory = np.array(self.player.initial_memory(count))
        if memory.shape[:1] != (count,):
            raise InputError(f"player {self.name!r} must return a memory with {count} rows, not shape {memory.shape}")
        return memory

    def choose(
        self, observations: Bytes, masks: Bytes, draws: Floats | None = None, memory: Array | None = None
    ) -> Choice:
        """Legal actions. Probabilities are sampled with `draws`, which one who wants only those may leave out."""
        if self.is_ours and self.is_deterministic:  # checking a rule player would take as long as asking it
            return Choice(self.player.act(observations, masks), None, None)
        with self._running():
            if memory is not None:
                answer, remembered = self.player.probabilities_with_memory(observations, masks.copy(), memory)
                memory = _checked_memory(self, remembered, memory)
            elif self.gives_probabilities and not self.is_deterministic:
                answer = self.player.probabilities(observations, masks.copy())
            else:
                return Choice(_checked_actions(self, self.player.act(observations, masks.copy()), masks), None, None)
        probabilities = _checked_probabilities(self, answer, masks)
        return Choice(sample(probabilities, np.zeros(len(masks)) if draws is None else draws), probabilities, memory)

    def _running(self) -> AbstractContextManager[None]:
        return attributed_to(self.name) if self._is_named else nullcontext()


class SeatedPlayer:
    """One player in `count` seats, of one game or of many, with its memory of each."""

    def __init__(self, player: CheckedPlayer, count: int) -> None:
        self.player = player
        self._memory = player.initial_memory(count)

    def choose(self, seats: Ints, observations: Bytes, masks: Bytes, draws: Floats | None = None) -> Choice:
        """As `CheckedPlayer.choose`, for the `seats` that are to move. Their memories move on."""
        if self._memory is None:
            return self.player.choose(observations, masks, draws)
        choice = self.player.choose(observations, masks, draws, self._memory[seats])
        self._memory[seats] = choice.memory
        return choice

    def forget(self, seats: Ints) -> None:
        """A new episode begins in these seats."""
        if self._memory is not None and len(seats):
            self._memory[seats] = self.player.initial_memory(len(seats))


def _checked_memory(player: object, answer: ArrayLike, old: Array) -> Array:
    """A player's new memory, if it can take the place of the old."""
    new = np.asarray(answer)
    if new.shape != old.shape or not np.can_cast(new.dtype, old.dtype, "same_kind"):
        raise InputError(
            f"player {player_name(player)!r} must return a memory like the one that it got, {old.dtype} of shape "
            f"{old.shape}, not {new.dtype} of shape {new.shape}"
        )
    return new


def _checked_probabilities(player: object, given: object, masks: Bytes) -> Floats:
    """A player's answer as probabilities, if it is a distribution over the legal actions."""
    answer = _as_array(player, given, masks.shape, "probabilities", "fiub")
    probabilities = np.array(answer, np.float64, order="C")
    if (row := _settle_probabilities(probabilities, np.ascontiguousarray(masks))) >= 0:
        shares = answer[row].astype(np.float64)
        illegal = np.flatnonzero((shares > _ILLEGAL_DUST) & (masks[row] == 0))
        fault = f"probability to the illegal action {illegal[0]}" if len(illegal) else "no distribution"
        raise InputError(f"player {player_name(player)!r} gave {fault}: {np.round(shares, 4).tolist()}")
    return probabilities


def _checked_actions(player: object, answer: object, masks: Bytes) -> Ints:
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
