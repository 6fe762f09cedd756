"""The search as an attack: it sits at a table of the player that it models, and recalls the whole round.

A policy wins 0 from itself over all seats. So what the attacker wins is the sum, over its decisions, of its action's
advantage over the policy's own choice. Rollouts that had no part in the choice estimate those without bias, and
without most of the chance of the deal.
"""

from concurrent.futures import CancelledError
from threading import Event

import numpy as np

from schwimmen_agents.solving.caching import CachedPlayer
from schwimmen_agents.solving.ranges.determinization import Ranges
from schwimmen_agents.solving.ranges.history import History
from schwimmen_agents.solving.rollouts import Decisions, Logger, batch_of, play_out, roll_out
from schwimmen_agents.solving.sampled.lines import Grains, best_values
from schwimmen_agents.solving.search.lookahead import SURE, Lookahead, SearchSettings
from schwimmen_env.envs.batch import game_seeds
from schwimmen_env.kernel.api import state as s
from schwimmen_env.options import GameOptions
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.players.protocol import sample
from schwimmen_env.support.arrays import Bytes, Floats, Ints

_PAIRS = 96  # of rollouts, for an action that the policy never takes
_POOL = 400
_SHORT = 2  # circuits that are left when it solves the rest of the round
_GRAINS = Grains(1 / 1800, 1 / 300, 1 / 100, 4)
_LEAST_DEALERS_CHANCE = 1e-3
_FRESH = -1  # the number of the worlds that score an action; those that choose it count up from 0


class Attack(Logger):
    """For one thread. The player is asked in every seat, and the search overrules it in one."""

    wants_probabilities = True

    def __init__(
        self,
        player: CheckedPlayer,
        own: CheckedPlayer,
        options: GameOptions,
        settings: SearchSettings = SURE,
        stop: Event | None = None,
    ) -> None:
        self._options, self._player = options, CachedPlayer(player)
        self._stop, self._by_advantage = stop, options.episode == "round" and player.gives_probabilities
        self._lookahead = Lookahead(options, self._player, CachedPlayer(own), settings)

    def play(self, seeds: Ints) -> Floats:
        """`(seeds, 2)`: its mean over one game in each seat, as the best estimate and as the plain return.

        The two are the same in a match, where an advantage would need rollouts to its end, and for a player without
        probabilities, whose posterior is not exact.
        """
        seats, by_advantage = self._options.num_players, self._by_advantage
        # Replays of one deal cancel the chance in returns. Advantages have little of it, and gain more from new deals.
        seeds = np.concatenate([game_seeds(seed, np.arange(seats) * by_advantage) for seed in seeds.tolist()])
        batch, seating = batch_of(self._options, len(seeds)), np.zeros((len(seeds), seats), np.int64)
        self._seats, self._advantages = np.arange(len(seeds)) % seats, np.zeros(len(seeds))
        step = batch.reset(seeds=seeds, dealers=0 * seeds)
        self.begin(batch, step.seat, seating)
        returns = play_out(batch, step, [self._player], seating, [self])[np.arange(len(seeds)), self._seats]
        scores = np.column_stack([self._advantages if by_advantage else returns, returns])
        return np.asarray(scores.reshape(-1, seats, 2).mean(axis=1))

    def before(self, decisions: Decisions) -> None:
        if self._stop and self._stop.is_set():
            raise CancelledError
        super().before(decisions)
        own = np.flatnonzero(decisions.step.seat[decisions.rows] == self._seats[decisions.games])
        if not len(own):
            return
        games, asked = decisions.games[own], decisions.rows[own]
        history, owners = self.history(games)
        rows, masks = owners.searchsorted(games, "right") - 1, decisions.step.action_mask[asked]
        decisions.actions[own] = actions = self._choose(history, rows, decisions.step.observation[asked], masks)
        if self._by_advantage:
            self._advantages[games] += self._advantage(history, rows, actions, np.asarray(decisions.probabilities)[own])

    def _choose(self, history: History, rows: Ints, observations: Bytes, masks: Bytes) -> Ints:
        lookahead, positions, actions = self._lookahead, history.positions[rows], np.empty_like(rows)
        is_short, is_dealt = (
            positions[:, s.MAX_CIRCUITS] - positions[:, s.CIRCUITS] <= _SHORT,
            positions[:, s.DECISIONS] > 0,
        )
        solved = is_short & is_dealt & ((self._options.num_players, self._options.episode) == (2, "round"))
        for seat in np.unique(positions[solved, s.MOVER]):
            part = solved & (positions[:, s.MOVER] == seat)
            actions[part] = best_values(lookahead.ranges(history, rows[part]), self._player, _GRAINS)[1]
        if not solved.all():
            chances = lookahead.own.choose(observations, masks).distribution()
            # Before a long round, the dealer's choice takes the most rollouts and has the least to gain.
            worth_trying = (masks != 0) & ((is_short | is_dealt)[:, None] | (chances > _LEAST_DEALERS_CHANCE))
            ranges = lookahead.ranges(history, rows[~solved])
            actions[~solved] = lookahead.choose(ranges, worth_trying[~solved], chances[~solved])
        return actions

    def _advantage(self, history: History, rows: Ints, actions: Ints, policy: Floats) -> Floats:
        """Pairs of rollouts, by the policy in all seats: after the action, and after one of the policy's others."""
        policy[np.arange(len(rows)), actions] = 0
        elsewhere, seats = policy.sum(axis=1), self._options.num_players
        counts = np.ceil(elsewhere * _PAIRS * 2 / seats).astype(np.int64)
        if not counts.any():
            return np.zeros(len(rows))
        ranges = Ranges.at(history, rows, self._player, _POOL * 2 // seats, is_true=True)
        (worlds, memories), owners = ranges.worlds(counts, _FRESH), np.arange(len(rows)).repeat(counts)
        others = sample(policy[owners] / elsewhere[owners, None], worlds[:, s.SEED] / 2.0**63)
        both, firsts = np.tile(np.arange(len(worlds)), 2), np.concatenate([actions[owners], others])
        memories, seating = None if memories is None else memories[both], np.zeros((len(both), seats), np.int64)
        rewards = roll_out(self._options, worlds[both], firsts, [self._player], seating, memories)[0]
        taken, left = rewards[np.arange(len(both)), worlds[both, s.MOVER]].reshape(2, -1)
        return np.asarray(elsewhere * np.bincount(owners, taken - left, len(rows)) / np.maximum(counts, 1))
