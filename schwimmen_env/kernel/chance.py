"""All chance in a game. Each draw is a hash of the seed and the draw's purpose, so no play can shift a later deck."""

from schwimmen_env.kernel.intrinsics.bits import hashed, load_byte, lowest, store_byte
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.state import CARDS, DECISIONS, DECK, NUM_PLAYERS, ROUND, SEED
from schwimmen_env.support.arrays import Ints

_DEALER_STREAM = 0
_DECK_STREAM = 1
_DECISION_STREAM = 2
_NEXT_EPISODE_STREAM = 3
_BATCH_STREAM = 4


@inlined
def below(bits: int, bound: int) -> int:
    """63 random bits as a number from 0 to `bound - 1`, for bounds up to 2,048."""
    return (bits >> 11) * bound >> 52


@inlined
def unit(bits: int) -> float:
    """63 random bits as a number from 0 up to, but never, 1."""
    return (bits >> 10) / 2.0**53


@inlined
def deck_card(game: Ints, position: int) -> int:
    """The card at a position of this round's deck."""
    return load_byte(game, 8 * DECK + position)


@inlined
def set_deck_card(game: Ints, position: int, card: int) -> None:
    """Put a card at a position of this round's deck."""
    store_byte(game, 8 * DECK + position, card)


@compiled
def shuffle(game: Ints) -> None:
    """Lay out this round's deck: Fisher-Yates, inserting one card at a time."""
    stream = hashed(hashed(game[SEED], _DECK_STREAM), game[ROUND])
    cards, size = game[CARDS], 0
    while cards:
        position = below(hashed(stream, size), size + 1)
        set_deck_card(game, size, deck_card(game, position))
        set_deck_card(game, position, lowest(cards))
        cards &= cards - 1
        size += 1


@inlined
def first_dealer(game: Ints) -> int:
    """The seat that the seed makes the first dealer."""
    return below(hashed(game[SEED], _DEALER_STREAM), game[NUM_PLAYERS])


@inlined
def decision_draw(game: Ints) -> float:
    """A uniform number for sampling the pending decision from a player's probabilities."""
    return unit(hashed(hashed(hashed(game[SEED], _DECISION_STREAM), game[ROUND]), game[DECISIONS]))


@inlined
def next_episode_seed(game: Ints) -> int:
    """The seed of the episode that follows this one."""
    return hashed(game[SEED], _NEXT_EPISODE_STREAM)


@compiled
def spread_seed(seed: int, indices: Ints, seeds: Ints) -> None:
    """The seeds of the games at `indices` of a batch with one seed."""
    stream = hashed(seed, _BATCH_STREAM)
    for at in range(len(seeds)):
        seeds[at] = hashed(stream, indices[at])
