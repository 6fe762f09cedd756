"""Runs the sampled best response and the search attack on all cores, and gives each its interval."""

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from threading import Event

import numpy as np

from schwimmen_agents.evaluation.arena.seeds import deal_seeds
from schwimmen_agents.evaluation.stats.intervals import Estimate, estimate, return_bounds
from schwimmen_agents.players import load_player
from schwimmen_agents.reporting.progress import Show
from schwimmen_agents.solving.sampled.openings import Openings
from schwimmen_agents.solving.search.attack import Attack
from schwimmen_agents.solving.search.lookahead import SURE, SearchSettings
from schwimmen_env.options import GameOptions
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.support.arrays import Floats, Ints
from schwimmen_env.support.threads import usable_cores

_THREAD_SAFE = tuple(
    f"schwimmen_{name}" for name in ("env.", "agents.players.neural", "agents.players.counter", "agents.solving.cfr")
)
_GAMES_AT_ONCE, _OPENINGS_AT_ONCE = 384, 16
_BALANCED_SAMPLES = 700  # with so many, effort 1 brings the two estimates about as close as chance does
_LEAST_EFFORT, _MOST_EFFORT = 1 / 8, 64


@dataclass(frozen=True)
class Sampler:
    """Draws samples for `seconds`, or without those `games` of them."""

    player: CheckedPlayer
    options: GameOptions
    seed: int
    games: int
    seconds: float | None
    show: Show

    def search(self, settings: SearchSettings = SURE, guide: str = "champion:1") -> tuple[Estimate, Estimate, int]:
        """What the attack wins, the same from its plain returns, and the number of games.

        `guide` suggests its actions, and plays its later turns in the rollouts. A new champion must not move the
        figures of `exploit` and the benchmark, so the default is a fixed one.
        """
        seats, own, stop = self.options.num_players, CheckedPlayer(load_player(guide)), Event()

        def play(seeds: Ints) -> Floats:
            return Attack(self.player, own, self.options, settings, stop).play(seeds)

        samples = self._collect(
            play, "the search", -(-self.games // seats), self.seconds, _GAMES_AT_ONCE // seats, stop
        )
        best, plain = (
            estimate(float(each.mean()), float(each.var()), len(each), return_bounds(self.options))
            for each in samples.T
        )
        return best, plain, seats * len(samples)

    def sampled(self, fixed_effort: float | None = None) -> tuple[Estimate, tuple[float, float], int]:
        """The exploitability, the low and the high estimate that its interval spans, and the number of samples."""
        began, by_seat = time.perf_counter(), []
        for seat in range(2):
            until = self.seconds and began + self.seconds * (1 + seat) / 2
            effort = fixed_effort or self._effort(seat, until)
            seconds, at_once = until and until - time.perf_counter(), max(int(_OPENINGS_AT_ONCE / max(effort, 1)), 1)
            work, count = partial(self._gains, seat, effort), -(-self.games // 2)
            by_seat.append(self._collect(work, f"openings of seat {seat}", count, seconds, at_once, Event(), (seat, 2)))
        count = 2 * min(map(len, by_seat))  # as if the seats were drawn at random, which could only add noise
        means = np.mean([gains.mean(axis=0) for gains in by_seat], axis=0).tolist()
        variances = np.sum([gains.var(axis=0) / len(gains) for gains in by_seat], axis=0) * count / 4
        lower, upper = (estimate(*each, count, (0.0, 0.5)) for each in zip(means, variances.tolist(), strict=True))
        found = Estimate((lower.mean + upper.mean) / 2, lower.low, upper.high)
        return found, (lower.mean, upper.mean), sum(map(len, by_seat))

    def _gains(self, seat: int, effort: float, seeds: Ints) -> Floats:
        return Openings(self.player, self.options, effort).gains(seat, seeds)

    def _effort(self, seat: int, until: float | None) -> float:
        """More samples deserve more effort each. Samples that are not scored tell how many the time allows."""
        if until is None:
            return min(max(self.games / 2 / _BALANCED_SAMPLES, _LEAST_EFFORT), _MOST_EFFORT)
        effort, seeds = _LEAST_EFFORT, deal_seeds(self.seed, "pilot openings", 0, 6)
        self._gains(seat, effort, seeds[:1])  # compiles
        while effort < _MOST_EFFORT:
            self.show(None, "pilot")
            began = time.perf_counter()
            self._gains(seat, effort, seeds)
            now = time.perf_counter()
            if self._threads * len(seeds) * (until - now) / (now - began) < 2 * effort * _BALANCED_SAMPLES:
                break
            effort *= 2
        return effort

    @property
    def _threads(self) -> int:
        """A user's own player is asked only from the caller's thread."""
        return usable_cores() if type(self.player.player).__module__.startswith(_THREAD_SAFE) else 1

    def _collect(
        self,
        work: Callable[[Ints], Floats],
        purpose: str,
        count: int,
        seconds: float | None,
        at_once: int,
        stop: Event,
        part: tuple[int, int] = (0, 1),
    ) -> Floats:
        """Only the clock ends a run, and every batch that was begun counts, so its length does not bias the mean."""
        began, threads, begun, done = time.perf_counter(), self._threads, 0, 0
        batches: list[Future[Floats]] = []

        def next_size() -> int:
            spent = time.perf_counter() - began
            if seconds is None:
                return min(at_once, -(-count // threads), count - begun)
            if not done:
                return 1 if begun < max(threads, 2) else 0
            fitting = done / threads / spent * (seconds - spent)
            return max(int(min(at_once, 8 * done, fitting if fitting < at_once / 4 else fitting * 0.7)), 2 - begun, 0)

        with ThreadPoolExecutor(threads) as pool:
            try:
                while True:
                    running = [batch for batch in batches if not batch.done()]
                    done = sum(len(batch.result()) for batch in batches if batch not in running)
                    share = done / count if seconds is None else (time.perf_counter() - began) / max(seconds, 1e-3)
                    self.show((part[0] + min(share, 1)) / part[1], f"{purpose}: {done:,} samples")
                    if len(running) < threads and (size := next_size()):
                        seeds, begun = deal_seeds(self.seed, purpose, begun, size), begun + size
                        batches.append(pool.submit(work, seeds) if threads > 1 else _finished(work(seeds)))
                    elif running:
                        wait(running, 0.2, FIRST_COMPLETED)
                    else:
                        return np.concatenate([batch.result() for batch in batches])
            finally:
                stop.set()


def _finished(samples: Floats) -> Future[Floats]:
    future: Future[Floats] = Future()
    future.set_result(samples)
    return future
