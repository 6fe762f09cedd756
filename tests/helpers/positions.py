"""Positions from real play, for testing players."""

import numpy as np

from schwimmen_agents import load_player
from schwimmen_env import BatchEnv, decode
from schwimmen_env.render.moves import action_text
from scripted_game import stacked


def positions(num_players=2, rules="standard", episode="match", games=64, steps=30, seed=0):
    """Observations and masks from games of counter with a fifth of random moves."""
    batch = BatchEnv(games, num_players, rules, episode, seed=seed)
    counter, chance, generator = load_player("counter"), load_player("random", seed), np.random.default_rng(seed)
    step, seen = batch.reset(), []
    for _ in range(steps):
        seen.append((step.observation, step.action_mask))
        step = batch.step(np.where(generator.random(games) < 0.2, chance.act(*seen[-1]), counter.act(*seen[-1])))
    return tuple(np.concatenate(part) for part in zip(*seen, strict=True))


def fits(rules, num_players):
    return len(rules.deck) >= 3 * num_players + 3


def position(hands, table, dealer, moves=(), **options):
    """The mover's observation and mask, as a batch of one, after moves such as "keep" or "swap 7C AH"."""
    batch = BatchEnv(1, len(hands), **{"episode": "round", **options})
    step = batch.reset(dealers=[dealer], decks=[[stacked(hands, table)]])
    for move in moves:
        step = batch.step([legal_moves(step.observation, step.action_mask)[move]])
    return step.observation, step.action_mask


def legal_moves(observations, masks):
    view = decode(observations[0])
    return {action_text(action, view.hand, view.table): action for action in np.flatnonzero(masks[0])}


def choice(player, observations, masks):
    """What a player does in a position, in words."""
    action = player.act(observations, masks)[0]
    return {action: words for words, action in legal_moves(observations, masks).items()}[action]
