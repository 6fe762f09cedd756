from unittest import mock

import numpy as np
import pytest

from schwimmen_agents.benchmark.results.summary import summarise
from schwimmen_agents.stats.aggregates import interquartile_mean, performance_profile, probability_of_beating
from schwimmen_agents.stats.intervals import Estimate


def arrays(*lists):
    return [np.array(values, float) for values in lists]


def test_the_interquartile_mean_is_the_mean_of_the_middle_half_of_all_tasks_runs():
    assert interquartile_mean(arrays([-100, 1, 2, 3], [6, 7, 0, 100])).mean == pytest.approx(3)
    assert interquartile_mean(arrays([9, 1, 2, 6, -9])).mean == pytest.approx(3)


def test_runs_are_resampled_within_their_task():
    assert interquartile_mean(arrays([0] * 4, [1] * 4)) == Estimate(0.5, 0.5, 0.5)
    mixed = interquartile_mean(arrays([0, 0, 1, 1], [0, 0, 1, 1]))
    assert (mixed.low, mixed.high) == (0, 1)


@pytest.fixture
def rliable():
    # Its dependency arch 7 decorates with a helper that pandas 3 has changed. We call nothing that is so decorated.
    import statsmodels.api  # noqa: F401

    with mock.patch("pandas.util._decorators.deprecate_kwarg", lambda *names: lambda function: function):
        from rliable import library, metrics
    np.random.seed(0)
    return library, metrics


def ends(figures):
    return np.array([[getattr(figure, end) for figure in figures] for end in ("low", "high")])


FIRST, SECOND = (
    np.random.default_rng(1).normal([0, 1, 0.5], [1, 2, 0.3], (2, 10, 3)).round(1)
)  # runs by tasks, with ties


def test_the_interquartile_mean_and_its_interval_are_rliables(rliable):
    library, metrics = rliable
    values, intervals = library.get_interval_estimates(
        {"a": FIRST}, lambda it: np.array([metrics.aggregate_iqm(it)]), reps=4000
    )
    ours = interquartile_mean(list(FIRST.T))
    assert ours.mean == pytest.approx(values["a"][0])
    assert ends([ours]) == pytest.approx(intervals["a"], abs=0.04 * np.ptp(intervals["a"]))


def test_the_probability_of_beating_and_its_interval_are_rliables(rliable):
    library, metrics = rliable
    values, intervals = library.get_interval_estimates(
        {"a": (FIRST, SECOND)}, metrics.probability_of_improvement, reps=600
    )
    ours = probability_of_beating(list(FIRST.T), list(SECOND.T))
    assert ours.mean == pytest.approx(values["a"])
    assert ends([ours]) == pytest.approx(intervals["a"], abs=0.08 * np.ptp(intervals["a"]))


def test_the_performance_profile_and_its_band_are_rliables(rliable):
    thresholds = np.array([-1, 0, 0.5, 1, 3])
    values, intervals = rliable[0].create_performance_profile({"a": FIRST}, thresholds, reps=4000)
    ours = performance_profile(list(FIRST.T), thresholds)
    assert [figure.mean for figure in ours] == pytest.approx(values["a"])
    assert ends(ours) == pytest.approx(intervals["a"], abs=1.01 / FIRST.size)


def test_two_runs_give_no_interval():
    summary = summarise([run("a", "round-2p", 1), run("a", "round-2p", 3)], [])
    assert summary["tasks"]["round-2p-v1"]["algorithms"]["a"]["iqm"] == {"value": 2, "low": None, "high": None}


def test_the_probability_of_beating_is_the_share_of_pairs_won_averaged_over_tasks():
    first, second = arrays([1, 2, 3, 5], [0, 0, 1]), arrays([2, 2, 4], [0, 7, 8, 9, -1])
    shares = [(np.sign(np.subtract.outer(a, b)).mean() + 1) / 2 for a, b in zip(first, second, strict=True)]
    chance = probability_of_beating(first, second)
    assert chance.mean == pytest.approx(np.mean(shares))
    assert chance.low < chance.mean < chance.high


def run(algorithm, task, score, status="finished"):
    point = {"steps": 1, "seconds": 1.0, "cpu_seconds": 1.0, "score": score}
    duel = {"mean": 0.1, "low": 0.05, "high": 0.15}
    which = {"algorithm": algorithm, "task": task, "task_version": 1, "seed": 0, "status": status}
    rates = {"illegal_rate": 0, "illegal_rate_final": 0}
    return which | point | rates | {"low": score, "high": score, "against_random": duel, "curve": [point]}


BASELINES = [run("random", "round-2p", -0.4), run("random", "mini", 0.5)]


def test_lower_exploitability_is_better_and_scores_are_normalised_from_random_to_zero():
    runs = [run("a", "round-2p", 0.1), run("a", "mini", 0.1), run("b", "round-2p", -0.4), run("b", "mini", 0.25)]
    summary = summarise(runs, BASELINES)
    assert summary["normalised_iqm"]["a"]["value"] == pytest.approx((1.25 + 0.8) / 2)
    assert summary["normalised_iqm"]["b"]["value"] == pytest.approx((0 + 0.5) / 2)
    assert summary["probability_of_beating"]["a"]["b"]["value"] == 1
    assert summary["probability_of_beating"]["b"]["a"]["value"] == 0


def test_an_algorithm_with_a_failed_run_is_not_ranked_on_its_survivors():
    runs = [run("a", "round-2p", 0.0), run("b", "round-2p", 0.3), run("b", "round-2p", 0.0, "failed")]
    summary = summarise(runs, BASELINES[:1])
    own = summary["tasks"]["round-2p-v1"]["algorithms"]["b"]
    assert (own["finished"], own["failed"], own["iqm"]["value"]) == (1, 1, 0.3)
    assert list(summary["normalised_iqm"]) == list(summary["probability_of_beating"]) == ["a"]


def test_an_interval_over_seeds_spans_the_sampled_methods_two_estimates():
    runs = [run("a", "short", 0.1) | {"low_estimate": 0.08, "high_estimate": 0.12}] * 4
    figure = summarise(runs, [])["tasks"]["short-v1"]["algorithms"]["a"]["iqm"]
    assert figure == pytest.approx({"value": 0.1, "low": 0.08, "high": 0.12})
