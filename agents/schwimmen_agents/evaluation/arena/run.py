"""Runs a schedule: fits the control variate, chooses the number of deals, plays them, and sums up the scores."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from schwimmen_agents.evaluation.aivat.fitting import BASELINES, ControlVariate, fitting_deals
from schwimmen_agents.evaluation.arena.entrants import Entrant, Players, enter
from schwimmen_agents.evaluation.arena.games import play_games
from schwimmen_agents.evaluation.arena.habit_counts import HabitCounter
from schwimmen_agents.evaluation.arena.recording import Recorder
from schwimmen_agents.evaluation.arena.schedule import Schedule, by_place
from schwimmen_agents.evaluation.arena.seeds import BASELINE_PLAYERS, FITTING, PILOT, SCORED, deal_seeds, stream_seed
from schwimmen_agents.evaluation.arena.settings import MAX_GAMES, Settings
from schwimmen_agents.evaluation.arena.sizing import Pilot, deals_for_precision, deals_for_seconds
from schwimmen_agents.evaluation.output import result_text
from schwimmen_agents.evaluation.results import Evaluation, Result
from schwimmen_agents.interrupts import deferred_interrupt
from schwimmen_agents.players.external.models import ModelPlayer
from schwimmen_agents.players.external.text import TextPlayer
from schwimmen_agents.players.trained_on import warn_of_another_game
from schwimmen_agents.solving.rollouts import StepMoves, Watcher
from schwimmen_agents.stats.intervals import Estimate, Moments, return_bounds
from schwimmen_env.envs.step import Step
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.options import GameOptions, checked_seed
from schwimmen_env.records.writing import SharedRecords
from schwimmen_env.support.arrays import Floats, Ints

_WIDE = 8192
_NARROW = 256
_GAMES_FOR_A_WORKER = 8
_SCORES_AT_ONCE = 1 << 21
_TYPICAL_HALF_WIDTH = 0.2  # of one corrected deal's interval; it only sizes the fit


Built = TypeVar("Built", bound=Result)


@dataclass(frozen=True)
class Outcome:
    """A score for each scored place of each lineup, and the error that ended the play early, if one did."""

    scores: list[Estimate]
    uncorrected: list[Estimate]
    conditions: Evaluation
    error: BaseException | None

    def deliver(self, result: Built) -> Built:
        """Return the result, or else raise the error with the result as its attribute `finished`."""
        if self.error is None:
            return result
        self.error.add_note(f"The games that were finished give:\n{result_text(result)}")
        vars(self.error)["finished"] = result
        raise self.error


class Arena:
    """One evaluation. Building it loads the players."""

    def __init__(
        self, players: Players, schedule: Schedule, options: GameOptions, seed: int | None, settings: Settings
    ) -> None:
        self.schedule, self.options, self.seed, self.settings = schedule, options, checked_seed(seed), settings
        self.entrants = enter(players, self.seed, settings.deterministic)
        self.names = [entrant.name for entrant in self.entrants]
        for entrant in self.entrants:
            warn_of_another_game(entrant.name, entrant.player, options)
        self._text_players = {it.name: it.player for it in self.entrants if isinstance(it.player, TextPlayer)}
        self._variates: list[ControlVariate] = []
        if settings.control_variate:
            wanted = BASELINES if settings.baseline is None else [settings.baseline]
            candidates = enter(wanted, stream_seed(self.seed, BASELINE_PLAYERS), settings.deterministic)
            self._variates = [
                ControlVariate(candidates, self.entrants, lineup, settings.rollouts) for lineup in schedule.lineups
            ]
        self._progress = _Progress(settings.progress)

    def run(
        self, games: int, collect: Callable[[int, Floats], None] | None = None, added: int | None = None
    ) -> Outcome:
        """Play `games` with each lineup. `collect` gets the number of each batch's first deal, and its scores.

        Games against the entrant `added` stay out of the others' habits.
        """
        counter = HabitCounter(self.options, len(self.entrants), added) if self.settings.habits else None
        scores, plain = Moments(self.schedule.scores_per_deal), Moments(self.schedule.scores_per_deal)
        record, illegal, error = self.settings.record, _IllegalMoves(self.entrants), None
        try:
            with nullcontext() if record is None else SharedRecords(record).evaluation() as write:
                watchers: list[Watcher] = [illegal, counter] if counter else [illegal]
                watchers += [Recorder(write, self.names)] if write else []
                deals = self._prepare(games)
                earlier = {name: player.counts for name, player in self._text_players.items()}
                pilot_games = self._progress.restart(deals * self.schedule.games_per_deal)
                for corrected, uncorrected in self._play(SCORED, 0, deals, watchers):
                    with deferred_interrupt() as interrupted:  # a batch is counted whole or not at all
                        if collect:
                            collect(scores.count, corrected)
                        if counter:
                            counter.close_deals()
                        scores.add(corrected)
                        plain.add(uncorrected)
                    if interrupted.is_set():
                        raise KeyboardInterrupt
        except (InputError, OSError, KeyboardInterrupt) as stop:
            if not scores.count:
                raise
            # The broken batch stays out of the score: its short games ended first, and would bias it.
            error, counter = stop, counter if scores.count == deals else None
        conditions = Evaluation(
            options=self.options,
            seed=self.seed,
            games=scores.count * self.schedule.games_per_deal,
            deals=scores.count,
            pilot_games=pilot_games,
            deterministic=self.settings.deterministic,
            baselines=sorted({variate.baseline for variate in self._variates}),
            answers={name: player.counts.since(earlier[name]) for name, player in self._text_players.items()},
            illegal=illegal.shares(),
            habits=dict(zip(self.names, counter.habits(), strict=True)) if counter else {},
        )
        bounds = return_bounds(self.options)
        return Outcome(scores.estimates(bounds), plain.estimates(bounds), conditions, error)

    def _prepare(self, games: int) -> int:
        """Settle all that may depend on play, on deals that are not scored. Returns the number of deals to score."""
        seats, precision, seconds = self.schedule.seats, self.settings.precision, self.settings.seconds
        if seconds is not None:
            began = time.perf_counter()
            if self._variates:
                deals_for_seconds(self._pilot(FITTING), seconds, most_pilot_deals=fitting_deals(MAX_GAMES))
                self._fit(0)
            return deals_for_seconds(self._pilot(PILOT), seconds - (time.perf_counter() - began))
        if precision is None:
            deals = -(-whole_number("games", games, 1, MAX_GAMES) // seats)
            self._fit(fitting_deals(deals))
            return deals
        self._fit(fitting_deals(min(_TYPICAL_HALF_WIDTH / precision, MAX_GAMES) ** 2))
        bounds, columns = return_bounds(self.options), self.schedule.scores_per_deal
        needed = deals_for_precision(self._pilot(PILOT), precision, bounds, columns, MAX_GAMES // seats)
        if needed is None:
            raise InputError(f"a precision of {precision:g} would take more than the limit of {MAX_GAMES:,} games")
        return needed

    def _fit(self, deals: int) -> None:
        if self._variates:
            list(self._pilot(FITTING)(0, deals))
        for variate in self._variates:
            variate.fix(self.schedule.scored_places)

    def _pilot(self, purpose: str) -> Pilot:
        return lambda first, count: (scores for scores, _ in self._play(purpose, first, count, []))

    def _play(self, purpose: str, first: int, count: int, watchers: Sequence[Watcher]) -> Iterator[Floats]:
        """For batch after batch of deals, `(2, deals, scores)`: with the correction, if it is on, and without."""
        width = self._deals_at_once(count)
        for start in range(first, first + count, width):
            seeds = deal_seeds(self.seed, purpose, start, min(width, first + count - start))
            places = self.schedule.places(stream_seed(self.seed, f"seats of {purpose}"), start, len(seeds))
            lineups = range(len(self.schedule.lineups))
            yield np.concatenate([self._play_lineup(index, seeds, places, watchers) for index in lineups], axis=2)

    def _play_lineup(self, index: int, seeds: Ints, places: Ints, watchers: Sequence[Watcher]) -> Floats:
        seats = self.schedule.seats
        seating = np.array(self.schedule.lineups[index], np.int64)[places.reshape(-1, seats)]
        corrections = self._variates[index].corrections if self._variates else []
        watchers = [*corrections, *watchers, self._progress]
        scores = plain = by_place(
            play_games(self.options, self.entrants, seeds.repeat(seats), seating, watchers), places
        )
        if corrections:
            scores = self._variates[index].correct(
                plain, [by_place(each.take_returns(), places) for each in corrections]
            )
        return np.stack([scores[:, : self.schedule.scored_places], plain[:, : self.schedule.scored_places]])

    def _deals_at_once(self, deals: int) -> int:
        seats, games = self.schedule.seats, self.settings.batch_size
        if games is None and self._text_players:
            # Their answers may be paid for, and an error costs the batch under way its place in the score.
            games = _GAMES_FOR_A_WORKER * max(player.workers for player in self._text_players.values())
        if games is None:
            # A player without probabilities may be slow, and narrow batches let the progress show. Its own sampling
            # depends on the width, so that must not be chosen by the clock.
            may_be_slow = not all(entrant.gives_probabilities for entrant in self.entrants)
            games = min(max(deals * seats // 50, _NARROW), _WIDE) if may_be_slow else _WIDE
        return max(min(games, _SCORES_AT_ONCE // len(self.schedule.lineups)) // seats, 1)


class _IllegalMoves(Watcher):
    """Counts what policies without masks put on illegal actions. It leaves out the rollouts between the moves."""

    def __init__(self, entrants: Sequence[Entrant]) -> None:
        self._players = {it.name: it.player for it in entrants if isinstance(it.player, ModelPlayer)}
        self._totals = {name: np.zeros(2) for name in self._players}

    def begin(self, *_: object, **__: object) -> None:
        self._earlier = {name: player.illegal_counts for name, player in self._players.items()}

    after = begin

    def before(self, decisions: StepMoves) -> None:
        for name, player in self._players.items():
            added = player.illegal_counts.since(self._earlier[name])
            self._totals[name] += added.illegal, added.decisions

    def shares(self) -> dict[str, float]:
        return {name: float(illegal / decisions) for name, (illegal, decisions) in self._totals.items() if illegal}


class _Progress(Watcher):
    def __init__(self, report: Callable[[int, int | None], None] | None) -> None:
        self._report = report
        self._finished = 0
        self._total: int | None = None

    def restart(self, total: int) -> int:
        """Begin to count towards `total`. Returns the games so far."""
        before, self._finished, self._total = self._finished, 0, total
        return before

    def after(self, decisions: StepMoves, step: Step) -> None:
        self._finished += int(np.count_nonzero(step.done))
        if self._report:
            self._report(self._finished, self._total)
