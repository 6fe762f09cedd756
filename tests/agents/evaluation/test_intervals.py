import numpy as np
import pytest
from scipy import stats

from arena_players import Sloppy, half_width
from schwimmen_agents import evaluate
from schwimmen_agents.stats.intervals import estimate, return_bounds
from schwimmen_env import BatchEnv, RandomPlayer, Rules
from schwimmen_env.records import read_records


@pytest.mark.parametrize(("wins", "games"), [(0, 1), (0, 20), (3, 7), (20, 20), (480, 1000)])
def test_wins_and_losses_get_clopper_and_pearsons_interval(wins, games):
    share, exact = wins / games, stats.binomtest(wins, games).proportion_ci(method="exact")
    score = estimate(share, share * (1 - share), games, (0, 1))
    assert (score.low, score.high) == pytest.approx((exact.low, exact.high), abs=1e-9)


def test_many_deals_get_the_normal_interval_with_a_deals_replays_as_one_sample(tmp_path):
    result = evaluate("counter", "greedy", games=6000, record=tmp_path / "games.jsonl")
    returns = [record.returns[at % 2] for at, record in enumerate(read_records(tmp_path / "games.jsonl"))]
    assert half_width(result) == pytest.approx(1.96 * stats.sem(np.reshape(returns, (-1, 2)).mean(axis=1)), rel=0.03)
    assert half_width(result) < 0.8 * 1.96 * stats.sem(returns)


def covered(player, games, runs):
    truth = evaluate(player, "greedy", games=300_000, seed=10**6).mean
    results = [evaluate(player, "greedy", games=games, seed=seed) for seed in range(runs)]
    return np.mean([result.low <= truth <= result.high for result in results])


def test_intervals_cover_a_long_runs_mean_about_95_times_in_100():
    assert 0.92 <= covered(Sloppy(), games=1000, runs=400) <= 0.985


@pytest.mark.parametrize(("player", "games"), [("random", 4), ("random", 40), ("greedy:27", 60)])
def test_they_cover_it_with_few_games_too_where_most_deals_agree(player, games):
    assert covered(player, games, runs=120) >= 0.94


@pytest.mark.parametrize("seats", [2, 5])
@pytest.mark.parametrize(("episode", "reward"), [("round", "win"), ("match", "win"), ("match", "lives")])
def test_no_return_lies_outside_the_bounds(seats, episode, reward):
    batch, player = BatchEnv(300, seats, Rules(lives=1), episode, reward, seed=0), RandomPlayer(0)
    step, totals, returns = batch.reset(), np.zeros((300, seats)), []
    for _ in range(300):
        step = batch.step(player.act(step.observation, step.action_mask))
        totals += step.rewards
        returns += list(totals[step.done].ravel())
        totals[step.done] = 0
    low, high = return_bounds(batch.options)
    assert min(returns) == pytest.approx(low)
    assert 0 < max(returns) <= high + 1e-9
