"""What only the critic is told: the truth about the other hands, as a few more feature bytes."""

from schwimmen_agents.players import hands
from schwimmen_agents.players.beliefs import sure_half_points
from schwimmen_agents.players.feature_layout import level, put
from schwimmen_env.arrays import Bytes, Ints
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.jit import compiled
from schwimmen_env.kernel.scoring import FEUER, SCHNAUZ, half_points
from schwimmen_env.kernel.state import next_seat, seat_at

CRITIC_FEATURES = 8


@compiled
def write_critic_view(games: Ints, rows: Bytes) -> None:
    """Fill the last CRITIC_FEATURES bytes of each row, for the seat to move in each game."""
    at = rows.shape[1] - CRITIC_FEATURES
    for index in range(len(games)):
        game, row = games[index], rows[index]
        mover, table = game[s.MOVER], game[s.TABLE]
        hand = game[seat_at(mover) + s.HAND]
        own_best = sure_half_points(hand, table, game[s.MAY_SWAP_ALL])
        seat, has_turn = next_seat(game, mover), True
        following = game[seat_at(seat) + s.HAND]
        lowest_now, lowest_after, highest_after = FEUER, FEUER, 0
        while seat != mover:
            has_turn &= seat != game[s.KNOCKER]
            theirs = game[seat_at(seat) + s.HAND]
            after = sure_half_points(theirs, table if has_turn else 0, game[s.MAY_SWAP_ALL])
            lowest_now = min(lowest_now, half_points(theirs))
            lowest_after, highest_after = min(lowest_after, after), max(highest_after, after)
            seat = next_seat(game, seat)
        put(row, at, level(half_points(following)))
        put(row, at + 1, (hands.top_two(following) - 18) / 4)
        put(row, at + 2, level(lowest_now))
        put(row, at + 3, level(lowest_after))
        put(row, at + 4, highest_after >= SCHNAUZ)
        put(row, at + 5, min(max(own_best - lowest_now, -1), 1))
        put(row, at + 6, min(max(own_best - lowest_after, -1), 1))
        put(row, at + 7, min(max(half_points(hand) - lowest_after, -1), 1))
