"""Plays lineups on the same deals, each deal once for every turn of the table, and sums up the scores."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from schwimmen_agents.evaluation.entrants import Entrant, Players, enter
from schwimmen_agents.evaluation.habit_counts import HabitCounter
from schwimmen_agents.evaluation.intervals import Estimate, Moments, return_bounds
from schwimmen_agents.evaluation.luck import Correction, choose_stand_ins
from schwimmen_agents.evaluation.recording import Recorder
from schwimmen_agents.evaluation.results import Conditions
from schwimmen_agents.evaluation.seeds import PILOT, SCORED, deal_seeds, stream_seed
from schwimmen_agents.evaluation.settings import MAX_GAMES, Settings
from schwimmen_agents.evaluation.sizing import deals_for_precision, deals_for_seconds
from schwimmen_agents.evaluation.tables import Decisions, Watcher, play_games
from schwimmen_env.arrays import Floats, Ints
from schwimmen_env.batch import game_seeds
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.options import GameOptions, checked_seed
from schwimmen_env.records import RecordWriter
from schwimmen_env.step import Step

_WIDE = 8192
_NARROW = 256
_SCORES_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class Schedule:
    """Who sits with whom."""

    lineups: Sequence[Sequence[int]]
    """For each lineup, the index of the entrant in each place, clockwise."""
    scored_places: int = 1
    """This many places of each lineup get a score, from the first."""
    shuffled: bool = False
    """Each deal puts the places in a new order."""


@dataclass(frozen=True)
class Outcome:
    """A score for each scored place of each lineup."""

    scores: list[Estimate]
    uncorrected: list[Estimate]
    conditions: Conditions


class Arena:
    """One evaluation."""

    def __init__(self, players: Players, options: GameOptions, seed: int | None, settings: Settings) -> None:
        self.options, self.seed, self.settings = options, checked_seed(seed), settings
        self.entrants = enter(players, self.seed, settings.likeliest)
        self.names = [entrant.name for entrant in self.entrants]
        self._stand_in: Entrant | None = None
        if settings.stand_in is not None:
            self._stand_in = enter([settings.stand_in], stream_seed(self.seed, "stand-in"), settings.likeliest)[0]
        self._progress = _Progress(settings.progress)

    def run(self, schedule: Schedule, games: int, collect: Callable[[int, Floats], None] | None = None) -> Outcome:
        """Play `games` with each lineup. `collect` gets the number of each batch's first deal, and its scores."""
        seats, bounds = self.options.num_players, return_bounds(self.options)
        games_per_deal = seats * len(schedule.lineups)
        counter = HabitCounter(self.options, len(self.entrants)) if self.settings.habits else None
        scores, plain = (Moments(len(schedule.lineups) * schedule.scored_places) for _ in range(2))
        with ExitStack() as stack:
            watchers: list[Watcher] = [counter] if counter else []
            if self.settings.record is not None:
                watchers.append(Recorder(stack.enter_context(RecordWriter(self.settings.record)), self.names))
            deals, pilot_deals = self._size(schedule, games)
            self._progress.restart(deals * games_per_deal)
            for corrected, uncorrected in self._play(schedule, SCORED, 0, deals, watchers):
                if collect:
                    collect(scores.count, corrected)
                if counter:
                    counter.close_deals()
                scores.add(corrected)
                plain.add(uncorrected)
        stand_ins = {
            choose_stand_ins(self.entrants, lineup, self._stand_in).stand_in.name for lineup in schedule.lineups
        }
        conditions = Conditions(
            options=self.options,
            seed=self.seed,
            games=deals * games_per_deal,
            deals=deals,
            pilot_games=pilot_deals * games_per_deal,
            likeliest=bool(self.settings.likeliest),
            stand_ins=sorted(stand_ins) if self.settings.control_variate else [],
            habits=dict(zip(self.names, counter.habits(), strict=True)) if counter else {},
        )
        return Outcome(scores.estimates(bounds), plain.estimates(bounds), conditions)

    def _size(self, schedule: Schedule, games: int) -> tuple[int, int]:
        """The deals to score, and the deals that it took to decide that."""

        def pilot(first: int, count: int) -> Iterator[Floats]:
            return (scores for scores, _ in self._play(schedule, PILOT, first, count, []))

        seats, precision, seconds = self.options.num_players, self.settings.precision, self.settings.seconds
        if seconds is not None:
            return deals_for_seconds(pilot, seconds)
        if precision is None:
            return -(-whole_number("games", games, 1, MAX_GAMES) // seats), 0
        columns = len(schedule.lineups) * schedule.scored_places
        deals, pilot_deals = deals_for_precision(pilot, precision, return_bounds(self.options), columns)
        if deals * seats > MAX_GAMES:
            raise InputError(f"a precision of {precision:g} would take more than the limit of {MAX_GAMES:,} games")
        return deals, pilot_deals

    def _play(
        self, schedule: Schedule, purpose: str, first: int, count: int, watchers: Sequence[Watcher]
    ) -> Iterator[tuple[Floats, Floats]]:
        """For batch after batch of deals: `(deals, scores)` with the correction, if it is on, and without."""
        width = self._deals_at_once(schedule, count)
        for start in range(first, first + count, width):
            seeds = deal_seeds(self.seed, purpose, start, min(width, first + count - start))
            places = self._places(schedule, purpose, start, len(seeds))
            by_lineup = [self._play_lineup(lineup, seeds, places, watchers) for lineup in schedule.lineups]
            corrected, plain = np.concatenate([both[..., : schedule.scored_places] for both in by_lineup], axis=2)
            yield corrected, plain

    def _play_lineup(self, lineup: Sequence[int], seeds: Ints, places: Ints, watchers: Sequence[Watcher]) -> Floats:
        """`(2, deals, places)`: each place's mean return over the replays, corrected and plain."""
        seats, watchers, correction = len(lineup), [*watchers, self._progress], None
        if self.settings.control_variate:
            correction = Correction(choose_stand_ins(self.entrants, lineup, self._stand_in), self.settings.rollouts)
            watchers.append(correction)
        seating = np.array(lineup, np.int64)[places.reshape(-1, seats)]
        returns = play_games(self.options, self.entrants, seeds.repeat(seats), seating, watchers)
        cells = (places + seats * np.arange(len(seeds))[:, None, None]).ravel()
        both = (correction.returns if correction else returns, returns)
        return np.stack([np.bincount(cells, each.ravel()).reshape(-1, seats) / seats for each in both])

    def _places(self, schedule: Schedule, purpose: str, first: int, count: int) -> Ints:
        """`(deals, replays, seats)`: which place of the lineup sits in each seat."""
        seats = self.options.num_players
        order = np.tile(np.arange(seats), (count, 1))
        if schedule.shuffled:
            numbers = np.arange(first * seats, (first + count) * seats)
            order = game_seeds(stream_seed(self.seed, f"seats of {purpose}"), numbers).reshape(count, seats).argsort()
        return order[:, (np.arange(seats) - np.arange(seats)[:, None]) % seats]

    def _deals_at_once(self, schedule: Schedule, deals: int) -> int:
        seats, games = self.options.num_players, self.settings.batch_size
        if games is None:
            # A player without probabilities may be slow, and narrow batches let the progress show. Its own sampling
            # depends on the width, so that must not be chosen by the clock.
            may_be_slow = not all(entrant.gives_probabilities for entrant in self.entrants)
            games = min(max(deals * seats // 50, _NARROW), _WIDE) if may_be_slow else _WIDE
        return max(min(games, _SCORES_AT_ONCE // len(schedule.lineups)) // seats, 1)


class _Progress(Watcher):
    def __init__(self, report: Callable[[int, int | None], None] | None) -> None:
        self._report = report
        self.restart(None)

    def restart(self, total: int | None) -> None:
        self._finished, self._total = 0, total

    def after(self, decisions: Decisions, step: Step) -> None:
        if self._report:
            self._finished += int(np.count_nonzero(step.done))
            self._report(self._finished, self._total)
