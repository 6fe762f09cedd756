"""Estimates the size of a round's game tree, so that one which is too large is refused at once."""

from functools import lru_cache
from math import comb

from schwimmen_env.errors import InputError
from schwimmen_env.options import GameOptions
from schwimmen_env.rules import rules_name
from schwimmen_env.state.game import Game

MAX_HISTORIES = 120_000_000

_PROBES = 2000


@lru_cache(maxsize=64)
def estimated_histories(options: GameOptions) -> float:
    """About how many histories end in a decision, by Knuth's estimator with fixed random rounds.

    Each history of a random round stands for as many as the product of the numbers of legal actions before it.
    """
    total = 0.0
    for seed in range(_PROBES):
        game, histories = Game(options, seed), 1.0
        while actions := game.legal_actions():
            total += histories
            histories *= len(actions)
            game.play(actions[int(game.draw() * len(actions))])
    cards = len(options.rules.deck)
    return comb(cards, 3) * comb(cards - 3, 3) * comb(cards - 6, 3) * total / _PROBES


def require_solvable(options: GameOptions) -> None:
    """Refuse a round that is too large, before any memory is taken."""
    if (histories := estimated_histories(options)) > MAX_HISTORIES:
        size = f"about {histories:.1e}" if histories < 1e12 else "more than 1e+12"
        raise InputError(
            f"the rules ({rules_name(options.rules)}) are too large to solve exactly: a round has {size} histories, "
            f"and the limit is {MAX_HISTORIES:.1e}. Use the mini rules, or fewer cards or circuits"
        )
