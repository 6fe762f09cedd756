"""An ONNX file as a player. It holds a graph of standard operators, so none of its author's code runs."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from schwimmen_agents.players.external.models import INPUTS, OUTPUTS, Model, are_probabilities
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.errors import InputError, missing_library, one_of
from schwimmen_env.features.kinds import FEATURES, PLAIN, kind_of_size
from schwimmen_env.support.arrays import Array
from schwimmen_env.support.files import read_bytes

MAX_FILE_BYTES = 1 << 30
_INPUT_NAMES = ("observation", "action_mask", "memory")
_TRIAL_GAMES = 64


def onnx_model(path: Path) -> Model:
    """The network in the file, after a trial on some first decisions."""
    forward = _OnnxForward(path)
    inputs, notes = forward.inputs, forward.session.get_modelmeta().custom_metadata_map
    observation, seats = _observation(inputs["observation"], notes.get("observation"))
    memory_size = _width(inputs["memory"], "M") if "memory" in inputs else 0
    if "memory" in inputs and not (isinstance(memory_size, int) and "next_memory" in forward.outputs):
        raise InputError("the input memory needs a fixed shape (B, M), and an output next_memory of the same")
    is_masked = one_of("value of illegal", notes.get("illegal", "mask"), ("mask", "pass")) == "mask"
    games = [dict(game) for game in json.loads(notes.get("trained_on", "[]"))]
    model = Model(forward, observation, seats, forward.output, is_masked, memory_size, games)
    step = BatchEnv(_TRIAL_GAMES, seats or 2, seed=0).reset()
    trial = model.outputs(step.observation, step.action_mask, np.zeros((_TRIAL_GAMES, memory_size), np.float32))[0]
    if model.output == "logits" and are_probabilities(trial):
        raise InputError("its output logits holds probabilities, which a softmax would flatten: name it probabilities")
    return model


class _OnnxForward:
    """Runs the graph. A session cannot be pickled, so this keeps the file's content to start a new one from."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        if find_spec("onnxruntime") is None:
            raise InputError(missing_library("ONNX Runtime", "onnx"))
        import onnxruntime

        self._path, self._content = path.absolute(), content or read_bytes(path, MAX_FILE_BYTES)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4  # errors reach the user as exceptions
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(path.parent))
        self.session = onnxruntime.InferenceSession(content or str(path), options, providers=["CPUExecutionProvider"])
        given = self.session.get_inputs()
        self.inputs = {"observation": given[0]} if len(given) == 1 else {it.name: it for it in given}
        self.outputs = [it.name for it in self.session.get_outputs()]
        self.output = next((name for name in OUTPUTS if name in self.outputs), "")
        if "observation" not in self.inputs or self.inputs.keys() - set(_INPUT_NAMES):
            raise InputError(f"its inputs must be observation, and perhaps action_mask and memory: {[*self.inputs]}")
        if not self.output:
            raise InputError(f"an output must be named {' or '.join(OUTPUTS)}, to say what it is: {self.outputs}")
        for tensor in given:
            if tensor.type != "tensor(float)":
                raise InputError(f"{tensor.name} must be float32, not {tensor.type}")

    def __reduce__(self) -> tuple[type, tuple[Path, bytes]]:
        return _OnnxForward, (self._path, self._content)

    def __call__(self, *arrays: Array) -> tuple[Array, Array]:
        named = dict(zip(_INPUT_NAMES, arrays, strict=True))
        feed = {tensor.name: np.asarray(named[name], np.float32) for name, tensor in self.inputs.items()}
        found = dict(zip(self.outputs, self.session.run(self.outputs, feed), strict=True))
        return found[self.output], found["next_memory"] if "memory" in self.inputs else named["memory"]


def _observation(given: Any, declared: str | None) -> tuple[str, int | None]:
    """What it reads, and its table size unless it plays any."""
    width = _width(given, "D")
    found = kind_of_size(width) if isinstance(width, int) else None
    if declared is not None:
        return one_of("observation", declared, INPUTS), found[1] if found else None
    if found is None:
        sizes = [f"{kind.size(2)}, {kind.size(3)}, ... {kind.size(9)}" for kind in (PLAIN, FEATURES)]
        raise InputError(
            f"observation must have shape (B, D), where for 2, 3, ... 9 players D is {sizes[0]} if plain, "
            f"or {sizes[1]} for features; not {width}"
        )
    return found[0].name, found[1]


def _width(given: Any, wanted: str) -> Any:
    if len(given.shape) != 2 or isinstance(given.shape[0], int):
        raise InputError(f"{given.name} must have shape (B, {wanted}) with a dynamic batch size B, not {given.shape}")
    return given.shape[1]
