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

# A network gives equal moves, such as taking a jack or a king, probabilities that differ by a hair.
_AS_GOOD = 0.01


@dataclass(frozen=True)
class Choice:
    """A legal move."""

    action: int
    words: str
    probability: float


@dataclass(frozen=True)
class Difference:
    """A decision in which the coach would rather have done something else."""

    hand: list[int]
    table: list[int]
    yours: Choice
    coachs: Choice


def load_coach(name: str) -> Occupant:
    """A player that gives probabilities."""
    [coach] = seat_players([name], 1, with_person=False, seed=0)
    if not coach.can_advise:
        raise InputError(f"player {name!r} cannot coach: it gives no probabilities")
    return coach


def choices(seen: Sequence[tuple[Bytes, Bytes]], adviser: Occupant) -> list[Choice]:
    """The legal moves at the last of a seat's decisions, most probable first. The earlier ones fill a memory."""
    assert adviser.player is not None
    seated = SeatedPlayer(adviser.player, 1)
    for observation, mask in seen if adviser.player.has_memory else seen[-1:]:
        probabilities = seated.choose(np.array([0]), observation[None], mask[None]).distribution()[0].tolist()
    view = decode(observation)
    found = [
        Choice(action, move_words(view, action), probabilities[action]) for action in np.flatnonzero(mask).tolist()
    ]
    return sorted(found, key=lambda choice: -choice.probability)


def difference(seen: Sequence[tuple[Bytes, Bytes]], coach: Occupant, action: int) -> Difference | None:
    """How a legal action, not yet played, departs from the coach's favourite."""
    advice = choices(seen, coach)
    yours = next(choice for choice in advice if choice.action == action)
    if yours.probability > advice[0].probability - _AS_GOOD:
        return None
    view = decode(seen[-1][0])
    return Difference(view.hand, view.table, yours, advice[0])


def move_words(view: View, action: int) -> str:
    """As in `7♦ for J♥`."""
    if view.phase == "dealers_choice":
        return "take the middle" if action == SWAP_ALL else "keep"
    if action < SWAP_ALL:
        return f"{card_labels([view.hand[action // 3]])} for {card_labels([view.table[action % 3]])}"
    return {SWAP_ALL: "swap all", PASS: "pass" if view.phase == "turn" else "play on", KNOCK: "knock"}[action]
