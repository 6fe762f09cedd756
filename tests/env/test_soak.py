"""The soak passes the real game, and catches a broken one."""

import json
from random import Random

import numpy as np
import pytest

from random_games import ALL_SWITCHES, SWITCHES
from schwimmen_agents.cli import main
from schwimmen_env import BatchEnv
from schwimmen_env.kernel import state as s
from schwimmen_env.soak import run as soak


def test_the_command_plays_its_steps_and_reaches_every_ending(capsys):
    assert main(["soak", "--steps", "1000000", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert 1_000_000 <= report["steps"] < 1_050_000 and report["fault"] is None
    assert len(report["endings"]) == 5 and min(report["endings"].values()) > 100


def test_a_seed_fixes_the_soak():
    assert soak.soak(1, seed=1).endings == soak.soak(1, seed=1).endings != soak.soak(1, seed=2).endings


def test_a_full_soak_has_every_combination_of_options(monkeypatch):
    monkeypatch.setattr(soak, "WIDTH", 1)
    games = [batch.options for batch in soak._batches(Random(0))]
    met = {
        (game.num_players, game.episode == "match" and game.reward, *(getattr(game.rules, name) for name in SWITCHES))
        for game in games
    }
    assert len(met) == 8 * 3 * len(ALL_SWITCHES)
    assert {game.rules.lives for game in games} == set(range(1, 10))
    assert {game.rules.suits for game in games} == {2, 3, 4}


def copy_a_hand_to_the_table(batch, step):
    batch._games[7, s.TABLE] = batch._games[7, s.seat_at(int(step.seat[7])) + s.HAND]


def invent_tokens(batch, step):
    batch._games[:, s.SEATS + s.TOKENS] = np.where(batch._games[:, s.SEATS + s.TOKENS], 10, 0)


def overflow_an_observation(batch, step):
    step.observation[3, 0] = -1


def pay_in_mid_round(batch, step):
    step.rewards[~step.round_over, 0] = 1


def pay_too_much(batch, step):
    step.rewards[step.round_over, 0] += 0.01


def pay_nan(batch, step):
    step.rewards[step.round_over, 0] = np.nan


def forget_a_termination(batch, step):
    step.terminated[:, 1] = False


def let_the_winners_lose(batch, step):
    step.showdowns.games[:, s.LOSERS] ^= step.showdowns.games[:, s.DEALT_IN]


def end_rounds_early(batch, step):
    step.showdowns.games[:, [s.KNOCKER, s.CIRCUITS, s.DRAWN]] = s.NOBODY, 0, 0


def break_batches(monkeypatch, damage):
    class Broken(BatchEnv):
        def step(self, actions):
            step = super().step(actions)
            damage(self, step)
            return step

    monkeypatch.setattr(soak, "BatchEnv", Broken)


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (copy_a_hand_to_the_table, "its cards are not the deck's"),
        (invent_tokens, "its tokens"),
        (overflow_an_observation, "outside its space"),
        (pay_in_mid_round, "without a showdown"),
        (pay_too_much, "do not sum to zero"),
        (pay_nan, "do not sum to zero"),
        (forget_a_termination, "exactly once"),
        (let_the_winners_lose, "wrong seats lost"),
        (end_rounds_early, "without a reason"),
    ],
)
def test_it_catches_a_broken_game(monkeypatch, capsys, damage, fault):
    break_batches(monkeypatch, damage)
    assert main(["soak", "--steps", "500000"]) == 1
    last_line = capsys.readouterr().out.splitlines()[-1]
    assert last_line.startswith("FAULT") and fault in last_line and "players" in last_line


def test_it_catches_a_leak(monkeypatch):
    leaked = []
    break_batches(monkeypatch, lambda batch, step: leaked.append(np.ones(1 << 20, np.int8)))
    report = soak.soak(500_000)
    if report.memory_early is None:
        pytest.skip("this system does not tell its resident memory")
    assert "memory has grown" in report.fault


def test_a_bad_number_of_steps_is_a_users_mistake(capsys):
    assert main(["soak", "--steps", "0"]) == 2
    assert "steps must be a whole number" in capsys.readouterr().err
