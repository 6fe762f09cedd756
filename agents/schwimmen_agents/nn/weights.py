"""A network's sizes and weights as plain values, so that playing needs no PyTorch."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from schwimmen_agents.settings import CheckedSettings, Count, Flag
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.features.cards_layout import CARD_INPUTS, CARDS_SIZE
from schwimmen_env.features.layout import PER_ACTION, PER_OPPONENT, SITUATION
from schwimmen_env.features.tactics_layout import SUITS_AT, TACTICS_PER_ACTION, TACTICS_SIZE, Line
from schwimmen_env.support.arrays import Array

Width = Annotated[Count, Field(le=2048)]


@dataclass(frozen=True)
class NetworkShape(CheckedSettings):
    """The sizes of a network, and what it reads."""

    width: Width = 64
    """Units in each layer that sums up the situation."""
    depth: Annotated[Count, Field(le=8)] = 2
    """How many such layers there are."""
    action_width: Width = 32
    """Units in the layer that scores an action."""
    opponent_width: Width = 32
    """Units in the layer that reads an opponent."""
    beliefs: Flag = True
    """Whether its features include estimates of the other hands."""
    tactics: Flag = False
    """Whether it also reads the tactical features, which need `beliefs`. They cost time, and pay in a long run."""
    cards: Flag = False
    """Whether it also reads where each card is, which needs `tactics`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tactics and not self.beliefs:
            raise InputError("tactics = true needs beliefs = true")
        if self.cards and not self.tactics:
            raise InputError("cards = true needs tactics = true")

    @property
    def tactics_size(self) -> int:
        """How many bytes of a row the tactical and card features take, which come before the others."""
        return TACTICS_SIZE * self.tactics + CARDS_SIZE * self.cards

    @property
    def layers(self) -> dict[str, tuple[int, int]]:
        """Each linear layer's inputs and outputs. All but `action` have a bias."""
        first = PER_ACTION + SITUATION + 2 * self.opponent_width + (Line.LAID + TACTICS_SIZE - SUITS_AT) * self.tactics
        first += CARD_INPUTS * self.cards
        per_action = PER_ACTION + TACTICS_PER_ACTION * self.tactics
        return {
            "opponent": (PER_OPPONENT, self.opponent_width),
            **{f"trunk.{layer}": (self.width if layer else first, self.width) for layer in range(self.depth)},
            "action": (per_action, self.action_width),
            "steer": (self.width, 2 * self.action_width + per_action + NUM_ACTIONS * self.cards),
        }


@dataclass(frozen=True, eq=False)
class Weights:
    """A network at one moment. `arrays` has the names of its PyTorch `state_dict`."""

    shape: NetworkShape
    arrays: dict[str, Array]

    def __post_init__(self) -> None:
        layers = self.shape.layers
        biases = {f"{name}.bias": sizes[1:] for name, sizes in layers.items() if name != "action"}
        require_shapes(self.arrays, {**{f"{name}.weight": sizes[::-1] for name, sizes in layers.items()}, **biases})


def require_shapes(arrays: dict[str, Array], expected: dict[str, tuple[int, ...]]) -> None:
    """Refuse arrays that are not exactly the expected ones."""
    for name in sorted(expected.keys() | arrays.keys()):
        found = arrays[name].shape if name in arrays else None
        if found != expected.get(name):
            raise InputError(f"the weights {name!r} have shape {found}, where the network has {expected.get(name)}")
