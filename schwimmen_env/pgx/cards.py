"""Sets of cards, and what a hand is worth. A set is a uint32 with one bit for each card id."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from schwimmen_env.cards import NUM_CARDS, POINTS
from schwimmen_env.kernel.scoring import ACE, FEUER, TRIPLE

NO_CARDS = np.uint32(0)


def count(cards: Array) -> Array:
    return jax.lax.population_count(cards).astype(jnp.int32)


def flags_of(bits: Array, size: int = NUM_CARDS) -> Array:
    """For each card id, or each of `size` seats, whether it is in the set."""
    return bits >> np.arange(size, dtype=np.uint32) & 1 == 1


def union(sets: Array) -> Array:
    """Of sets that have nothing in common.

    It is a sum, because XLA keeps a sum's result. Other arithmetic it repeats for each array that depends on it.
    """
    return sets.sum(dtype=jnp.uint32)


@jax.jit  # type: ignore[untyped-decorator]
def card_in_slot(cards: Array, slot: Array) -> Array:
    """The card in slot 0, 1 or 2 of three cards, as a set of one. Slots ascend by card id."""
    cards &= cards - (slot > 0)
    cards &= cards - (slot > 1)
    return cards & -cards


def id_in_slot(cards: Array, slot: Array | int) -> Array:
    """The id of the card in a slot, or 32 if the set is empty."""
    return count(card_in_slot(cards, slot) - 1)


def nth_card(cards: Array, index: Array) -> Array:
    """The id of the card that has `index` of `cards` below it, found by binary search."""
    card = jnp.uint32(0)
    for stride in (16, 8, 4, 2, 1):
        lower = cards & (1 << card + stride) - 1
        card = jnp.where(count(lower) <= index, card + stride, card)
    return card


def suit_total(hand: Array, suit: int) -> Array:
    """Ten points a card, corrected for the ranks that are worth more or less."""
    ranks = (hand >> 8 * suit & 255).astype(jnp.int32)
    return 10 * count(ranks) + sum(
        (value - 10) * (ranks >> rank & 1) for rank, value in enumerate(POINTS) if value != 10
    )


@jax.jit  # type: ignore[untyped-decorator]
def half_points(hand: Array) -> Array:
    """Twice the score of a hand of three, so that 30.5 is an integer."""
    ranks = (hand | hand >> 8 | hand >> 16 | hand >> 24) & 255
    clubs, spades, hearts, diamonds = (suit_total(hand, suit) for suit in range(4))
    best_suit = jnp.maximum(jnp.maximum(clubs, spades), jnp.maximum(hearts, diamonds))
    return jnp.where(ranks == 1 << ACE, FEUER, jnp.where(count(ranks) == 1, TRIPLE, 2 * best_suit))


@jax.jit  # type: ignore[untyped-decorator]
def strength(hand: Array, ties_by_rank: Array, ties_by_suit: Array) -> Array:
    """Orders hands at a showdown: by their score first, and then by whatever breaks a tie."""
    score = half_points(hand)
    first, second, third = (id_in_slot(hand, slot) & 7 for slot in range(3))
    by_rank = (1 << 2 * first) + (1 << 2 * second) + (1 << 2 * third)  # one higher rank outweighs three lower ones
    by_suit = 0
    for suit in (2, 1, 0):
        by_suit = jnp.where(2 * suit_total(hand, suit) == score, 3 - suit, by_suit)
    return score << 16 | jnp.where((score == TRIPLE) | ties_by_rank, by_rank, by_suit * ties_by_suit)
