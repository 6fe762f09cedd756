"""The card network treats suits alike, judges an action by what it leaves, and reads what a seat knows."""

import numpy as np
import pytest
import torch

from schwimmen_agents.nn.card_network import CardNetwork
from schwimmen_env import PASS, SWAP_ALL, BatchEnv, InputError, RandomPlayer, Rules, decode
from schwimmen_env.kernel.layout import COMMON, COMMON_SIZE, OPPONENT

GAMES = 24


@pytest.fixture(scope="module")
def network():
    """A fresh one is nearly uniform, and has no preference among the suits yet."""
    torch.manual_seed(0)
    network = CardNetwork((16, 16), outputs=2).requires_grad_(False)
    for weights in network.parameters():
        weights += 0.2 * torch.randn_like(weights)
    return network


def answers(network, observations):
    logits, values = network(torch.as_tensor(observations).float())
    return logits.numpy().reshape(len(observations), -1, 12), values.numpy()


def renamed_actions(observation, names):
    """What each action is called once card `c` is `names[c]`: slots are in the order of the cards' ids."""
    view = decode(observation)
    hand, table = (names[list(cards)].argsort().argsort() if cards else range(3) for cards in (view.hand, view.table))
    return [3 * given + taken for given in hand for taken in table] + [9, 10, 11]


def differences_under_renamed_suits(network, seats, rules):
    """Plays the same rounds twice, the second time with other suits, and compares the network's answers."""
    generator, rows = np.random.default_rng(0), np.arange(GAMES)
    decks = np.array([generator.permutation(32) for _ in rows])
    names = np.array([(8 * generator.permutation(4)[:, None] + np.arange(8)).ravel() for _ in rows])
    batches = [BatchEnv(GAMES, seats, rules, "round", illegal="pass") for _ in range(2)]
    both_decks = decks, np.take_along_axis(names, decks, axis=1)
    first, second = (
        batch.reset(dealers=rows % seats, decks=own[:, None].tolist())
        for batch, own in zip(batches, both_decks, strict=True)
    )
    running, differences, player = rows >= 0, [], RandomPlayer(0)
    for turn in range(3 * seats + 3):
        renamed = np.array([renamed_actions(*it) for it in zip(first.observation, names, strict=True)])
        (logits, values), (others, other_values) = (answers(network, it.observation) for it in (first, second))
        gaps = abs(logits - np.take_along_axis(others, renamed[:, None], axis=2)) * first.action_mask[:, None]
        differences += [*np.maximum(gaps.max(axis=(1, 2)), abs(values - other_values)[:, 0])[running]]
        actions = player.act(first.observation, first.action_mask)
        actions[: GAMES // 4 * (turn <= seats)] = PASS  # so that some tables are renewed
        first, second = batches[0].step(actions), batches[1].step(renamed[rows, actions])
        running &= ~first.done
    assert len(differences) > 3 * GAMES
    return np.array(differences)


@pytest.mark.parametrize(
    ("seats", "rules"), [(2, "standard"), (4, Rules(knock="after_move", ties="rank")), (9, "french")]
)
def test_renaming_the_suits_changes_no_choice(network, seats, rules):
    assert differences_under_renamed_suits(network, seats, rules).max() < 1e-3


def test_suits_may_differ_where_they_break_ties(network):
    assert np.median(differences_under_renamed_suits(network, 2, Rules(ties="suit"))) > 0.01


def first_turns(seats):
    batch = BatchEnv(GAMES, seats, seed=0)
    batch.reset()
    return batch, batch.step(np.full(GAMES, PASS)).observation


@pytest.mark.parametrize("action", range(SWAP_ALL + 1))
def test_an_action_is_judged_by_the_hand_that_the_game_then_gives(action):
    """With weights set by hand, an action's logit is the number of suited pairs that it leaves in the hand."""
    network = CardNetwork((2,)).requires_grad_(False)
    for weights in network.parameters():
        weights.zero_()
    network.same_suit[0], network.hand.weight[0], network.action.weight[0] = 3**0.5, 1, 1
    batch, observations = first_turns(2)
    seats = [batch.snapshot(game).to_move for game in range(GAMES)]
    logits, goes_on = answers(network, observations)[0][:, 0, action], ~batch.step(np.full(GAMES, action)).round_over
    suits = np.array([decode(it).hand for it in batch.observe(seats)]) // 8
    assert logits[goes_on] == pytest.approx((suits == np.roll(suits, 1, axis=1)).sum(axis=1)[goes_on], abs=1e-5)


def test_it_reads_every_field_of_the_observer_and_of_each_opponent(network):
    observations = first_turns(3)[1]
    blocks = [(0, COMMON), (COMMON_SIZE, OPPONENT), (observations.shape[1] - OPPONENT["holds"].stop, OPPONENT)]
    for start, fields in blocks:
        for name, field in fields.items():
            changed = observations.copy()
            changed[:, start + field.start] = observations[:, start + field.start] == 0
            assert abs(answers(network, changed)[0] - answers(network, observations)[0]).max() > 1e-3, name


def test_it_tells_the_next_seat_from_the_others(network):
    observations = first_turns(3)[1]
    common, following, other = np.split(observations, [COMMON_SIZE, COMMON_SIZE + OPPONENT["holds"].stop], axis=1)
    exchanged = np.hstack([common, other, following])
    assert abs(answers(network, exchanged)[0] - answers(network, observations)[0]).max() > 0.01


def test_its_weights_give_it_back_without_drawing_random_numbers(network):
    observations, before = first_turns(2)[1], torch.get_rng_state()
    loaded = CardNetwork.of(network.state_dict()).requires_grad_(False)
    assert (answers(loaded, observations)[0] == answers(network, observations)[0]).all()
    assert (torch.get_rng_state() == before).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"round.bias": torch.zeros(10**6)}, "not those of the card network"),
        ({"round.bias": torch.tensor(1.0)}, "not those of the card network"),
        ({"summary.7.bias": torch.zeros(16)}, "not those of the card network"),
        ({"same_suit": torch.full((8,), torch.nan)}, "diverged"),
    ],
)
def test_damaged_weights_are_refused(network, change, cause):
    with pytest.raises(InputError, match=cause):
        CardNetwork.of(network.state_dict() | change)


def test_a_batch_may_be_empty(network):
    assert [it.shape for it in network(torch.zeros(0, 337))] == [(0, 24), (0, 1)]
