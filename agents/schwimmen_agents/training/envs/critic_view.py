"""What only the critic is told: the truth about the other hands, as a few more feature bytes."""

from schwimmen_agents.nn.weights import NetworkShape
from schwimmen_env.actions import PASS
from schwimmen_env.features import hands
from schwimmen_env.features.beliefs import sure_half_points
from schwimmen_env.features.layout import as_byte, level
from schwimmen_env.kernel.api import (
    FEUER,
    SCHNAUZ,
    TRIPLE,
    compiled,
    count,
    deck_card,
    exchanged,
    half_points,
    inlined,
    next_seat,
    seat_at,
)
from schwimmen_env.kernel.api import state as s
from schwimmen_env.support.arrays import Bytes, Ints

SCORES = 8
_DUEL = 24


def critic_size(shape: NetworkShape) -> int:
    """How many bytes the critic is told. Beside a network that reads tactics, it gets their truth too."""
    return SCORES + _DUEL * shape.tactics


@compiled
def write_critic_view(games: Ints, rows: Bytes, size: int) -> None:
    """Fill the last `size` bytes of each row, for the seat to move in each game."""
    at = rows.shape[1] - size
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
        facts = (
            level(half_points(following)),
            (hands.top_two(following) - 18) / 4,
            level(lowest_now),
            level(lowest_after),
            1.0 * (highest_after >= SCHNAUZ),
            sign(own_best - lowest_now),
            sign(own_best - lowest_after),
            sign(half_points(hand) - lowest_after),
        )
        for offset, fact in enumerate(facts):
            row[at + offset] = as_byte(fact)
        if size > SCORES:
            _write_duel(game, hand, following, row[at + SCORES :])


@inlined
def _write_duel(game: Ints, hand: int, theirs: int, row: Bytes) -> None:
    """The mover against the next seat: with this table, with the next one, and one move ahead."""
    table, may_swap_all, coming = game[s.TABLE], game[s.MAY_SWAP_ALL], 0
    for position in range(game[s.DRAWN], min(game[s.DRAWN] + 3, count(game[s.CARDS]))):
        coming |= 1 << deck_card(game, position)
    own_score, their_score = half_points(hand), half_points(theirs)
    own_later, their_later = (
        sure_half_points(hand, coming, may_swap_all),
        sure_half_points(theirs, coming, may_swap_all),
    )
    safe = threats = 0
    best_lead = best_answer = -FEUER
    for action in range(PASS + 1):
        moved = exchanged(hand, table, action)
        their_best = sure_half_points(theirs, table ^ moved, may_swap_all)
        lead = half_points(hand ^ moved) - their_best
        answer = sure_half_points(hand ^ moved, table ^ moved, may_swap_all) - their_score
        is_safe = (answer > 0) & (their_best < SCHNAUZ)
        safe, threats = safe + is_safe, threats + (lead > 0)
        best_lead, best_answer = max(best_lead, lead), max(best_answer, answer)
    facts = (
        level(sure_half_points(theirs, table, may_swap_all)),
        max(hands.half_points_with(theirs, hand) - their_score, 0) / 14,
        max(hands.half_points_with(hand, theirs) - own_score, 0) / 14,
        count(hand & hands.drawing_suits(theirs)) / 2,
        count(table & hands.drawing_suits(theirs)) / 2,
        count(theirs & hands.drawing_suits(hand)) / 2,
        1.0 * (their_score >= hands.THREE_SUITED),
        1.0 * (their_score == TRIPLE),
        1.0 * (hands.paired_rank(theirs) != 0),
        sign(own_score - their_score),
        level(own_later),
        level(their_later),
        1.0 * (own_later >= SCHNAUZ),
        1.0 * (their_later >= SCHNAUZ),
        sign(own_later - their_later),
        sign(own_later - their_score),
        sign(own_score - their_later),
        safe / 6,
        1.0 * (safe > 0),
        min(threats, 4) / 2,
        best_lead / 14,
        sign(best_lead),
        best_answer / 14,
        sign(best_answer),
    )
    for index, fact in enumerate(facts):
        row[index] = as_byte(fact)


@inlined
def sign(lead: int) -> float:
    return 1.0 * min(max(lead, -1), 1)
