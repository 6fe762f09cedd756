"""What the algorithms of a run share: the schedules, the moving average, and the state to resume from."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch

from schwimmen_agents.nn.growth import grown_weights
from schwimmen_agents.nn.network import set_weights, weights_of
from schwimmen_agents.nn.weights import Weights, require_shapes
from schwimmen_agents.training.config import TrainConfig
from schwimmen_agents.training.optimisers import moment_shapes
from schwimmen_env.errors import InputError
from schwimmen_env.support.arrays import Array

Tensors = dict[str, Array]


class BaseLearner(ABC):
    """Learns one update at a time."""

    _policy: Any
    """A module with the `network`, the critic and their `optimizer`."""
    average: Weights
    """What checkpoints hold."""

    def __init__(self, config: TrainConfig, updates: int) -> None:
        self.config = config
        self.updates = updates

    @property
    def steps(self) -> int:
        """The learner's decisions so far."""
        return self.updates * self.config.n_envs * self.config.n_steps

    def start_from(self, weights: Weights) -> None:
        """Take over a trained network. The critic starts afresh."""
        self.average = grown_weights(weights, self.average)
        set_weights(self._policy.network, self.average.arrays)

    def update(self, progress: float) -> dict[str, float]:
        """One rollout and its gradient steps, at `progress` from 0 to 1 of the schedules. Returns their statistics."""
        config = self.config
        rate = config.learning_rate + (config.final_learning_rate - config.learning_rate) * progress
        entropy_bonus = config.ent_coef + (config.final_ent_coef - config.ent_coef) * progress
        statistics = self._learn(rate, entropy_bonus, progress)
        if not all(parameter.isfinite().all() for parameter in self._policy.parameters()):
            raise InputError("the weights became NaN: try a lower learning_rate. The last checkpoint stays as it was")
        self.updates += 1
        # Early on the average forgets faster, so that it does not hold on to the random start.
        kept = np.float32(min(config.averaging, self.updates / (self.updates + 10)))
        for name, weights in weights_of(self._policy.network).items():
            self.average.arrays[name] = kept * self.average.arrays[name] + (1 - kept) * weights
        return {**statistics, "train/entropy_bonus": entropy_bonus}

    @abstractmethod
    def _learn(self, rate: float, entropy_bonus: float, progress: float) -> dict[str, float]: ...

    def _generator(self) -> np.random.Generator:
        """A resumed run deals new games rather than the first ones again."""
        return np.random.default_rng([self.config.seed, self.updates])

    def _pools(self) -> dict[str, list[Weights]]:
        """Further networks that belong to the state."""
        return {}

    def state(self) -> Tensors:
        """All that a resumed run needs, but for `updates`."""
        groups = {"policy": weights_of(self._policy), "average": self.average.arrays}
        for name, parameter in self._policy.named_parameters():
            moments = self._policy.optimizer.state[parameter]
            groups[f"optimiser/{name}"] = {key: value.cpu().numpy().copy() for key, value in moments.items()}
        for kind, networks in self._pools().items():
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
        for kind, networks in self._pools().items():
            stored = (arrays for group, arrays in groups.items() if group.startswith(f"{kind}/"))
            networks[:] = [Weights(self.config.network, arrays) for arrays in stored]


def checked_device(device: str) -> str:
    """The device's name, if PyTorch can compute there."""
    try:
        if device != "auto":
            torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"device {device!r} cannot be used: {str(error).splitlines()[0][:120]}") from None
    return device
