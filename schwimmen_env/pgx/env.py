"""Pgx's interface to the rules."""

from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from jax import Array
from jax.core import Tracer
from pgx._src.struct import dataclass

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.errors import InputError
from schwimmen_env.options import game_options
from schwimmen_env.pgx.chance import Chance, first_dealer
from schwimmen_env.pgx.drawing import drawing
from schwimmen_env.pgx.episode import start, step
from schwimmen_env.pgx.observation import observe
from schwimmen_env.pgx.round import legal_actions
from schwimmen_env.pgx.state import NOBODY, SHOWDOWN, Game, as_numbers, when
from schwimmen_env.rules import RulesLike
from schwimmen_env.support.files import FilePath, write_whole

ENV_ID = "schwimmen"


@dataclass
class State(pgx.State):  # type: ignore[misc]
    """Pgx's fields. Player ids are seats, and `observation` is the plain int8 observation of `current_player`."""

    _x: Game

    @property
    def env_id(self) -> str:
        return ENV_ID

    def to_svg(self, *, color_theme: str | None = None, scale: float | None = None) -> str:
        """The game, or each game of a batch, with all cards open."""
        return drawing(self._x, color_theme, scale)

    def save_svg(self, filename: FilePath, *, color_theme: str | None = None, scale: float | None = None) -> None:
        write_whole(filename, self.to_svg(color_theme=color_theme, scale=scale))


class Schwimmen(pgx.Env):  # type: ignore[misc]
    """Schwimmen for 2 to 9 seats, as pure functions. The arguments are those of `schwimmen_v0.env`.

    The key that begins an episode decides all its deals, so `step` needs none.
    """

    def __init__(
        self, num_players: int = 4, rules: RulesLike = "standard", episode: str = "match", reward: str = "win"
    ) -> None:
        self.options = game_options(num_players, rules, episode, reward)
        self._numbers = as_numbers(self.options)

    @property
    def id(self) -> str:
        return ENV_ID

    @property
    def version(self) -> str:
        return "v0"

    @property
    def num_players(self) -> int:
        return self.options.num_players

    def init_with(self, key: Array, dealer: Any = None, decks: Any = None) -> State:
        """As `init`, with the first dealer and a deck for each of the first rounds. The key decides what is left out.

        `decks` is `(rounds, cards)`, each row in the order of the deal. Under `jit` or `vmap` a bad value cannot raise
        an error: it gives a terminated state whose rewards are NaN.
        """
        rounds, is_sound = self._checked_decks(decks)
        if isinstance(dealer, Tracer):
            _check_integers("dealer", dealer, dealer.shape == (), "()")
            is_sound &= (dealer >= 0) & (dealer < self.num_players)
        else:
            dealer = self.options.checked_dealer(_as_python(dealer))
        state = self._begin(key, dealer, rounds)
        state = replace(state, observation=self.observe(state))
        refused = replace(
            state, rewards=state.rewards + jnp.nan, terminated=np.True_, legal_action_mask=np.ones(NUM_ACTIONS, bool)
        )
        return when(is_sound, state, refused)

    def _init(self, key: Array) -> State:
        return self._begin(key, NOBODY, np.zeros((0, NUM_CARDS), np.int8))

    def _step(self, state: State, action: Array, key: Array | None) -> State:
        game, rewards = step(self._numbers, state._x, jnp.int32(action))
        after = replace(state, rewards=rewards, **self._fields_of(game))
        # Pgx looks the action up in the mask, where JAX takes an index that is out of range for the nearest valid one.
        is_action = (action >= 0) & (action < NUM_ACTIONS)
        forfeited: State = self._step_with_illegal_action(after, state.current_player)
        return when(is_action, after, forfeited)

    def _observe(self, state: State, player_id: Array) -> Array:
        return observe(self._numbers, state._x, jnp.int32(player_id))

    def _begin(self, key: Array, dealer: Array, decks: Array) -> State:
        seed, given = jax.random.key_data(key), len(decks)
        # With one row, the state has the same shapes as one from `init`, which `auto_reset` needs.
        decks = decks if self.options.episode == "match" else decks[:1]
        chance = Chance(seed, decks if given else np.zeros((1, NUM_CARDS), np.int8), np.int32(given))
        dealer = jnp.where(dealer == NOBODY, first_dealer(seed, self.num_players), jnp.int32(dealer))
        return State(
            observation=None,
            rewards=jnp.zeros(self.num_players, jnp.float32),
            truncated=jnp.bool_(False),
            _step_count=jnp.int32(0),
            **self._fields_of(start(self._numbers, self.num_players, chance, dealer)),
        )

    def _fields_of(self, game: Game) -> dict[str, Any]:
        return {
            "current_player": game.mover,
            "terminated": game.phase == SHOWDOWN,
            "legal_action_mask": legal_actions(self._numbers, game),
            "_x": game,
        }

    def _checked_decks(self, decks: Any) -> tuple[Array, Array]:
        """The decks as `(rounds, 32)`, and whether each holds every card once."""
        if not isinstance(decks, Tracer):
            return self.options.checked_decks(_as_python(decks)), np.True_
        cards = np.array(self.options.rules.deck)
        _check_integers("decks", decks, decks.shape[1:] == cards.shape, f"(rounds, {len(cards)})")
        is_sound = (decks[:, :, None] == cards).any(1).all()
        return jnp.pad(decks.astype(jnp.int8), ((0, 0), (0, NUM_CARDS - len(cards)))), is_sound


def _as_python(value: Any) -> Any:
    return value.tolist() if isinstance(value, Array | np.ndarray) else value


def _check_integers(name: str, array: Array, has_shape: bool, shape: str) -> None:
    if not (has_shape and jnp.issubdtype(array.dtype, jnp.integer)):
        raise InputError(f"{name} must be integers of shape {shape}, not {array.dtype} of shape {array.shape}")
