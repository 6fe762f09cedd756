"""Players for the arena's tests."""

import numpy as np

from schwimmen_agents import load_player
from schwimmen_env import PASS, GreedyPlayer


class Wrapped:
    """Another player behind `act` alone. The arena takes it for slow, as it does anybody's own bot."""

    def __init__(self, player, seed=0):
        self.player = load_player(player, seed)

    def act(self, observations, action_masks):
        return self.player.act(observations, action_masks)


class Sloppy:
    """Plays as `player` does, but at random with a chance of `slips`."""

    def __init__(self, player="greedy", slips=0.15):
        self.player, self.slips = load_player(player), slips

    def probabilities(self, observations, action_masks):
        evenly = action_masks / action_masks.sum(axis=1, keepdims=True)
        return (1 - self.slips) * self.player.probabilities(observations, action_masks) + self.slips * evenly

    def act(self, observations, action_masks):
        raise AssertionError("the arena samples for a player that gives probabilities")


class Patient:
    """Passes at its first `waits` decisions of an episode, and then plays as greedy."""

    def __init__(self, waits=2):
        self.waits = waits

    def initial_memory(self, count):
        return np.zeros((count, 1), np.int64)

    def probabilities_with_memory(self, observations, action_masks, memory):
        probabilities = GreedyPlayer().probabilities(observations, action_masks)
        probabilities[memory[:, 0] < self.waits] = np.eye(12)[PASS]
        return probabilities, memory + 1

    def act(self, observations, action_masks):
        return np.full(len(observations), PASS)


def half_width(score):
    return (score.high - score.low) / 2
