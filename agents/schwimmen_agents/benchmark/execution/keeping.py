"""A run's policy as a player: live, for scoring, and as a file that is checked to play as the algorithm does."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from schwimmen_agents.benchmark.algorithms.sb3 import StableBaseline
from schwimmen_agents.benchmark.execution.jobs import Job
from schwimmen_agents.nn.card_network import CardNetwork
from schwimmen_agents.players import load_player
from schwimmen_agents.players.exporting import onnx_file
from schwimmen_agents.players.external.actors import Actor, lstm_memory_size
from schwimmen_agents.players.external.mlp import ACTIVATIONS, CardActor, MlpActor, policy_file
from schwimmen_agents.players.external.models import Model, ModelPlayer, model_player, policy_player
from schwimmen_agents.players.external.onnx_file import MAX_FILE_BYTES
from schwimmen_agents.players.external.sb3_live import PolicyActor
from schwimmen_agents.players.trained_on import game_of
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.errors import InputError
from schwimmen_env.features.kinds import FEATURES, PLAIN, PLAIN_FLOAT32, ObservationKind
from schwimmen_env.players import Player
from schwimmen_env.players.checked import CheckedPlayer, SeatedPlayer
from schwimmen_env.players.protocol import as_numpy
from schwimmen_env.support.files import as_path, read_bytes

_ACTORS = "a PyTorch module, an ONNX file, or the arrays of a multilayer perceptron"
_GAMES, _STEPS = 128, 6
_NEAR_TIES = 0.005  # the share of decisions at which rounding may tip a Q-network's choice


class _ModuleActor(Actor):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, observation: Tensor, action_mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        return self.module(observation), memory


def input_kind(job: Job, as_floats: bool) -> ObservationKind:
    """What an algorithm reads. One that plays a single seat gets plain observations as int8."""
    return FEATURES if job.conditions.inputs == "features" else PLAIN_FLOAT32 if as_floats else PLAIN


def live_player(job: Job, algorithm: Any, deterministic: bool = False) -> ModelPlayer:
    """A view of the algorithm's policy as it stands at each call. An illegal action is a pass, as in training."""
    if not isinstance(algorithm, StableBaseline):
        kind = input_kind(job, as_floats=getattr(algorithm, "plays_every_seat", False))
        return policy_player(algorithm, job.algorithm, kind.name, deterministic)
    policy = algorithm.model.policy  # not `load_player(model)`, which would follow a subclass's exploring `predict`
    output, lstm = "logits" if hasattr(policy, "get_distribution") else "q_values", getattr(policy, "lstm_actor", None)
    is_masked, inputs = isinstance(policy, MaskableActorCriticPolicy), input_kind(job, as_floats=True).name
    model = Model(PolicyActor(policy, None).answer, inputs, None, output, is_masked, lstm_memory_size(lstm))
    return model_player(model, job.algorithm, 0, deterministic)


def player_file(job: Job, algorithm: Any) -> tuple[str, bytes]:
    """Its suffix and content. An InputError says why there is none."""
    live, actor = live_player(job, algorithm), getattr(algorithm, "actor", None)
    if actor is None:
        raise InputError(f"it has no attribute `actor`, which would be {_ACTORS}")
    if isinstance(actor, bytes | str | PathLike):
        suffix, data = ".onnx", actor if isinstance(actor, bytes) else read_bytes(as_path(actor), MAX_FILE_BYTES)
    else:
        suffix, data = _network_file(job, algorithm, actor, live)
    with TemporaryDirectory() as folder:
        (file := Path(folder, "actor" + suffix)).write_bytes(data)
        try:
            stored = load_player(file)
        except InputError as error:
            raise InputError(str(error).replace(str(file), file.name)) from None
        if not _play_alike(job, live, stored):
            raise InputError(f"its {suffix} file would play otherwise than its `probabilities`")
    return suffix, data


def _network_file(job: Job, algorithm: Any, network: Any, live: ModelPlayer) -> tuple[str, bytes]:
    kind, seats = input_kind(job, as_floats=True), job.task.num_players
    own = replace(live.model, observation=kind.name, num_players=seats, trained_on=[game_of(job.task.options)])
    # A user's `actor` does not say what its outputs mean, so each meaning is tried.
    guesses = product(("logits", "q_values"), (True, False))
    meanings = [(own.output, own.is_masked)] if isinstance(algorithm, StableBaseline) else guesses
    inputs = kind.size(seats)
    actors = _actors(algorithm, network, inputs) if isinstance(network, nn.Module) else _array_actors(network, inputs)
    for actor, (output, is_masked) in product(actors, meanings):
        model = replace(own, forward=actor.answer, output=output, is_masked=is_masked, initial_memory=None)
        if _play_alike(job, live, model_player(model, job.algorithm, 0, deterministic=False)):
            if isinstance(actor, MlpActor | CardActor):
                return ".safetensors", policy_file(actor, model)
            return ".onnx", onnx_file(model)
    raise InputError(f"its `actor` is not {_ACTORS} whose logits or Q-values give its `probabilities`")


def _actors(algorithm: Any, module: nn.Module, inputs: int) -> Iterator[Actor]:
    """A module as the card network in it, as a chain of linear layers if they fit each other, and then as it is."""
    yield from (CardActor(it) for it in module.modules() if isinstance(it, CardNetwork))
    policy = algorithm.model.policy if isinstance(algorithm, StableBaseline) else None
    layers = [(it.weight, it.bias) for it in module.modules() if isinstance(it, nn.Linear) and it.bias is not None]
    activation = next((name for it in module.modules() if (name := type(it).__name__) in ACTIVATIONS), "ReLU")
    with suppress(InputError):
        yield MlpActor(inputs, getattr(policy, "lstm_actor", None), layers, activation)
    yield _ModuleActor(module) if policy is None else PolicyActor(policy, None)


def _array_actors(tree: Any, inputs: int) -> Iterator[Actor]:
    """Arrays as a chain of linear layers. They do not tell their activation, or which axis takes the inputs."""
    arrays = list(_arrays_in(tree))
    matrices, biases = ([it for it in arrays if it.ndim == axes] for axes in (2, 1))
    for weights, activation in product(([it.T for it in matrices], matrices), ACTIVATIONS):
        offsets = biases or [torch.zeros(len(it)) for it in weights]
        with suppress(InputError):
            yield MlpActor(inputs, None, list(zip(weights, offsets, strict=False)), activation)


def _arrays_in(tree: Any) -> Iterator[Tensor]:
    if isinstance(tree, Mapping | list | tuple):
        for branch in tree.values() if isinstance(tree, Mapping) else tree:
            yield from _arrays_in(branch)
    elif hasattr(tree, "__array__"):
        yield torch.tensor(as_numpy(tree).astype(np.float32))


def _play_alike(job: Job, *players: Player) -> bool:
    task, games, differences = job.task, np.arange(_GAMES), []
    batch = BatchEnv(_GAMES, task.num_players, task.rules, task.episode, seed=0)
    seated, step = [SeatedPlayer(CheckedPlayer(player), _GAMES) for player in players], batch.reset()
    for _ in range(_STEPS):
        first, second = (it.choose(games, step.observation, step.action_mask, batch.draws()) for it in seated)
        differences.append(abs(first.distribution() - second.distribution()).max(axis=1))
        step = batch.step(first.actions)
    return bool(np.mean(np.concatenate(differences) > 1e-4) <= _NEAR_TIES)
