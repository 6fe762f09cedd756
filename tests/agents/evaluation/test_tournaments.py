import numpy as np
import pytest

from schwimmen_agents import evaluate
from schwimmen_agents.evaluation import Estimate, tournament
from schwimmen_agents.stats import ratings
from schwimmen_env import InputError


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(ratings, "_RESAMPLES", 120)


@pytest.mark.parametrize(("seats", "pairings"), [(2, 3), (3, 6)])
def test_each_cell_is_that_duel_and_random_joins_at_zero(seats, pairings):
    result = tournament(["greedy:15", "greedy"], num_players=seats, games=600, seed=2)
    assert result.players == ["greedy:15", "greedy", "random"]
    assert result.games == 600 * pairings
    assert len(result.scores) == 6
    for (player, opponent), cell in result.scores.items():
        duel = evaluate(player, opponent, seats, games=600, seed=2)
        assert (cell.mean, cell.low, cell.high) == pytest.approx((duel.mean, duel.low, duel.high))
    assert list(result.ratings) == ["greedy", "greedy:15", "random"]
    assert result.ratings["random"] == Estimate(0, 0, 0)


def test_two_players_ratings_differ_by_the_log_odds_of_a_win():
    result = tournament(["random", "greedy"], games=20_000)
    share = 0.5 + result.scores["greedy", "random"].mean
    assert result.ratings["greedy"].mean == pytest.approx(400 * np.log10(share / (1 - share)), abs=0.5)


def test_rating_intervals_cover_the_truth_when_the_pairings_share_their_luck():
    generator, strengths, pairings = np.random.default_rng(0), np.array([0, 1.0, 1.5]), [(0, 1), (0, 2), (1, 2)]
    chances = np.array([1 / (1 + np.exp(strengths[other] - strengths[one])) for one, other in pairings])
    found = []
    for seed in range(30):
        tally = ratings.RatingTally(3, pairings, 0.5)
        tally.add(0, (generator.random((2000, 1)) < chances) - 0.5)
        found.append(tally.ratings(0, seed)[2])
    truth = 1.5 * 400 / np.log(10)
    assert sum(rating.low <= truth <= rating.high for rating in found) >= 25
    spread = np.std([rating.mean for rating in found])
    assert np.mean([rating.high - rating.low for rating in found]) == pytest.approx(2 * 1.96 * spread, rel=0.3)


@pytest.mark.parametrize("games", [1, 200])
def test_a_player_that_never_loses_gets_a_finite_rating_and_a_wide_interval(games):
    result = tournament(["greedy", "counter"], episode="match", games=games)
    assert result.scores["greedy", "random"].mean == 1
    rating = result.ratings["greedy"]
    assert 0 < rating.mean < 2000
    assert rating.high - rating.low > 200


def test_equal_names_are_told_apart_and_a_name_does_not_make_a_player_random():
    assert tournament(["greedy", "greedy"], games=10).players == ["greedy", "greedy (2)", "random"]
    assert tournament({"random": "greedy"}, games=100).ratings["random (2)"].mean == 0


@pytest.mark.parametrize("players", [[], ["random"], "greedy", ["greedy"] * 201])
def test_a_field_that_is_none_is_refused(players):
    with pytest.raises(InputError, match="player"):
        tournament(players)
