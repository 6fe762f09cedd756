"""Fixes the control variate on deals of its own: which baseline plays, and with what weight it is subtracted."""

from collections.abc import Sequence

import numpy as np

from schwimmen_agents.evaluation.aivat.baselines import seat_baseline
from schwimmen_agents.evaluation.aivat.correction import Correction
from schwimmen_agents.evaluation.arena.entrants import Entrant
from schwimmen_agents.stats.intervals import Moments
from schwimmen_env.support.arrays import Floats

BASELINES = ("greedy", "counter", "champion:1")
"""The candidates where the user names none, quickest first. The one that plays most like the slow player does best."""

_FEWEST_DEALS, _MOST_DEALS, _SHARE = 32, 256, 1 / 16
_PRIOR_WEIGHT, _PRIOR_DEALS = 0.85, 8
_SLOWER_ONE_MUST_LEAVE = 0.8  # of a quicker candidate's variance


def fitting_deals(deals: float) -> int:
    """How many deals the fit gets, for a run of about `deals`."""
    return max(int(min(max(deals * _SHARE, min(deals / 2, _FEWEST_DEALS)), _MOST_DEALS)), 1)


class ControlVariate:
    """The correction of one lineup. Until `fix` is called, it tries every candidate and corrects nothing."""

    def __init__(
        self, candidates: Sequence[Entrant], entrants: Sequence[Entrant], lineup: Sequence[int], rollouts: int
    ) -> None:
        self.corrections = [Correction(seat_baseline(each, entrants, lineup), rollouts) for each in candidates]
        self._trials = [Moments(3 * len(lineup)) for _ in candidates]
        self._weight = 0.0

    @property
    def baseline(self) -> str:
        return self.corrections[0].baselines.baseline.name

    def correct(self, plain: Floats, estimated: Sequence[Floats]) -> Floats:
        """`(deals, places)` scores, from the plain ones and from those of each of `corrections`."""
        for trial, scores in zip(self._trials, estimated, strict=False):
            trial.add(np.hstack([plain, scores, plain - scores]))
        return plain - self._weight * (plain - estimated[0])

    def fix(self, scored_places: int) -> None:
        """Keep the candidate and the weight that leave the least variance."""
        fits = [_fit(trial, scored_places) for trial in self._trials]
        best = 0
        for index, (variance, _) in enumerate(fits):
            if variance < _SLOWER_ONE_MUST_LEAVE * fits[best][0]:
                best = index
        self.corrections, self._trials, self._weight = [self.corrections[best]], [], fits[best][1]


def _fit(trial: Moments, scored_places: int) -> tuple[float, float]:
    """The variance that is left, and the weight: the regression of the score on the variate, drawn towards a prior."""
    variances = np.array([variance for _, variance in trial.means_and_variances()])
    plain, estimated, variate = variances.reshape(3, -1)[:, :scored_places].sum(axis=1).tolist()
    covariance = (plain + variate - estimated) / 2
    slope = covariance / variate if variate > 1e-12 else _PRIOR_WEIGHT
    weight = min(max((trial.count * slope + _PRIOR_DEALS * _PRIOR_WEIGHT) / (trial.count + _PRIOR_DEALS), 0.0), 1.0)
    return plain - 2 * weight * covariance + weight**2 * variate, weight
