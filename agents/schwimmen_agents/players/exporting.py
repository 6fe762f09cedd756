"""Writes a trained player as one ONNX file."""

import io
import json
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from schwimmen_agents.nn.network import FeatureNetwork, plain_logits
from schwimmen_agents.players.external.actors import Actor
from schwimmen_agents.players.external.models import INPUTS, TACTICAL, WITH_CARDS, WITHOUT_BELIEFS, Model, ModelPlayer
from schwimmen_agents.players.loading import PlayerLike, label, load_player, player_files
from schwimmen_agents.players.neural import NeuralPlayer
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.errors import InputError, missing_library
from schwimmen_env.features.kinds import FEATURES
from schwimmen_env.features.layout import SCALE
from schwimmen_env.support.files import FilePath, as_path, check_kind, check_outputs, write_whole

_OPSET = 17
_ONNX_BEGINNING = rb"\x08[\x01-\x7f][\x12\x1a\x22\x28\x32\x3a]"  # the field ir_version, and the tag of the next


def export(player: PlayerLike, out: FilePath) -> Path:
    """Write the champion, a run, a checkpoint or an SB3 model to `out`, an `.onnx` file that plays as it does."""
    if as_path(out).suffix.lower() != ".onnx":
        raise InputError(f"the file's name must end in .onnx, by which it is known as a player, and {out} does not")
    check_outputs([out], player_files(label(player)))
    check_kind(out, "ONNX model", _ONNX_BEGINNING)
    model = _model_of(load_player(player))
    if model is None:
        raise InputError(
            f"player {label(player)!r} cannot be exported: that takes the champion, a run, a checkpoint, "
            "or an SB3 model with SB3's own predict"
        )
    write_whole(out, onnx_file(model))
    return as_path(out)


def onnx_file(model: Model) -> bytes:
    """The content of a file that plays as `model`, whose `forward` is an Actor's `answer`."""
    if find_spec("onnx") is None:
        raise InputError(missing_library("ONNX", "onnx"))
    import onnx

    graph = onnx.load_from_string(_traced(model))
    notes = {"observation": model.observation, "illegal": "mask" if model.is_masked else "pass"}
    onnx.helper.set_model_props(graph, notes | {"trained_on": json.dumps(model.trained_on)})
    return bytes(graph.SerializeToString())


def _model_of(player: Any) -> Model | None:
    if isinstance(player, NeuralPlayer):
        shape = player.weights.shape
        reads = TACTICAL if shape.tactics else FEATURES.name if shape.beliefs else WITHOUT_BELIEFS
        reads = WITH_CARDS if shape.cards else reads
        actor = _NetworkActor(FeatureNetwork.of(player.weights))
        return Model(actor.answer, reads, None, "logits", is_masked=True, trained_on=player.trained_on)
    has_actor = isinstance(player, ModelPlayer) and isinstance(getattr(player.model.forward, "__self__", None), Actor)
    return player.model if has_actor else None


class _NetworkActor(Actor):
    def __init__(self, network: FeatureNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, observation: Tensor, action_mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        rows, network = torch.round(observation * SCALE), self.network
        steering = network.steer(network.summarise(rows))
        return plain_logits(rows, action_mask, network.action.weight, steering), memory


class _WithoutMemory(nn.Module):
    def __init__(self, actor: Actor) -> None:
        super().__init__()
        self.actor = actor

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        outputs: Tensor = self.actor(observation, action_mask, action_mask)[0]
        return outputs


def _traced(model: Model) -> bytes:
    actor: Actor = model.forward.__self__  # type: ignore[attr-defined]
    step = BatchEnv(3, model.num_players or 2, seed=0).reset()
    examples = {
        "observation": INPUTS[model.observation](step.observation),
        "action_mask": step.action_mask.astype(np.float32),
        **({"memory": np.zeros((3, model.memory_size), np.float32)} if model.memory_size else {}),
    }
    outputs = [model.output, "next_memory"] if model.memory_size else [model.output]
    axes = {name: {0: "B"} for name in (*examples, *outputs)}
    if model.num_players is None:
        axes["observation"][1] = "D"
    stream: Any = io.BytesIO()
    # The tracing exporter follows the Python branches in SB3's policies, which torch.export refuses.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            (actor if model.memory_size else _WithoutMemory(actor)).eval(),
            actor.on_device(*examples.values()),
            stream,
            input_names=list(examples),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=_OPSET,
            dynamo=False,
        )
    return bytes(stream.getvalue())
