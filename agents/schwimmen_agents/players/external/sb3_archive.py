"""Opens an SB3 `.zip` without running anything in it."""

import base64
import io
import json
import pickletools
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from schwimmen_agents.players.external.sb3_inputs import TrainingInputs
from schwimmen_env.errors import InputError
from schwimmen_env.support.arrays import Array

MAX_SETTINGS_BYTES = 1 << 28  # SB3 stores the last observation of every environment there
MAX_WEIGHT_BYTES = 1 << 30

TRUST_IT = "`schwimmen eval` and `export` load it through SB3 with --trust, which runs code from the file"


def read_archive(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The readable settings, and the policy's weights."""
    try:
        with zipfile.ZipFile(path) as archive:
            data = json.loads(_member(archive, "data", MAX_SETTINGS_BYTES))
            weights = _weights(_member(archive, "policy.pth", MAX_WEIGHT_BYTES))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror or error}") from None
    except Exception:  # each decompressor has its own kind of error, and PyTorch's advises to unpickle after all
        raise InputError("it is cut off or damaged, or holds more than plain weights") from None
    if not isinstance(data, dict):
        raise InputError("Stable-Baselines3 did not save it: its settings are no JSON object")
    return data, weights


def _member(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    if name not in archive.namelist():
        raise InputError(f"Stable-Baselines3 did not save it: it holds no {name!r}")
    _check_size(name, size := archive.getinfo(name).file_size, limit)
    with archive.open(name) as member:
        return member.read(size + 1)


def _weights(stored: bytes) -> dict[str, Tensor]:
    with zipfile.ZipFile(io.BytesIO(stored)) as inner:
        _check_size("policy.pth", sum(member.file_size for member in inner.infolist()), MAX_WEIGHT_BYTES)
    with warnings.catch_warnings(action="ignore"):
        weights = uncompiled(torch.load(io.BytesIO(stored), map_location="cpu", weights_only=True))
    _check_size("policy.pth", 4 * sum(tensor.numel() for tensor in weights.values()), MAX_WEIGHT_BYTES)
    return weights


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"its {name!r} is larger than the limit of {limit:,} bytes")


def uncompiled(weights: Any) -> dict[str, Tensor]:
    """The weights without the prefix that `torch.compile` gives their names."""
    return {str(name).replace("_orig_mod.", ""): tensor.detach() for name, tensor in weights.items()}


def read_inputs(data: dict[str, Any]) -> TrainingInputs:
    """What the settings tell of the observations."""
    space = table(data, "observation_space")
    shape, high = space.get("_shape"), str(space.get("high"))
    if not (isinstance(shape, list) and len(shape) == 1 and isinstance(shape[0], int) and shape[0] > 0):
        raise InputError(f"its observations are no flat array. {TRUST_IT}")
    highs = np.array(re.findall(r"-?(?:inf|\d+\.?\d*(?:e[+-]?\d+)?)", high), np.float64)
    seen = (_pickled_rows(table(data, key), shape[0]) for key in ("_last_obs", "_last_original_obs"))
    is_whole = len(highs) == shape[0]  # NumPy abridges a long array's text
    return TrainingInputs(shape[0], highs if is_whole else None, *seen)


def table(data: dict[str, Any], key: str) -> dict[str, Any]:
    """The JSON object under `key`, or an empty one."""
    return value if isinstance(value := data.get(key), dict) else {}


def _pickled_rows(pickled: dict[str, Any], size: int) -> Array | None:
    """An array's type and bytes, picked out of the pickle's instructions, which are listed and never run."""
    try:
        arguments = [argument for _, argument, _ in pickletools.genops(base64.b64decode(pickled[":serialized:"]))]
        kind = next(argument for argument in arguments if argument in ("i1", "u1", "i4", "i8", "f2", "f4", "f8"))
        content = max((argument for argument in arguments if isinstance(argument, bytes | bytearray)), key=len)
        return np.frombuffer(content, str(kind)).reshape(-1, size)
    except (KeyError, TypeError, ValueError, StopIteration):
        return None
