"""A round in which chance moves one card at a time, as OpenSpiel wants it.

The kernel plays from a whole deck. Here the deck is filled in only as far as it has been drawn.
"""

from dataclasses import dataclass, field, replace
from math import comb
from typing import Any

import numpy as np

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.cards import members
from schwimmen_env.errors import InputError
from schwimmen_env.kernel import episode, showdown, single
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.chance import set_deck_card
from schwimmen_env.kernel.layout import observation_size
from schwimmen_env.kernel.round import legal_actions
from schwimmen_env.options import GameOptions, checked_action
from schwimmen_env.state.information import information_state, key_after, key_of_deal
from schwimmen_env.state.words import why_illegal
from schwimmen_env.support.arrays import Bytes, Ints

DEALER = 0


@dataclass(frozen=True, eq=False)
class Node:
    """One node of the game tree. It never changes, so clones share it."""

    options: GameOptions
    decks: tuple[tuple[int, ...], ...]
    """If there are any, chance picks one of these at the start and never moves again."""
    cards: tuple[int, ...] = ()
    """The deck as far as chance has decided it."""
    actions: tuple[int, ...] = ()
    game: Ints | None = field(default=None, repr=False)
    """The kernel's array, once the deal is complete."""
    keys: tuple[tuple[int, ...], ...] = ()
    """For the deal and each action, the observation key of what each seat saw."""
    waiting: int | None = None
    """An action that renews the table, and is played once chance has drawn the cards."""

    def __deepcopy__(self, memo: Any) -> "Node":
        return self

    @property
    def is_chance(self) -> bool:
        return self.game is None or self.waiting is not None

    @property
    def is_over(self) -> bool:
        return self.game is not None and bool(self.game[s.PHASE] >= s.ROUND_OVER)

    @property
    def to_move(self) -> int | None:
        """The seat with the pending decision."""
        return None if self.game is None or self.is_chance or self.is_over else int(self.game[s.MOVER])

    def legal_actions(self) -> tuple[int, ...]:
        return () if self.game is None or self.is_chance else members(legal_actions(self.game))

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Cards come in threes, each three in ascending order, so that no two histories differ by order alone."""
        if self.decks:
            return [(index, 1 / len(self.decks)) for index in range(len(self.decks))]
        due = 3 - len(self.cards) % 3
        lowest = 0 if due == 3 else self.cards[-1]
        left = [card for card in self.undrawn() if card >= lowest]
        # A card comes next in those sets whose other members all lie above it.
        return [
            (card, comb(len(left) - 1 - at, due - 1) / comb(len(left), due))
            for at, card in enumerate(left[: len(left) - due + 1])
        ]

    def undrawn(self) -> list[int]:
        return [card for card in self.options.rules.deck if card not in self.cards]

    def after_chance(self, outcome: int) -> "Node":
        if outcome not in dict(self.chance_outcomes()):
            raise InputError(f"chance cannot bring {outcome} here, only one of {list(dict(self.chance_outcomes()))}")
        drawn = replace(self, cards=self.decks[outcome] if self.decks else (*self.cards, outcome))
        if self.game is None:
            return drawn._dealt() if len(drawn.cards) >= 3 * self.options.num_players + 3 else drawn
        if self.waiting is None or len(drawn.cards) % 3:
            return drawn
        game = self.game.copy()
        for position, card in enumerate([*drawn.cards, *drawn.undrawn()]):
            set_deck_card(game, position, card)
        return replace(drawn, game=game, waiting=None).after_action(self.waiting)

    def _dealt(self) -> "Node":
        game = self.options.blank_game()
        episode.start(game, 0, DEALER, np.array([[*self.cards, *self.undrawn()]], np.int8), 1)
        seen = tuple(key_of_deal(game, seat) for seat in range(self.options.num_players))
        return replace(self, game=game, keys=(seen,))

    def after_action(self, action: int) -> "Node":
        if self.game is None or self.to_move is None:
            raise InputError("no seat is to move")
        game, action = self.game.copy(), checked_action(action)
        if single.try_action(game, action) == single.REFUSED:
            raise InputError(why_illegal(game, action))
        if game[s.DRAWN] > len(self.cards):
            return replace(self, waiting=action)
        seen = tuple([key_after(game, seat, action) for seat in range(self.options.num_players)])
        return Node(self.options, self.decks, self.cards, (*self.actions, action), game, (*self.keys, seen))

    def returns(self) -> list[float]:
        seats = range(self.options.num_players)
        if self.game is None or not self.is_over:
            return [0.0 for _ in seats]
        return [showdown.reward(self.game, seat) for seat in seats]

    def keys_of(self, seat: int) -> list[int]:
        return [seen[seat] for seen in self.keys]

    def information_state(self, seat: int) -> str:
        return information_state(seat, self.keys_of(seat))

    def observe(self, seat: int) -> tuple[Bytes, Bytes]:
        """A seat's observation and action mask. Both are all 0 during the deal."""
        observation = np.zeros(observation_size(self.options.num_players), np.int8)
        mask = np.zeros(NUM_ACTIONS, np.int8)
        if self.game is not None:
            single.observe_with_mask(self.game, seat, observation, mask)
        return observation, mask
