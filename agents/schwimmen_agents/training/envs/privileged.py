"""The critic's privileged input: what the mover cannot see of the other hands, as the last bytes of a row."""

from schwimmen_agents.training.config import TrainConfig
from schwimmen_env.actions import NUM_ACTIONS, PASS
from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.features import hands
from schwimmen_env.features.beliefs import sure_half_points
from schwimmen_env.features.cards import canonical_action, canonical_slots
from schwimmen_env.features.cards_layout import PLACES_AT
from schwimmen_env.features.layout import SCALE, as_byte, level
from schwimmen_env.features.tactics_layout import TACTICS_SIZE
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
    lowest,
    next_seat,
    seat_at,
)
from schwimmen_env.kernel.api import state as s
from schwimmen_env.support.arrays import Bytes, Ints

SCORES = 8
_DUEL = 24
FACTS_PER_ACTION = 8
# QPG's bytes: each action's canonical id; the next seat's hand; each action's facts, in canonical order; the scores.
HAND_AT = 16
_FACTS_AT = HAND_AT + NUM_CARDS
QPG_SIZE = _FACTS_AT + NUM_ACTIONS * FACTS_PER_ACTION + SCORES


def privileged_size(config: TrainConfig) -> int:
    """How many bytes the critic gets. PPO's gets more beside a network that reads the tactical features."""
    return QPG_SIZE if config.algorithm == "qpg" else SCORES + _DUEL * config.network.tactics


def write_privileged(config: TrainConfig, games: Ints, rows: Bytes) -> None:
    """Fill the end of each row, which must hold zeros, for the seat to move in each game."""
    if config.algorithm == "qpg":
        _write_actions(games, rows)
        _write_scores(games, rows, SCORES)
    elif config.critic_sees_all:
        _write_scores(games, rows, privileged_size(config))


@compiled
def _write_scores(games: Ints, rows: Bytes, size: int) -> None:
    """The other hands' scores, now and after their best swaps. With a `size` above SCORES, `_write_duel` follows."""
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
            _sign(own_best - lowest_now),
            _sign(own_best - lowest_after),
            _sign(half_points(hand) - lowest_after),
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
        score, own_best, their_best = _scores_after(action, hand, theirs, table, may_swap_all)
        lead, answer = score - their_best, own_best - their_score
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
        _sign(own_score - their_score),
        level(own_later),
        level(their_later),
        1.0 * (own_later >= SCHNAUZ),
        1.0 * (their_later >= SCHNAUZ),
        _sign(own_later - their_later),
        _sign(own_later - their_score),
        _sign(own_score - their_later),
        safe / 6,
        1.0 * (safe > 0),
        min(threats, 4) / 2,
        best_lead / 14,
        _sign(best_lead),
        best_answer / 14,
        _sign(best_answer),
    )
    for index, fact in enumerate(facts):
        row[index] = as_byte(fact)


@compiled
def _write_actions(games: Ints, rows: Bytes) -> None:
    """The next seat's hand, and how each action would fare against it. The rows must have their card features."""
    for index in range(len(games)):
        game, row = games[index], rows[index]
        out = row[len(row) - QPG_SIZE :]
        hand, theirs = game[seat_at(game[s.MOVER]) + s.HAND], game[seat_at(next_seat(game, game[s.MOVER])) + s.HAND]
        table = game[s.TABLE] * (game[s.PHASE] != s.DEALERS_CHOICE)
        slots, their_score = (canonical_slots(row, hand, -1), canonical_slots(row, table, -1)), half_points(theirs)
        for action in range(NUM_ACTIONS):
            out[action] = name = canonical_action(action, *slots)
            score, own_best, their_best = _scores_after(action, hand, theirs, table, game[s.MAY_SWAP_ALL])
            facts = (
                level(their_best),
                1.0 * (their_best >= SCHNAUZ),
                (their_best - their_score) / 14,
                (score - their_best) / 14,
                _sign(score - their_best),
                _sign(score - their_score),
                _sign(own_best - their_best),
                _sign(own_best - their_score),
            )
            for at in range(FACTS_PER_ACTION):
                out[_FACTS_AT + FACTS_PER_ACTION * name + at] = as_byte(facts[at])
        while theirs:
            out[HAND_AT + row[TACTICS_SIZE + PLACES_AT + lowest(theirs)]] = 2 * SCALE
            theirs &= theirs - 1


@inlined
def _scores_after(action: int, hand: int, theirs: int, table: int, may_swap_all: int) -> tuple[int, int, int]:
    """In half points: the mover's score after an action, and the best that each could make from the table it leaves."""
    moved = exchanged(hand, table, action) if table else 0
    own_best = sure_half_points(hand ^ moved, table ^ moved, may_swap_all)
    return half_points(hand ^ moved), own_best, sure_half_points(theirs, table ^ moved, may_swap_all)


@inlined
def _sign(lead: int) -> float:
    return 1.0 * min(max(lead, -1), 1)
