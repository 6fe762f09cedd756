"""The best response below one decision: every action of the responder, against the player's whole range.

A line is one hand of the player with one way in which play has gone. Heavy lines are followed exactly. One that is
lighter than a grain is dropped, or kept at that weight, at random, and a renewed table is sampled. That leaves the
value of any fixed strategy unbiased, but not its maximum. So all is sampled twice, independently, which gives two
estimates: the maximum over both samples is too high on average, and the strategy of one sample, scored on the other,
is too low. Where nothing is sampled they are equal.
"""

from typing import NamedTuple

import numpy as np

from schwimmen_agents.solving.numbering import numbered
from schwimmen_agents.solving.ranges.determinization import Ranges
from schwimmen_agents.solving.ranges.showdown import copy_game, is_last_turn, last_turn_result, strongest_move
from schwimmen_env.actions import KNOCK, NUM_ACTIONS
from schwimmen_env.envs.step import observe_rows
from schwimmen_env.kernel import api as k
from schwimmen_env.kernel.api import compiled, hashed, inlined, seat_at
from schwimmen_env.kernel.api import state as s
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.state.information import kind_of
from schwimmen_env.support.arrays import Array, Floats, Ints

# A value's columns: by both samples; what each sample's best strategy wins on it; what that wins on the other one;
# and the best action by both samples.
_UPPER, _FITTED, _SCORED, _ACTION, _COLUMNS = 0, 1, 3, 5, 6
# The columns that a subtree counts in: all, or below a renewed table those of the sample that drew it.
_SHARES = np.array([[1, 1, 1, 1, 1], [0.5, 1, 0, 0, 1], [0.5, 0, 1, 1, 0]], np.float64)
_LINES_AT_ONCE = 1 << 14


class Grains(NamedTuple):
    """The least weight of a line, as a share of the first range, by who is to move in it."""

    responder: float
    player: float
    last_turn: float
    """The player's. Only its mistakes there are sampled, since its best move is known."""
    tables: int
    """How many renewed tables each sample draws."""
    per_shortfall: float = 0.0
    """Above 0, a pilot ranks the first actions, and the weaker ones get coarser grains: this share of their lag."""


class _Lines(NamedTuple):
    games: Ints
    weights: Floats
    """`(lines, 2)`: in each sample."""
    paths: Ints
    """Equal where the responder has seen the same."""
    cells: Ints
    """The responder's state and action that led here."""
    shares: Ints
    memories: Ints
    """The row of the player's memory."""
    coarsening: Floats
    """What its first action's lag adds to the grains."""

    def rows(self, rows: slice | Array) -> "_Lines":
        return _Lines._make(column[rows] for column in self)


