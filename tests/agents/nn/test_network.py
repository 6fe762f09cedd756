import json
import random
import subprocess
import sys
from itertools import combinations

import numba
import numpy as np
import pytest
import safetensors.numpy
import torch
from onnx.reference import ReferenceEvaluator
from onnxruntime import InferenceSession

from positions import position, positions
from schwimmen_agents import load_player
from schwimmen_agents.nn.checkpoints import read_tensors, save_network, write_tensors
from schwimmen_agents.nn.linear import dot_block, sum_block, widen
from schwimmen_agents.nn.network import FeatureNetwork, FusedLogits, plain_logits
from schwimmen_agents.nn.weights import NetworkShape
from schwimmen_agents.players.exporting import export
from schwimmen_agents.players.neural import NeuralPlayer
from schwimmen_env import PASS, BatchEnv, InputError, decode, score
from schwimmen_env.cards import card_ids, card_set
from schwimmen_env.features import beliefs
from schwimmen_env.features.cards_layout import NAMES_AT
from schwimmen_env.features.hands import half_points_of_any, half_points_with, half_points_with_card
from schwimmen_env.features.layout import OPPONENTS_AT, PER_ACTION, PER_OPPONENT, SCALE
from schwimmen_env.features.rows import feature_bytes
from schwimmen_env.features.tactics_layout import TACTICS_PER_ACTION, TACTICS_SIZE, Line


@pytest.mark.parametrize(("units", "features", "biases"), [(24, 32, 0), (70, 64, 0), (70, 64, 12)])
def test_the_fused_action_layer_is_the_plain_one_forwards_and_backwards(units, features, biases):
    generator = torch.Generator().manual_seed(0)
    rows = torch.randint(-60, 60, (50, 1464), generator=generator, dtype=torch.int8)
    rows[:, TACTICS_SIZE + NAMES_AT :][:, :12] %= 12
    masks = torch.rand(50, 12, generator=generator) > 0.2
    shapes = [(units, features), (50, 2 * units + features + biases)]
    parameters = [torch.randn(shape, generator=generator, requires_grad=True) for shape in shapes]
    gradient = torch.randn(50, 12, generator=generator)
    fused, plain = FusedLogits.apply(rows, masks, *parameters), plain_logits(rows, masks, *parameters)
    torch.testing.assert_close(fused, plain, atol=1e-3, rtol=1e-4)
    gradients = [torch.autograd.grad(logits, parameters, gradient) for logits in (fused, plain)]
    torch.testing.assert_close(*gradients, atol=2e-3, rtol=1e-4)


def test_a_small_gradient_beside_a_large_one_is_passed_back():
    rows, masks = torch.zeros((1, 456), dtype=torch.int8), torch.ones((1, 12), dtype=torch.bool)
    rows[0, PER_ACTION] = SCALE  # only action 1 has a feature, so only its gradient reaches that feature's gain
    conditioning, gradient = torch.zeros((1, 8 + PER_ACTION), requires_grad=True), torch.tensor([[1, 1e-7] + [0] * 10])
    FusedLogits.apply(rows, masks, torch.zeros(4, PER_ACTION), conditioning).backward(gradient)
    assert conditioning.grad[0, 8].item() == pytest.approx(1e-7, rel=1e-5)


def test_the_champion_and_a_checkpoint_play_without_pytorch(checkpoint):
    code = "import sys, schwimmen_agents as a; a.evaluate('champion', sys.argv[1], games=4); print(*sys.modules)"
    assert "torch" not in subprocess.check_output([sys.executable, "-c", code, checkpoint], text=True).split()


@pytest.mark.parametrize(
    "shape",
    [
        NetworkShape(width=5, depth=1, action_width=3, opponent_width=100, beliefs=False),
        NetworkShape(width=130, depth=3, action_width=65, opponent_width=7, tactics=True),
        NetworkShape(width=70, depth=2, action_width=9, opponent_width=7, tactics=True, cards=True),
    ],
)
@pytest.mark.parametrize("seats", [2, 6])
def test_a_player_gives_the_probabilities_of_its_pytorch_network(shape, seats):
    torch.manual_seed(0)
    network, (observations, masks) = FeatureNetwork(shape).requires_grad_(False), positions(seats, games=3, steps=150)
    network.steer.weight *= 30
    features = feature_bytes(observations, shape.beliefs, None, shape.tactics, shape.cards)
    expected = network(torch.from_numpy(features), torch.from_numpy(masks)).exp()
    np.testing.assert_allclose(NeuralPlayer(network).probabilities(observations, masks), expected, atol=1e-5)


