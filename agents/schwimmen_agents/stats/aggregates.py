"""The statistics of Agarwal et al. (2021), "Deep RL at the edge of the statistical precipice", on SciPy.

Scores come as one array of runs for each task. An interval resamples the runs within each task: a stratified bootstrap.
"""

from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np
from scipy import stats

from schwimmen_env.support.arrays import Floats

RESAMPLES = 10_000
MIN_RUNS = 3
"""With fewer runs on a task there is no interval: resampling one or two says nothing about their spread."""


class Figure(TypedDict):
    """A statistic and its 95% interval, if there are enough runs for one."""

    value: float
    low: float | None
    high: float | None


def interquartile_mean(by_task: Sequence[Floats]) -> Figure:
    """The mean of the middle half of all runs. A quarter, rounded down, is cut from each end."""
    return _with_interval(lambda *tasks: stats.trim_mean(np.concatenate(tasks, axis=-1), 0.25, axis=-1), by_task)


def probability_of_beating(first: Sequence[Floats], second: Sequence[Floats]) -> Figure:
    """The chance that a run of `first` outscores a run of `second` on a task drawn at random. A tie counts half."""

    def chance(*samples: Floats) -> Floats:
        pairs = zip(samples[: len(first)], samples[len(first) :], strict=True)
        return np.asarray(np.mean([_share_of_wins(ours, theirs) for ours, theirs in pairs], axis=0))

    return _with_interval(chance, [*first, *second])


def performance_profile(by_task: Sequence[Floats], thresholds: Floats) -> list[Figure]:
    """For each threshold, the share of a task's runs that score above it, averaged over the tasks."""

    def shares(*tasks: Floats) -> Floats:
        return np.asarray(np.mean([np.less.outer(thresholds, runs).mean(axis=-1) for runs in tasks], axis=0))

    return _with_intervals(shares, by_task)


def _share_of_wins(ours: Floats, theirs: Floats) -> Floats:
    """Mann and Whitney's U over the number of pairs, from the sum of ranks."""
    count, others = ours.shape[-1], theirs.shape[-1]
    ranks = stats.rankdata(np.concatenate([ours, theirs], axis=-1), axis=-1)
    return np.asarray((ranks[..., :count].sum(axis=-1) - count * (count + 1) / 2) / (count * others))


def _with_interval(statistic: Callable[..., Floats], samples: Sequence[Floats]) -> Figure:
    return _with_intervals(statistic, samples)[0]


def _with_intervals(statistic: Callable[..., Floats], samples: Sequence[Floats]) -> list[Figure]:
    values = np.ravel(statistic(*samples)).tolist()
    if min(map(len, samples)) < MIN_RUNS:
        return [{"value": value, "low": None, "high": None} for value in values]
    ends = stats.bootstrap(
        samples,
        lambda *resampled, axis: statistic(*resampled),  # SciPy puts the runs on the last axis
        n_resamples=RESAMPLES,
        batch=1000,
        vectorized=True,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    lows, highs = (np.ravel(end).tolist() for end in ends)
    return [{"value": value, "low": low, "high": high} for value, low, high in zip(values, lows, highs, strict=True)]
