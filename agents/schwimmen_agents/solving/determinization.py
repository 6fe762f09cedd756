"""Guesses the hidden cards: each hand that an opponent could hold, weighted by how well it explains their moves."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from schwimmen_agents.solving.past_moves import Move, hand_at, past_moves
from schwimmen_env.envs.step import observe_rows
from schwimmen_env.kernel.api import compiled, deal_unseen, hashed, rebuild, score_hands, seat_at, unit
from schwimmen_env.kernel.api import state as s
from schwimmen_env.players import Player
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.state.view import decode
from schwimmen_env.support.arrays import Array, Bytes, Floats, Ints

_TRIES = 20


@dataclass(frozen=True)
class Guess:
    """A game without its hidden cards, and for each opponent in play some sets of them with their weights."""

    game: Ints
    seats: Ints
    hidden: Ints
    """`(opponents, sets)`"""
    weights: Floats
    """`(opponents, sets)`; 0 pads a short row."""

    def worlds(self, count: int, generator: np.random.Generator) -> Ints:
        """`count` whole games, drawn by those weights."""
        games = np.tile(self.game, (count, 1))
        _deal_worlds(games, self.seats, self.hidden, self.weights, int(generator.integers(2**63)))
        return games


def policy_of(player: Player, observations: Bytes, masks: Bytes) -> Floats:
    """A player's probabilities, or for one that gives none, certainty for what it plays."""
    return CheckedPlayer(player).choose(observations, masks).distribution()


def guess(observation: Bytes, model: Player, doubt: float, most_sets: int, generator: np.random.Generator) -> Guess:
    """Weigh up to `most_sets` sets for each opponent, who plays as `model` but for a share `doubt` of slips."""
    view = decode(observation)
    game = np.empty(s.game_size(view.num_players), np.int64)
    rebuild(observation, game)
    past: list[tuple[Move, Ints]] | None = None
    for _ in range(_TRIES):
        world = game.copy()
        deal_unseen(world, int(generator.integers(2**63)))
        if (past := past_moves(view, world)) is not None:
            break
    seats = [seat for seat in range(1, view.num_players) if view.seats[seat].in_play]
    unseen = 1 << np.array(view.unseen, np.int64)
    hidden, weights = np.zeros((len(seats), most_sets), np.int64), np.zeros((len(seats), most_sets))
    for row, seat in enumerate(seats):
        choices = _choices(len(unseen), 3 - len(view.seats[seat].holds))
        if len(choices) > most_sets:
            choices = generator.choice(choices, most_sets, replace=False)
        sets = unseen[choices].sum(axis=1)
        # Cards that are still hidden have been in the hand all along, so each set can stand in for the world's.
        guessed = world[hand_at(seat)] ^ game[hand_at(seat)]
        # A dealer who took the middle had not seen them, so that move says nothing about them.
        telling = [(move, then) for move, then in past or [] if move.seat == seat and then[hand_at(seat)] & guessed]
        fits = _likelihood(telling, sets ^ guessed, model, doubt)
        if view.phase != "dealers_choice":
            fits *= _goes_on(sets | game[hand_at(seat)])
        hidden[row, : len(sets)], weights[row, : len(sets)] = sets, fits
    return Guess(game, np.array(seats), hidden, weights)


@cache
def _choices(cards: int, chosen: int) -> Array:
    return np.array(list(combinations(range(cards), chosen)), np.int64)


def _goes_on(hands: Ints) -> Array:
    scores = np.empty(len(hands))
    score_hands(hands, scores)
    return scores < 31


def _likelihood(past: list[tuple[Move, Ints]], instead: Ints, model: Player, doubt: float) -> Floats:
    """How likely one seat's past moves are, for each change `instead` to its hand."""
    if not past:
        return np.ones(len(instead))
    seat = past[0][0].seat
    games = np.stack([game for _, game in past]).repeat(len(instead), axis=0)
    games[:, hand_at(seat)] ^= np.tile(instead, len(past))
    hands = games[:, hand_at(seat)].reshape(len(past), -1).copy()
    actions = np.concatenate(
        [move.action_ids(held, int(game[s.TABLE])) for (move, game), held in zip(past, hands, strict=True)]
    )
    rows = np.arange(len(games))
    observations, masks = observe_rows(games, rows, np.full(len(games), seat))
    chances = (1 - doubt) * policy_of(model, observations, masks)[rows, actions] + doubt / masks.sum(axis=1)
    chances *= _goes_on(hands.reshape(-1)) | (games[:, s.PHASE] == s.DEALERS_CHOICE)
    return np.asarray(chances.reshape(len(past), -1).prod(axis=0))


@compiled
def _deal_worlds(games: Ints, seats: Ints, hidden: Ints, weights: Floats, seed: int) -> None:
    """Opponents pick in turn among the sets that are still free, each going first in some of the worlds."""
    for index in range(len(games)):
        key, taken = hashed(seed, index), 0
        for turn in range(len(seats)):
            row = (index + turn) % len(seats)
            total = 0.0
            for choice in range(hidden.shape[1]):
                total += 0.0 if hidden[row, choice] & taken else weights[row, choice]
            left = total * unit(hashed(key, turn))
            for choice in range(hidden.shape[1]):
                left -= 0.0 if hidden[row, choice] & taken else weights[row, choice]
                if left < 0:
                    games[index, seat_at(seats[row]) + s.HAND] |= hidden[row, choice]
                    taken |= hidden[row, choice]
                    break
        deal_unseen(games[index], key)
