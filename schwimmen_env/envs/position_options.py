"""The options of `reset` that start an episode from a typed position."""

from collections.abc import Mapping

from schwimmen_env.errors import InputError
from schwimmen_env.options import GameOptions
from schwimmen_env.state.position import Position, read_position

POSITION_OPTIONS = ("hand", "hands", "table", "moves")


def position_in(given: object, options: GameOptions) -> Position | None:
    """The position that `reset`'s options name, if they name one."""
    if not isinstance(given, Mapping):
        return None
    typed = {name: given[name] for name in POSITION_OPTIONS if given.get(name) is not None}
    if not typed:
        return None
    for other in ("decks", "dealers"):
        if given.get(other) is not None:
            raise InputError(f"give either {other} or a position ({', '.join(typed)}), not both")
    return read_position(options, dealer=given.get("dealer"), **typed)


def own_position_in(given: object, options: GameOptions) -> Position | None:
    """The same for the interfaces of seat 0, which could not show a position before another seat's move."""
    position = position_in(given, options)
    if position is not None and (seat := position.game(0).to_move) != 0:
        raise InputError(
            f"with dealer {position.dealer}, seat {seat} is to move in this position, and you are seat 0: "
            "leave the dealer out, or add the moves up to your decision"
        )
    return position
