"""Stand-ins play rounds to their ends."""

import numpy as np

from schwimmen_agents.evaluation.luck.stand_ins import StandIns
from schwimmen_agents.players.standing import chance_to_win
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.arrays import Bytes, Flags, Floats, Ints
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.chance import decision_draw
from schwimmen_env.kernel.jit import compiled
from schwimmen_env.kernel.layout import observation_size
from schwimmen_env.kernel.round import play
from schwimmen_env.kernel.showdown import reward
from schwimmen_env.kernel.single import observe_with_mask

NO_ACTION = -1


def roll_out(games: Ints, first_actions: Ints, fast_seats: Flags, stand_ins: StandIns) -> Floats:
    """`(games, seats)`: what the round under way is worth to each seat, once played out. `games` is used up."""
    count, seats = fast_seats.shape
    worth = np.zeros((count, seats))
    _add_standing(games, -1.0, worth)
    rows, actions = np.arange(count), first_actions
    observations = np.empty((count, observation_size(seats)), np.int8)
    masks, draws = np.empty((count, NUM_ACTIONS), np.int8), np.empty(count)
    while count := _advance(games, rows[:count], actions, observations, masks, draws):
        if stand_ins.fast is None or stand_ins.are_alike:
            actions = stand_ins.stand_in.choose(observations[:count], masks[:count], draws[:count]).actions
            continue
        is_fast, actions = fast_seats[rows[:count], games[rows[:count], s.MOVER]], np.empty(count, np.int64)
        for entrant, own in ((stand_ins.fast, np.flatnonzero(is_fast)), (stand_ins.stand_in, np.flatnonzero(~is_fast))):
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
