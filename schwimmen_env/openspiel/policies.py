"""Carries policies between OpenSpiel and the rest of the package."""

from typing import Any

import numpy as np
from open_spiel.python.policy import Policy

from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.players.protocol import player_name


class PlayerPolicy(Policy):  # type: ignore[misc]
    """A player that gives probabilities, as an OpenSpiel policy for every seat."""

    def __init__(self, game: Any, player: Any) -> None:
        if not callable(getattr(player, "probabilities", None)):
            raise InputError(f"an OpenSpiel policy needs a probabilities method, and {player_name(player)!r} has none")
        super().__init__(game, list(range(game.num_players())))
        self.player = player

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        if state.now.to_move is None or player_id not in (None, state.now.to_move):
            return {}
        observation, mask = state.now.observe(state.now.to_move)
        probabilities = CheckedPlayer(self.player).choose(observation[None], mask[None]).distribution()[0]
        return {int(action): float(probabilities[action]) for action in np.flatnonzero(mask)}


def information_states(game: Any, limit: int = 1_000_000) -> dict[str, Any]:
    """Each information state of a seat to move, with one state that has it. Refuses to go past `limit` of them."""
    limit = whole_number("limit", limit, 1)
    found: dict[str, Any] = {}
    pending = [game.new_initial_state()]
    while pending:
        state = pending.pop()
        if state.now.to_move is not None:
            found.setdefault(state.information_state_string(), state)
            if len(found) > limit:
                raise InputError(f"{game} has more than the limit of {limit:,} information states")
        pending += [state.child(action) for action in state.legal_actions()]
    return found
