"""What a seat knows, as the plain observation. `kernel/layout.py` has the order of the fields and their meaning."""

import jax.numpy as jnp
import numpy as np
from jax import Array

from schwimmen_env.kernel.layout import COMMON_FIELDS, OPPONENT_FIELDS, SLOT_SIZE, SLOT_SUIT
from schwimmen_env.kernel.state import RECENT_TURNS
from schwimmen_env.pgx.cards import NO_CARDS, id_in_slot
from schwimmen_env.pgx.state import DEALERS_CHOICE, SHOWDOWN, Game, Options, of_seat


def observe(options: Options, game: Game, seat: Array) -> Array:
    """The common fields, and then a block for each opponent, clockwise."""
    hand, own = of_seat(game.hands, seat), seat_fields(game, seat)
    common = {
        **options._asdict(),
        **own,
        "hand": slot_flags(hand),
        "table": slot_flags(jnp.where(game.phase == DEALERS_CHOICE, NO_CARDS, game.table)),
        "shown": game.holds[seat, id_in_slot(hand, np.arange(3))],
        "gone": game.gone,
        "phase": game.phase == np.arange(SHOWDOWN),
        "passes": game.passes,
        "circuits": tens_and_units(game.circuits),
        "took_middle": game.took_middle,
        "max_circuits": tens_and_units(options.max_circuits),
    }
    parts = [common[field.name] for field in COMMON_FIELDS]
    for offset in range(1, len(game.hands)):
        opponent = seat_fields(game, (seat + offset) % len(game.hands))
        parts += [opponent[field.name] for field in OPPONENT_FIELDS]
    return jnp.concatenate([jnp.ravel(part).astype(jnp.int8) for part in parts])


def seat_fields(game: Game, seat: Array) -> dict[str, Array]:
    """What everyone knows of a seat."""
    return {
        "recent": of_seat(game.recent, seat) >> np.arange(4 * RECENT_TURNS) & 1,
        "in_play": of_seat(game.match.in_play, seat),
        "tokens": of_seat(game.match.tokens, seat),
        "dealer": game.match.dealer == seat,
        "knocker": game.knocker == seat,
        "to_move": (game.mover == seat) & (game.phase != SHOWDOWN),
        "declined": game.declined[seat],
        "holds": game.holds[seat],
    }


def slot_flags(cards: Array) -> Array:
    """Three cards, or none, as rank and suit flags."""
    ids, flag = id_in_slot(cards, np.arange(3)[:, None]), np.arange(SLOT_SIZE)
    return (cards != NO_CARDS) & ((flag == ids & 7) | (flag == SLOT_SUIT + (ids >> 3)))


def tens_and_units(number: Array) -> Array:
    return jnp.stack([number // 10, number % 10])
