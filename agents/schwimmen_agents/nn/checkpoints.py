"""A network on disk, and where a run folder keeps them."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import nn

from schwimmen_agents.nn.network import Network, NetworkShape
from schwimmen_agents.nn.tensor_files import read_tensors, write_tensors
from schwimmen_env.errors import InputError
from schwimmen_env.features.layout import FEATURE_SET
from schwimmen_env.support.arrays import Array
from schwimmen_env.support.files import FilePath, as_path

_KIND = "checkpoint"


def checkpoint_path(run: FilePath, steps: int) -> Path:
    """Where a run keeps its checkpoint after `steps`."""
    return as_path(run) / "checkpoints" / f"step-{steps:012}.safetensors"


def run_checkpoints(run: FilePath) -> list[Path]:
    """A run's checkpoints, oldest first."""
    found = sorted((as_path(run) / "checkpoints").glob("step-*.safetensors"))
    if not found:
        raise InputError(f"{run} is no run folder, or has no checkpoint yet")
    return found


def weights_of(module: nn.Module) -> dict[str, Array]:
    """A copy of a module's weights."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def set_weights(module: nn.Module, weights: dict[str, Array]) -> None:
    """Load weights, if they are exactly the module's."""
    expected = {name: tuple(tensor.shape) for name, tensor in module.state_dict().items()}
    for name in sorted(expected.keys() | weights.keys()):
        found = weights[name].shape if name in weights else None
        if found != expected.get(name):
            raise InputError(f"the weights {name!r} have shape {found}, where the network has {expected.get(name)}")
    module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def network_from(shape: NetworkShape, weights: dict[str, Array]) -> Network:
    """A frozen network on the CPU. Building it leaves PyTorch's global generator as it was."""
    with torch.random.fork_rng(devices=[]):
        network = Network(shape)
    set_weights(network, weights)
    return network.requires_grad_(False)


def save_network(path: FilePath, network: Network, notes: dict[str, Any]) -> None:
    """Write a checkpoint. `notes` say where it came from."""
    header = {"features": FEATURE_SET, "network": asdict(network.shape), **notes}
    write_tensors(path, _KIND, header, weights_of(network))


def load_network(path: FilePath) -> Network:
    """The network in a checkpoint, or in the latest one of a run folder."""
    file = run_checkpoints(path)[-1] if as_path(path).is_dir() else path
    header, weights = read_tensors(file, _KIND)
    if header.get("features") != FEATURE_SET:
        raise InputError(f"{file} reads feature set {header.get('features')!r}, and this release has {FEATURE_SET}")
    try:
        return network_from(NetworkShape(**header["network"]), weights)
    except (InputError, KeyError, TypeError) as error:
        raise InputError(f"{file} is damaged: {error}") from None
