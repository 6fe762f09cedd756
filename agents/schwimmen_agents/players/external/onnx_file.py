"""An ONNX file as a player. It holds a graph of standard operators, so none of its author's code runs."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from schwimmen_agents.players.external.models import INPUTS, OUTPUTS, Model
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError, missing_library, one_of
from schwimmen_env.features.kinds import FEATURES, PLAIN, kind_of_size
from schwimmen_env.support.arrays import Array

MAX_FILE_BYTES = 1 << 30
_INPUT_NAMES = ("observation", "action_mask", "memory")
_TYPES = {"float": np.float32, "double": np.float64, "bool": np.bool_, "int8": np.int8, "int64": np.int64}


def onnx_model(path: Path) -> Model:
    session = _session(path)
    inputs = {given.name: given for given in session.get_inputs()}
    if len(inputs) == 1:
        inputs = {"observation": session.get_inputs()[0]}  # whatever it is called
    outputs = {given.name: given for given in session.get_outputs()}
    if "observation" not in inputs or inputs.keys() - set(_INPUT_NAMES):
        raise InputError(f"its inputs must be observation, and at will action_mask and memory, not {', '.join(inputs)}")
    if (output := next((name for name in OUTPUTS if name in outputs), None)) is None:
        raise InputError(
            f"an output must be named {' or '.join(OUTPUTS)}, to say what it is; it has {', '.join(outputs)}"
        )
    notes = session.get_modelmeta().custom_metadata_map
    observation, seats = _observation(inputs["observation"], notes.get("observation"))
    for given in (outputs[output], inputs.get("action_mask")):
        if given is not None and isinstance(width := _width(given, NUM_ACTIONS), int) and width != NUM_ACTIONS:
            raise InputError(f"{given.name} must have shape (B, {NUM_ACTIONS}), not {_shape(given)}")
    memory_size = _width(inputs["memory"], "M") if "memory" in inputs else 0
    if "memory" in inputs and not (isinstance(memory_size, int) and "next_memory" in outputs):
        raise InputError("the input memory needs a fixed shape (B, M), and an output next_memory of the same")
    types = {name: _type(given, observation) for name, given in inputs.items()}

    def forward(*arrays: Array) -> tuple[Array, Array]:
        named = dict(zip(_INPUT_NAMES, arrays, strict=True))
        feed = {given.name: named[name].astype(types[name], copy=False) for name, given in inputs.items()}
        scores, *remembered = session.run([output, "next_memory"] if memory_size else [output], feed)
        memory = remembered[0] if remembered else named["memory"]
        for name, found, width in ((output, scores, NUM_ACTIONS), ("next_memory", memory, memory_size)):
            if found.shape != (len(arrays[0]), width):
                raise InputError(f"{name} must have shape (B, {width}), not {found.shape} for B = {len(arrays[0])}")
        return scores, memory

    is_masked = one_of("value of illegal", notes.get("illegal", "mask"), ("mask", "pass")) == "mask"
    games = [dict(game) for game in json.loads(notes.get("trained_on", "[]"))]
    return Model(forward, observation, seats, output, is_masked, memory_size, games)


def _session(path: Path) -> Any:
    if find_spec("onnxruntime") is None:
        raise InputError(missing_library("ONNX Runtime", "onnx"))
    import onnxruntime

    if not path.is_file():
        raise InputError("there is no such file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4  # errors reach the user as exceptions
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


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
            f"or {sizes[1]} for features; not {_shape(given)}"
        )
    return found[0].name, found[1]


def _width(given: Any, wanted: object) -> Any:
    if len(given.shape) != 2 or isinstance(given.shape[0], int):
        raise InputError(f"{given.name} must have shape (B, {wanted}) with a dynamic batch size B, not {_shape(given)}")
    return given.shape[1]


def _shape(given: Any) -> str:
    return f"({', '.join(str(size) if isinstance(size, int) else 'any' for size in given.shape)})"


def _type(given: Any, observation: str) -> Any:
    kind = _TYPES.get(given.type.removeprefix("tensor(").removesuffix(")"))
    loses_fractions = kind not in (np.float32, np.float64) and given.name != "action_mask"
    is_whole = given.name != "memory" and kind is not np.bool_ and not observation.startswith(FEATURES.name)
    if kind is None or (loses_fractions and not is_whole):
        raise InputError(f"{given.name} must be float32, not {given.type}")
    return kind
