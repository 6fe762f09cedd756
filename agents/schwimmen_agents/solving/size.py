"""Tells at once how large a round is."""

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
    """About how many histories end in a decision, by Knuth's estimator. The probes are fixed, and so is the answer.

    A random line of play stands for as many lines as the product of the numbers of choices along it.
    """
    total = 0.0
    for seed in range(_PROBES):
        game, lines = Game(options, seed), 1.0
        while actions := game.legal_actions():
            total += lines
            lines *= len(actions)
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
