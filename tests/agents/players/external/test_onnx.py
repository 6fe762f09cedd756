"""ONNX files from anywhere, and from `schwimmen export`."""

import json
import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from positions import positions
from schwimmen_agents import evaluate, export, load_player
from schwimmen_agents.cli import main
from schwimmen_agents.nn.network import FeatureNetwork
from schwimmen_agents.nn.weights import NetworkShape
from schwimmen_agents.players.neural import NeuralPlayer
from schwimmen_agents.players.trained_on import OtherGameWarning
from schwimmen_env import PASS, InputError
from schwimmen_env.features.rows import features

RUN = Path(__file__).parents[3] / "fixtures/release-1/run"


def linear(folder, inputs=448, outputs=12, output="logits", batch="B", last="Identity", **notes):
    weights = np.random.default_rng(0).normal(size=(inputs, outputs)).astype(np.float32) / 10
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["": 17]> net (float[{batch}, {inputs}] x)'
        f"=> (float[{batch}, {outputs}] {output}) {{ z = MatMul(x, weights) {output} = {last}(z) }}"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    onnx.helper.set_model_props(model, notes)
    onnx.save(model, folder / "net.onnx")
    return folder / "net.onnx", weights


@pytest.mark.parametrize("inputs", [256, 448])
def test_logits_are_sampled_among_the_legal_actions(inputs, tmp_path):
    (file, weights), (rows, masks) = linear(tmp_path, inputs), positions(2, "standard", games=20, steps=8)
    odds = np.exp((rows if inputs == 256 else features(rows)) @ weights) * masks
    assert np.allclose(load_player(file).probabilities(rows, masks), odds / odds.sum(axis=1, keepdims=True), atol=1e-5)


def test_q_values_of_a_network_without_masks_pass_where_they_are_illegal(tmp_path):
    file, weights = linear(tmp_path, output="q_values", illegal="pass")
    rows, masks = positions(2, "standard", games=20, steps=8)
    best = (features(rows) @ weights).argmax(axis=1)
    is_legal = masks[np.arange(len(masks)), best] != 0
    player = load_player(file)
    assert not is_legal.all() and (player.act(rows, masks) == np.where(is_legal, best, PASS)).all()
    assert player.illegal_share == pytest.approx(1 - is_legal.mean())


@pytest.mark.parametrize("weights_apart", [False, True])
def test_a_pickled_player_plays_the_same_when_its_file_is_gone(weights_apart, tmp_path):
    file, seen = linear(tmp_path)[0], positions(games=4, steps=2)
    onnx.save(onnx.load(file), file, save_as_external_data=weights_apart)
    player = load_player(file)
    file.unlink()
    assert (pickle.loads(pickle.dumps(player)).probabilities(*seen) == player.probabilities(*seen)).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"inputs": 100},
            r"D is 256, 337, \.\.\. 823 if plain, or 448, 480, \.\.\. 672 for features; not 100",
        ),
        ({"outputs": 11}, r"logits must have shape \(64, 12\) for 64 games, not \(64, 11\)"),
        ({"last": "Softmax"}, "logits holds probabilities"),
        ({"batch": 1}, "dynamic batch size"),
        ({"output": "y"}, "named logits or probabilities or q_values"),
        ({"output": "probabilities"}, "negative or do not sum to 1"),
        ({"inputs": 480}, "--players 3"),
        ({"observation": "features-v9"}, "unknown observation"),
    ],
)
def test_a_file_that_does_not_fit_is_told_what_would(change, cause, tmp_path):
    with pytest.raises(InputError, match=f"player '.*net.onnx'.*{cause}"):
        evaluate(linear(tmp_path, **change)[0], "greedy", games=2)


def test_a_damaged_file_gets_a_short_error(tmp_path, capsys):
    file = linear(tmp_path)[0]
    file.write_bytes(file.read_bytes()[:1000])
    assert main(["eval", str(file)]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1


@pytest.mark.parametrize("source", ["champion", RUN, {"beliefs": False}, {"tactics": True}])
def test_an_exported_network_plays_as_its_source_at_every_table(source, tmp_path):
    if isinstance(source, dict):
        torch.manual_seed(0)
        network = FeatureNetwork(NetworkShape(width=8, **source))
        for weights in network.parameters():
            torch.nn.init.normal_(weights, std=0.3)
        source = NeuralPlayer(network)
    exported = load_player(export(source, tmp_path / "a.onnx"))
    for seats in (2, 3, 9):
        seen = positions(seats, "standard", games=4, steps=80)
        assert np.allclose(exported.probabilities(*seen), load_player(source).probabilities(*seen), atol=1e-4)


def test_a_run_knows_its_game_and_so_does_its_export(tmp_path):
    for player in (RUN, next((RUN / "checkpoints").iterdir()), export(RUN, tmp_path / "a.onnx")):
        with pytest.warns(OtherGameWarning, match=r"--rules french\). Its own is --players 2 --episode round$"):
            evaluate(player, "greedy", rules="french", games=2)


@pytest.mark.parametrize(
    ("player", "out", "cause"), [("greedy", "a.onnx", "cannot be exported"), ("champion", "a", "end in")]
)
def test_what_cannot_be_exported_is_refused(player, out, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        export(player, tmp_path / out)
    assert not list(tmp_path.iterdir())


def test_export_replaces_an_onnx_file_and_no_other(tmp_path, capsys):
    file = linear(tmp_path)[0]
    for _ in range(2):
        assert main(["export", str(RUN), "--out", str(file), "--json"]) == 0
        assert load_player(json.loads(capsys.readouterr().out)["out"]).num_players is None
    file.write_text("my notes")
    with pytest.raises(InputError, match="no ONNX model"):
        export(RUN, file)
    assert file.read_text() == "my notes"
