import numpy as np
import pytest

from positions import positions
from schwimmen_agents.benchmark.algorithms.feature_memo import FeatureMemo
from schwimmen_agents.benchmark.algorithms.policy_player import as_memoised_player, as_player
from schwimmen_agents.solving.exact.lines import all_deals
from schwimmen_agents.solving.exact.response import as_policy, solve
from schwimmen_agents.solving.exact.walk import Tree
from schwimmen_env.features.rows import feature_bytes
from schwimmen_env.options import game_options


class Linear:
    def __init__(self, seed):
        self.weights = np.random.default_rng(seed).normal(size=(448, 12)) / 10

    def probabilities(self, inputs, action_masks):
        odds = np.exp(inputs @ self.weights)
        return odds / odds.sum(axis=1, keepdims=True)


class Remembering(Linear):
    def initial_memory(self, count):
        return np.zeros((count, 448))

    def probabilities_with_memory(self, inputs, action_masks, memory):
        return self.probabilities(inputs + memory, action_masks), inputs


def test_observations_share_a_number_just_if_their_features_and_masks_are_equal():
    observations, masks = positions(2, "mini", "round", games=500, steps=12)
    memo = FeatureMemo()
    numbers = np.concatenate(
        [memo.numbers(observations[start:][:1500], masks[start:][:1500]) for start in range(0, 6000, 1500)]
    )
    assert (memo.features[numbers] == feature_bytes(observations)).all()
    assert (memo.numbers(observations, masks) == numbers).all()
    assert memo.rows.size == len(np.unique(np.hstack([feature_bytes(observations), masks]), axis=0)) < len(masks)


@pytest.mark.parametrize("kind", [Linear, Remembering])
def test_the_memo_changes_no_exact_value_from_one_policy_to_the_next(kind):
    options, memo = game_options(2, "mini", "round"), FeatureMemo()
    tree = Tree(options, np.ascontiguousarray(all_deals(options.rules)[::900]))
    for seed in range(2):
        players = as_player("plain", kind(seed), "features"), as_memoised_player("memo", kind(seed), memo)
        plain, remembered = (solve(tree, as_policy(player, options.rules)).value for player in players)
        assert remembered == pytest.approx(plain, abs=1e-12)
