"""The moves open to a seat, with the probability that a player gives each."""

from dataclasses import dataclass

from schwimmen_agents.play.session import Occupant
from schwimmen_agents.players import load_player
from schwimmen_env.actions import KNOCK, PASS, SWAP_ALL
from schwimmen_env.errors import InputError
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.render.moves import card_labels
from schwimmen_env.state.game import Game
from schwimmen_env.state.view import View, decode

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


def gives_probabilities(occupant: Occupant) -> bool:
    """Whether it can advise."""
    return callable(getattr(occupant.player, "probabilities", None))


def load_coach(name: str) -> Occupant:
    """A player that gives probabilities."""
    coach = Occupant(name, load_player(name, seed=0))
    if not gives_probabilities(coach):
        raise InputError(f"player {name!r} cannot coach: it gives no probabilities")
    return coach


def choices(game: Game, adviser: Occupant) -> list[Choice]:
    """The mover's legal moves, most probable first. The adviser sees only what the mover does."""
    assert game.to_move is not None
    observation, mask = game.observe(game.to_move)
    probabilities = CheckedPlayer(adviser.player).choose(observation[None], mask[None]).distribution()[0]
    view = decode(observation)
    found = [Choice(action, _words(view, action), float(probabilities[action])) for action in game.legal_actions()]
    return sorted(found, key=lambda choice: -choice.probability)


def difference(game: Game, coach: Occupant, action: int) -> Difference | None:
    """How a legal action, not yet played, departs from the coach's favourite."""
    assert game.to_move is not None
    advice = choices(game, coach)
    yours = next(choice for choice in advice if choice.action == action)
    if yours.probability > advice[0].probability - _AS_GOOD:
        return None
    view = decode(game.observe(game.to_move)[0])
    return Difference(view.hand, view.table, yours, advice[0])


def _words(view: View, action: int) -> str:
    if view.phase == "dealers_choice":
        return "take the middle" if action == SWAP_ALL else "keep"
    if action < SWAP_ALL:
        return f"{card_labels([view.hand[action // 3]])} for {card_labels([view.table[action % 3]])}"
    return {SWAP_ALL: "swap all", PASS: "pass" if view.phase == "turn" else "play on", KNOCK: "knock"}[action]
