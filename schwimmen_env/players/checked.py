"""The one way to ask a player: for its probabilities if it has them, with its memory, and with the answer checked."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.jit import compiled
from schwimmen_env.players.batches import batches
from schwimmen_env.players.failures import attributed_to
from schwimmen_env.players.protocol import DeterministicPlayer, as_numpy, has_memory, player_name, sample
from schwimmen_env.support.arrays import Array, Bytes, Floats, Ints

_SUM_TOLERANCE = 1e-2  # half precision keeps two or three digits
_ILLEGAL_TOLERANCE = 1e-9


class Choice(NamedTuple):
    """A player's answer for some games."""

    actions: Ints
    probabilities: Floats | None
    """What the actions were sampled from, unless the player picked them itself."""
    memory: Array | None

    def probability_of(self, actions: Ints) -> Floats:
        """How likely the player was to take the given action in each game."""
        if self.probabilities is None:
            return np.asarray(self.actions == actions, np.float64)
        return self.probabilities[np.arange(len(actions)), actions]

    def distribution(self) -> Floats:
        """`(B, 12)` probabilities. A player that gave none has 1 for its action."""
        return np.eye(NUM_ACTIONS).take(self.actions, axis=0) if self.probabilities is None else self.probabilities


class CheckedPlayer:
    """Asks a player, and checks each answer. With a `name`, its exceptions become short errors that name it."""

    def __init__(self, player: Any, name: str | None = None) -> None:
        self.player = player
        self.name = player_name(player) if name is None else name
        self._is_named = name is not None
        self.has_memory = has_memory(player)
        method = getattr(player, "probabilities", None)
        is_one_hot = getattr(method, "__func__", None) is DeterministicPlayer.probabilities
        self.is_deterministic = is_one_hot and not self.has_memory
        self.gives_probabilities = self.has_memory or callable(method)
        # A user's method may be jitted. Ours are not, and some of them are too slow to answer for a row twice.
        asked = player.probabilities_with_memory if self.has_memory else method
        self._takes_any_size = str(getattr(asked, "__module__", "")).startswith(("schwimmen_env.", "schwimmen_agents."))
        # These are not inherited, since a user's subclass may keep state of its own, or be slow.
        self.is_thread_safe = bool(vars(type(player)).get("is_thread_safe"))
        self.is_cheap = bool(vars(type(player)).get("is_cheap"))

    def initial_memory(self, count: int) -> Array | None:
        """A row for each of `count` seats, or `None` for a player without a memory."""
        if not self.has_memory:
            return None
        with self._running():
            memory = as_numpy(self.player.initial_memory(count)).copy()
        if memory.shape[:1] != (count,):
            raise InputError(f"player {self.name!r} must return a memory with {count} rows, not shape {memory.shape}")
        return memory

    def choose(
        self, observations: Bytes, masks: Bytes, draws: Floats | None = None, memory: Array | None = None
    ) -> Choice:
        """Legal actions, sampled with a uniform number for each row. Omit `draws` to get only the probabilities."""
        if self.is_cheap and self.is_deterministic:  # checking a rule player would take as long as asking it
            return Choice(self.player.act(observations, masks), None, None)
        if self.is_deterministic or not self.gives_probabilities:
            with self._running():
                answer = self.player.act(observations, masks.copy())
            return Choice(self._checked_actions(answer, masks), None, None)
        ask = self._ask if self._takes_any_size else self._ask_in_batches
        probabilities, memory = ask(observations, masks, memory)
        return Choice(sample(probabilities, np.zeros(len(masks)) if draws is None else draws), probabilities, memory)

    def _ask_in_batches(self, observations: Bytes, masks: Bytes, memory: Array | None) -> tuple[Floats, Array | None]:
        probabilities, remembered = np.empty(masks.shape), None if memory is None else np.empty_like(memory)
        for rows, new in batches(len(masks)):
            answer, kept = self._ask(observations[rows], masks[rows], None if memory is None else memory[rows])
            probabilities[rows[:new]] = answer[:new]
            if remembered is not None and kept is not None:
                remembered[rows[:new]] = kept[:new]
        return probabilities, remembered

    def _ask(self, observations: Bytes, masks: Bytes, memory: Array | None) -> tuple[Floats, Array | None]:
        with self._running():
            if memory is None:
                answer = self.player.probabilities(observations, masks.copy())
            else:
                answer, remembered = self.player.probabilities_with_memory(observations, masks.copy(), memory)
        if memory is not None:
            wanted = f"a memory like the one that it got, {memory.dtype}"
            memory = self._checked_array(remembered, wanted, memory.shape, memory.dtype)
        return self._checked_probabilities(answer, masks), memory

    def _checked_probabilities(self, answer: object, masks: Bytes) -> Floats:
        probabilities = np.array(self._checked_array(answer, "probabilities", masks.shape, float), float, order="C")
        if (row := _normalise(probabilities, np.ascontiguousarray(masks))) >= 0:
            illegal = np.flatnonzero((probabilities[row] > _ILLEGAL_TOLERANCE) & (masks[row] == 0))
            fault = f"probability to the illegal action {illegal[0]}" if len(illegal) else "no distribution"
            raise InputError(f"player {self.name!r} gave {fault}: {probabilities[row].round(4).tolist()}")
        return probabilities

    def _checked_actions(self, answer: object, masks: Bytes) -> Ints:
        actions: Ints = self._checked_array(answer, "integer actions", (len(masks),), int).astype(np.int64)
        legal = (actions >= 0) & (actions < NUM_ACTIONS)
        legal &= masks[np.arange(len(masks)), np.where(legal, actions, 0)] != 0
        if not legal.all():
            row = int(np.argmin(legal))
            raise InputError(
                f"player {self.name!r} chose the illegal action {actions[row]}; "
                f"the legal ones were {np.flatnonzero(masks[row]).tolist()}"
            )
        return actions

    def _checked_array(self, answer: object, what: str, shape: tuple[int, ...], dtype: Any) -> Array:
        try:
            array = as_numpy(answer)
        except (ValueError, TypeError, RuntimeError):
            array = np.asarray(None)
        flags_as_actions = dtype is int and array.dtype == bool
        if array.shape != shape or flags_as_actions or not np.can_cast(array.dtype, dtype, "same_kind"):
            given = f"{array.dtype} of shape {array.shape}" if array.dtype != object else type(answer).__name__
            raise InputError(f"player {self.name!r} must return {what} of shape {shape}, not {given}")
        return array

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


@compiled
def _normalise(probabilities: Floats, masks: Bytes) -> int:
    """Remove rounding errors in place. Returns the first row that is no distribution over legal actions, or -1."""
    for row in range(len(masks)):
        total = 0.0
        for action in range(NUM_ACTIONS):
            if not 0 <= probabilities[row, action] <= (2.0 if masks[row, action] else _ILLEGAL_TOLERANCE):
                return row
            if not masks[row, action]:
                probabilities[row, action] = 0.0
            total += probabilities[row, action]
        if abs(total - 1) > _SUM_TOLERANCE:
            return row
        if total != 1:
            for action in range(NUM_ACTIONS):
                probabilities[row, action] /= total
    return -1
