"""Stand-ins play rounds to their ends."""

import numpy as np

from schwimmen_agents.evaluation.aivat.baselines import Baselines
from schwimmen_agents.players.match_equity import chance_to_win
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.kernel.api import compiled, decision_draw, observation_size, observe_with_mask, play, reward
from schwimmen_env.kernel.api import state as s
from schwimmen_env.support.arrays import Bytes, Flags, Floats, Ints

NO_ACTION = -1


def roll_out(games: Ints, first_actions: Ints, fast_seats: Flags, baselines: Baselines) -> Floats:
    """`(games, seats)`: what the round under way is worth to each seat, once played out. `games` is used up."""
    count, seats = fast_seats.shape
    worth = np.zeros((count, seats))
    _add_standing(games, -1.0, worth)
    rows, actions = np.arange(count), first_actions
    observations = np.empty((count, observation_size(seats)), np.int8)
    masks, draws = np.empty((count, NUM_ACTIONS), np.int8), np.empty(count)
    while count := _advance(games, rows[:count], actions, observations, masks, draws):
        if baselines.fast is None or baselines.are_alike:
            actions = baselines.baseline.choose(observations[:count], masks[:count], draws[:count]).actions
            continue
        is_fast, actions = fast_seats[rows[:count], games[rows[:count], s.MOVER]], np.empty(count, np.int64)
        for entrant, own in ((baselines.fast, np.flatnonzero(is_fast)), (baselines.baseline, np.flatnonzero(~is_fast))):
            if len(own):
                actions[own] = entrant.choose(observations[own], masks[own], draws[own]).actions
    _add_standing(games, 1.0, worth)
    return worth


@compiled
def _advance(games: Ints, rows: Ints, actions: Ints, observations: Bytes, masks: Bytes, draws: Floats) -> int:
    """Play the actions, move the rows that go on to the front, and write their next questions. Returns their number."""
    running = 0
    for at in range(len(rows)):
        game = games[rows[at]]
        if actions[at] != NO_ACTION:
            play(game, actions[at])
        if game[s.PHASE] < s.ROUND_OVER:
            rows[running] = rows[at]
            observe_with_mask(game, game[s.MOVER], observations[running], masks[running])
            draws[running] = decision_draw(game)
            running += 1
    return running


@compiled
def _add_standing(games: Ints, sign: float, worth: Floats) -> None:
    """Add a figure whose changes over the rounds of an episode sum to each seat's return.

    In a match played to win, that is a guess at the return. It is 0 at the start and exact at the end, so a poor guess
    in between costs variance only.
    """
    for at in range(len(games)):
        game = games[at]
        seats = game[s.NUM_PLAYERS]
        for seat in range(seats):
            if game[s.IS_MATCH] and not game[s.REWARD_LIVES]:
                worth[at, seat] += sign * (seats * chance_to_win(game, seat) - 1) / (seats - 1)
            elif game[s.PHASE] >= s.ROUND_OVER:
                worth[at, seat] += reward(game, seat)
