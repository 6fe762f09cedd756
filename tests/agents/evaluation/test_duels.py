import itertools
import subprocess
import sys
import tracemalloc
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest

from arena_players import Patient, Sloppy, Wrapped, half_width
from schwimmen_agents import evaluate, load_player
from schwimmen_agents.evaluation import mixed_table
from schwimmen_agents.evaluation.arena import seeds, sizing
from schwimmen_agents.evaluation.output import result_text
from schwimmen_agents.stats.intervals import Estimate, estimate
from schwimmen_env import PASS, GreedyPlayer, InputError, schwimmen_v0
from schwimmen_env.envs.batch import game_seeds
from schwimmen_env.records import read_records


def play_alone(players, seed, **game):
    """One episode through PettingZoo, with no code of the arena."""
    env = schwimmen_v0.env(num_players=len(players), **game)
    env.reset(seed=int(seed))
    returns, decisions = np.zeros(len(players)), [0] * len(players)
    for agent in env.agent_iter():
        seat = env.possible_agents.index(agent)
        seen, reward, terminated, _, _ = env.last()
        returns[seat] += reward
        env.step(None if terminated else players[seat](seen, decisions[seat]))
        decisions[seat] += 1
    return returns


def asked(name):
    player = load_player(name)
    return lambda seen, _: player.act(seen["observation"][None], seen["action_mask"][None])[0]


def duel_alone(player, opponent, seats, deals, seed, **game):
    return np.mean(
        [
            play_alone([player if seat == own else opponent for seat in range(seats)], deal, **game)[own]
            for deal in seeds.deal_seeds(seed, seeds.SCORED, 0, deals)
            for own in range(seats)
        ]
    )


@pytest.mark.parametrize(
    ("seats", "game"),
    [
        (2, {"episode": "round"}),
        (4, {"episode": "round", "rules": "french"}),
        (3, {"episode": "match"}),
        (3, {"episode": "match", "reward": "lives", "rules": "pagat"}),
    ],
)
def test_a_duel_is_the_mean_of_each_deal_played_from_every_seat(seats, game):
    result = evaluate("greedy:19", "greedy", seats, games=25 * seats, seed=4, batch_size=20, **game)
    expected = duel_alone(asked("greedy:19"), asked("greedy"), seats, 25, 4, **game)
    assert expected != 0
    assert result.mean == pytest.approx(expected)


def test_a_memory_is_kept_for_each_game_and_seat_and_lasts_one_episode():
    greedy = asked("greedy")

    def patient(waits):
        return lambda seen, decisions: PASS if decisions < waits else greedy(seen, decisions)

    result = evaluate(Patient(6), Patient(2), 3, episode="match", reward="lives", games=45, batch_size=12)
    assert result.mean == pytest.approx(duel_alone(patient(6), patient(2), 3, 15, 0, episode="match", reward="lives"))


def test_games_are_rounded_up_to_whole_sets_of_replays():
    result = evaluate("greedy", "random", num_players=4, games=10)
    assert (result.games, result.deals) == (12, 3)


@pytest.mark.parametrize("settings", [{}, {"control_variate": True, "baseline": "greedy:27", "rollouts": 2}])
def test_a_seed_gives_the_same_figures_at_any_batch_width(settings):
    def figures(width, seed=1):
        player = Sloppy()
        return evaluate(player, "greedy", 3, games=3300, seed=seed, batch_size=width, habits=True, **settings).to_dict()

    narrow = figures(250)
    assert narrow == figures(None) == figures(1001)
    assert narrow["habits"] != figures(None, seed=2)["habits"]


def test_a_network_gives_the_same_figures_at_any_batch_width():
    assert len({evaluate("champion", "random", games=300, batch_size=width).mean for width in (34, 300)}) == 1


