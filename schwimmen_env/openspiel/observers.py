"""What OpenSpiel reads of a state for one seat: its observation, or its information state."""

from math import prod
from typing import Any

import numpy as np

from schwimmen_env.kernel.layout import observation_size
from schwimmen_env.options import GameOptions
from schwimmen_env.render.text import cards_text
from schwimmen_env.state.information import KINDS, read_key
from schwimmen_env.state.view import SeatView, decode


def max_decisions(options: GameOptions) -> int:
    """A bound on a round's decisions: the dealer's choice, all circuits, and one more for the last turns."""
    turns = options.num_players * (options.rules.max_circuits + 1)
    return 1 + turns * (2 if options.rules.knock == "after_move" else 1)


class Observer:
    """The observation that every other interface gives."""

    def __init__(self, options: GameOptions, **more: tuple[int, ...]) -> None:
        shapes = {"observation": (observation_size(options.num_players),), **more}
        ends = np.cumsum([prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = np.split(self.tensor, ends[:-1])
        self.dict = {name: part.reshape(shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}

    def set_from(self, state: Any, player: int) -> None:
        self.dict["observation"][:] = state.now.observe(player)[0]

    def string_from(self, state: Any, player: int) -> str:
        if state.now.game is None:
            return "dealing"
        view = decode(state.now.observe(player)[0])
        progress = f"{view.phase}, circuits {view.circuits}, passes {view.passes}"
        cards = f"hand {cards_text(view.hand)}, table {cards_text(view.table)}, gone {cards_text(view.gone)}"
        return " | ".join([progress + ", middle taken" * view.dealer_took_middle, cards, *map(_seat_text, view.seats)])


def _seat_text(seat: SeatView) -> str:
    roles = {"dealer": seat.is_dealer, "knocked": seat.knocked, "to move": seat.to_move}
    cards = {"holds": seat.holds, "laid": seat.laid_down, "left": seat.left_lying}
    return ", ".join(
        [role for role, applies in roles.items() if applies]
        + [f"{word} {cards_text(known)}" for word, known in cards.items()]
        + [f"{turn.kind} +{cards_text(turn.took)} -{cards_text(turn.laid)}" for turn in seat.recent]
    )


class RecallingObserver(Observer):
    """The observation, then the seat, its dealt hand, and the kind of each decision with the table after it."""

    def __init__(self, options: GameOptions) -> None:
        self._columns = {card: column for column, card in enumerate(options.rules.deck)}
        cards, decisions = len(self._columns), max_decisions(options)
        shapes = {"seat": (options.num_players,), "dealt": (cards,)}
        super().__init__(options, **shapes, kinds=(decisions, len(KINDS) - 1), tables=(decisions, cards))

    def set_from(self, state: Any, player: int) -> None:
        self.tensor.fill(0)
        super().set_from(state, player)
        self.dict["seat"][player] = 1
        for decision, (kind, hand, table) in enumerate(map(read_key, state.now.keys_of(player)), -1):
            if table:
                self.dict["kinds"][decision, kind] = 1
            row = self.dict["tables"][decision] if table else self.dict["dealt"]
            for card in table or hand:
                row[self._columns[card]] = 1

    def string_from(self, state: Any, player: int) -> str:
        return str(state.now.information_state(player))
