"""The end of a round: who loses, who pays, who goes out, and the rewards."""

from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.intrinsics.bits import count, lowest
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.scoring import FEUER, half_points, strength
from schwimmen_env.kernel.state import seat_at
from schwimmen_env.support.arrays import Ints


@compiled
def showdown(game: Ints) -> None:
    """Show the hands and settle the round."""
    game[s.LOSERS] = find_losers(game)
    pay_tokens(game)
    if game[s.IS_MATCH]:
        place_leavers(game)
        game[s.PHASE] = s.ROUND_OVER if count(game[s.IN_PLAY]) > 1 else s.EPISODE_OVER
    else:
        place_by_hand(game)
        game[s.PHASE] = s.EPISODE_OVER


@inlined
def find_losers(game: Ints) -> int:
    """Everyone but the holder of Feuer, or else all who are tied for lowest."""
    losers, weakest = 0, 1 << 30
    for seat in range(game[s.NUM_PLAYERS]):
        hand = game[seat_at(seat) + s.HAND]
        if not hand:
            continue
        if half_points(hand) == FEUER:
            return int(game[s.DEALT_IN] ^ 1 << seat)
        value = strength(hand, game[s.TIES])
        if value < weakest:
            losers, weakest = 0, value
        if value == weakest:
            losers |= 1 << seat
    return losers


@inlined
def pay_tokens(game: Ints) -> None:
    """Each loser pays one token or goes out, unless that would leave nobody."""
    leavers = 0
    for seat in range(game[s.NUM_PLAYERS]):
        if game[seat_at(seat) + s.TOKENS] + game[s.SWIMMING] <= 1:
            leavers |= game[s.LOSERS] & 1 << seat
    if leavers == game[s.IN_PLAY]:
        return
    game[s.IN_PLAY] ^= leavers
    for seat in range(game[s.NUM_PLAYERS]):
        tokens = seat_at(seat) + s.TOKENS
        game[tokens] = max(game[tokens] - (game[s.LOSERS] >> seat & 1), 0)


@inlined
def place_leavers(game: Ints) -> None:
    """Those who go out together share the place behind everyone left. The last player in wins."""
    left = count(game[s.IN_PLAY])
    for seat in range(game[s.NUM_PLAYERS]):
        if (game[s.DEALT_IN] ^ game[s.IN_PLAY]) >> seat & 1:
            game[seat_at(seat) + s.PLACE] = left + 1
    if left == 1:
        game[seat_at(lowest(game[s.IN_PLAY])) + s.PLACE] = 1


@inlined
def place_by_hand(game: Ints) -> None:
    """In a single round, a seat is placed behind every stronger hand."""
    for seat in range(game[s.NUM_PLAYERS]):
        own, place = strength(game[seat_at(seat) + s.HAND], game[s.TIES]), 1
        for other in range(seat):
            theirs = strength(game[seat_at(other) + s.HAND], game[s.TIES])
            place += theirs > own
            game[seat_at(other) + s.PLACE] += own > theirs
        game[seat_at(seat) + s.PLACE] = place


@inlined
def finished_seats(game: Ints) -> int:
    """The seats whose episode ended with the showdown just held."""
    return int(game[s.DEALT_IN] if game[s.PHASE] == s.EPISODE_OVER else game[s.DEALT_IN] ^ game[s.IN_PLAY])


@inlined
def reward(game: Ints, seat: int) -> float:
    """What the showdown just held pays a seat."""
    if not game[s.DEALT_IN] >> seat & 1:
        return 0.0
    if game[s.REWARD_LIVES] or not game[s.IS_MATCH]:
        return float(count(game[s.LOSERS]) / count(game[s.DEALT_IN]) - (game[s.LOSERS] >> seat & 1))
    if not game[s.IN_PLAY] >> seat & 1:
        return float(-1 / (game[s.NUM_PLAYERS] - 1))
    return 1.0 if game[s.PHASE] == s.EPISODE_OVER else 0.0
