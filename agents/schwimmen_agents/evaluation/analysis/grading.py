"""Judges the decisions in some games, and sums up their costs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby, islice
from typing import TypeVar

import numpy as np

from schwimmen_agents.evaluation.analysis.decisions import TABLE, history_of, is_searched, mistake_in, table_of, view_at
from schwimmen_agents.evaluation.analysis.judge import ROLLOUTS, Judge
from schwimmen_agents.evaluation.analysis.results import CAUSES, KINDS, Mistake, loss_per_round
from schwimmen_agents.evaluation.arena.seeds import stream_seed
from schwimmen_agents.stats.intervals import Estimate
from schwimmen_env.cards import members
from schwimmen_env.envs.batch import game_seeds
from schwimmen_env.kernel.api import state as s
from schwimmen_env.records import Record
from schwimmen_env.support.arrays import Array, Floats
from schwimmen_env.support.files import FilePath
from schwimmen_env.support.threads import usable_cores

_ROLLOUTS_AT_ONCE = 384 * ROLLOUTS
_SECOND_LOOK = 8  # times the rollouts

Part = TypeVar("Part")
Done = TypeVar("Done")


@dataclass(frozen=True)
class NumberedGames:
    """Records by their numbers in `file`, and the player in them that is judged: `None` for all."""

    records: dict[int, Record]
    name: str | None
    file: FilePath | None

    def judged(self, judge: Judge, seed: int, report: Callable[[int, int | None], None]) -> Array:
        """A table with a row for each decision, as in `Analysis.decisions`."""

        def judge_part(numbers: list[int]) -> Array:
            records = [self.records[number] for number in numbers]
            history, owners = history_of(records, game_seeds(stream_seed(seed, "judging"), numbers))
            wanted = np.array([[self.name in (None, player) for player in it.players] for it in records])
            rows = np.flatnonzero(wanted[owners, history.positions[:, s.MOVER]])
            size, games = max(_ROLLOUTS_AT_ONCE // judge.rollouts, 1), np.array(numbers)[owners]
            parts = [rows[start : start + size] for start in range(0, len(rows), size)]
            options, searched = records[0].options, is_searched(history.positions)
            tables = [table_of(history, it, games[it], judge.costs(options, history, it, searched[it])) for it in parts]
            return np.concatenate([np.empty(0, TABLE), *tables])

        parts, tables, done = list(self._parts(judge)), [], 0
        for numbers, table in zip(parts, _side_by_side(judge_part, parts, judge), strict=True):
            tables.append(table)
            report(done := done + len(numbers), len(self.records))
        return np.concatenate(tables).view(np.recarray)

    def _parts(self, judge: Judge) -> Iterator[list[int]]:
        """The games' numbers in batches: each has one set of options, and about as many moves as are judged at once."""
        moves = np.mean([len(it.actions) / (len(it.players) if self.name else 1) for it in self.records.values()])
        size = max(int(0.8 * _ROLLOUTS_AT_ONCE / (moves * judge.rollouts)), 1)
        for _, numbers in groupby(self.records, lambda number: self.records[number].options):
            while part := list(islice(numbers, size)):
                yield part

    def worst(self, table: Array, count: int, judge: Judge, seed: int) -> list[Mistake]:
        """The costliest decisions owe their rank partly to noise, so twice as many are judged anew and thoroughly.

        A seat's round gives one at most, since a standoff repeats its mistake turn after turn.
        """

        def judge_again(decision: np.record) -> Mistake | None:
            number = int(decision["game"])
            record = self.records[number]
            history, _ = history_of([record], game_seeds(stream_seed(seed, "judging again"), [number]))
            places = history.positions[:, [s.ROUND, s.DECISIONS]] + 1
            rows = np.flatnonzero((places == [decision["round"], decision["move"]]).all(axis=1))
            costs = judge.thorough(_SECOND_LOOK).costs(record.options, history, rows)
            [again] = table_of(history, rows, np.array([number]), costs)
            view = view_at(history, rows[0])
            return mistake_in(record, again, view, costs.outcomes[0], self.file) if again["cost"] > 0 else None

        ranked = table[np.argsort(-table["cost"], kind="stable")]
        costliest = ranked[np.sort(np.unique(ranked[["game", "round", "seat"]], return_index=True)[1])[: 2 * count]]
        found = _side_by_side(judge_again, list(costliest[costliest["cost"] > 0]), judge)
        return sorted((it for it in found if it and it.low > 0), key=lambda it: -it.cost)[:count]

    def losses(
        self, table: Array, prefix: str
    ) -> tuple[Estimate, dict[str, Estimate], dict[str, Estimate], dict[str, Estimate], int]:
        """The loss a round in total, by kind, by the cause of a swap or pass, and by player; and the number of rounds.

        `prefix` picks the table's columns. Games with one first deck are one sample.
        """
        deals: dict[tuple[int, ...], int] = {}
        deal_of = {number: deals.setdefault(tuple(it.decks[0]), len(deals)) for number, it in self.records.items()}
        rounds: dict[str, Floats] = {}
        for number, record in self.records.items():
            for player in _dealt_in(record):
                if self.name in (None, player):
                    rounds.setdefault(player, np.zeros(len(deals)))[deal_of[number]] += 1
        places = table[["game", "seat"]].tolist()
        samples = np.array([deal_of[number] for number, _ in places], np.int64)
        movers = np.array([self.records[number].players[seat] for number, seat in places], object)
        everyone = np.sum(list(rounds.values()), axis=0)
        cost, kind, cause = (table[prefix + column] for column in ("cost", "kind", "cause"))

        def loss(counted: Array | bool, own_rounds: Floats) -> Estimate:
            return loss_per_round(np.bincount(samples, cost * counted, len(deals)), own_rounds)

        kinds = _largest_first({key: loss(kind == key, everyone) for key in KINDS})
        causes = _largest_first({key: loss((kind == "swap") & (cause == key), everyone) for key in CAUSES})
        players = _largest_first({player: loss(movers == player, own) for player, own in rounds.items()})
        return loss(True, everyone), kinds, causes, players, int(everyone.sum())


def _dealt_in(record: Record) -> list[str]:
    """A player's name for each round that one of its seats began."""
    if len(record.decks) == 1:
        return list(record.players)
    starts = (game.array for game, action in record.replay() if action is not None and not game.array[s.DECISIONS])
    return [record.players[seat] for game in starts for seat in members(game[s.DEALT_IN])]


def _largest_first(losses: dict[str, Estimate]) -> dict[str, Estimate]:
    return dict(sorted(losses.items(), key=lambda item: -item[1].mean))


def _side_by_side(work: Callable[[Part], Done], parts: Sequence[Part], judge: Judge) -> Iterator[Done]:
    """Map `work` over the parts on all cores, unless that would ask a user's player from several threads."""
    with ThreadPoolExecutor(usable_cores()) as pool:
        yield from (pool.map if judge.is_thread_safe else map)(work, parts)
