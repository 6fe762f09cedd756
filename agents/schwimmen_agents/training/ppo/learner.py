"""MaskablePPO against the league, one update at a time."""

from typing import cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule, set_random_seed

from schwimmen_agents.nn.growth import grown_weights
from schwimmen_agents.nn.network import set_weights, weights_of
from schwimmen_agents.nn.weights import Weights, require_shapes
from schwimmen_agents.players.neural import NeuralPlayer
from schwimmen_agents.training.config import TrainConfig
from schwimmen_agents.training.envs.league_env import LeagueEnv
from schwimmen_agents.training.league import POOL, SELF, League
from schwimmen_agents.training.ppo.buffer import SeatBuffer
from schwimmen_agents.training.ppo.optimisers import moment_shapes
from schwimmen_agents.training.ppo.policy import NetworkPolicy
from schwimmen_env.errors import InputError
from schwimmen_env.support.arrays import Array

Tensors = dict[str, Array]


class _Algorithm(MaskablePPO):
    def train(self) -> None:
        if len(self.rollout_buffer.returns):  # a first rollout that is shorter than the table may complete no decision
            super().train()


class Learner:
    """The policy, its optimiser, its league and its moving average."""

    def __init__(self, config: TrainConfig, updates: int = 0) -> None:
        self.config = config
        self.updates = updates
        self.league = League(config)
        # A resumed run deals new games rather than the first ones again.
        seed = int(self._generator().integers(2**32))
        self._env = LeagueEnv(config, self.league.seating(), seed)
        for name, player in self.league.fixed.items():
            self._env.seat_opponent(name, player)
        self._model = _Algorithm(
            NetworkPolicy,
            self._env,
            n_steps=config.n_steps,
            batch_size=config.batch_size,
            n_epochs=config.n_epochs,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            normalize_advantage=False,  # the buffer does that, for each table and opponent
            rollout_buffer_class=SeatBuffer,
            rollout_buffer_kwargs={"env": self._env},
            policy_kwargs={"config": config},
            seed=seed,
            device=_checked_device(config.device),
        )
        self._model.set_logger(Logger(None, []))
        self._policy = cast(NetworkPolicy, self._model.policy)
        self.average = self._policy.network.weights()
        """What checkpoints hold."""

    @property
    def steps(self) -> int:
        """The learner's decisions so far."""
        return self.updates * self.config.n_envs * self.config.n_steps

    def start_from(self, weights: Weights) -> None:
        """Take over a trained network. The critic starts afresh."""
        self.average = grown_weights(weights, self.average)
        set_weights(self._policy.network, self.average.arrays)

    def update(self, progress: float) -> dict[str, float]:
        """One rollout and its gradient steps, at `progress` from 0 to 1 of the schedules. Returns PPO's statistics."""
        config = self.config
        if config.opponent is None:
            self._seat_league(progress)
        set_random_seed(int(self._generator().integers(2**32)))  # whoever used the global generators meanwhile
        self._model.lr_schedule = ConstantSchedule(_between(config.learning_rate, config.final_learning_rate, progress))
        self._model.ent_coef = _between(config.ent_coef, config.final_ent_coef, progress)
        self._model.learn(config.n_envs * config.n_steps, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
        if not all(parameter.isfinite().all() for parameter in self._policy.parameters()):
            raise InputError("the weights became NaN: try a lower learning_rate. The last checkpoint stays as it was")
        self.updates += 1
        # Early on the average forgets faster, so that it does not hold on to the random start.
        kept = np.float32(min(config.averaging, self.updates / (self.updates + 10)))
        for name, weights in weights_of(self._policy.network).items():
            self.average.arrays[name] = kept * self.average.arrays[name] + (1 - kept) * weights
        return {**self._model.logger.name_to_value, "train/entropy_bonus": self._model.ent_coef}

    def _seat_league(self, progress: float) -> None:
        config, generator = self.config, self._generator()
        current = self._policy.network.weights()
        if self.updates % config.pool_every == 0 or not self.league.selves:
            self.league.add_self(current, generator)
        if config.exploiter_every and self.updates and self.updates % config.exploiter_every == 0:
            self.league.add_exploiter(self._train_exploiter(current, progress))
        self._env.seat_opponent(SELF, NeuralPlayer(current))
        self._env.seat_opponent(POOL, self.league.draw(generator))

    def _train_exploiter(self, target: Weights, progress: float) -> Weights:
        """A copy of this learner that plays only `target`, in the game where the run is scored."""
        config = self.config.changed(opponent="random", tables=(), ent_coef=self.config.final_ent_coef)
        exploiter = Learner(config, self.updates + 1)
        exploiter._env.seat_opponent("random", NeuralPlayer(target))
        exploiter.restore(self.state())
        for _ in range(config.exploiter_updates):
            exploiter.update(progress)
        return exploiter._policy.network.weights()

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, self.updates])

    def state(self) -> Tensors:
        """All that a resumed run needs, but for `updates`."""
        groups = {"policy": weights_of(self._policy), "average": self.average.arrays}
        for name, parameter in self._policy.named_parameters():
            moments = self._policy.optimizer.state[parameter]
            groups[f"optimiser/{name}"] = {key: value.cpu().numpy().copy() for key, value in moments.items()}
        for kind, networks in (("selves", self.league.selves), ("exploiters", self.league.exploiters)):
            groups |= {f"{kind}/{index:03}": network.arrays for index, network in enumerate(networks)}
        return {f"{group}/{name}": array for group, arrays in groups.items() for name, array in arrays.items()}

    def restore(self, state: Tensors) -> None:
        """Go on from what `state` gave."""
        groups: dict[str, Tensors] = {}
        for key, array in sorted(state.items()):
            group, _, name = key.rpartition("/")
            groups.setdefault(group, {})[name] = array
        set_weights(self._policy, groups.get("policy", {}))
        self.average = Weights(self.config.network, groups.get("average", {}))
        for name, parameter in self._policy.named_parameters():
            if moments := groups.get(f"optimiser/{name}", {}):  # there are none before the first gradient step
                require_shapes(moments, moment_shapes(self.config.optimiser, parameter))
            self._policy.optimizer.state[parameter] = {
                key: torch.tensor(array, device=parameter.device) for key, array in moments.items()
            }
        for kind, networks in (("selves/", self.league.selves), ("exploiters/", self.league.exploiters)):
            networks[:] = [Weights(self.config.network, groups[group]) for group in groups if group.startswith(kind)]


def warm_up() -> None:
    """Compile all that an update needs, so that a fresh install does not spend its budget on that."""
    Learner(TrainConfig(n_envs=16, n_steps=4)).update(0)


def _between(start: float, end: float, progress: float) -> float:
    return start + (end - start) * progress


def _checked_device(device: str) -> str:
    try:
        if device != "auto":
            torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"device {device!r} cannot be used: {str(error).splitlines()[0][:120]}") from None
    return device
