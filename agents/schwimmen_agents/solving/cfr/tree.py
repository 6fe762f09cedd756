"""The public tree of a small round, with all hands at each of its nodes.

It is divided into openings, one for each dealer's choice and first table. Last turns are left out: the move to the
strongest hand is always best there, and they are nine tenths of all states.

A sequence is an information state with an action. Within an opening it has the number `12 * state + action`. State 0 is
the empty sequence, and the dealer's states before its choice come next, since all openings share those.
"""

from concurrent.futures import Executor
from itertools import product
from typing import NamedTuple

import numpy as np

from schwimmen_agents.solving.cfr.solution import state_keys
from schwimmen_agents.solving.numbering import numbered
from schwimmen_agents.solving.ranges.public import PublicState
from schwimmen_agents.solving.ranges.showdown import copy_game, is_last_turn, last_turn_result, strengths
from schwimmen_env.actions import NUM_ACTIONS, PASS, SWAP_ALL
from schwimmen_env.cards import members
from schwimmen_env.envs.step import observe_rows
from schwimmen_env.kernel.api import compiled, legal_actions, play, reward, score_hands
from schwimmen_env.kernel.api import state as s
from schwimmen_env.rules import Rules
from schwimmen_env.support.arrays import Array, Bytes, Ints


class States(NamedTuple):
    """Information states, each after its parent."""

    keys: Ints
    seats: Bytes
    parents: Array
    """The seat's sequence that leads here."""
    masks: Bytes


class PayoffEntries(NamedTuple):
    """The sparse payoff matrix of the sequence form. A row is a pair of hands at a public node."""

    states: Array
    """The mover's information state."""
    sequences: Array
    """The other seat's last sequence."""
    payoffs: Bytes
    """`(entries, 12)`: twice the dealer's reward where the action settles the round, and else 0."""


class PublicTree(NamedTuple):
    """The states and the payoff entries of a round: first the shared states, and then one opening after another."""

    states: States
    entries: PayoffEntries
    state_ends: Ints
    """Where the shared states end, and then each opening's."""
    entry_ends: Ints
    deals: int


def build_tree(rules: Rules, pool: Executor) -> PublicTree:
    """The tree for rules that `require_solvable` accepts. None of those replaces the table before a last turn."""
    root = PublicState(rules)
    observations, masks = root.observations(0)
    keys = np.append(0, state_keys(np.zeros(len(masks), np.int64), observations))
    shared = States(keys, np.zeros(len(keys), np.int8), np.zeros(len(keys), np.int32), np.vstack([masks[:1], masks]))
    moves = product(("keep", "take"), root.hand_sets(0).tolist())
    states, entries, pairs = zip(*pool.map(lambda move: _opening(root, keys, *move), moves), strict=True)
    return PublicTree(
        States._make(map(np.concatenate, zip(shared, *states, strict=True))),
        PayoffEntries._make(map(np.concatenate, zip(*entries, strict=True))),
        np.cumsum([len(each.keys) for each in (shared, *states)]),
        np.cumsum([0, *(len(each.states) for each in entries)]),
        sum(pairs) // 2,
    )


def _opening(root: PublicState, shared_keys: Ints, kind: str, table: int) -> tuple[States, PayoffEntries, int]:
    """The states and the payoff entries after one choice and first table, and how many pairs of hands fit those."""
    public, choice = root.after(kind, members(table)), PASS if kind == "keep" else SWAP_ALL
    hands = public.hand_sets(0)
    dealers, others = (hands[at] for at in np.nonzero(hands[:, None] & hands == 0))
    order = root.hand_sets(0).argsort()
    firsts = 1 + order[root.hand_sets(0).searchsorted(dealers if kind == "keep" else 0 * dealers + table, sorter=order)]
    games, scores = public.games(dealers, others), np.empty((2, len(dealers)))
    score_hands(np.concatenate([dealers, others]), scores.reshape(-1))
    over, ties = (scores >= 31).any(axis=0), int(games[0, s.TIES])
    payoffs = np.zeros((over.sum(), NUM_ACTIONS), np.int8)
    payoffs[:, choice] = np.sign(strengths(dealers[over], ties) - strengths(others[over], ties))
    entries = [PayoffEntries(firsts[over].astype(np.int32), np.zeros(len(payoffs), np.int32), payoffs)]

    # For each seat, the key of its last state and its last sequence.
    keys, sequences = np.zeros((2, len(games), 2), np.int64)
    keys[:, 0], sequences[:, 0] = shared_keys[firsts], NUM_ACTIONS * firsts + choice
    games, keys, sequences, size = games[~over], keys[~over], sequences[~over], len(shared_keys)
    states: list[States] = []
    while not states or len(games):
        rows, movers = np.arange(len(games)), games[:, s.MOVER].copy()
        observations, masks = observe_rows(games, rows, movers)
        keys[rows, movers] = now = state_keys(keys[rows, movers], observations)
        numbers, new = numbered(now)
        parents = sequences[new, movers[new]].astype(np.int32)
        states.append(States(now[new], movers[new].astype(np.int8), parents, masks[new]))
        payoffs, edges = np.zeros(masks.shape, np.int8), np.empty(masks.size, np.int64)
        later = np.empty((masks.size + 1, games.shape[1]), np.int64)
        found = _try_actions(games, payoffs, later, edges)
        entries.append(PayoffEntries(size + numbers, sequences[rows, 1 - movers].astype(np.int32), payoffs))
        rows, actions = np.divmod(edges[:found], NUM_ACTIONS)
        games, keys, sequences = later[:found], keys[rows], sequences[rows]
        sequences[np.arange(found), movers[rows]] = NUM_ACTIONS * (size + numbers[rows]) + actions
        size += len(new)
    whole = PayoffEntries._make(map(np.concatenate, zip(*entries, strict=True)))
    paying = whole.payoffs.any(axis=1)
    all_states = States._make(map(np.concatenate, zip(*states, strict=True)))
    return all_states, PayoffEntries._make(column[paying] for column in whole), len(dealers)


@compiled
def _try_actions(games: Ints, payoffs: Bytes, later: Ints, edges: Ints) -> int:
    """Settle each legal action, or put the game after it in `later`. Returns how many those are."""
    found = 0
    for at in range(len(games)):
        for action in range(NUM_ACTIONS):
            if legal_actions(games[at]) >> action & 1:
                game = later[found]
                copy_game(games[at], game)
                play(game, action)
                if game[s.PHASE] >= s.ROUND_OVER:
                    payoffs[at, action] = round(2 * reward(game, 0))
                elif is_last_turn(game):
                    payoffs[at, action] = last_turn_result(game, 0)
                else:
                    edges[found] = NUM_ACTIONS * at + action
                    found += 1
    return found
