"""The example that trains stock MaskablePPO through the AEC environment."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pettingzoo.utils import BaseWrapper

from schwimmen_env import KNOCK, PASS, GreedyPlayer, decode, schwimmen_v0
from scripted_game import deck_lost_by, stacked, text

LOW = "7C 8S 9H"


@pytest.fixture(scope="module")
def example():
    script = Path(__file__).parents[1] / "examples" / "pettingzoo_maskable_ppo.py"
    return SimpleNamespace(**runpy.run_path(str(script)))


class Dealt(BaseWrapper):
    """Each reset takes the next of these deals."""

    def __init__(self, *deals, **options):
        super().__init__(schwimmen_v0.env(**{"num_players": 2, "episode": "round", **options}))
        self.deals = iter(deals)

    def reset(self, seed=None, options=None):
        dealer, *decks = next(self.deals)
        super().reset(seed, {"dealer": dealer, "decks": decks})


class Passer:
    def act(self, observations, masks):
        return np.array([PASS])


def test_the_opponent_plays_its_own_cards_and_the_loss_reaches_the_learner(example):
    env = example.LearnerSeat(Dealt((1, stacked([LOW, "JH AH 7D"], "JC QH KD"))), GreedyPlayer())
    assert text(decode(env.reset(seed=0)[0]).hand) == LOW
    _, reward, terminated, _, info = env.step(PASS)
    assert (reward, terminated, info["scores"]) == (-0.5, True, [9, 31])


def test_an_episode_without_a_decision_is_dealt_again_and_a_round_without_one_is_carried(example):
    over_at_once, plain = stacked([LOW, "JH QH AH"], "JC QS KD"), stacked([LOW, "8C TS 7D"], "JC QS KD")
    rounds = example.LearnerSeat(Dealt((1, over_at_once), (0, plain)), Passer())
    match = example.LearnerSeat(Dealt((1, over_at_once, plain), episode="match", reward="lives"), Passer())
    for env, rewards in ((rounds, [0, 0]), (match, [-0.5, 0])):
        env.reset(seed=0)
        assert [env.step(PASS)[1] for _ in rewards] == rewards


def test_the_learner_plays_on_when_another_seat_goes_out(example):
    deal = (2, deck_lost_by([1], [0, 1, 2]))
    env = example.LearnerSeat(
        Dealt(deal, num_players=3, episode="match", rules={"lives": 1, "swimming": False}), Passer()
    )
    env.reset(seed=0)
    observation, reward, terminated, _, _ = env.step(KNOCK)
    assert (reward, terminated, [seat.in_play for seat in decode(observation).seats]) == (0, False, [True, False, True])


def test_it_learns_to_beat_random_play(example, capsys):
    example.main(["--steps", "32768", "--opponent", "random", "--episodes", "400"])
    (before, _), (after, margin) = (map(float, pair) for pair in re.findall(r"(\S+) ± (\S+)", capsys.readouterr().out))
    assert after - margin > max(before, 0.05)
