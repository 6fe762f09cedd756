"""A run's state on its way, without pickle: the attributes that its algorithm lists in `state`, as safetensors."""

import json
from collections.abc import Mapping
from operator import attrgetter
from typing import Any

import numpy as np
import safetensors.numpy
import torch

from schwimmen_env.support.arrays import Array

_HEADER = "header"


def checkpoint(algorithm: Any, header: dict[str, Any]) -> bytes:
    """Each attribute may be an array, a tensor, a number, a list or dict of those, or have a `state_dict`."""
    arrays: dict[str, Array] = {}

    def packed(value: Any) -> Any:
        if (is_tensor := torch.is_tensor(value)) or isinstance(value, np.ndarray):
            array = value.numpy(force=True) if isinstance(value, torch.Tensor) else value
            arrays[key := str(len(arrays))] = np.asarray(array, order="C")
            return {"tensor" if is_tensor else "array": key}
        if isinstance(value, Mapping):
            return {"dict": [packed(pair) for pair in value.items()]}
        if isinstance(value, list | tuple):
            return {"list" if isinstance(value, list) else "tuple": list(map(packed, value))}
        return {"plain": value.item() if isinstance(value, np.generic) else value}

    values = {name: attrgetter(name)(algorithm) for name in algorithm.state}
    state = {name: packed(it.state_dict() if hasattr(it, "state_dict") else it) for name, it in values.items()}
    text = json.dumps({**header, "state": state}).encode()
    return safetensors.numpy.save({**arrays, _HEADER: np.frombuffer(text, np.uint8)})


def read_checkpoint(data: bytes) -> dict[str, Any]:
    """The header, with the attributes under `state`."""
    arrays = safetensors.numpy.load(data)

    def unpacked(packed: dict[str, Any]) -> Any:
        ((kind, value),) = packed.items()
        if kind in ("tensor", "array"):
            return torch.tensor(arrays[value]) if kind == "tensor" else arrays[value].copy()
        return value if kind == "plain" else {"dict": dict, "list": list, "tuple": tuple}[kind](map(unpacked, value))

    header = dict(json.loads(arrays[_HEADER].tobytes()))
    return header | {"state": {name: unpacked(packed) for name, packed in header["state"].items()}}


def restore(algorithm: Any, state: dict[str, Any]) -> None:
    """Put the attributes into an algorithm that was built anew."""
    for name in algorithm.state:
        path, _, last = name.rpartition(".")
        owner = attrgetter(path)(algorithm) if path else algorithm
        fresh: Any = getattr(owner, last, None)
        if hasattr(fresh, "load_state_dict"):
            fresh.load_state_dict(state[name])
        else:
            setattr(owner, last, state[name].to(fresh.device) if torch.is_tensor(fresh) else state[name])