def best_values(ranges: Ranges, player: CheckedPlayer, grains: Grains) -> tuple[Floats, Ints]:
    """`(decisions, 2)`: a low and a high estimate of what a best response wins from each decision on; and its action.

    The decisions are heads-up and one seat's, and the ranges have all hands.
    """
    coarsening = np.zeros((len(ranges.positions), NUM_ACTIONS))
    if grains.per_shortfall:
        pilot = Grains(5 * grains.responder, 5 * grains.player, np.inf, grains.tables // 2 + 1)
        totals, by_action = _solve(ranges, player, pilot, coarsening, 1)
        coarsening = grains.per_shortfall * np.maximum(totals[:, _UPPER, None] - by_action, 0)
    totals, _ = _solve(ranges, player, grains, coarsening, 0)
    values = np.column_stack([totals[:, _SCORED:_ACTION].mean(axis=1), totals[:, _UPPER]])
    return values, totals[:, _ACTION].astype(np.int64)


def _solve(
    ranges: Ranges, player: CheckedPlayer, grains: Grains, coarsening: Floats, number: int
) -> tuple[Floats, Floats]:
    """Each decision's columns, and the high estimate of each of its actions. Each `number` samples anew."""
    seat, ends = int(ranges.positions[0, s.MOVER]), ranges.sizes.cumsum()
    owners, seats = np.divmod(ends.searchsorted(np.arange(ends[-1]), "right"), 2)
    rows = np.flatnonzero((seats != seat) & (ranges.weights > 0))
    owners, weights = owners[rows], ranges.weights[rows]
    games, weights = ranges.positions[owners], weights / np.bincount(owners, weights)[owners]
    games[:, s.SEATS + s.SEAT_SIZE * (1 - seat) + s.HAND] ^= ranges.hidden[owners, 1 - seat] ^ ranges.pools[rows]
    paths = games[:, s.SEED] ^ number << 40
    games[:, s.SEED] = paths ^ ranges.pools[rows]
    totals, by_action = np.zeros((len(ranges.positions), _COLUMNS)), coarsening.copy()
    lines = _Lines(games, np.column_stack([weights, weights]), paths, owners, 0 * owners, rows, 0 * weights)
    _descend(lines, ranges.memory, player, seat, grains, totals, by_action)
    return totals, by_action


def _descend(
    now: _Lines,
    memory: Array | None,
    player: CheckedPlayer,
    seat: int,
    grains: Grains,
    totals: Floats,
    first: Floats | None = None,
) -> None:
    """At the first decisions, `first` brings each action's coarsening, and gets its value."""
    nodes, firsts = numbered(now.paths)
    if (parts := min(-(-len(nodes) // _LINES_AT_ONCE), len(firsts))) > 1:
        for part in range(parts):
            _descend(now.rows(np.flatnonzero(nodes % parts == part)), memory, player, seat, grains, totals, first)
        return
    memory, probabilities = None if memory is None else memory[now.memories], np.empty((len(nodes), NUM_ACTIONS))
    if len(asked := np.flatnonzero(now.games[:, s.MOVER] != seat)):
        questions = observe_rows(now.games, asked, np.full(len(asked), 1 - seat))
        choice = player.choose(*questions, memory=None if memory is None else memory[asked])
        probabilities[asked] = choice.distribution()
        if memory is not None:
            memory[asked] = choice.memory
    size, cells = len(nodes) * (NUM_ACTIONS + 2 * grains.tables) + 1, np.zeros((NUM_ACTIONS * len(firsts), _COLUMNS))
    later = _Lines._make(np.empty((size, *column.shape[1:]), column.dtype) for column in now)
    coarsening = np.zeros((len(firsts), NUM_ACTIONS)) if first is None else first[now.cells[firsts]]
    if size := _branch(now, nodes, probabilities, coarsening, seat, grains, now.games[0].copy(), cells, later):
        _descend(later.rows(slice(size)), memory, player, seat, grains, cells)
    _credit_best(now, firsts, seat, cells, totals)
    if first is not None:
        first[now.cells[firsts]] = cells[:, _UPPER].reshape(-1, NUM_ACTIONS)


@inlined
def _choices(game: Ints) -> int:
    """The responder's actions that may be best. On a last turn a knock gives the player one more chance to err."""
    legal = k.legal_actions(game)
    return (
        legal & (1 << strongest_move(game) | 1 << KNOCK)
        if is_last_turn(game) and not game[s.KNOCK_AFTER_MOVE]
        else legal
    )


@inlined
def _credit(cell: Floats, share: int, first: float, second: float) -> None:
    """Add a result, as weighted in the two samples."""
    for column, value in enumerate(((first + second) / 2, first, second, second, first)):
        cell[column] += _SHARES[share, column] * value


@compiled
def _branch(
    now: _Lines,
    nodes: Array,
    probabilities: Floats,
    coarsening: Floats,
    seat: int,
    grains: Grains,
    game: Ints,
    cells: Floats,
    later: _Lines,
) -> int:
    """Play every action. What is settled goes to `cells`, and the rest to `later`. Returns how many those are."""
    size = 0
    for at in range(len(nodes)):
        before = now.games[at]
        is_own = before[s.MOVER] == seat
        choices = _choices(before) if is_own else 0
        for action in range(NUM_ACTIONS):
            chance = float(choices >> action & 1) if is_own else probabilities[at, action]
            if chance == 0:
                continue
            cell = NUM_ACTIONS * np.int64(nodes[at]) + (action if is_own else 0)
            copy_game(before, game)
            k.play(game, action)
            if game[s.PHASE] >= s.ROUND_OVER:
                chance *= k.reward(game, seat)
                _credit(cells[cell], 0, chance * now.weights[at, 0], chance * now.weights[at, 1])
                continue
            path = hashed(now.paths[at], action if is_own else kind_of(action) << 32 | before[s.TABLE] ^ game[s.TABLE])
            # The responder's actions share their random numbers, which makes them easier to compare.
            seed, tables = hashed(before[s.SEED], 0 if is_own else 1 + action), 0
            hand, unseen = game[seat_at(1 - seat) + s.HAND], 0
            if game[s.DRAWN] > before[s.DRAWN]:
                # Any cards that the responder has not seen may come, but not to a line that holds one of them.
                hidden = hand & ~k.marks.marked(game, 8 * (seat_at(1 - seat) + s.HOLDS), k.marks.TAKEN_EARLIER)
                path, unseen, tables = hashed(now.paths[at], -1), k.unplaced_cards(before) | hidden, 2 * grains.tables
                for card in range(3):
                    chance *= (k.count(unseen) - card) / (k.count(unseen ^ hidden) - card)
                chance /= grains.tables
            for table in range(max(tables, 1)):
                later.paths[size], game[s.SEED] = hashed(path, table), hashed(seed, table)
                later.cells[size], later.memories[size], later.shares[size] = cell, at, 1 + table % 2 if tables else 0
                later.coarsening[size] = now.coarsening[at] + coarsening[nodes[at], action]
                if tables:
                    game[s.TABLE] = 0
                    for card in range(3):
                        game[s.TABLE] |= k.random_card(unseen ^ game[s.TABLE], hashed(later.paths[size], -2 - card))
                if not game[s.TABLE] & hand:
                    size += _thin(game, now.weights[at], chance, seat, grains, cells[cell], later, size)
    return size


@inlined
def _thin(
    game: Ints, weights: Floats, chance: float, seat: int, grains: Grains, cell: Floats, later: _Lines, at: int
) -> int:
    """Keep a line or not. Weight that it loses or gains is booked at a rough result, as a control variate."""
    is_last, is_own = is_last_turn(game), game[s.MOVER] == seat
    grain = grains.responder if is_own else grains.last_turn if is_last else grains.player
    grain += later.coarsening[at] * grain / grains.last_turn if later.coarsening[at] else 0.0
    for sample in range(2):
        weight = chance * weights[sample]
        is_kept = k.unit(hashed(game[s.SEED], -1 - sample)) * grain < weight
        later.weights[at, sample] = max(weight, grain) if is_kept else 0.0
    first, second = chance * weights[0], chance * weights[1]
    if is_last or first != later.weights[at, 0] or second != later.weights[at, 1]:
        result = last_turn_result(game, seat) * (0.5 if is_last else 0.25)
        if is_last and (game[s.KNOCKER] != s.NOBODY if is_own else result > 0):  # no move can change that result
            later.weights[at, 0] = later.weights[at, 1] = 0
        _credit(
            cell, later.shares[at], result * (first - later.weights[at, 0]), result * (second - later.weights[at, 1])
        )
    if later.weights[at, 0] + later.weights[at, 1] == 0:
        return 0
    copy_game(game, later.games[at])
    return 1


@compiled
def _credit_best(now: _Lines, firsts: Array, seat: int, cells: Floats, totals: Floats) -> None:
    """Add each node's value to the cell that led to it. A sample that sees no difference takes the strongest move."""
    for node, at in enumerate(firsts):
        game, own, total = now.games[at], cells[NUM_ACTIONS * node :], totals[now.cells[at]]
        choices, usual = (_choices(game), strongest_move(game)) if game[s.MOVER] == seat else (1, 0)
        for column in range(_SCORED):
            best = usual
            for action in range(NUM_ACTIONS):
                if choices >> action & 1 and own[action, column] > own[best, column] + 1e-12:
                    best = action
            total[column] += _SHARES[now.shares[at], column] * own[best, column]
            if column >= _FITTED:
                total[column + 2] += _SHARES[now.shares[at], column + 2] * own[best, column + 2]
            else:
                total[_ACTION] = best
