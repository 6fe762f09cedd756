"""A brute-force best response, and players and deals that give it work. It shares nothing with the solver."""

from collections import defaultdict
from copy import copy
from itertools import combinations

import numpy as np

from schwimmen_env.kernel.layout import observation_size
from schwimmen_env.options import game_options
from schwimmen_env.players import GreedyPlayer, SamplingPlayer
from schwimmen_env.state.game import Game

_GREEDY = GreedyPlayer()


class Quirky(SamplingPlayer):
    """Mixes greedy with the `support` best actions of a random network, which tells suits, slots and pasts apart.

    The network alone would lose every round, and then any solver that answers 0.5 would pass.
    """

    def __init__(self, seed, support=12):
        super().__init__(seed)
        self.weights = np.random.default_rng(seed).normal(size=(observation_size(2), 12))
        self.support = support

    def probabilities(self, observations, action_masks, mood=0.0):
        liking = np.exp(2 * np.sin(observations @ self.weights + mood)) * action_masks
        liking *= liking >= np.sort(liking)[:, -self.support, None]
        greedy = _GREEDY.probabilities(observations, action_masks)
        return 0.7 * greedy + 0.3 * liking / liking.sum(axis=1, keepdims=True)


class Moody(Quirky):
    """Plays by what it saw earlier, too."""

    def initial_memory(self, count):
        return np.ones((count, 2, 12))

    def probabilities_with_memory(self, observations, action_masks, memory):
        later = np.stack([observations @ self.weights[::-1], memory.sum(axis=1)], axis=1)
        return self.probabilities(observations, action_masks, memory.sum(axis=1)), later


def lookalike_decks(rules, seed, open_cards=5):
    """Deals that differ only in how a few cards are split over the hands and the stock, so each seat is in doubt."""
    cards = np.random.default_rng(seed).permutation(rules.deck).tolist()
    pool, fixed = cards[:open_cards], cards[open_cards:]
    first, second = (open_cards - 1) // 2, open_cards // 2
    decks = []
    for own in combinations(pool, first):
        for other in combinations([card for card in pool if card not in own], second):
            rest = iter(fixed + [card for card in pool if card not in own + other])
            hands = [[*part, *(next(rest) for _ in range(3 - len(part)))] for part in (own, other)]
            decks.append([*hands[0], *hands[1], *rest])
    return decks


def naive_value(player, rules, decks, seat):
    """What the best response in `seat` wins when seat 0 deals. It recalls its observation after every decision."""
    options = game_options(2, rules, "round")
    memory = player.initial_memory(1) if hasattr(player, "initial_memory") else None
    worlds = [(Game(options, 0, 0, [deck]), 1 / len(decks), memory) for deck in decks]
    return _value(worlds, player, seat)


def _value(worlds, player, seat):
    total, alike = 0.0, defaultdict(list)
    for game, weight, memory in worlds:
        if game.to_move is None:
            total += weight * game.rewards()[seat]
        else:
            alike[game.observe(seat)[0].tobytes()].append((game, weight, memory))
    for group in alike.values():
        if group[0][0].to_move == seat:
            total += max(
                _value([(_after(game, action), weight, memory) for game, weight, memory in group], player, seat)
                for action in group[0][0].legal_actions()
            )
        else:
            total += _value([world for known in group for world in _players_moves(player, *known)], player, seat)
    return total


def _players_moves(player, game, weight, memory):
    observation, mask = game.observe(game.to_move)
    if memory is None:
        shares = player.probabilities(observation[None], mask[None])
    else:
        shares, memory = player.probabilities_with_memory(observation[None], mask[None], memory)
    return [(_after(game, action), weight * share, memory) for action, share in enumerate(shares[0]) if share]


def _after(game, action):
    later = copy(game)
    later.array = game.array.copy()
    later.play(action)
    return later
