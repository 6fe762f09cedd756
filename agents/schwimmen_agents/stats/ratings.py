"""Bradley-Terry ratings from a cross-table, with bootstrap intervals."""

import math
from collections.abc import Sequence

import numpy as np

from schwimmen_agents.stats.intervals import Estimate
from schwimmen_env.support.arrays import Floats

GROUPS = 256
_RESAMPLES = 1000
_PRIOR_WINS = 0.5
_FEWEST_WINS = 1e-4  # beyond the intervals' ends; nearer to 0 the fit is ill-conditioned
_ELO = 400 / math.log(10)


class RatingTally:
    """Wins by pairing, kept in groups of deals.

    All pairings play the same deals, so the bootstrap must resample deals, not games. Resampling groups of them does
    the same in fixed memory.
    """

    def __init__(self, players: int, pairings: Sequence[tuple[int, int]], best_return: float) -> None:
        self._players = players
        self._firsts, self._seconds = np.array(pairings).T
        self._best_return = best_return
        self._sums = np.zeros((GROUPS, len(pairings)))
        self._deals = np.zeros(GROUPS)

    def add(self, first_deal: int, scores: Floats) -> None:
        groups = np.arange(first_deal, first_deal + len(scores)) % GROUPS
        np.add.at(self._sums, groups, scores)
        self._deals += np.bincount(groups, minlength=GROUPS)

    def ratings(self, anchor: int, seed: int) -> list[Estimate]:
        """For each player, in Elo points above `anchor`."""
        generator = np.random.default_rng(seed)
        used = np.count_nonzero(self._deals)
        # Half a win for either side keeps the rating of an unbeaten player finite.
        best = self._fit(np.ones(used), np.full((2, len(self._firsts)), _PRIOR_WINS), None)
        resampled = np.empty((_RESAMPLES, self._players))
        for strengths in resampled:
            prior_wins = np.maximum(generator.gamma(_PRIOR_WINS, size=(2, len(self._firsts))), _FEWEST_WINS)
            strengths[:] = self._fit(generator.exponential(size=used), prior_wins, best)
        means = _ELO * (best - best[anchor])
        lows, highs = np.quantile(_ELO * (resampled - resampled[:, [anchor]]), [0.025, 0.975], axis=0)
        return [Estimate(*map(float, figures)) for figures in zip(means, lows, highs, strict=True)]

    def _fit(self, weights: Floats, prior_wins: Floats, start: Floats | None) -> Floats:
        import choix

        deals, sums = weights @ self._deals[: len(weights)], weights @ self._sums[: len(weights)]
        won = np.clip(deals / 2 + sums / (2 * self._best_return), 0, deals)
        wins = np.zeros((self._players, self._players))
        wins[self._firsts, self._seconds] += won + prior_wins[0]
        wins[self._seconds, self._firsts] += deals - won + prior_wins[1]
        return np.asarray(choix.ilsr_pairwise_dense(wins, initial_params=start, max_iter=10_000, tol=1e-5))
