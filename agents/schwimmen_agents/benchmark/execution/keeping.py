"""Turns an algorithm's final policy into a player's file, and proves that the file plays as the algorithm does."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
from torch import Tensor, nn

from schwimmen_agents.benchmark.algorithms.policy_player import as_player
from schwimmen_agents.benchmark.execution.jobs import Job
from schwimmen_agents.players.exporting import onnx_file
from schwimmen_agents.players.external.actors import Actor, lstm_memory_size
from schwimmen_agents.players.external.mlp import ACTIVATIONS, MlpActor, policy_file
from schwimmen_agents.players.external.models import Model, model_player
from schwimmen_agents.players.external.sb3_live import PolicyActor
from schwimmen_agents.players.trained_on import game_of
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.errors import InputError
from schwimmen_env.features.kinds import FEATURES, PLAIN_FLOAT32
from schwimmen_env.players import Player
from schwimmen_env.players.checked import CheckedPlayer, SeatedPlayer

_GAMES, _STEPS = 128, 6
_NEAR_TIES = 0.005  # the share of decisions at which rounding may tip a Q-network's choice


class _ModuleActor(Actor):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, observation: Tensor, action_mask: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        return self.module(observation), memory


def player_file(job: Job, algorithm: Any) -> tuple[str, bytes]:
    """Its suffix and content. An InputError says why there is none."""
    kind = FEATURES if job.conditions.inputs == "features" else PLAIN_FLOAT32
    seats, games = job.task.num_players, [game_of(job.task.options)]
    trained, actors = as_player(job.algorithm, algorithm, job.conditions.inputs), _actors(algorithm, kind.size(seats))
    for actor, output, is_masked in product(actors, ("logits", "q_values"), (True, False)):
        model = Model(actor.answer, kind.name, seats, output, is_masked, lstm_memory_size(_lstm(algorithm)), games)
        if _play_alike(job, trained, model_player(model, job.algorithm, 0, deterministic=False)):
            is_mlp = isinstance(actor, MlpActor)
            return (".safetensors", policy_file(actor, model)) if is_mlp else (".onnx", onnx_file(model))  # type: ignore[arg-type]
    raise InputError("it has no attribute `actor`, a PyTorch module whose logits or Q-values give its probabilities")


def _lstm(algorithm: Any) -> nn.LSTM | None:
    return getattr(getattr(algorithm, "sb3_policy", None), "lstm_actor", None)


def _actors(algorithm: Any, inputs: int) -> Iterator[Actor]:
    module, policy = getattr(algorithm, "actor", None), getattr(algorithm, "sb3_policy", None)
    parts = [part for part in module.modules() if not [*part.children()]] if isinstance(module, nn.Module) else []
    linears = [part for part in parts if isinstance(part, nn.Linear) and part.bias is not None]
    activation = next((name for part in parts if (name := type(part).__name__) in ACTIVATIONS), "ReLU")
    with suppress(InputError):  # the layers are no chain
        yield MlpActor(inputs, _lstm(algorithm), [(part.weight, part.bias) for part in linears], activation)
    if policy is not None:
        yield PolicyActor(policy, None)
    elif isinstance(module, nn.Module):
        yield _ModuleActor(module)


def _play_alike(job: Job, *players: Player) -> bool:
    task, games, differences = job.task, np.arange(_GAMES), []
    batch = BatchEnv(_GAMES, task.num_players, task.rules, task.episode, seed=0)
    seated, step = [SeatedPlayer(CheckedPlayer(player), _GAMES) for player in players], batch.reset()
    for _ in range(_STEPS):
        first, second = (it.choose(games, step.observation, step.action_mask, batch.draws()) for it in seated)
        differences.append(abs(first.distribution() - second.distribution()).max(axis=1))
        step = batch.step(first.actions)
    return bool(np.mean(np.concatenate(differences) > 1e-4) <= _NEAR_TIES)
