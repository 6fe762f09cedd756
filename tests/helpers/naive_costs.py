"""Exact values of seat 0's moves in a small heads-up round, over every deal. It shares nothing with the analysis."""

from itertools import combinations

import numpy as np

from schwimmen_env import BatchEnv
from schwimmen_env.rules import as_rules


class ExactValues:
    """`values[key]` has each action's value at a decision that `player` reaches, and `loss` its costs in a round."""

    def __init__(self, rules, player, judge, opponent):
        self.rules, self.player, self.judge, self.opponent = rules, player, judge, opponent
        self.values, self.loss = {}, 0.0
        decks = [[deck] for deck in _decks(as_rules(rules).deck)] * 2
        batch = self._batch(len(decks))
        batch.reset(decks=decks, dealers=np.arange(len(decks)) * 2 // len(decks))
        self._walk(batch.save(), np.full(len(decks), 1 / len(decks)), np.zeros(len(decks), np.int64))

    def along(self, record):
        """The values at each of seat 0's decisions in a game."""
        key = np.zeros(1, np.int64)
        for game, action in record.replay():
            if action is not None and game.to_move == 0:
                key = _recalled(key, game.observe(0)[0][None])
                yield self.values[int(key[0])]

    def _batch(self, size):
        return BatchEnv(size, 2, self.rules, "round", seed=0)

    def _look(self, games, own):
        step = self._batch(len(games)).restore(games)
        shares = self.opponent.probabilities(step.observation, step.action_mask)
        mine = step.seat == 0
        shares[mine] = own.probabilities(step.observation, step.action_mask)[mine]
        return step, shares

    def _after(self, games, actions):
        batch = self._batch(len(games))
        batch.restore(games)
        step = batch.step(actions)
        return batch.save()[~step.done], ~step.done, step.rewards[:, 0].copy()

    def _value(self, games, actions):
        later, goes_on, values = self._after(games, actions)
        if len(later):
            shares = self._look(later, self.judge)[1]
            rows, actions = np.nonzero(shares)
            values[goes_on] = np.bincount(rows, shares[rows, actions] * self._value(later[rows], actions))
        return values

    def _walk(self, games, weights, keys):
        # All deals move in step, so the worlds of one information state meet in one call.
        step, shares = self._look(games, self.player)
        own = np.flatnonzero(step.seat == 0)
        keys[own] = _recalled(keys[own], step.observation[own])
        if len(own):
            values = np.where(step.action_mask[own], 0.0, -9)
            rows, actions = np.nonzero(step.action_mask[own])
            values[rows, actions] = self._value(games[own[rows]], actions)
            states, members = np.unique(keys[own], return_inverse=True)
            sums = np.stack([np.bincount(members, weights[own] * column) for column in values.T], axis=1)
            means = sums / np.bincount(members, weights[own])[:, None]
            self.values.update(zip(states.tolist(), means, strict=True))
            self.loss += sums.max(axis=1).sum() - (weights[own, None] * shares[own] * values).sum()
        rows, actions = np.nonzero(shares)
        later, goes_on, _ = self._after(games[rows], actions)
        if len(later):
            self._walk(later, (weights[rows] * shares[rows, actions])[goes_on], keys[rows][goes_on])


def _recalled(keys, observations):
    return 1_000_003 * keys + observations @ np.random.default_rng(0).integers(2**62, size=observations.shape[1])


def _decks(cards, threes=3):
    if not threes:
        return [list(cards)]
    return [
        [*three, *rest]
        for three in combinations(cards, 3)
        for rest in _decks([card for card in cards if card not in three], threes - 1)
    ]
