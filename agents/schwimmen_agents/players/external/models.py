"""A network from any framework as a player: its inputs are made here, and its outputs become probabilities."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_agents.players.folding import fold_illegal_into_pass
from schwimmen_agents.players.trained_on import GameFlags, flags_for
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.features.kinds import FEATURES, PLAIN, PLAIN_FLOAT32
from schwimmen_env.features.rows import as_numbers, feature_bytes
from schwimmen_env.players import SamplingPlayer
from schwimmen_env.players.batches import FEW_SIZES, batches
from schwimmen_env.players.protocol import as_numpy, checked_batch, has_memory
from schwimmen_env.state.view import table_size
from schwimmen_env.support.arrays import Array, Bytes, Floats, Ints

Forward: TypeAlias = Callable[[Array, Array, Array], tuple[Array, Array]]
"""From inputs, float32 masks and memories to `(B, 12)` outputs and the new memories."""

OUTPUTS = ("logits", "probabilities", "q_values")
TACTICAL, WITHOUT_BELIEFS = f"{FEATURES.name}-with-tactics", f"{FEATURES.name}-without-beliefs"
WITH_CARDS = f"{FEATURES.name}-with-cards"
INPUTS: dict[str, Callable[[Bytes], Array]] = {
    **{kind.name: kind.convert for kind in (PLAIN, PLAIN_FLOAT32, FEATURES)},
    TACTICAL: lambda rows: as_numbers(feature_bytes(rows, use_tactics=True)),
    WITH_CARDS: lambda rows: as_numbers(feature_bytes(rows, use_tactics=True, use_cards=True)),
    WITHOUT_BELIEFS: lambda rows: as_numbers(feature_bytes(rows, use_beliefs=False)),
}
# BLAS rounds the rows of a ragged edge differently, and a seed must not depend on the batch's width.
_MULTIPLES_OF_16 = range(16, 1025, 16)


@dataclass(frozen=True)
class Model:
    """A network, what it reads, and what its outputs mean."""

    forward: Forward
    observation: str
    """One of INPUTS."""
    num_players: int | None
    """`None` if it plays any table."""
    output: str
    """One of OUTPUTS."""
    is_masked: bool
    """If not, an illegal choice is a pass, as it was in training."""
    memory_size: int = 0
    trained_on: Sequence[GameFlags] = ()
    samples_itself: bool = False
    """Its outputs are no probabilities, but mark an action that it has drawn."""
    initial_memory: Callable[[int], Array] | None = None
    """Makes the memory of some games, if that is not `memory_size` zeros for each."""
    batch_sizes: Sequence[int] = _MULTIPLES_OF_16
    """The numbers of rows that `forward` is called with."""

    def outputs(self, rows: Bytes, masks: Bytes, memory: Array) -> tuple[Array, Array]:
        """`forward` for plain observations, with the shapes of its answer checked."""
        answer = self.forward(INPUTS[self.observation](rows), masks.astype(np.float32), memory)
        outputs, remembered = map(as_numpy, answer)
        for name, found, shape in ((self.output, outputs, masks.shape), ("the next memory", remembered, memory.shape)):
            if found.shape != shape:
                raise InputError(f"{name} must have shape {shape} for {len(rows)} games, not {found.shape}")
        return outputs, remembered


@dataclass(frozen=True)
class IllegalCounts:
    """How often a policy without masks chose an illegal action, which was played as a pass."""

    decisions: int = 0
    illegal: float = 0.0
    """The sum of the probabilities that it put on illegal actions."""

    def since(self, earlier: "IllegalCounts") -> "IllegalCounts":
        """What has been added to `earlier`."""
        return IllegalCounts(self.decisions - earlier.decisions, self.illegal - earlier.illegal)

    @property
    def share(self) -> float | None:
        """The mean probability of an illegal action, or `None` without a decision."""
        return self.illegal / self.decisions if self.decisions else None


class ModelPlayer(SamplingPlayer):
    """Samples from a model's policy, or with `deterministic` or Q-values takes its best action."""

    is_cheap = True

    def __init__(self, model: Model, name: str, seed: int | None, deterministic: bool) -> None:
        super().__init__(seed)
        self.model, self.name, self.deterministic = model, name, deterministic
        self.num_players, self.trained_on = model.num_players, model.trained_on
        self.illegal_counts = IllegalCounts()

    @property
    def illegal_share(self) -> float | None:
        """The mean probability that it has put on illegal actions. `None` before any decision, or with masks."""
        return self.illegal_counts.share

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        if has_memory(self):
            raise InputError(f"player {self.name!r} is recurrent: ask it through probabilities_with_memory")
        rows, masks = checked_batch(observations, action_masks)
        return self._answer(rows, masks, np.zeros((len(rows), 0), np.float32))[0]

    def _answer(self, rows: Bytes, masks: Bytes, memory: Array) -> tuple[Floats, Array]:
        if self.num_players not in (None, seats := table_size(rows.shape[1])):
            own = self.trained_on[0] if self.trained_on else {"players": self.num_players or seats}
            raise InputError(
                f"player {self.name!r} was trained for {self.num_players} players and this table has {seats}: "
                f"score it with {flags_for(own)}"
            )
        outputs, remembered = np.empty(masks.shape), np.empty_like(memory)
        for batch, new in batches(len(rows), self.model.batch_sizes):
            answer = self.model.outputs(rows[batch], masks[batch], memory[batch])
            outputs[batch[:new]], remembered[batch[:new]] = answer[0][:new], answer[1][:new]
        policy = self._policy(outputs, masks)
        if not self.model.is_masked:
            before, illegal = self.illegal_counts, float(policy.sum(where=masks == 0))
            self.illegal_counts = IllegalCounts(before.decisions + len(rows), before.illegal + illegal)
        return fold_illegal_into_pass(policy, masks), remembered

    def _policy(self, outputs: Floats, masks: Bytes) -> Floats:
        is_direct = self.model.output == "probabilities"
        if is_direct and not are_probabilities(outputs):
            raise InputError(f"player {self.name!r} gave probabilities that are NaN, negative or do not sum to 1")
        if self.model.is_masked:
            outputs[masks == 0] = 0 if is_direct else -np.inf
        best = outputs.max(axis=1, keepdims=True)
        if not np.isfinite(best).all() or (is_direct and not best.all()):
            raise InputError(f"player {self.name!r} gave {self.model.output} that are NaN, or fit no legal action")
        if self.deterministic or self.model.output == "q_values":
            return np.asarray(np.eye(NUM_ACTIONS).take(outputs.argmax(axis=1), axis=0))
        if is_direct and not self.model.is_masked:
            return outputs
        weights = outputs if is_direct else np.exp(outputs - best)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))


