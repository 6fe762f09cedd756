"""An episode: its start, and the step from one round to the next."""

from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.chance import first_dealer, set_deck_card, shuffle
from schwimmen_env.kernel.intrinsics.bits import count
from schwimmen_env.kernel.jit import compiled
from schwimmen_env.kernel.round import deal
from schwimmen_env.kernel.state import next_seat, seat_at
from schwimmen_env.support.arrays import Bytes, Ints


@compiled
def start(game: Ints, seed: int, dealer: int, decks: Bytes, given_decks: int) -> None:
    """Begin an episode. The seed decides the dealer if that is NOBODY, and each deck after the given ones."""
    game[s.SEED] = seed
    game[s.GIVEN_DECKS] = given_decks
    game[s.ROUND] = 0
    game[s.IN_PLAY] = (1 << game[s.NUM_PLAYERS]) - 1
    game[s.DEALER] = first_dealer(game) if dealer == s.NOBODY else dealer
    for seat in range(game[s.NUM_PLAYERS]):
        game[seat_at(seat) + s.TOKENS] = game[s.LIVES]
        game[seat_at(seat) + s.PLACE] = 0
    shuffle_and_deal(game, decks)


@compiled
def next_round(game: Ints, decks: Bytes) -> None:
    """After a showdown that leaves the match running, the deal passes clockwise."""
    game[s.ROUND] += 1
    game[s.DEALER] = next_seat(game, game[s.DEALER])
    shuffle_and_deal(game, decks)


@compiled
def shuffle_and_deal(game: Ints, decks: Bytes) -> None:
    """Deal from the caller's deck for this round, or from a shuffled one."""
    if game[s.ROUND] < game[s.GIVEN_DECKS]:
        for position in range(count(game[s.CARDS])):
            set_deck_card(game, position, decks[game[s.ROUND], position])
    else:
        shuffle(game)
    deal(game)