def test_a_player_that_samples_for_itself_is_seeded_too(tmp_path, monkeypatch):
    (tmp_path / "dice.py").write_text("from arena_players import Wrapped\nmake = lambda seed: Wrapped('random', seed)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert evaluate("dice:make", "random", games=600).mean == evaluate("dice:make", "random", games=600).mean


@pytest.mark.parametrize("player", ["greedy", "random"])
def test_a_player_against_itself_scores_exactly_nothing(player):
    result = evaluate(player, player, num_players=3, games=300)
    assert (result.mean, result.low, result.high) == (0, 0, 0)


def test_round_k_has_the_same_deck_in_every_replay_and_the_records_are_the_scored_games(tmp_path):
    result = evaluate("random", "greedy", 3, episode="match", reward="lives", games=30, record=tmp_path / "games.jsonl")
    records = list(read_records(tmp_path / "games.jsonl"))
    for record in records:
        record.check()
    for first in range(0, 30, 3):
        replays = records[first : first + 3]
        assert [list(record.players).index("random") for record in replays] == [0, 1, 2]
        assert len({record.dealer for record in replays}) == 1
        for decks in zip(*(record.decks for record in replays), strict=False):
            assert len({tuple(deck) for deck in decks}) == 1
    assert len({tuple(record.decks[0]) for record in records}) == 10
    assert np.mean([record.returns[at % 3] for at, record in enumerate(records)]) == pytest.approx(result.mean)


def test_scored_deals_are_neither_a_batchs_nor_a_pilots():
    streams = [seeds.deal_seeds(0, purpose, 0, 1000) for purpose in (seeds.SCORED, seeds.PILOT, seeds.FITTING)]
    assert len(set(np.concatenate([*streams, game_seeds(0, range(1000))]))) == 4000


@pytest.mark.parametrize(("player", "precision"), [("counter", 0.004), ("greedy:25", 0.0005), ("random", 0.05)])
def test_precision_is_met_without_many_spare_games(player, precision):
    result = evaluate(player, "greedy", precision=precision)
    assert 0.5 * precision < half_width(result) <= precision
    assert result.pilot_games > 0
    assert result.mean == evaluate(player, "greedy", games=result.games).mean


def test_seconds_go_to_as_many_games_as_fit(monkeypatch):
    class Slow(Wrapped):
        clock = 0.0

        def act(self, observations, action_masks):
            Slow.clock += 0.03 * len(observations)
            return super().act(observations, action_masks)

    monkeypatch.setattr(sizing.time, "perf_counter", lambda: Slow.clock)
    evaluate(Slow("greedy:27"), "greedy", seconds=120)
    assert 100 < Slow.clock < 140


def test_progress_counts_the_pilot_and_then_the_games():
    calls = []
    result = evaluate("counter", "greedy", precision=0.02, progress=lambda *counts: calls.append(counts))
    assert (result.pilot_games, None) in calls
    assert calls[-1] == (result.games, result.games)


def test_memory_does_not_grow_with_the_games():
    def peak(games):
        tracemalloc.start()
        evaluate("greedy:27", "greedy", games=games, batch_size=2048, habits=True)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(10)
    assert peak(80_000) < peak(8_000) + 100_000


def test_a_mixed_table_turns_round_with_its_order_kept(tmp_path):
    names = ["greedy:19", "greedy", "counter"]
    result = mixed_table(names, games=60, seed=3)
    players = [asked(name) for name in names]
    expected = [
        np.roll(play_alone(list(np.roll(players, turn)), deal, episode="round"), -turn)
        for deal in seeds.deal_seeds(3, seeds.SCORED, 0, 20)
        for turn in range(3)
    ]
    assert [result.scores[name].mean for name in names] == pytest.approx(np.mean(expected, axis=0))


def test_shuffled_seats_bring_every_order_and_keep_each_score_with_its_player(tmp_path):
    result = mixed_table(["random", "greedy", "counter"], games=90, shuffle_seats=True, record=tmp_path / "games.jsonl")
    records = list(read_records(tmp_path / "games.jsonl"))
    assert {tuple(record.players) for record in records} == set(itertools.permutations(result.players))
    for name, score in result.scores.items():
        assert score.mean == pytest.approx(np.mean([it.returns[list(it.players).index(name)] for it in records]))


def test_a_mixed_tables_differences_are_those_of_each_deal(tmp_path):
    result = mixed_table(["greedy", "greedy:28", "random"], games=300, record=tmp_path / "games.jsonl")
    deals = defaultdict(float)
    for record in read_records(tmp_path / "games.jsonl"):
        returns = dict(zip(record.players, record.returns, strict=True))
        deals[tuple(record.decks[0])] += (returns["greedy"] - returns["random"]) / 3
    found, differences = result.differences["greedy", "random"], list(deals.values())
    expected = estimate(np.mean(differences), np.var(differences), 100, (-4 / 3, 4 / 3))
    assert vars(found) == pytest.approx(vars(expected))
    assert result.differences["random", "greedy"].high == pytest.approx(-found.low)
    assert {"player": "greedy", "opponent": "random", **vars(found)} in result.to_dict()["differences"]


def test_a_mixed_tables_verdict_goes_by_the_differences_and_not_by_the_scores():
    result = mixed_table({"a": "random", "b": "greedy", "c": "random"}, games=300)
    assert "b is best at this table, in this order of seats" in result_text(result)
    assert "b is best at this table:" in result_text(replace(result, shuffle_seats=True))
    unclear = replace(result, differences=result.differences | {("b", "c"): Estimate(0.3, -0.01, 0.6)})
    assert "best at this table. b scored most, but these games do not tell it from c." in result_text(unclear)


class Answers:
    name = "mine"

    def __init__(self, answer):
        self.act = lambda observations, masks: answer(observations, masks)


class Forgetful(Patient):
    name = "mine"

    def probabilities_with_memory(self, observations, action_masks, memory):
        return GreedyPlayer().probabilities(observations, action_masks), memory[:1]


class Unmasked(Sloppy):
    name = "mine"

    def probabilities(self, observations, action_masks):
        return np.full(action_masks.shape, 1 / 12)


@pytest.mark.parametrize(
    ("player", "cause"),
    [
        (Answers(lambda rows, masks: np.zeros(len(rows), int)), "illegal action 0"),
        (Answers(lambda rows, masks: np.full((len(rows), 1), PASS)), "shape"),
        (Answers(lambda rows, masks: None), "not NoneType"),
        (Answers(lambda rows, masks: rows @ np.zeros((7, 12))), r"ValueError: matmul.*test_duels.py, line \d+"),
        (Answers(lambda rows, masks: sys.exit(0)), "SystemExit"),
        (Unmasked(), "probability to the illegal action"),
        (Forgetful(), "memory like the one that it got"),
    ],
)
def test_a_faulty_player_is_named_with_the_cause_and_leaves_no_record(player, cause, tmp_path):
    with pytest.raises(InputError, match=f"player 'mine'.*{cause}"):
        evaluate("greedy", player, games=100, record=tmp_path / "games.jsonl")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"games": 0}, "games must be"),
        ({"precision": float("nan")}, "precision must be"),
        ({"precision": 1e-300}, "more than the limit"),
        ({"precision": 0.1, "seconds": 1}, "not both"),
        ({"baseline": "counter"}, "only for the control variate"),
        ({"control_variate": True, "baseline": Patient()}, "has a memory"),
        ({"batch_size": 0}, "batch_size must be"),
    ],
)
def test_bad_settings_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        evaluate("greedy", "random", **arguments)


def test_a_duel_of_rule_players_imports_nothing_heavy():
    code = (
        "import sys; from schwimmen_agents import evaluate; evaluate('greedy', 'random', games=2);"
        "print([name for name in ('torch', 'matplotlib', 'scipy.stats') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
