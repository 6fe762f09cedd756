import numpy as np
import pytest

from arena_players import Patient, Sloppy, Wrapped, half_width
from schwimmen_agents import evaluate, load_player
from schwimmen_agents.evaluation import mixed_table, tournament
from schwimmen_agents.evaluation.aivat.baselines import seat_baseline
from schwimmen_agents.evaluation.aivat.correction import Correction, Log, joined
from schwimmen_agents.evaluation.arena.entrants import enter
from schwimmen_agents.evaluation.arena.games import play_games
from schwimmen_agents.evaluation.arena.schedule import Schedule, by_place, duel_lineup
from schwimmen_agents.solving.ranges.determinization import Ranges
from schwimmen_agents.solving.ranges.history import History
from schwimmen_agents.solving.rollouts import Watcher
from schwimmen_env import BatchEnv, Rules
from schwimmen_env.envs.batch import game_seeds
from schwimmen_env.envs.step import Showdowns, observe_rows
from schwimmen_env.kernel import state as s
from schwimmen_env.options import game_options


def play(players, options, deals, watcher_for):
    entrants, lineup = enter(players, 0), duel_lineup(0, 1, options.num_players)
    places, watcher = Schedule([lineup]).places(0, 0, deals), watcher_for(entrants, lineup)
    seeds, seating = game_seeds(0, range(deals)).repeat(len(lineup)), np.array(lineup)[places].reshape(-1, len(lineup))
    return play_games(options, entrants, seeds, seating, [watcher]), places, watcher


def standard_errors_from_zero(samples):
    return abs(np.mean(samples)) / (np.std(samples) / np.sqrt(len(samples)))


@pytest.mark.parametrize(
    ("player", "opponent", "baseline", "game", "deals"),
    [
        (Sloppy(), "greedy", "greedy", (2, "standard", "round"), 12_000),
        (Wrapped("greedy:19"), "counter", "greedy:27", (2, "pagat", "round"), 5000),
        ("greedy", Sloppy(), "random", (3, "french", "round"), 3000),
        (Patient(), Wrapped("random"), "greedy", (2, "mini", "round"), 8000),
        (Wrapped("greedy:15"), "greedy", "greedy", (9, "standard", "round"), 600),
        (Sloppy(), "greedy", "greedy:27", (3, Rules(lives=2, swimming=False), "match"), 1200),
        (Sloppy(), "greedy", "greedy", (2, Rules(lives=1), "match", "lives"), 3000),
    ],
)
def test_the_control_variate_has_mean_zero(player, opponent, baseline, game, deals):
    def correction(entrants, lineup):
        return Correction(seat_baseline(enter([baseline], 0)[0], entrants, lineup), rollouts=2)

    returns, places, watcher = play([player, opponent], game_options(*game), deals, correction)
    corrected = by_place(watcher.take_returns(), places)
    assert standard_errors_from_zero(by_place(returns, places)[:, 0] - corrected[:, 0]) < 3.5
    assert standard_errors_from_zero(corrected[:, 0]) > 7  # so a correction that did nothing would not pass
    assert np.allclose(corrected.sum(axis=1), 0)


class Logger(Watcher):
    def begin(self, batch, dealers, seating):
        self.batch, self.fast_seats, self.parts = batch, seating == 1, []

    def before(self, decisions):
        games = decisions.games
        self.parts.append(Log(games, self.batch.save(games), decisions.actions, games, self.fast_seats[games]))


