from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from naive_response import Moody, Quirky, _after, _players_moves, _value
from schwimmen_agents.evaluation.responses import Sampler
from schwimmen_agents.solving.exact import best_response
from schwimmen_agents.solving.ranges.determinization import ALL_HANDS, Ranges
from schwimmen_agents.solving.ranges.history import History
from schwimmen_agents.solving.sampled.lines import Grains, best_values
from schwimmen_env import PASS, PRESETS, Rules
from schwimmen_env.kernel import state as s
from schwimmen_env.options import game_options
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.state.game import Game

TWELVE = Rules(suits=4, ranks="78K", max_circuits=2)  # with a stock for one new table
EXACT = Grains(1e-30, 1e-30, 1e-30, 1)


def opening(player, rules, seed, copies):
    """The non-dealer's first turn after a keep: its ranges under many seeds, and a brute force's value."""
    options, deck = game_options(2, rules, "round"), np.random.default_rng(seed).permutation(rules.deck).tolist()
    unseen, worlds = deck[:3] + deck[9:], []
    for hand in combinations(unseen, 3):
        game = Game(options, 0, 0, [[*hand, *deck[3:9], *(card for card in unseen if card not in hand)]])
        for later, *rest in _players_moves(player, game, 1.0, CheckedPlayer(player).initial_memory(1)):
            if later.to_move is not None and not later.array[s.TOOK_MIDDLE]:
                worlds.append((later, *rest))
                positions = np.tile([game.array, _after(game, PASS).array], (copies, 1))
    positions[:, s.SEED] = np.arange(len(positions))
    history = History(positions, np.full(len(positions), PASS))
    ranges = Ranges.at(history, np.arange(1, len(positions), 2), CheckedPlayer(player), ALL_HANDS)
    return ranges, _value(worlds, player, 1) / sum(weight for _, weight, _ in worlds)


@pytest.mark.parametrize(
    ("player", "rules", "seed"),
    [
        (Moody(0, support=2), PRESETS["mini"], 0),
        (Quirky(1, support=1), replace(PRESETS["mini"], swap_all=False, last_turn=False), 0),
        (Moody(2), replace(TWELVE, max_circuits=1, knock="after_move"), 1),
    ],
)
def test_with_nothing_sampled_both_estimates_are_the_brute_forces_value(player, rules, seed):
    ranges, value = opening(player, rules, seed, 1)
    assert abs(value) < 0.49
    assert best_values(ranges, CheckedPlayer(player), EXACT)[0][0] == pytest.approx([value, value], abs=1e-12)


class Waiting(Quirky):
    """Passes often, so that tables are renewed."""

    def probabilities(self, observations, action_masks):
        return 0.3 * super().probabilities(observations, action_masks) + 0.7 * np.eye(12)[PASS]


def test_the_estimates_lie_on_either_side_of_the_value_and_close_in():
    player = Waiting(0, support=1)
    ranges, value = opening(player, TWELVE, 2, 30)
    gaps = []
    for grains in (Grains(0.1, 0.1, 0.1, 2), Grains(1e-4, 1e-4, 1e-4, 20, 0.01)):
        values = best_values(ranges, CheckedPlayer(player), grains)[0]
        (low, high), (low_error, high_error) = values.mean(axis=0), 3 * values.std(axis=0) / len(values) ** 0.5
        assert low - low_error - 1e-12 <= value <= high + high_error + 1e-12
        gaps.append(high - low)
    assert gaps[1] < min(0.02, gaps[0] / 3)


def test_the_interval_covers_the_exact_value_of_a_player_with_a_memory():
    sampler = Sampler(CheckedPlayer(Moody(0)), game_options(2, "tiny", "round"), 0, 200, None, lambda *_: None)
    found, exact = sampler.sampled()[0], best_response(Moody(0), "tiny").value
    assert found.low < exact < found.high < found.low + 0.3
