"""The round as a graph of positions, which the kernel plays through once.

A position is all that decides how a round goes on: the cards and the progress, but not the way there. Hundreds of
histories share one, so the solver looks their moves up here instead of playing them.
"""

from typing import NamedTuple

import numpy as np

from schwimmen_agents.solving.exact.replays import DEALER, MAX_DEPTH, replay
from schwimmen_agents.solving.numbering import numbered
from schwimmen_agents.solving.ranges.showdown import copy_game
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.api import compiled, count, inlined, legal_actions, play, reward, seat_at
from schwimmen_env.kernel.api import state as s
from schwimmen_env.options import GameOptions
from schwimmen_env.state.information import THREE_CARDS, packed
from schwimmen_env.support.arrays import Array, Bytes, Ints

NO_POSITION = -1
HALVES = 2
"""Heads-up rewards are 0.5, 0 or -0.5, and are stored times this, as integers."""

# A position's key, from the lowest bit: each hand, the table, the mover, the progress.
_CARDS = (1 << THREE_CARDS) - 1
_TABLE = 2 * THREE_CARDS
_MOVER = 3 * THREE_CARDS


class Layer(NamedTuple):
    """The positions after some number of decisions, a row each."""

    movers: Bytes
    tables: Array
    views: Array
    """`(2, positions)`: for each seat, equal numbers for the positions that look the same to it."""
    legal: Array
    """The legal actions, with a bit for each."""
    successors: Array
    """`(positions, 12)`: rows of the next layer; NO_POSITION where the action is illegal or ends the round."""
    rewards: Bytes
    """`(positions, 12)`: the dealer's, in halves, where the action ends the round."""


def build_layers(options: GameOptions, decks: Bytes) -> list[Layer]:
    """Every position that can follow the deals in `decks`. The first layer has a row for each deal."""
    scratch = np.tile(options.blank_game(), (2, 1))
    deals, played = np.arange(len(decks)), np.zeros(len(decks), np.int64)
    layers: list[Layer] = []
    while size := len(deals):
        keys, next_keys = np.empty(size, np.int64), np.full((size, NUM_ACTIONS), NO_POSITION)
        legal, rewards = np.empty(size, np.int16), np.zeros((size, NUM_ACTIONS), np.int8)
        settled = _try_actions(scratch, decks, deals, played, len(layers), (keys, legal, next_keys, rewards))
        if not settled or len(layers) > MAX_DEPTH:
            raise InputError("these rules are too large to solve exactly: the round is too long, or its stock too deep")
        edges = np.flatnonzero(next_keys != NO_POSITION)
        successors = np.full((size, NUM_ACTIONS), NO_POSITION, np.int32)
        successors.reshape(-1)[edges], firsts = numbered(next_keys.reshape(-1)[edges])
        face_down = 0 if layers else _CARDS << _TABLE
        views = np.stack([numbered(keys & ~(_CARDS << THREE_CARDS * other | face_down))[0] for other in (1, 0)])
        movers, tables = (keys >> _MOVER & 1).astype(np.int8), (keys >> _TABLE & _CARDS).astype(np.int16)
        layers.append(Layer(movers, tables, views, legal, successors, rewards))
        parents, actions = np.divmod(edges[firsts], NUM_ACTIONS)
        deals, played = deals[parents], played[parents] << 4 | actions
    return layers


@compiled
def _try_actions(scratch: Ints, decks: Bytes, deals: Ints, played: Ints, depth: int, out: tuple[Array, ...]) -> bool:
    """Play every legal action after each history. Returns False if the order of the stock matters."""
    keys, legal, next_keys, rewards = out
    before, game = scratch[0], scratch[1]
    for at in range(len(played)):
        replay(before, decks, deals[at], played[at], depth)
        keys[at], legal[at] = _key(before), legal_actions(before)
        for action in range(NUM_ACTIONS):
            if not legal[at] >> action & 1:
                continue
            copy_game(before, game)
            play(game, action)
            if game[s.PHASE] >= s.ROUND_OVER:
                rewards[at, action] = round(HALVES * reward(game, DEALER))
            elif game[s.DRAWN] > before[s.DRAWN] and game[s.DRAWN] < count(game[s.CARDS]):
                return False  # a key does not hold the order of the stock
            else:
                next_keys[at, action] = _key(game)
    return True


@inlined
def _key(game: Ints) -> int:
    progress = game[s.CIRCUITS] << 4 | game[s.DRAWN] // 3
    progress = ((progress << 2 | game[s.KNOCKER] & 3) << 2 | game[s.PHASE]) << 1 | game[s.PASSES]
    key = (progress << 1 | game[s.MOVER]) << THREE_CARDS | packed(game[s.TABLE])
    key = key << THREE_CARDS | packed(game[seat_at(1) + s.HAND])
    return int(key << THREE_CARDS | packed(game[seat_at(0) + s.HAND]))
