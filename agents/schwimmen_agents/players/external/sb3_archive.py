"""Opens an SB3 `.zip` without running anything in it, and checks that it was trained on our observations."""

import base64
import io
import json
import pickletools
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from schwimmen_env.errors import InputError
from schwimmen_env.state.view import observation_highs, table_size

MAX_SETTINGS_BYTES = 1 << 28  # SB3 stores the last observation of every environment there
MAX_WEIGHT_BYTES = 1 << 30

_WRAP_IT = "wrap the model in a class that does the same, and name that as module:Class"


def read_archive(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The readable settings, and the policy's weights."""
    try:
        with zipfile.ZipFile(path) as archive:
            settings = _member(archive, "data", MAX_SETTINGS_BYTES)
            stored_weights = _member(archive, "policy.pth", MAX_WEIGHT_BYTES)
        data = json.loads(settings)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror or error}") from None
    except Exception:  # zipfile and its decompressors have a kind of error each
        raise InputError("it is cut off or damaged, or no zip file") from None
    if not isinstance(data, dict):
        raise InputError("Stable-Baselines3 did not save it: its settings are no JSON object")
    return data, _weights(stored_weights)


def _member(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    if name not in archive.namelist():
        raise InputError(f"Stable-Baselines3 did not save it: it holds no {name!r}")
    if (size := archive.getinfo(name).file_size) > limit:
        raise InputError(f"its {name!r} is larger than the limit of {limit:,} bytes")
    with archive.open(name) as member:
        return member.read(size + 1)


def _weights(stored: bytes) -> dict[str, Tensor]:
    too_large = InputError(f"its weights are larger than the limit of {MAX_WEIGHT_BYTES:,} bytes")
    try:
        with zipfile.ZipFile(io.BytesIO(stored)) as inner:
            if sum(member.file_size for member in inner.infolist()) > MAX_WEIGHT_BYTES:
                raise too_large
        with warnings.catch_warnings(action="ignore"):
            weights = torch.load(io.BytesIO(stored), map_location="cpu", weights_only=True)
    except InputError:
        raise
    except Exception:  # PyTorch's message advises to unpickle the file after all
        weights = None
    if not isinstance(weights, dict) or not all(isinstance(tensor, Tensor) for tensor in weights.values()):
        raise InputError("its 'policy.pth' is damaged, or holds more than plain weights")
    if 4 * sum(tensor.numel() for tensor in weights.values()) > MAX_WEIGHT_BYTES:
        raise too_large
    return {str(name): tensor.detach() for name, tensor in weights.items()}


def check_observations(space: dict[str, Any], last_observations: dict[str, Any], inputs: int) -> None:
    """Refuse a policy that saw other numbers than the game gives. It would play on, badly, and get a wrong score."""
    try:
        highs = observation_highs(table_size(inputs))
    except InputError:
        raise InputError(f"it takes observations of size {inputs}, which no table of Schwimmen has") from None
    given = [float(number) for number in re.findall(r"-?(?:inf|\d+\.?\d*(?:e[+-]?\d+)?)", str(space.get("high")))]
    is_abridged = "..." in str(space.get("high"))  # by NumPy's print options
    if space.get("_shape") != [inputs] or not (is_abridged or given == highs.tolist()):
        raise InputError(f"its observation space is not Schwimmen's. If a wrapper changed the observations, {_WRAP_IT}")
    # VecNormalize leaves the space as it is, and its statistics are in another file. But its observations are floats.
    if space.get("dtype") == "int8" and _holds_floats(last_observations):
        raise InputError(f"it was trained on normalised observations (VecNormalize); {_WRAP_IT}")


def _holds_floats(pickled_array: dict[str, Any]) -> bool:
    """Looks for the name of a float type among the pickle's instructions, which are listed and never run."""
    try:
        instructions = pickletools.genops(base64.b64decode(pickled_array[":serialized:"]))
        return any(argument in ("f4", "f8") for _, argument, _ in instructions)
    except (KeyError, TypeError, ValueError):
        return False
