"""The moves open to a seat, with the probability that a player gives each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from schwimmen_agents.play.session import Occupant, seat_players
from schwimmen_env.errors import InputError
from schwimmen_env.players.checked import SeatedPlayer
from schwimmen_env.render.moves import move_words
from schwimmen_env.state.view import decode
from schwimmen_env.support.arrays import Bytes


@dataclass(frozen=True)
class Hint:
    """A legal move, in words too, and the probability that a player gives it."""

    action: int
    words: str
    probability: float


def load_coach(name: str) -> Occupant:
    """Load the player who gives hints. It must give probabilities."""
    [coach] = seat_players([name], 1, with_person=False, seed=0)
    if not coach.can_advise:
        raise InputError(f"player {name!r} cannot coach: it gives no probabilities")
    return coach


def hints(seen: Sequence[tuple[Bytes, Bytes]], adviser: Occupant) -> list[Hint]:
    """The legal moves at a seat's latest decision, most probable first.

    `seen` has the observation and mask of each of its decisions. An adviser with a memory is shown them all.
    """
    assert adviser.player is not None
    seated = SeatedPlayer(adviser.player, 1)
    for observation, mask in seen if adviser.player.has_memory else seen[-1:]:
        probabilities = seated.choose(np.array([0]), observation[None], mask[None]).distribution()[0].tolist()
    view = decode(observation)
    found = [Hint(action, move_words(view, action), probabilities[action]) for action in np.flatnonzero(mask).tolist()]
    return sorted(found, key=lambda hint: -hint.probability)
