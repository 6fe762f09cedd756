"""Self-play for any Stable-Baselines3 algorithm, as a callback."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecNormalize

from schwimmen_agents.players import PlayerLike, load_player
from schwimmen_agents.settings import Count, Share, validated
from schwimmen_env.errors import InputError
from schwimmen_env.players import Player


class SelfPlay(BaseCallback):
    """Makes the opponents of `model.learn(..., callback=SelfPlay())` the model and its earlier selves.

    Before a rollout, once `every` steps have passed, it copies the model with its VecNormalize and seats the opponents
    anew. A share `latest` of the tables meets that copy, and the others one of up to `pool_size` earlier ones. Fixed
    `others`, such as `["greedy"]`, first take `others_share` of the tables. The last opponents stay when `learn` ends.
    """

    def __init__(
        self,
        every: int = 16_384,
        latest: float = 0.7,
        pool_size: int = 12,
        others: Sequence[PlayerLike] = (),
        others_share: float = 0.2,
    ) -> None:
        super().__init__()
        self.every, self.pool_size = validated(Count, every, "every"), validated(Count, pool_size, "pool_size")
        self.latest = validated(Share, latest, "latest")
        self.others = [load_player(player) for player in validated(list, others, "others")]
        self.others_share = validated(Share, others_share, "others_share") if others else 0.0
        self.pool: list[Player] = []
        """The earlier selves."""

    def _on_training_start(self) -> None:
        if not self.training_env.has_attr("opponent"):
            raise InputError("SelfPlay needs SingleSeat, Schwimmen-v0 or SchwimmenVecEnv: this env has no opponent")
        self._generator = np.random.default_rng(np.random.randint(2**31))  # which the model's seed has set
        self._due = 0

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps < self._due:
            return
        self._due, generator = self.model.num_timesteps + self.every, self._generator
        current = _as_it_is_now(self.model)
        players = [current, self.pool[generator.integers(len(self.pool))] if self.pool else current, *self.others]
        shares = [(1 - self.others_share) * share for share in (self.latest, 1 - self.latest)]
        shares += [self.others_share / len(self.others) for _ in self.others]
        seated = generator.choice(len(players), self.training_env.num_envs, p=shares)
        for index in np.unique(seated):
            tables = np.flatnonzero(seated == index).tolist()
            # SB3's `set_attr` would stop at the outermost wrapper.
            self.training_env.env_method("set_wrapper_attr", "opponent", players[index], indices=tables)
        if len(self.pool) >= self.pool_size:  # losing a random member keeps some old ones and many recent
            del self.pool[generator.integers(len(self.pool))]
        self.pool.append(current)

    def _on_step(self) -> bool:
        return True


def _as_it_is_now(model: BaseAlgorithm) -> Player:
    twin, policy = copy.copy(model), model.policy
    # The latest action distribution hangs in a gradient's graph, which cannot be copied.
    left_out = policy.optimizer, getattr(getattr(policy, "action_dist", None), "distribution", None)
    twin.policy = copy.deepcopy(policy, dict.fromkeys(map(id, left_out))).cpu()
    normaliser = model.get_vec_normalize_env()
    return load_player(twin, vec_normalize=None if normaliser is None else _Statistics(normaliser))


class _Statistics(VecNormalize):
    """A copy without an environment. SB3's own cannot be pickled again, on its way to a subprocess."""

    def __init__(self, source: VecNormalize) -> None:
        self.__setstate__(copy.deepcopy(source.__getstate__()))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "venv"}
