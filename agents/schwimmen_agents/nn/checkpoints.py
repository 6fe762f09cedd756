"""Networks on disk: safetensors files with a JSON header that says what they are."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from schwimmen_agents.nn.weights import NetworkShape, Weights
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.features.layout import FEATURE_SET
from schwimmen_env.support.arrays import Array
from schwimmen_env.support.files import FilePath, as_path, check_format, read_bytes, write_whole

FORMAT_VERSION = 1
MAX_FILE_BYTES = 1 << 30
_KEY, _KIND = "schwimmen", "checkpoint"
POLICY = "policy"
"""The kind of file that holds a benchmark run's player."""
_LENGTH_BYTES = 8


def checkpoint_path(run: FilePath, steps: int) -> Path:
    """Where a run keeps its checkpoint after `steps`."""
    return as_path(run) / "checkpoints" / f"step-{steps:012}.safetensors"


def run_checkpoints(run: FilePath) -> list[Path]:
    """A run's checkpoints, oldest first."""
    found = sorted((as_path(run) / "checkpoints").glob("step-*.safetensors"))
    if not found:
        raise InputError(f"{run} is no run folder, or has no checkpoint yet")
    return found


def checkpoint_steps(path: FilePath) -> int:
    """After how many steps a run wrote this checkpoint."""
    return whole_number(f"the steps in {path}", read_tensors(path, _KIND)[0].get("steps"), 0)


def save_network(path: FilePath, weights: Weights, notes: dict[str, Any]) -> None:
    """Write a checkpoint. `notes` say where it came from."""
    header = {"features": FEATURE_SET, "network": asdict(weights.shape), **notes}
    write_tensors(path, _KIND, header, weights.arrays)


def load_network(path: FilePath) -> Weights:
    """The network in a checkpoint, or in the latest one of a run folder."""
    file = run_checkpoints(path)[-1] if as_path(path).is_dir() else path
    header, weights = read_tensors(file, _KIND)
    if header.get("features") != FEATURE_SET:
        raise InputError(f"{file} reads feature set {header.get('features')!r}, and this release has {FEATURE_SET}")
    try:
        return Weights(NetworkShape.from_settings(header.get("network", ())), weights)
    except InputError as error:
        raise InputError(f"{file} is damaged: {error}") from None


def write_tensors(path: FilePath, kind: str, header: dict[str, Any], tensors: dict[str, Array]) -> None:
    """Write a safetensors file of this `kind`, whole or not at all."""
    write_whole(path, tensors_file(kind, header, tensors))


def tensors_file(kind: str, header: dict[str, Any], tensors: dict[str, Array]) -> bytes:
    """The bytes of a safetensors file whose metadata has `kind`, the format version and `header`."""
    text = json.dumps({"kind": kind, "format": FORMAT_VERSION, **header}, allow_nan=False)
    # safetensors copies an array's memory as it lies, which would scramble a transposed one.
    return safetensors.numpy.save({name: np.asarray(it, order="C") for name, it in tensors.items()}, {_KEY: text})


def is_policy(path: Path) -> bool:
    """Whether a file says that it is of the kind POLICY."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return bool(json.loads(file.metadata()[_KEY])["kind"] == POLICY)
    except (safetensors.SafetensorError, OSError, ValueError, KeyError, TypeError, RecursionError):
        return False


def read_tensors(path: FilePath, kind: str) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the finite float32 tensors of a file of this `kind`."""
    data = read_bytes(path, MAX_FILE_BYTES)
    try:
        tensors = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
        raise InputError(f"{path} is cut off or is no {kind}: {error}") from None
    try:
        table = json.loads(data[_LENGTH_BYTES : _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES], "little")])
        header = json.loads(table["__metadata__"][_KEY])
        found, version = header["kind"], header["format"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is a safetensors file, but no Schwimmen {kind}") from None
    if found != kind:
        raise InputError(f"{path} is a {found}, not a {kind}")
    check_format(path, version, FORMAT_VERSION)
    for name, tensor in tensors.items():
        if tensor.dtype != np.float32 or not np.isfinite(tensor).all():
            raise InputError(f"{path} is damaged: {name} does not hold finite float32 numbers")
    return header, tensors
