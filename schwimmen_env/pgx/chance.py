"""All chance in a game. Each draw is a hash of the key and the draw's number, so no play can change a later card."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.pgx.cards import count, nth_card


class Chance(NamedTuple):
    """What decides every deck of an episode."""

    seed: Array
    """The words of the key that began the episode."""
    decks: Array
    """`(rounds, 32)` card ids, with at least one row."""
    given: Array
    """How many rounds take their deck from `decks`. The seed shuffles for the others."""


def below(bound: Array | int, seed: Array, draw: Array | int) -> Array:
    """A random number from 0 to `bound - 1`, for bounds up to 32. It is far cheaper than `jax.random`."""
    bits = jnp.uint32(draw)
    for word in seed:
        bits = mix(bits) ^ word
    return (mix(bits) >> 6).astype(jnp.int32) * bound >> 26


def mix(bits: Array) -> Array:
    """The final step of the hash MurmurHash3."""
    bits = (bits ^ bits >> 16) * np.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE35)
    return bits ^ bits >> 16


def first_dealer(seed: Array, num_players: int) -> Array:
    return below(num_players, seed, 0)


@jax.jit  # type: ignore[untyped-decorator]
def first_three(chance: Chance, round_number: Array, deck: Array, stock: Array) -> Array:
    """The three cards at the front of the stock, which is what is left of the set `deck`.

    A deck is shuffled one draw at a time, since most rounds use few of its cards.
    """

    def draw(_: int, rest: Array) -> Array:
        position = count(deck ^ rest)
        shuffled = nth_card(rest, below(count(rest), chance.seed, NUM_CARDS * (round_number + 1) + position))
        given = chance.decks[round_number, position].astype(jnp.uint32)
        return rest ^ 1 << jnp.where(round_number < chance.given, given, shuffled)

    return stock ^ jax.lax.fori_loop(0, 3, draw, stock)
