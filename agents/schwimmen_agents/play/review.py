"""What the person's moves in a finished round cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from schwimmen_agents.evaluation.analysis.decisions import history_of
from schwimmen_agents.evaluation.analysis.judge import Judge, mean_of
from schwimmen_agents.play.session import PERSON_SEAT, Occupant
from schwimmen_agents.players import load_player
from schwimmen_env.envs.step import observe_rows
from schwimmen_env.kernel.api import state as s
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.records import Record
from schwimmen_env.render.moves import move_words
from schwimmen_env.state.view import decode

LEAST_COST = 0.02
_MOST_MOVES = 5


@dataclass(frozen=True)
class CostlyMove:
    """A move that was clearly worse than the best one, given what the person could know."""

    hand: list[int]
    table: list[int]
    yours: str
    best: str
    cost: float


def costly_moves(record: Record, occupants: Sequence[Occupant]) -> list[CostlyMove]:
    """The person's costliest moves in the record's last round, in the order of play."""
    history, _ = history_of([record], np.zeros(1, np.int64))
    rounds, movers = history.positions[:, s.ROUND], history.positions[:, s.MOVER]
    if not len(rows := np.flatnonzero((rounds == rounds[-1]) & (movers == PERSON_SEAT))):
        return []
    judge = _judge(occupants)
    costs = judge.costs(record.options, history, rows).gains.mean(axis=1)
    costliest = np.sort(np.argsort(-costs)[:_MOST_MOVES])
    if not len(rows := rows[costliest[costs[costliest] >= LEAST_COST / 2]]):
        return []
    observations = observe_rows(history.positions, rows, movers[rows])[0]
    found = []
    for row, seen, best, gains in zip(
        rows, observations, *judge.thorough(6).costs(record.options, history, rows)[:2], strict=True
    ):
        if (cost := mean_of(gains)).low > 0 and cost.mean >= LEAST_COST:
            view = decode(seen)
            words = move_words(view, history.actions[row]), move_words(view, best)
            found.append(CostlyMove(view.hand, view.table, *words, cost.mean))
    return found


def _judge(occupants: Sequence[Occupant]) -> Judge:
    """The champion judges. It also plays the opponents, unless they are all one fast player with probabilities."""
    first, *others = dict.fromkeys(one.player for one in occupants if one.player)
    known = Judge(_champion(), first)
    return known if not others and first.gives_probabilities and known.is_thread_safe else Judge(_champion())


@cache
def _champion() -> CheckedPlayer:
    return CheckedPlayer(load_player("champion", 0))
