"""What a user's own player may answer with."""

import numpy as np
import pytest
import torch

from positions import positions
from schwimmen_agents.players.external.models import policy_player
from schwimmen_agents.players.folding import fold_illegal_into_pass
from schwimmen_env import PASS, GreedyPlayer, InputError, RandomPlayer
from schwimmen_env.players import SamplingPlayer
from schwimmen_env.players.checked import CheckedPlayer


class Converted(SamplingPlayer):
    def __init__(self, convert):
        super().__init__(0)
        self.convert = convert

    def probabilities(self, observations, action_masks):
        return self.convert(action_masks / action_masks.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(
    "convert",
    [
        np.float16,
        lambda it: torch.tensor(it, dtype=torch.bfloat16),
        lambda it: torch.tensor(it, dtype=torch.bfloat16).float().numpy(),
        lambda it: torch.tensor(it, requires_grad=True),
    ],
)
def test_probabilities_may_have_half_precision_or_a_gradient(convert):
    player, (rows, masks) = Converted(convert), positions(games=4, steps=3)
    expected = RandomPlayer().probabilities(rows, masks)
    assert np.allclose(CheckedPlayer(player).choose(rows, masks).probabilities, expected)
    assert np.allclose(fold_illegal_into_pass(player.probabilities(rows, masks), masks), expected, atol=1e-2)
    assert np.allclose(policy_player(player, "mine", "plain").probabilities(rows, masks), expected, atol=1e-2)
    assert masks[np.arange(len(masks)), player.act(rows, masks)].all()


def test_probabilities_that_are_off_by_more_than_rounding_are_refused():
    with pytest.raises(InputError, match="no distribution"):
        CheckedPlayer(Converted(lambda it: 0.95 * it)).choose(*positions(games=4, steps=3))


def test_a_subclass_of_a_cheap_player_is_checked():
    class Broken(GreedyPlayer):
        def act(self, observations, action_masks):
            return np.full(len(observations), 12)

    assert CheckedPlayer(GreedyPlayer()).is_cheap
    with pytest.raises(InputError, match="illegal action 12"):
        CheckedPlayer(Broken()).choose(*positions(games=4, steps=3))


def test_a_policy_keeps_its_own_kind_of_memory_and_passes_where_it_is_illegal():
    class Counting:
        def initial_memory(self, count):
            return np.full((count, 2, 2), 7)

        def probabilities_with_memory(self, inputs, action_masks, memory):
            assert inputs.shape[1] == 448
            return np.eye(12)[np.zeros(len(inputs), int)], memory + 1

    player = CheckedPlayer(policy_player(Counting(), "mine", "features-v1"))
    dealers_choices = positions(games=3, steps=1)
    choice = player.choose(*dealers_choices, memory=player.initial_memory(3))
    assert choice.actions.tolist() == [PASS] * 3 and player.player.illegal_share == 1
    assert choice.memory.tolist() == [[[8, 8], [8, 8]]] * 3


class Remembering:
    """Plays as `greedy`, adds each observation's sum to its memory, and notes the sizes of its batches."""

    def __init__(self):
        self.sizes = []

    def initial_memory(self, count):
        return np.arange(count)

    def probabilities_with_memory(self, observations, action_masks, memory):
        self.sizes.append(len(observations))
        return GreedyPlayer().probabilities(observations, action_masks), memory + observations.sum(axis=1)


@pytest.mark.parametrize("wrap", [lambda it: it, lambda it: policy_player(it, "mine", "plain")])
def test_any_number_of_games_is_asked_in_batches_of_a_few_sizes(wrap):
    own, (rows, masks) = Remembering(), positions(games=700, steps=3)
    player, sizes, expected = CheckedPlayer(wrap(own)), set(), GreedyPlayer().act(rows, masks)
    for count in [*range(1, 70), *range(70, len(rows), 97)]:
        choice = player.choose(rows[:count], masks[:count], memory=player.initial_memory(count))
        assert np.array_equal(choice.actions, expected[:count])
        assert np.array_equal(choice.memory, np.arange(count) + rows[:count].sum(axis=1))
        assert sum(own.sizes) <= max(1.25 * count, count + 15)
        sizes, own.sizes = sizes.union(own.sizes), []
    assert sizes - {1} == {16, 64, 256, 1024}
