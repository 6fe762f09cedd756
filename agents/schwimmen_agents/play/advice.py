"""The moves open to a seat, with the probability that a player gives each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from schwimmen_agents.play.session import Occupant, seat_players
from schwimmen_env.actions import KNOCK, PASS, SWAP_ALL
from schwimmen_env.errors import InputError
from schwimmen_env.players.checked import SeatedPlayer
from schwimmen_env.render.moves import card_labels
from schwimmen_env.state.view import View, decode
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


def move_words(view: View, action: int) -> str:
    """As in `7♦ for J♥`."""
    if view.phase == "dealers_choice":
        return "take the middle" if action == SWAP_ALL else "keep"
    if action < SWAP_ALL:
        return f"{card_labels([view.hand[action // 3]])} for {card_labels([view.table[action % 3]])}"
    return {SWAP_ALL: "swap all", PASS: "pass" if view.phase == "turn" else "play on", KNOCK: "knock"}[action]
