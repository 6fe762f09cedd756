"""All deals of a small round, and the replay of a history from its deal and its actions.

Seat 0 always deals, since no observation tells the seats apart. A history's actions are packed into one integer,
`played`, with four bits for each action and the latest in the lowest bits.
"""

from itertools import combinations

import numpy as np

from schwimmen_agents.solving.ranges.showdown import copy_game
from schwimmen_env.kernel.api import compiled, observe_with_mask, play, start
from schwimmen_env.kernel.api import state as s
from schwimmen_env.rules import Rules
from schwimmen_env.state.information import key_after, key_of_deal
from schwimmen_env.support.arrays import Array, Bytes, Ints

DEALER = 0
MAX_DEPTH = 15


def all_deals(rules: Rules) -> Bytes:
    """One deck for each way to deal two hands and the middle. The stock ascends."""
    decks = np.array([rules.deck], np.int8)
    size = decks.shape[1]
    for dealt in (0, 3, 6):
        rest = range(dealt, size)
        orders = [[*range(dealt), *three, *sorted(set(rest) - set(three))] for three in combinations(rest, 3)]
        decks = decks[:, orders].reshape(-1, size)
    return np.ascontiguousarray(decks)


@compiled
def replay(game: Ints, decks: Bytes, deal: int, played: int, depth: int) -> None:
    """Deal `decks[deal]` into `game`, and play the `depth` actions that are packed in `played`."""
    start(game, np.int64(0), np.int64(DEALER), decks[deal : deal + 1], np.int64(1))  # type: ignore[arg-type]
    for later in range(depth - 1, -1, -1):
        play(game, played >> 4 * later & 15)


@compiled
def observe_histories(
    scratch: Ints, decks: Bytes, deals: Array, played: Ints, depth: int, observations: Bytes, masks: Bytes
) -> None:
    """Fill in the mover's observation and mask at the end of each history. `scratch` is two blank games."""
    before, game = scratch[0], scratch[1]
    for at in range(len(played)):
        # Neighbours mostly differ in their last action alone.
        if at == 0 or deals[at] != deals[at - 1] or played[at] >> 4 != played[at - 1] >> 4:
            replay(before, decks, np.int64(deals[at]), played[at] >> 4, depth - 1)  # type: ignore[arg-type]
        copy_game(before, game)
        if depth:
            play(game, played[at] & 15)
        observe_with_mask(game, game[s.MOVER], observations[at], masks[at])


@compiled
def recall_histories(game: Ints, decks: Bytes, deals: Array, played: Ints, seat: int, seen: Ints) -> None:
    """Fill `seen` with what a seat saw along each history: a column for the deal, and one for each action."""
    depth = seen.shape[1] - 1
    for at in range(len(played)):
        replay(game, decks, np.int64(deals[at]), np.int64(0), np.int64(0))  # type: ignore[arg-type]
        seen[at, 0] = key_of_deal(game, seat)
        for step in range(1, depth + 1):
            action = played[at] >> 4 * (depth - step) & 15
            play(game, action)
            seen[at, step] = key_after(game, seat, action)
