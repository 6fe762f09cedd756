"""Other ways in which the cards might lie at a decision, drawn as likely as they are given the play so far.

Each other seat gets a pool of guesses at its hidden cards, weighted by the chance that it would have played as it did
with them. The true cards are in the pool too. That makes a draw from even a small pool exactly as likely as the truth.
"""

import numpy as np

from schwimmen_agents.evaluation.aivat.history import History
from schwimmen_agents.evaluation.arena.entrants import Entrant
from schwimmen_env.actions import NUM_ACTIONS, SWAP_ALL
from schwimmen_env.kernel.api import (
    SCHNAUZ,
    card_in_slot,
    compiled,
    count,
    deal,
    deal_unseen,
    half_points,
    hashed,
    inlined,
    marks,
    observation_size,
    observe_with_mask,
    random_card,
    seat_at,
    shuffle,
    unit,
    unplaced_cards,
)
from schwimmen_env.kernel.api import state as s
from schwimmen_env.support.arrays import Bytes, Flags, Floats, Ints

_GUESSES_PER_WORLD = 4
_TRIES = 8
# Random streams, numbered apart from the kernel's own.
_KEY, _GUESS, _PICK, _WORLD, _FRESH_DEAL, _DRAW = range(100, 106)


def decision_draws(games: Ints, number: int) -> Floats:
    """A uniform number for each game's pending decision. Each `number` gives another, and none is the players'."""
    draws = np.empty(len(games))
    _draw(games, number, draws)
    return draws


def fresh_deals(positions: Ints, each: int) -> Ints:
    """`each` new deals of the round that begins at each position. The replays of a deal get the same ones."""
    worlds = positions.repeat(each, axis=0)
    _deal_afresh(worlds, each)
    return worlds


def possible_worlds(history: History, telling: Ints, rows: Ints, counts: Ints, fast: Entrant | None) -> Ints:
    """`counts` games for each of the decisions at `rows`, which their mover cannot tell from the real one.

    A slow seat that has already played keeps its cards: weighing guesses would mean asking it.
    """
    positions = history.positions[rows]
    guessed = history.fast_seats[rows] | (telling[rows] < 0)
    hidden, free, sizes = np.zeros(guessed.shape, np.int64), np.zeros_like(rows), np.zeros(guessed.shape, np.int64)
    _find_hidden(positions, guessed, counts, hidden, free, sizes)
    ends = sizes.cumsum().reshape(sizes.shape)
    guesses, weights = np.empty(ends[-1, -1], np.int64), np.empty(ends[-1, -1])
    _guess(positions, hidden, free, sizes, guesses, weights)
    if fast is not None:
        changes = guesses ^ hidden.repeat(sizes.ravel())
        _weigh_by_play(history, telling, telling[rows].repeat(sizes.ravel()), changes, fast, weights)
    worlds = positions.repeat(counts, axis=0)
    _deal_worlds(worlds, counts, hidden, sizes, ends, guesses, weights, hidden.copy())
    return worlds


def _weigh_by_play(history: History, telling: Ints, rows: Ints, changes: Ints, fast: Entrant, weights: Floats) -> None:
    """Walk back through a seat's decisions, from the one at `rows`, and ask about each guess that is still possible."""
    open_guesses = np.arange(len(weights))
    while (alive := (rows >= 0) & (weights[open_guesses] > 0)).any():
        open_guesses, rows = open_guesses[alive], rows[alive]
        observations = np.empty((len(rows), observation_size(telling.shape[1])), np.int8)
        masks, actions = np.empty((len(rows), NUM_ACTIONS), np.int8), history.actions[rows]
        possible = np.empty(len(rows), np.bool_)
        _ask_again(history.positions, rows, changes[open_guesses], observations, masks, actions, possible)
        choice = fast.choose(observations, masks, np.zeros(len(rows)))
        weights[open_guesses] *= possible * choice.chance_of(actions)
        rows = telling[rows, history.positions[rows, s.MOVER]]


@inlined
def _key(game: Ints, stream: int) -> int:
    """Random bits that belong to the pending decision, and so do not depend on the batch around it."""
    return hashed(hashed(hashed(hashed(game[s.SEED], _KEY), game[s.ROUND]), game[s.DECISIONS]), stream)


@inlined
def _would_have_ended(game: Ints, hand: int) -> bool:
    return bool(game[s.PHASE] != s.DEALERS_CHOICE and half_points(hand) >= SCHNAUZ)


@compiled
def _draw(games: Ints, number: int, draws: Floats) -> None:
    for at in range(len(games)):
        draws[at] = unit(hashed(_key(games[at], _DRAW), number))


@compiled
def _deal_afresh(worlds: Ints, each: int) -> None:
    for at in range(len(worlds)):
        worlds[at, s.SEED] = hashed(_key(worlds[at], _FRESH_DEAL), at % each)
        shuffle(worlds[at])
        deal(worlds[at])


