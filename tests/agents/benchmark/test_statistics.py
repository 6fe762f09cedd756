import numpy as np
import pytest
from scipy import stats

from schwimmen_agents.benchmark.results.summary import summarise
from schwimmen_agents.evaluation.stats.aggregates import interquartile_mean, probability_of_beating


def arrays(*lists):
    return [np.array(values, float) for values in lists]


def test_the_interquartile_mean_is_the_mean_of_the_middle_half_of_all_tasks_runs():
    assert interquartile_mean(arrays([-100, 1, 2, 3], [6, 7, 0, 100]))["value"] == pytest.approx(3)
    assert interquartile_mean(arrays([9, 1, 2, 6, -9]))["value"] == pytest.approx(3)


def test_runs_are_resampled_within_their_task():
    assert interquartile_mean(arrays([0] * 4, [1] * 4)) == {"value": 0.5, "low": 0.5, "high": 0.5}
    mixed = interquartile_mean(arrays([0, 0, 1, 1], [0, 0, 1, 1]))
    assert (mixed["low"], mixed["high"]) == (0, 1)


def test_the_interval_is_that_of_a_bootstrap_written_out():
    generator = np.random.default_rng(1)
    tasks = [generator.normal(0, 1, 8), generator.normal(1, 2, 12)]
    resampled = np.sort(np.hstack([generator.choice(task, (40_000, len(task))) for task in tasks]))
    expected = np.quantile(resampled[:, 5:15].mean(axis=1), [0.025, 0.975])
    figure = interquartile_mean(tasks)
    assert [figure["low"], figure["high"]] == pytest.approx(expected, abs=0.04)


def test_two_runs_give_no_interval():
    assert interquartile_mean(arrays([1, 3])) == {"value": 2, "low": None, "high": None}


def test_the_probability_of_beating_is_mann_whitneys_statistic_averaged_over_tasks():
    first, second = arrays([1, 2, 3, 5], [0, 0, 1]), arrays([2, 2, 4], [0, 7, 8, 9, -1])
    shares = [stats.mannwhitneyu(a, b).statistic / (len(a) * len(b)) for a, b in zip(first, second, strict=True)]
    chance = probability_of_beating(first, second)
    assert chance["value"] == pytest.approx(np.mean(shares))
    assert chance["low"] < chance["value"] < chance["high"]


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
