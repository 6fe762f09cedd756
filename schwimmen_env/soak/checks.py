"""The compiled half of the soak: its random play, and the checks that it makes at every step."""

from schwimmen_env.actions import KNOCK, NUM_ACTIONS, PASS
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.chance import below
from schwimmen_env.kernel.intrinsics.bits import count, hashed
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.scoring import FEUER, SCHNAUZ, half_points
from schwimmen_env.kernel.state import seat_at
from schwimmen_env.support.arrays import Bytes, Flags, Floats, Ints

ENDINGS = ("feuer", "schnauz", "knock", "max_circuits", "stock")
_FEUER, _SCHNAUZ, _KNOCK, _CIRCUITS, _STOCK = range(len(ENDINGS))
_NO_REASON = -1

STEP_FAULTS = (
    "",
    "a reward or a termination came without a showdown",
    "an episode's rewards do not sum to zero",
    "a seat's episode did not end exactly once",
    "a round ended without a reason",
    "the wrong seats lost a showdown",
)
_SOUND, _STRAY_REWARD, _NOT_ZERO_SUM, _TERMINATIONS, _ENDING, _LOSERS = range(len(STEP_FAULTS))

_ROUNDING = 1e-9


@compiled
def choose_actions(masks: Bytes, key: int, may_be_illegal: bool, actions: Ints) -> None:
    """Random actions. One game in eight never knocks, and another nearly always passes, to reach the rare endings."""
    for game in range(len(actions)):
        bits = hashed(key, game)
        action = below(bits, NUM_ACTIONS)
        holds_back = ((game & 7 == 0) & (action == KNOCK)) | ((game & 7 == 1) & (bits & 15 > 0))
        actions[game] = PASS if holds_back | ((masks[game, action] == 0) & (not may_be_illegal)) else action


@compiled
def check_rewards(
    rewards: Floats, terminated: Flags, done: Flags, round_over: Flags, returns: Floats, finished: Ints
) -> int:
    """An index into STEP_FAULTS. `returns` and `finished` keep each episode's total reward and finished seats."""
    everybody = (1 << rewards.shape[1]) - 1
    for game in range(len(rewards)):
        paid, leaving = False, 0
        for seat in range(rewards.shape[1]):
            paid |= rewards[game, seat] != 0
            leaving |= int(terminated[game, seat]) << seat
        if not round_over[game]:
            if paid or leaving or done[game]:
                return _STRAY_REWARD
            continue
        if leaving & finished[game] or done[game] != (leaving | finished[game] == everybody):
            return _TERMINATIONS
        for seat in range(rewards.shape[1]):
            returns[game] += rewards[game, seat]
        if done[game] and not abs(returns[game]) < _ROUNDING:
            return _NOT_ZERO_SUM
        finished[game] = 0 if done[game] else finished[game] | leaving
    return _SOUND


@compiled
def check_showdowns(games: Ints, endings: Ints) -> int:
    """An index into STEP_FAULTS. Counts each round in `endings`."""
    for at in range(len(games)):
        game = games[at]
        best, worst = 0, FEUER
        for seat in range(game[s.NUM_PLAYERS]):
            if game[s.DEALT_IN] >> seat & 1:
                score = half_points(game[seat_at(seat) + s.HAND])
                best, worst = max(best, score), min(worst, score)
        ending = _ending(game, best)
        if ending == _NO_REASON:
            return _ENDING
        if not _losers_are_right(game, best, worst):
            return _LOSERS
        endings[ending] += 1
    return _SOUND


@inlined
def _ending(game: Ints, best: int) -> int:
    if best >= SCHNAUZ:
        return _FEUER if best == FEUER else _SCHNAUZ
    if game[s.KNOCKER] != s.NOBODY:
        return _KNOCK
    if game[s.CIRCUITS] == game[s.MAX_CIRCUITS]:
        return _CIRCUITS
    return _STOCK if count(game[s.CARDS]) - game[s.DRAWN] < 3 else _NO_REASON


@inlined
def _losers_are_right(game: Ints, best: int, worst: int) -> bool:
    """Against Feuer all others lose. Otherwise some of those with the lowest score do, and nobody else."""
    may_lose = 0
    for seat in range(game[s.NUM_PLAYERS]):
        score = half_points(game[seat_at(seat) + s.HAND])
        if game[s.DEALT_IN] >> seat & 1 and (score == worst or score < best == FEUER):
            may_lose |= 1 << seat
    if best == FEUER:
        return bool(game[s.LOSERS] == may_lose)
    return bool((game[s.LOSERS] != 0) & (game[s.LOSERS] & ~may_lose == 0))
