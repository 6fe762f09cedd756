"""The calls that an environment makes for one game: one call from Python for each thing it wants."""

from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.observe import observe, write_twelve_flags
from schwimmen_env.kernel.round import legal_actions, play
from schwimmen_env.support.arrays import Bytes, Ints

REFUSED = -2


@compiled
def try_action(game: Ints, action: int) -> int:
    """Play an action from 0 to 11. Returns the next mover, NOBODY after a showdown, or REFUSED if it is illegal."""
    if not legal_actions(game) >> action & 1:
        return REFUSED
    play(game, action)
    return int(game[s.MOVER]) if game[s.PHASE] < s.ROUND_OVER else s.NOBODY


@inlined
def observe_with_mask(game: Ints, seat: int, observation: Bytes, mask: Bytes) -> None:
    """A seat's observation and action mask. The mask is empty unless that seat is to move."""
    observe(game, seat, observation)
    write_twelve_flags(mask, 0, legal_actions(game) if seat == game[s.MOVER] else 0)
