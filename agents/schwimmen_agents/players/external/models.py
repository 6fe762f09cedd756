"""A network from any framework as a player: its inputs are made here, and its outputs become probabilities."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_agents.players.folding import fold_illegal_into_pass
from schwimmen_agents.players.trained_on import GameFlags, flags_for
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.features.kinds import FEATURES, PLAIN_FLOAT32
from schwimmen_env.features.rows import as_numbers, feature_bytes
from schwimmen_env.players import Player, SamplingPlayer
from schwimmen_env.players.protocol import checked_batch
from schwimmen_env.state.view import table_size
from schwimmen_env.support.arrays import Array, Bytes, Floats

Forward: TypeAlias = Callable[[Array, Array, Array], tuple[Array, Array]]
"""From float32 inputs, masks and memories to `(B, 12)` outputs and the new memories."""

OUTPUTS = ("logits", "probabilities", "q_values")
TACTICAL, WITHOUT_BELIEFS = f"{FEATURES.name}-with-tactics", f"{FEATURES.name}-without-beliefs"
WITH_CARDS = f"{FEATURES.name}-with-cards"
INPUTS: dict[str, Callable[[Bytes], Array]] = {
    PLAIN_FLOAT32.name: PLAIN_FLOAT32.convert,
    FEATURES.name: FEATURES.convert,
    TACTICAL: lambda rows: as_numbers(feature_bytes(rows, use_tactics=True)),
    WITH_CARDS: lambda rows: as_numbers(feature_bytes(rows, use_tactics=True, use_cards=True)),
    WITHOUT_BELIEFS: lambda rows: as_numbers(feature_bytes(rows, use_beliefs=False)),
}
_CHUNK = 1024
_PADDED_TO = 16  # BLAS rounds the rows of a ragged edge differently, and a seed must not depend on the batch's width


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
    """Its outputs only mark an action that it has drawn."""


class ModelPlayer(SamplingPlayer):
    """Samples from a model's policy, or with `deterministic` or Q-values takes its best action."""

    def __init__(self, model: Model, name: str, seed: int | None, deterministic: bool) -> None:
        super().__init__(seed)
        self.model, self.name, self.deterministic = model, name, deterministic
        self.num_players, self.trained_on = model.num_players, model.trained_on

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        if self.model.memory_size:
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
        outputs, remembered = np.empty(masks.shape), np.empty(memory.shape, np.float32)
        for start in range(0, len(rows), _CHUNK):
            size = min(_CHUNK, len(rows) - start)
            padded = start + np.arange(size + -size % _PADDED_TO) % size
            inputs = INPUTS[self.model.observation](rows[padded])
            answer = self.model.forward(inputs, masks[padded].astype(np.float32), memory[padded])
            outputs[start : start + size], remembered[start : start + size] = answer[0][:size], answer[1][:size]
        return fold_illegal_into_pass(self._policy(outputs, masks), masks), remembered

    def _policy(self, outputs: Floats, masks: Bytes) -> Floats:
        is_shares = self.model.output == "probabilities"
        if is_shares and not ((outputs >= 0).all() and np.allclose(outputs.sum(axis=1), 1, atol=1e-2)):
            raise InputError(f"player {self.name!r} gave probabilities that are negative or do not sum to 1")
        if self.model.is_masked:
            outputs[masks == 0] = 0 if is_shares else -np.inf
        best = outputs.max(axis=1, keepdims=True)
        if not np.isfinite(best).all() or (is_shares and not best.all()):
            raise InputError(f"player {self.name!r} gave {self.model.output} that are NaN, or fit no legal action")
        if self.deterministic or self.model.output == "q_values":
            return np.asarray(np.eye(NUM_ACTIONS).take(outputs.argmax(axis=1), axis=0))
        odds = outputs if is_shares else np.exp(outputs - best)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


class RecurrentModelPlayer(ModelPlayer):
    """Whoever runs the games carries its memory."""

    def initial_memory(self, count: int) -> Array:
        return np.zeros((count, self.model.memory_size), np.float32)

    def probabilities_with_memory(
        self, observations: ArrayLike, action_masks: ArrayLike, memory: Array
    ) -> tuple[Floats, Array]:
        return self._answer(*checked_batch(observations, action_masks), np.asarray(memory, np.float32))


class _ActOnly:
    """Hides probabilities that are not the model's."""

    def __init__(self, player: ModelPlayer) -> None:
        self.name, self.act = player.name, player.act
        self.num_players, self.trained_on = player.num_players, player.trained_on


def model_player(model: Model, name: str, seed: int | None, deterministic: bool) -> Player:
    player = (RecurrentModelPlayer if model.memory_size else ModelPlayer)(model, name, seed, deterministic)
    return _ActOnly(player) if model.samples_itself else player
