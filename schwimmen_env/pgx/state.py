"""The options and the facts of one game, as arrays. What differs by seat has a row for each seat."""

from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from schwimmen_env.cards import card_set
from schwimmen_env.options import GameOptions
from schwimmen_env.pgx.chance import Chance

DEALERS_CHOICE, TURN, KNOCK_DECISION, SHOWDOWN = np.arange(4, dtype=np.int32)
NOBODY, ZERO = np.int32(-1), np.int32(0)

Tree = TypeVar("Tree")


class Options(NamedTuple):
    """The rules, the episode and the reward as numbers, under the names that the observation has for them."""

    lives: Array
    swimming: Array
    swap_all: Array
    knock_after_move: Array
    last_turn: Array
    first_turn_knock: Array
    ties: Array
    """Two flags: by rank, by suit."""
    max_circuits: Array
    match: Array
    reward_lives: Array
    cards: Array
    """The set of cards in the deck."""


def as_numbers(options: GameOptions) -> Options:
    rules = options.rules
    return Options(
        lives=np.int32(rules.lives),
        swimming=np.bool_(rules.swimming),
        swap_all=np.bool_(rules.swap_all),
        knock_after_move=np.bool_(rules.knock == "after_move"),
        last_turn=np.bool_(rules.last_turn),
        first_turn_knock=np.bool_(rules.first_turn_knock),
        ties=np.array([rules.ties == "rank", rules.ties == "suit"]),
        max_circuits=np.int32(rules.max_circuits),
        match=np.bool_(options.episode == "match"),
        reward_lives=np.bool_(options.reward == "lives"),
        cards=np.uint32(card_set(rules.deck)),
    )


class Match(NamedTuple):
    """What lasts from one round to the next."""

    chance: Chance
    round: Array
    dealer: Array
    in_play: Array
    tokens: Array


class Game(NamedTuple):
    """One round, and the match that it is part of."""

    match: Match
    stock: Array
    hands: Array
    table: Array
    """Face down during the dealer's choice."""
    phase: Array
    mover: Array
    circuits: Array
    passes: Array
    knocker: Array
    took_middle: Array

    # What everyone remembers. `kernel/layout.py` says what these fields of the observation mean.
    recent: Array
    """Twelve flags, as bits."""
    holds: Array
    declined: Array
    gone: Array

    @property
    def is_mover(self) -> Array:
        """A flag for each seat."""
        return self.mover == np.arange(len(self.hands))


def when(condition: Array, then: Tree, otherwise: Tree) -> Tree:
    """`jnp.where` for whole games. Under `vmap`, `lax.cond` would compute both branches too."""
    chosen: Tree = jax.tree.map(lambda a, b: a if a is b else jnp.where(condition, a, b), then, otherwise)
    return chosen


def of_seat(values: Array, seat: Array) -> Array:
    """`values[seat]` for one number a seat, in a form that XLA fuses with the code around it."""
    return jax.lax.select_n(seat, *values)


def next_seat(in_play: Array, seat: Array) -> Array:
    """The next seat in play, clockwise."""
    seats = np.arange(len(in_play), dtype=np.int32)
    later = in_play & (seats > seat)
    return jnp.where(jnp.where(later.any(), later, in_play), seats, seats[-1]).min()