@pytest.mark.parametrize(("seats", "opponent"), [(2, "greedy"), (4, "greedy"), (3, Sloppy())])
def test_other_worlds_look_the_same_to_the_mover_and_are_as_likely_as_the_real_one(seats, opponent):
    options = game_options(seats, "standard", "round")
    history = joined(play(["greedy:30", opponent], options, 6000 // seats, lambda *_: Logger())[2].parts)
    movers = history.positions[:, s.MOVER]
    rows = np.flatnonzero(~history.fast_seats[np.arange(len(movers)), movers])
    real, movers, each = history.positions[rows], movers[rows], np.arange(len(rows))

    def worlds(fast):
        moves, modelled = History(history.positions, history.actions), history.fast_seats[rows]
        ranges = Ranges.at(moves, rows, fast, 9, is_true=True, modelled=modelled)
        return ranges.worlds(np.full(len(rows), 2))[0][1::2].copy()

    def surprise(worlds):
        """How far the others' scores are from the real ones, with a game's decisions as one sample."""
        gaps = (Showdowns(worlds).scores - Showdowns(real).scores).sum(axis=1)
        return standard_errors_from_zero(np.bincount(history.games[rows] // seats, gaps))

    weighed = worlds(enter([opponent], 0)[0])
    BatchEnv(len(rows), seats, episode="round").restore(weighed)  # refuses a game that cannot be
    assert (observe_rows(weighed, each, movers)[0] == observe_rows(real, each, movers)[0]).all()
    assert (Showdowns(weighed).hands != Showdowns(real).hands).any(axis=(1, 2)).mean() > 0.3
    assert surprise(weighed) < 3.5
    assert surprise(worlds(None)) > 10


def test_corrected_intervals_cover_a_long_plain_runs_mean_about_95_times_in_100():
    player = Sloppy(slips=0.05)
    truth = evaluate(player, "greedy", games=400_000, seed=10**6).mean
    settings = {"control_variate": True, "baseline": "greedy", "rollouts": 8}
    results = [evaluate(player, "greedy", games=400, seed=seed, **settings) for seed in range(150)]
    assert np.mean([result.low <= truth <= result.high for result in results]) >= 0.92
    means = np.array([result.mean for result in results])
    assert abs(means.mean() - truth) < 0.002
    # Most of the width comes from the samples, not from the caution for small runs.
    assert 0.4 < 1.96 * means.std() / np.mean([half_width(result) for result in results]) < 1.1


class CounterButForTheDeal:
    """A slow player that resembles a baseline, and is none."""

    def act(self, observations, action_masks):
        greedy, counter = (load_player(name).act(observations, action_masks) for name in ("greedy", "counter"))
        return np.where(action_masks[:, 0], counter, greedy)


def test_it_finds_the_closest_baseline_and_needs_five_times_fewer_games_than_plain_deals():
    result = evaluate(CounterButForTheDeal(), "greedy", games=3000, control_variate=True)
    plain_variance = 0.2  # a round pays 0.5 either way, and far fewer than one in five is a tie
    assert result.baselines == ["counter"]
    assert (half_width(result) / 1.96) ** 2 * (result.games + result.pilot_games) < plain_variance / 5
    assert result.uncorrected.mean == evaluate(CounterButForTheDeal(), "greedy", games=3000).mean


def test_a_poor_baseline_gets_little_weight():
    result = evaluate(Wrapped("random"), "greedy", games=4000, control_variate=True, baseline="greedy", rollouts=4)
    assert half_width(result) < 1.1 * half_width(result.uncorrected)


def test_a_slow_player_is_asked_only_about_the_games_that_it_plays():
    class Counted(Wrapped):
        rows = 0

        def act(self, observations, action_masks):
            self.rows += len(observations)
            return super().act(observations, action_masks)

    plain, corrected = Counted("greedy:19"), Counted("greedy:19")
    evaluate(plain, "greedy", games=2000)
    result = evaluate(corrected, "greedy", games=2000, control_variate=True, baseline="greedy")
    assert corrected.rows / (result.games + result.pilot_games) == pytest.approx(plain.rows / 2000, rel=0.03)


def test_it_works_in_tournaments_and_at_mixed_tables():
    settings = {"games": 600, "control_variate": True, "baseline": "greedy", "rollouts": 8}
    players = {"sloppy": Sloppy(slips=0.05), "greedy": "greedy", "late": "greedy:27"}
    cell = tournament(players, **settings).scores["sloppy", "greedy"]
    assert cell.mean == evaluate(players["sloppy"], "greedy", **settings).mean
    corrected, plain = mixed_table(players, **settings).scores, mixed_table(players, games=600).scores
    assert sum(score.mean for score in corrected.values()) == pytest.approx(0, abs=1e-9)
    assert half_width(corrected["sloppy"]) < half_width(plain["sloppy"])
