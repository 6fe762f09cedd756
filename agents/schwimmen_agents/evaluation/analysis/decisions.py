"""Turns records into decisions for the judge, and its verdicts into table rows and `Mistake`s."""

import shlex
from collections.abc import Sequence
from itertools import islice

import numpy as np

from schwimmen_agents.evaluation.analysis.judge import Costs, mean_of
from schwimmen_agents.evaluation.analysis.reasons import cause_of, reason
from schwimmen_agents.evaluation.analysis.results import KINDS, Mistake
from schwimmen_agents.solving.ranges.history import History
from schwimmen_env.actions import KNOCK
from schwimmen_env.cards import card_text
from schwimmen_env.envs.step import observe_rows
from schwimmen_env.kernel.api import state as s
from schwimmen_env.records import Record
from schwimmen_env.render.moves import action_text, move_words
from schwimmen_env.render.scene import record_scenes
from schwimmen_env.state.view import View, decode
from schwimmen_env.support.arrays import Array, Flags, Ints
from schwimmen_env.support.files import FilePath, as_path

TURNS_SEARCHED = 3

_COLUMNS = ("game", "round", "move", "seat", "action", "best_action", "judge_action")
_KINDS, _COSTS, _CAUSES = ("kind", "judge_kind"), ("cost", "judge_cost"), ("cause", "judge_cause")
_TYPES = (_COLUMNS, "i8"), (_KINDS, "U15"), (_COSTS, "f8"), (_CAUSES, "U18")
TABLE = np.dtype([(name, type_) for names, type_ in _TYPES for name in names])


def history_of(records: Sequence[Record], seeds: Ints) -> tuple[History, Ints]:
    """All decisions of some games at one table size, and the index of each one's game.

    `seeds` has one for each game. The judge draws the hidden cards from it.
    """
    made = [
        (game.array.copy(), action, index)
        for index, record in enumerate(records)
        for game, action in record.replay()
        if action is not None
    ]
    positions, actions, games = (np.array(column) for column in zip(*made, strict=True))
    positions[:, s.SEED] = seeds[games]
    return History(positions, actions), games


def is_searched(positions: Ints) -> Flags:
    """Where the best move is searched: in a seat's first turns, and after a knock.

    In a long round, an opportunity that the judge misses too comes up turn after turn. It can be taken only once, and a
    sum of costs would count it each time. Costs against the judge's own moves do add up, so those are used there.
    """
    return np.asarray((positions[:, s.CIRCUITS] < TURNS_SEARCHED) | (positions[:, s.KNOCKER] != s.NOBODY))


def table_of(history: History, rows: Ints, games: Ints, costs: Costs) -> Array:
    """The judged `rows`, as `Analysis.decisions` has them."""
    positions, played = history.positions[rows], history.actions[rows]
    dealers_choice, swap, too_early, too_late, last_turn = KINDS
    tests = positions[:, s.PHASE] == s.DEALERS_CHOICE, positions[:, s.KNOCKER] != s.NOBODY, played == KNOCK
    names = dealers_choice, last_turn, too_early, too_late
    kinds = [np.select([*tests, better == KNOCK], names, swap) for better in (costs.best, costs.own)]
    places = games, positions[:, s.ROUND] + 1, positions[:, s.DECISIONS] + 1, positions[:, s.MOVER]
    means, causes = np.zeros((2, len(rows))), np.zeros((2, len(rows)), TABLE["cause"])
    for side, at in zip(*np.nonzero(played != (better := np.array([costs.best, costs.own]))), strict=True):
        bad, good = costs.outcomes[at, [played[at], better[side, at]]]
        means[side, at] = np.mean(good["reward"] - bad["reward"])
        causes[side, at] = cause_of(view_at(history, rows[at]), bad, good)[0]
    return np.rec.fromarrays([*places, played, *better, *kinds, *means, *causes], TABLE)


def view_at(history: History, row: int) -> View:
    """What the mover knows at a decision."""
    return decode(observe_rows(history.positions, np.array([row]), history.positions[[row], s.MOVER])[0][0])


def mistake_in(record: Record, decision: np.record, view: View, outcomes: Array, file: FilePath | None) -> Mistake:
    """A row of `Analysis.decisions` as a `Mistake`. `outcomes` is by action and world."""
    game, round_, move, seat, action, best, _, kind, *_ = decision.item()
    scenes, hand, table = islice(record_scenes(record, seat, round_), move), view.hand, view.table
    command = None
    if file is not None and as_path(file).is_file():  # a pipe cannot be read again
        path = shlex.quote(str(as_path(file).resolve()))
        command = f"schwimmen replay {path} --game {game} --round {round_} --after {move - 1} --seat {seat}"
    cost = mean_of(outcomes["reward"][best] - outcomes["reward"][action])
    return Mistake(
        *(cost.mean, cost.low, cost.high),
        kind=str(kind),
        cause=str(decision["cause"]),
        reason=reason(view, outcomes, best, action),
        player=record.players[seat],
        game=game,
        round=round_,
        move=move,
        seat=seat,
        hand=list(map(card_text, hand)),
        table=list(map(card_text, table)),
        action=action,
        played=action_text(action, hand, table),
        played_label=move_words(view, action),
        best_action=best,
        best=action_text(best, hand, table),
        best_label=move_words(view, best),
        log=[line for scene, *_ in scenes for line in scene.news],
        replay=command,
    )
