"""Chooses the number of deals from a pilot run. Stopping when the interval looks narrow enough would bias it."""

import math
import time
from collections.abc import Callable, Iterable
from typing import TypeAlias

from schwimmen_agents.stats.intervals import Moments, estimate
from schwimmen_env.support.arrays import Floats

Pilot: TypeAlias = Callable[[int, int], Iterable[Floats]]
"""Plays some pilot deals, given by the first and their number, and yields their scores in batches."""

_PILOT_SHARE = 0.1
_FIRST_PILOT = 32
_CLOSE_ENOUGH = 1.05


def deals_for_precision(
    pilot: Pilot, precision: float, bounds: tuple[float, float], columns: int, limit: int
) -> int | None:
    """The deals that bring every interval within `precision` of its mean, or None if that is more than `limit`.

    The pilot doubles while that is likely to save more deals than it costs. It errs on the side of more deals.
    """
    scores, squares = Moments(columns), Moments(columns)
    square_bounds = (0.0, max(map(abs, bounds)) ** 2)
    while True:
        for batch in pilot(scores.count, max(scores.count, _FIRST_PILOT)):
            scores.add(batch)
            squares.add(batch**2)
        likely = safe = 1
        for (mean, variance), square in zip(
            scores.means_and_variances(), squares.estimates(square_bounds), strict=True
        ):
            likely = max(likely, _deals_needed(mean, variance, precision, bounds, limit))
            safe = max(safe, _deals_needed(mean, max(square.high - mean**2, variance), precision, bounds, limit))
        if likely > limit:
            return None
        if safe <= _CLOSE_ENOUGH * likely or scores.count >= _PILOT_SHARE * safe:
            return min(safe, limit)


def _deals_needed(mean: float, variance: float, precision: float, bounds: tuple[float, float], limit: int) -> int:
    deals = max(min(1.96 * math.sqrt(variance) / precision, limit) ** 2, 1)
    # The interval of few deals, or of a rare event, is wider than the normal one.
    while deals <= limit:
        score = estimate(mean, variance, math.ceil(deals), bounds)
        excess = max(score.high - score.mean, score.mean - score.low) / precision
        if excess <= 1:
            break
        deals *= min(max(excess, 1.005), 1000)
    return math.ceil(deals)


def deals_for_seconds(pilot: Pilot, seconds: float, most_pilot_deals: float = math.inf) -> int:
    """The deals that will fit in what is left of `seconds` after the pilot."""
    list(pilot(0, 1))  # loads and compiles, so its time says nothing
    began, played = time.perf_counter(), 1
    while True:
        lap = time.perf_counter()
        for _ in pilot(played, played):
            pass
        now = time.perf_counter()
        if now - began >= _PILOT_SHARE * seconds or 2 * played >= most_pilot_deals:
            return max(int((seconds - (now - began)) / max(now - lap, 1e-9) * played), 1)
        played *= 2