@pytest.mark.parametrize("shape", [NetworkShape(), NetworkShape(tactics=True), NetworkShape(tactics=True, cards=True)])
def test_an_export_runs_in_onnxs_reference_and_in_onnxruntime(tmp_path, shape):
    torch.manual_seed(0)
    network, (observations, masks) = FeatureNetwork(shape).requires_grad_(False), positions(3, games=2, steps=4)
    network.steer.weight *= 30
    file = str(export(NeuralPlayer(network), tmp_path / "run.onnx"))
    features = feature_bytes(observations, shape.beliefs, None, shape.tactics, shape.cards)
    expected = network(torch.from_numpy(features), torch.from_numpy(masks)).exp()
    inputs = {"observation": features / np.float32(SCALE), "action_mask": masks.astype(np.float32)}
    for runtime in (ReferenceEvaluator, InferenceSession):
        torch.testing.assert_close(torch.tensor(runtime(file).run(None, inputs)[0]).softmax(1), expected)


def test_the_plain_forms_of_the_vector_operations_agree_with_the_compiled_ones():
    def exercise(row, weights, sums):
        widen(sums, 64, row, 3)
        sum_block(sums, weights[5], weights, sums[64:], 5)
        return dot_block(sums, weights[0], 0, 0), dot_block(sums, weights[0], 0, 1)

    generator = np.random.default_rng(0)
    given = generator.integers(-99, 99, 40, np.int8), generator.standard_normal((6, 64), np.float32)
    plain, compiled = (form(*given, np.zeros(128, np.float32)) for form in (exercise, numba.njit(exercise)))
    assert plain == pytest.approx(compiled, abs=1e-3)


def test_the_tactics_see_a_threat_that_cannot_be_blocked():
    def after_passing(table):
        observations, _ = position(["AS KS 7C", "8D 9H 7H"], table, 1, ["keep"])
        line = feature_bytes(observations, use_tactics=True)[0, TACTICS_PER_ACTION * PASS :]
        return round(21 + line[Line.NEXT_SWAP_IF_BLOCKED] / SCALE * 7)

    assert (after_passing("9S 8S 9C"), after_passing("9S 8C 9C")) == (29, 21)


@pytest.mark.parametrize("seats", [2, 5])
@pytest.mark.parametrize("cards", [False, True])
def test_a_network_does_not_care_which_suit_is_which(seats, cards):
    torch.manual_seed(0)
    network = FeatureNetwork(NetworkShape(tactics=True, cards=cards)).requires_grad_(False)
    network.steer.weight *= 100
    games, generator, champion = 200, np.random.default_rng(0), NeuralPlayer(network, seed=0)
    recolour = np.array([8 * suit + rank for suit in (2, 0, 3, 1) for rank in range(8)])
    decks = np.array([[generator.permutation(32)] for _ in range(games)])
    batches = [BatchEnv(games, seats, episode="round") for _ in range(2)]
    steps = [
        batch.reset(dealers=[0] * games, decks=d) for batch, d in zip(batches, (decks, recolour[decks]), strict=True)
    ]
    rows = np.arange(games)
    for _ in range(8):
        twins = []
        for observation in steps[0].observation:
            view = decode(observation)
            hand, table = (recolour[cards or [0, 1, 2]].argsort().argsort() for cards in (view.hand, view.table))
            twins.append([*(3 * hand[:, None] + table).ravel(), 9, 10, 11])
        plain, recoloured = (champion.probabilities(step.observation, step.action_mask) for step in steps)
        np.testing.assert_allclose(plain, np.take_along_axis(recoloured, np.array(twins), axis=1), atol=1e-4)
        actions = champion.act(steps[0].observation, steps[0].action_mask)
        steps = [batches[0].step(actions, rows), batches[1].step(np.array(twins)[np.arange(len(rows)), actions], rows)]
        rows = rows[~steps[0].done]
        steps = [batch.restore(batch.save(rows), rows) for batch in batches]


def test_every_opponent_is_read_with_the_same_weights_and_padding_changes_nothing():
    observations, masks = positions(5, episode="round")
    network, features = (
        FeatureNetwork.of(load_player("champion:1").weights),
        feature_bytes(observations, use_tactics=True),
    )
    start = TACTICS_SIZE + OPPONENTS_AT
    blocks = features[:, start:].reshape(len(features), 4, PER_OPPONENT)
    reordered = np.hstack([features[:, :start], *(blocks[:, index] for index in (0, 3, 1, 2)), 0 * blocks[:, 0]])
    plain, moved = (network(torch.from_numpy(rows), torch.from_numpy(masks)).exp() for rows in (features, reordered))
    torch.testing.assert_close(plain, moved, atol=1e-4, rtol=0)


@pytest.mark.parametrize("seats", [2, 4])
def test_probabilities_do_not_depend_on_the_width_of_the_batch(seats):
    observations, masks = positions(seats, games=50)
    champion = load_player("champion")
    whole = champion.probabilities(observations, masks)
    for part in (slice(0, 1), slice(3, 10), slice(700, 1333)):
        assert (champion.probabilities(observations[part], masks[part]) == whole[part]).all()


