"""An episode: its start, each round's showdown and rewards, and the deal of the next round."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from schwimmen_env.kernel.scoring import FEUER
from schwimmen_env.pgx.cards import flags_of, half_points, strength, union
from schwimmen_env.pgx.chance import Chance
from schwimmen_env.pgx.round import deal, play
from schwimmen_env.pgx.state import SHOWDOWN, ZERO, Game, Match, Options, next_seat, when


def start(options: Options, num_players: int, chance: Chance, dealer: Array) -> Game:
    """Begin an episode."""
    in_play, tokens = jnp.ones(num_players, bool), jnp.full(num_players, options.lives)
    return deal(options, Match(chance, ZERO, dealer, in_play, tokens))


def step(options: Options, game: Game, action: Array) -> tuple[Game, Array]:
    """The game after an action, and each seat's reward. The phase is SHOWDOWN only once the episode is over."""
    game = play(options, game, action)
    losers = find_losers(options, game)
    match = pay_tokens(options, game.match, losers)
    is_running = options.match & (match.in_play.sum() > 1)
    settled = when(is_running, next_round(options, match), game._replace(match=match))
    paid = rewards(options, game.match.in_play, losers, match.in_play)
    return when(game.phase == SHOWDOWN, (settled, paid), (game, jnp.zeros_like(paid)))


def find_losers(options: Options, game: Game) -> Array:
    """Everyone but the holder of Feuer, or else all who are tied for lowest."""
    in_play, has_feuer = game.match.in_play, half_points(game.hands) == FEUER
    strengths = jnp.where(in_play, strength(game.hands, *options.ties), jnp.iinfo(jnp.int32).max)
    losers = in_play & jnp.where(has_feuer.any(), ~has_feuer, strengths == strengths.min())
    seats = np.arange(len(losers), dtype=np.uint32)
    return flags_of(union(losers << seats), len(losers))  # the same flags, but computed only once


def pay_tokens(options: Options, match: Match, losers: Array) -> Match:
    """Each loser pays one token or goes out, unless that would leave nobody."""
    goes_out = losers & (match.tokens + options.swimming <= 1)
    paid = match._replace(tokens=jnp.maximum(match.tokens - losers, 0), in_play=match.in_play & ~goes_out)
    return when(paid.in_play.any(), paid, match)


def rewards(options: Options, dealt_in: Array, losers: Array, left: Array) -> Array:
    """What a showdown pays, given the seats that played the round and those that are left after it."""
    for_round = dealt_in * (losers.sum() / dealt_in.sum() - losers)
    for_match = (left & (left.sum() == 1)) - (dealt_in & ~left) / (len(left) - 1)
    return jnp.where(options.match & ~options.reward_lives, for_match, for_round).astype(jnp.float32)


def next_round(options: Options, match: Match) -> Game:
    """The deal passes clockwise."""
    return deal(options, match._replace(round=match.round + 1, dealer=next_seat(match.in_play, match.dealer)))
