"""Checks what a caller says about a game, and turns it into what the kernel takes. The kernel checks nothing."""

import hashlib
import secrets
import warnings
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.cards import NUM_CARDS, Card, card_ids, card_set, card_text
from schwimmen_env.errors import InputError, one_of, whole_number
from schwimmen_env.kernel import state
from schwimmen_env.rules import PRESETS, TIES, Rules, RulesLike, as_rules
from schwimmen_env.support.arrays import Bytes, Ints

MIN_PLAYERS = 2
MAX_PLAYERS = 9
MAX_SEED = 2**63 - 1
MAX_DECKS = 10_000
EPISODES = ("match", "round")
REWARDS = ("win", "lives")
ILLEGAL = ("raise", "pass")


@dataclass(frozen=True)
class GameOptions:
    """Which game is played. Build it with `game_options`."""

    num_players: int
    rules: Rules
    episode: str
    reward: str

    def blank_game(self) -> Ints:
        """A kernel game that knows these options and has not started."""
        return self._blank_game.copy()

    @cached_property
    def _blank_game(self) -> Ints:
        game = np.zeros(state.game_size(self.num_players), np.int64)
        game[state.NUM_PLAYERS] = self.num_players
        game[state.LIVES] = self.rules.lives
        game[state.SWIMMING] = self.rules.swimming
        game[state.MAY_SWAP_ALL] = self.rules.swap_all
        game[state.KNOCK_AFTER_MOVE] = self.rules.knock == "after_move"
        game[state.LAST_TURN] = self.rules.last_turn
        game[state.FIRST_TURN_KNOCK] = self.rules.first_turn_knock
        game[state.TIES] = TIES.index(self.rules.ties)
        game[state.MAX_CIRCUITS] = self.rules.max_circuits
        game[state.CARDS] = card_set(self.rules.deck)
        game[state.IS_MATCH] = self.episode == "match"
        game[state.REWARD_LIVES] = self.reward == "lives"
        return game

    def checked_dealer(self, dealer: object) -> int:
        """A first dealer for the kernel. `None` leaves it to the seed."""
        return state.NOBODY if dealer is None else whole_number("dealer", dealer, 0, self.num_players - 1)

    def checked_decks(self, decks: Iterable[Sequence[Card]] | None) -> Bytes:
        """One game's decks as `(rounds, 32)`. Each must hold every card of the rules' deck once."""
        if decks is not None and (isinstance(decks, str) or not np.iterable(decks)):
            raise InputError(f"decks must be a list of decks, one for each round, not {decks!r}")
        given = [] if decks is None else list(islice(decks, MAX_DECKS + 1))
        if len(given) > MAX_DECKS:
            raise InputError(f"decks may hold at most {MAX_DECKS:,} decks, one for each round")
        checked = np.zeros((len(given), NUM_CARDS), np.int8)
        for index, deck in enumerate(given):
            try:
                cards = self._whole_deck(deck)
            except InputError as error:
                raise InputError(f"deck {index} of decks: {error}") from None
            checked[index, : len(cards)] = cards
        return checked

    def checked_decks_by_game(self, decks: Any) -> list[Bytes]:
        """The decks of each game of a batch. A valid array `(games, rounds, cards)` is checked in one go."""
        whole = self.rules.deck
        is_block = isinstance(decks, np.ndarray) and decks.dtype.kind in "iu" and decks.shape[2:] == (len(whole),)
        if is_block and (np.sort(decks) == whole).all():
            return list(np.pad(decks.astype(np.int8), ((0, 0), (0, 0), (0, NUM_CARDS - len(whole)))))
        checked = []
        for game, own in enumerate(decks):
            try:
                checked.append(self.checked_decks(own))
            except InputError as error:
                raise InputError(f"game {game}: {error}") from None
        return checked

    def _whole_deck(self, deck: Sequence[Card]) -> list[int]:
        if isinstance(deck, Set):
            raise InputError("a set has no order: give a list")
        cards, expected = card_ids(deck), set(self.rules.deck)
        if foreign := sorted(set(cards) - expected):
            raise InputError(f"these rules have no {' '.join(map(card_text, foreign))}")
        if missing := sorted(expected - set(cards)):
            lacks = " ".join(map(card_text, missing))
            raise InputError(f"it must hold all {len(expected)} cards, but has {len(cards)} and lacks {lacks}")
        return cards


def game_options(num_players: int, rules: RulesLike, episode: str, reward: str = "win") -> GameOptions:
    """Check the options that every interface takes."""
    options = GameOptions(
        whole_number("num_players", num_players, MIN_PLAYERS, MAX_PLAYERS),
        as_rules(rules),
        one_of("episode", episode, EPISODES),
        one_of("reward", reward, REWARDS),
    )
    if options.rules == PRESETS["mini"] and options.num_players != 2:
        raise InputError(f"the mini rules are for two players only, not {options.num_players}")
    needed, held = 3 * options.num_players + 3, len(options.rules.deck)
    if held < needed:
        raise InputError(f"a deck of {held} cards cannot cover the deal: {num_players} players need {needed}")
    return options


def reset_options(options: object, *names: str) -> list[Any]:
    """The values of `names` among `reset`'s options. Wrappers may add keys, so only a near miss gets a warning."""
    if options is None:
        return [None] * len(names)
    if not isinstance(options, Mapping):
        raise InputError(f"options must be a dict with any of {', '.join(names)}, not {type(options).__name__}")
    for key in options:
        if key not in names and (nearest := get_close_matches(str(key).lower(), names, n=1, cutoff=0.8)):
            warnings.warn(f"reset() ignores the option {key!r}. Did you mean {nearest[0]!r}?", stacklevel=3)
    return [options.get(name) for name in names]


def checked_seed(seed: object) -> int:
    """A seed for the kernel. `None` takes one from the operating system, and a longer one is hashed down."""
    if seed is None:
        return secrets.randbits(63)
    number = whole_number("seed", seed, 0)
    return number if number <= MAX_SEED else int.from_bytes(hashlib.sha256(hex(number).encode()).digest()[:8]) >> 1


def checked_action(action: object) -> int:
    """One action id, from an int, or an integer array or tensor of no dimensions."""
    if getattr(action, "ndim", None) == 0 and hasattr(action, "item"):
        action = action.item()
    return whole_number("an action", action, 0, NUM_ACTIONS - 1)