class RecurrentModelPlayer(ModelPlayer):
    """A model with a memory, which whoever runs the games carries for it."""

    def initial_memory(self, count: int) -> Array:
        own = self.model.initial_memory
        return as_numpy(own(count)) if own else np.zeros((count, self.model.memory_size), np.float32)

    def probabilities_with_memory(
        self, observations: ArrayLike, action_masks: ArrayLike, memory: Array
    ) -> tuple[Floats, Array]:
        return self._answer(*checked_batch(observations, action_masks), memory)


class _SelfSamplingPlayer(ModelPlayer):
    """A model that draws its own actions has no probabilities to show."""

    probabilities = None  # type: ignore[assignment]

    def act(self, observations: ArrayLike, action_masks: ArrayLike) -> Ints:
        return np.asarray(super().probabilities(observations, action_masks).argmax(axis=1))


def model_player(model: Model, name: str, seed: int | None, deterministic: bool) -> ModelPlayer:
    """The player that fits the model."""
    if model.memory_size or model.initial_memory:
        return RecurrentModelPlayer(model, name, seed, deterministic)
    return (_SelfSamplingPlayer if model.samples_itself else ModelPlayer)(model, name, seed, deterministic)


def policy_player(policy: Any, name: str, observation: str, deterministic: bool = False) -> ModelPlayer:
    """A live view of an object that has a player's `probabilities`, or its memory, but reads `observation`."""

    def forward(inputs: Array, masks: Array, memory: Array) -> tuple[Array, Array]:
        if has_memory(policy):
            return policy.probabilities_with_memory(inputs, masks.astype(np.int8), memory)  # type: ignore[no-any-return]
        return policy.probabilities(inputs, masks.astype(np.int8)), memory

    initial_memory = policy.initial_memory if has_memory(policy) else None
    sizes = [size for size in FEW_SIZES if size in _MULTIPLES_OF_16]
    model = Model(
        forward, observation, None, "probabilities", is_masked=False, initial_memory=initial_memory, batch_sizes=sizes
    )
    return model_player(model, name, 0, deterministic)


def are_probabilities(outputs: Array) -> bool:
    """Whether each row is a distribution, as far as half precision can tell."""
    return bool((outputs >= 0).all() and np.allclose(outputs.sum(axis=1), 1, atol=1e-2))