def test_the_best_swap_is_found_as_by_trying_all():
    generator = random.Random(0)
    for _ in range(2000):
        cards = generator.sample([card for card in range(32) if card % 8 > 3 or card < 8], 6)
        hand, table = cards[:3], cards[3:]
        best = max(score([*kept, card]) for kept in combinations(hand, 2) for card in table)
        found = max(half_points_with(card_set(hand), card_set(table)), half_points_of_any(card_set(hand))) / 2
        assert found == max(best, score(hand))
        one_by_one = max(half_points_with_card(card_set(hand), 1 << card) for card in table)
        assert max(one_by_one / 2, score(hand)) == found


def test_without_evidence_the_odds_count_every_hand_once():
    observations, _ = position(["7C 9S KH", "8C 8S 9H"], "AD TC 7D", 1, ["keep"])
    unseen, odds = decode(observations[0]).unseen, beliefs.empty_cdf()
    beliefs.weigh_hands(observations[0], 1, card_set(unseen), odds)
    # Three of a kind is the one thing that it overlooks without a known pair.
    scores = np.array([score(hand) % 30.5 for hand in combinations(unseen, 3) if score(hand) != 31])
    for points in (17, 21, 28):
        assert beliefs.prob_to_reach(odds, 0, 0, 2 * points) == pytest.approx((scores >= points).mean(), abs=1e-5)


def test_the_odds_follow_the_cards_that_a_seat_takes():
    observations, _ = position(["7C 9S KC", "8C 8S 9H"], "AH TC 7D", 0, ["keep", "swap 8S AH"])
    odds = beliefs.empty_cdf()
    beliefs.weigh_hands(observations[0], 1, card_set(decode(observations[0]).unseen), odds)
    assert beliefs.prob_of_suit(odds, 2) > 0.7
    assert beliefs.prob_of_suit(odds, 1) < 0.01
    offers = [card_set(card_ids(table)) for table in ("KH 7C 7S", "KD 7C 7S")]
    assert beliefs.prob_to_reach(odds, offers[0], 0, 62) > 0.3 > beliefs.prob_to_reach(odds, offers[1], 0, 62)


@pytest.fixture
def checkpoint(tmp_path):
    path = tmp_path / "small.safetensors"
    save_network(path, FeatureNetwork(NetworkShape(width=4, action_width=4, opponent_width=4)).weights(), {})
    return path


def test_loading_leaves_the_global_generator_alone(checkpoint):
    before = torch.get_rng_state()
    assert FeatureNetwork.of(load_player(checkpoint).weights).shape.width == 4
    assert (torch.get_rng_state() == before).all()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"network": {"width": 10**9}}, "width must be"),
        ({"network": {"width": 5}}, "have shape"),
        ({"network": {"colour": 1}}, "damaged"),
        ({"features": 99}, "feature set 99"),
        ({"format": 2}, "format version 2"),
        ({"kind": "training state"}, "not a checkpoint"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_refused_by_name(checkpoint, change, words):
    with safetensors.safe_open(checkpoint, "np") as file:
        header = json.loads(file.metadata()["schwimmen"])
    safetensors.numpy.save_file(
        load_player(checkpoint).weights.arrays, checkpoint, {"schwimmen": json.dumps(header | change)}
    )
    with pytest.raises(InputError, match=rf"small\.safetensors.*{words}"):
        load_player(checkpoint)


def test_a_transposed_array_is_written_as_it_reads(checkpoint):
    write_tensors(checkpoint, "checkpoint", {}, {"weight": np.arange(6, dtype=np.float32).reshape(2, 3).T})
    assert read_tensors(checkpoint, "checkpoint")[1]["weight"].tolist() == [[0, 3], [1, 4], [2, 5]]


def test_foreign_and_nan_weights_are_refused(checkpoint):
    safetensors.numpy.save_file({"weight": np.zeros(3, np.float32)}, checkpoint)
    with pytest.raises(InputError, match="no Schwimmen checkpoint"):
        load_player(checkpoint)
    write_tensors(checkpoint, "checkpoint", {}, {"weight": np.full(3, np.nan, np.float32)})
    with pytest.raises(InputError, match="finite"):
        load_player(checkpoint)


def test_a_mangled_checkpoint_loads_or_is_refused_in_words(checkpoint):
    whole, generator, refused = checkpoint.read_bytes(), random.Random(0), 0
    for trial in range(400):
        data = bytearray(whole[: generator.randrange(len(whole))] if trial % 4 == 0 else whole)
        for _ in range(generator.randint(1, 3) if data else 0):
            data[generator.randrange(min(len(data), 1000))] = generator.choice(b'0129"{}[],:-eFI\x00\xff')
        checkpoint.write_bytes(data)
        try:
            load_player(checkpoint)
        except InputError as error:
            assert "small.safetensors" in str(error)
            refused += 1
    assert refused > 300
