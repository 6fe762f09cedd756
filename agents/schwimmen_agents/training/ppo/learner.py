"""MaskablePPO against the league, one update at a time."""

from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from schwimmen_agents.nn.checkpoints import network_from, set_weights, weights_of
from schwimmen_agents.nn.growth import grown_weights
from schwimmen_agents.nn.network import Network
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


class Diverged(InputError):
    """The weights are no longer numbers."""


class _Algorithm(MaskablePPO):
    def _update_info_buffer(self, infos: list[dict[str, Any]], dones: Array | None = None) -> None:
        """Skips SB3's loop over every game's info: the arena does our scoring."""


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
            n_steps=config.rollout,
            batch_size=config.minibatch,
            n_epochs=config.epochs,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            rollout_buffer_class=SeatBuffer,
            rollout_buffer_kwargs={"env": self._env},
            policy_kwargs={"config": config},
            seed=seed,
            device=_checked_device(config.device),
        )
        self._model.set_logger(Logger(None, []))
        assert isinstance(self._model.policy, NetworkPolicy)
        self._policy = self._model.policy
        self._average = weights_of(self._policy.network)

    @property
    def steps(self) -> int:
        """The learner's decisions so far."""
        return self.updates * self.config.games * self.config.rollout

    def start_from(self, network: Network) -> None:
        """Take over a network's weights. The critic starts afresh."""
        self._average = grown_weights(network, self._policy.network)
        set_weights(self._policy.network, self._average)

    def player_network(self) -> Network:
        """A frozen copy of what checkpoints hold."""
        return network_from(self.config.network, self._average)

    def update(self, progress: float) -> dict[str, float]:
        """One rollout and its gradient steps, at `progress` from 0 to 1 of the schedules. Returns PPO's statistics."""
        config = self.config
        if config.opponent is None:
            self._seat_league(progress)
        self._model.lr_schedule = ConstantSchedule(_between(config.learning_rate, config.final_learning_rate, progress))
        self._model.ent_coef = _between(config.entropy, config.final_entropy, progress)
        self._model.learn(config.games * config.rollout, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
        if not all(parameter.isfinite().all() for parameter in self._policy.parameters()):
            raise Diverged(f"the weights became NaN or infinite after {self.steps:,} steps: try a lower learning_rate")
        self.updates += 1
        # Early on the average forgets faster, so that it does not hold on to the random start.
        kept = np.float32(min(config.averaging, self.updates / (self.updates + 10)))
        for name, weights in weights_of(self._policy.network).items():
            self._average[name] = kept * self._average[name] + (1 - kept) * weights
        return {**self._model.logger.name_to_value, "train/entropy_bonus": self._model.ent_coef}

    def _seat_league(self, progress: float) -> None:
        config, generator = self.config, self._generator()
        current = self._current_network()
        if self.updates % config.pool_every == 0 or not self.league.selves:
            self.league.add_self(current, generator)
        if config.exploiter_every and self.updates and self.updates % config.exploiter_every == 0:
            self.league.add_exploiter(self._train_exploiter(current, progress))
        self._env.seat_opponent(SELF, NeuralPlayer(current))
        self._env.seat_opponent(POOL, self.league.draw(generator))

    def _train_exploiter(self, target: Network, progress: float) -> Network:
        """A copy of this learner that plays only the frozen `target`, in the game where the run is scored."""
        config = self.config.changed(opponent="random", tables=(), entropy=self.config.final_entropy)
        exploiter = Learner(config, self.updates + 1)
        exploiter._env.seat_opponent("random", NeuralPlayer(target))
        exploiter.restore(self.state())
        for _ in range(config.exploiter_updates):
            exploiter.update(progress)
        return exploiter._current_network()

    def _current_network(self) -> Network:
        return network_from(self.config.network, weights_of(self._policy.network))

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, self.updates])

    def state(self) -> Tensors:
        """All that a resumed run needs, but for `updates`."""
        groups = {"policy": weights_of(self._policy), "average": self._average}
        for name, parameter in self._policy.named_parameters():
            moments = self._policy.optimizer.state[parameter]
            groups[f"optimiser/{name}"] = {key: value.cpu().numpy().copy() for key, value in moments.items()}
        for kind, networks in (("selves", self.league.selves), ("exploiters", self.league.exploiters)):
            groups |= {f"{kind}/{index:03}": weights_of(network) for index, network in enumerate(networks)}
        return {f"{group}/{name}": array for group, arrays in groups.items() for name, array in arrays.items()}

    def restore(self, state: Tensors) -> None:
        """Go on from what `state` gave."""
        groups: dict[str, Tensors] = {}
        for key, array in sorted(state.items()):
            group, _, name = key.rpartition("/")
            groups.setdefault(group, {})[name] = array
        set_weights(self._policy, groups.get("policy", {}))
        self._average = weights_of(network_from(self.config.network, groups.get("average", {})))
        for name, parameter in self._policy.named_parameters():
            moments = groups.get(f"optimiser/{name}", {})
            if {key: array.shape for key, array in moments.items()} != moment_shapes(self.config.optimiser, parameter):
                raise InputError(f"the optimiser's state for {name!r} is missing or has another shape")
            self._policy.optimizer.state[parameter] = {
                key: torch.tensor(array, device=parameter.device) for key, array in moments.items()
            }
        for kind, networks in (("selves/", self.league.selves), ("exploiters/", self.league.exploiters)):
            networks[:] = [
                network_from(self.config.network, groups[group]) for group in groups if group.startswith(kind)
            ]


def warm_up() -> None:
    """Compile all that an update needs, so that a fresh install does not spend its budget on that."""
    generator_state = np.random.get_state()
    with torch.random.fork_rng():
        Learner(TrainConfig(games=16, rollout=2)).update(0)
    np.random.set_state(generator_state)


def _between(start: float, end: float, progress: float) -> float:
    return start + (end - start) * min(progress, 1.0)


def _checked_device(device: str) -> str:
    try:
        if device != "auto":
            torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"device {device!r} cannot be used: {str(error).splitlines()[0][:120]}") from None
    return device