@compiled
def _find_hidden(positions: Ints, guessed: Flags, counts: Ints, hidden: Ints, free: Ints, sizes: Ints) -> None:
    """The cards to guess at in each hand, the cards that a guess may use, and the size of each pool."""
    for at in range(len(positions)):
        game = positions[at]
        free[at] = unplaced_cards(game) | (game[s.TABLE] if game[s.PHASE] == s.DEALERS_CHOICE else 0)
        for seat in range(game[s.NUM_PLAYERS]):
            if guessed[at, seat] and seat != game[s.MOVER]:
                shown = marks.marked(game, 8 * (seat_at(seat) + s.HOLDS), marks.TAKEN_EARLIER)
                hidden[at, seat] = game[seat_at(seat) + s.HAND] & ~shown
                free[at] |= hidden[at, seat]
        for seat in range(game[s.NUM_PLAYERS]):
            if hidden[at, seat]:
                is_single = count(hidden[at, seat]) == 1
                sizes[at, seat] = count(free[at]) if is_single else 1 + _GUESSES_PER_WORLD * counts[at]


@compiled
def _guess(positions: Ints, hidden: Ints, free: Ints, sizes: Ints, guesses: Ints, weights: Floats) -> None:
    """Fill the pools: with every free card where one is hidden, or else with the truth and random guesses."""
    written = 0
    for at in range(len(positions)):
        game = positions[at]
        for seat in range(game[s.NUM_PLAYERS]):
            truth, untried, key = hidden[at, seat], free[at], hashed(_key(game, _GUESS), seat)
            for index in range(sizes[at, seat]):
                guess = truth
                if count(truth) == 1:
                    guess = untried & -untried
                    untried ^= guess
                elif index:
                    guess = 0
                    for card in range(count(truth)):
                        guess |= random_card(free[at] ^ guess, hashed(key, 3 * index + card))
                guesses[written] = guess
                weights[written] = 0.0 if _would_have_ended(game, game[seat_at(seat) + s.HAND] ^ truth ^ guess) else 1.0
                written += 1


@compiled
def _ask_again(
    positions: Ints, rows: Ints, changes: Ints, observations: Bytes, masks: Bytes, actions: Ints, possible: Flags
) -> None:
    """Each decision as its mover would have seen it with other hidden cards, and the id of the same move then."""
    for at, row in enumerate(rows):
        game = positions[row]
        field = seat_at(game[s.MOVER]) + s.HAND
        hand = game[field]
        game[field] = hand ^ changes[at]
        observe_with_mask(game, game[s.MOVER], observations[at], masks[at])
        possible[at] = not _would_have_ended(game, game[field])
        if actions[at] < SWAP_ALL:
            laid = card_in_slot(hand, actions[at] // 3)
            actions[at] = 3 * count(game[field] & (laid - 1)) + actions[at] % 3
        game[field] = hand


@compiled
def _deal_worlds(
    worlds: Ints, counts: Ints, hidden: Ints, sizes: Ints, ends: Ints, guesses: Ints, weights: Floats, held: Ints
) -> None:
    """Gibbs sampling from the pools. It starts at the truth, so every world that it visits is a fair draw."""
    written = 0
    for at in range(len(counts)):
        seats = worlds[written, s.NUM_PLAYERS]
        for seat in range(seats):
            for index in range(ends[at, seat] - sizes[at, seat] + 1, ends[at, seat]):
                weights[index] += weights[index - 1]
        for index in range(counts[at]):
            world, key = worlds[written], hashed(_key(worlds[written], _PICK), index)
            for seat in range(seats):
                start, end = ends[at, seat] - sizes[at, seat], ends[at, seat]
                if start < end:
                    _pick(held[at], seat, guesses[start:end], weights[start:end], hashed(key, seat))
                    world[seat_at(seat) + s.HAND] ^= hidden[at, seat] ^ held[at, seat]
            if world[s.PHASE] == s.DEALERS_CHOICE:
                world[s.TABLE] = 0
            deal_unseen(world, hashed(_key(world, _WORLD), index))
            written += 1


@inlined
def _pick(held: Ints, seat: int, guesses: Ints, summed_weights: Floats, key: int) -> None:
    """Give a seat a guess by weight, among those that share no card with another seat. It may keep the one it has."""
    taken = 0
    for other in range(len(held)):
        taken |= held[other] if other != seat else 0
    for attempt in range(_TRIES if summed_weights[-1] > 0 else 0):
        mark, low, high = unit(hashed(key, attempt)) * summed_weights[-1], 0, len(guesses) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if summed_weights[middle] <= mark else (low, middle)
        if not guesses[low] & taken:
            held[seat] = guesses[low]
            return
