"""One way to ask a player or a policy table for its probabilities in the states that the best response reaches."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from schwimmen_agents.players import PlayerLike
from schwimmen_agents.solving.cfr.solution import is_solution
from schwimmen_agents.solving.exact.replays import observe_histories, recall_histories
from schwimmen_agents.solving.exact.table import Entry, PolicyTable
from schwimmen_agents.solving.ranges.public import policy_of
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.api import observation_size
from schwimmen_env.options import GameOptions
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.rules import Rules, as_rules, rules_name
from schwimmen_env.state.information import information_state
from schwimmen_env.support.arrays import Array, Bytes, Floats, Ints

Policy: TypeAlias = CheckedPlayer | PolicyTable
PolicyLike: TypeAlias = PlayerLike | PolicyTable | Mapping[str, Entry]


def is_table(player: object) -> bool:
    """Whether this is a PolicyTable, its entries, or the path of its file."""
    if isinstance(player, str | os.PathLike):
        return Path(player).suffix.lower() == ".json" and not is_solution(player)
    return isinstance(player, PolicyTable | Mapping)


def as_policy(player: Any, rules: Rules) -> Policy:
    """Load a player that gives probabilities, or a policy table for these rules."""
    if not is_table(player):
        return policy_of(player)
    if not isinstance(table := player, PolicyTable):
        table = PolicyTable(player, rules) if isinstance(player, Mapping) else PolicyTable.load(player)
    if (own := as_rules(table.rules)) != rules:
        raise InputError(f"the table is for other rules ({rules_name(own)}) than these ({rules_name(rules)})")
    return table


class Questions(NamedTuple):
    """Information states of one seat at one depth. Each is given by a deal and the actions that lead to it."""

    options: GameOptions
    decks: Bytes
    deals: Array
    played: Ints
    depth: int
    seat: int

    def ask(self, policy: Policy, memory: Array | None) -> tuple[Floats, Array | None]:
        """The policy's probabilities in each state, and its memory afterwards."""
        observations = np.empty((len(self.played), observation_size(2)), np.int8)
        masks, scratch = np.empty((len(self.played), NUM_ACTIONS), np.int8), np.tile(self.options.blank_game(), (2, 1))
        observe_histories(scratch, self.decks, self.deals, self.played, self.depth, observations, masks)
        if isinstance(policy, CheckedPlayer):
            choice = policy.choose(observations, masks, memory=memory)
            return choice.distribution(), choice.memory
        seen = np.empty((len(self.played), self.depth + 1), np.int64)
        recall_histories(scratch[0], self.decks, self.deals, self.played, self.seat, seen)
        return policy.look_up([information_state(self.seat, row) for row in seen.tolist()], masks), None
