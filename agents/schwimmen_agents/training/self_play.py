"""Self-play for any Stable-Baselines3 algorithm, as a callback."""

import copy
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

from schwimmen_agents.players import PlayerLike, load_player
from schwimmen_agents.settings import Count, Share, validated
from schwimmen_env.errors import InputError
from schwimmen_env.players import Player


class SelfPlay(BaseCallback):
    """Makes the opponents of `model.learn(..., callback=SelfPlay())` the model and its earlier selves.

    Before a rollout, once `every` steps have passed, it copies the model with its VecNormalize and seats the opponents
    anew. A share `latest` of the tables meets that copy, and the others one of up to `pool_size` earlier ones. Fixed
    `others`, such as `["greedy"]`, first take `others_share` of the tables. The last opponents stay when `learn` ends.
    Inside an event callback, such as `EveryNTimesteps`, it does so at each event, whatever `every` is.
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

    def _init_callback(self) -> None:
        if not self.training_env.has_attr("opponent"):
            raise InputError("SelfPlay needs SingleSeat, Schwimmen-v0 or SchwimmenVecEnv: this env has no opponent")
        self._generator = np.random.default_rng(np.random.randint(2**31))  # which the model's seed has set
        self._due, self._hears_of_rollouts = 0, False

    def _on_training_start(self) -> None:
        if self.locals.get("async_eval") is not None:
            raise InputError("SelfPlay cannot reach the environments of async_eval: let ARS learn without it")
        self._seat_opponents()

    def _on_rollout_start(self) -> None:
        self._hears_of_rollouts = True
        if self.model.num_timesteps >= self._due:
            self._seat_opponents()

    def _on_step(self) -> bool:
        if not self._hears_of_rollouts:  # an event callback passes on only its events, as steps
            self._seat_opponents()
        return True

    def _seat_opponents(self) -> None:
        self._due, generator, env = self.model.num_timesteps + self.every, self._generator, self.training_env
        current = _as_it_is_now(self.model)
        players = [current, self.pool[generator.integers(len(self.pool))] if self.pool else current, *self.others]
        shares = [(1 - self.others_share) * share for share in (self.latest, 1 - self.latest)]
        shares += [self.others_share / len(self.others) for _ in self.others]
        seated = generator.choice(len(players), env.num_envs, p=shares)
        for index in np.unique(seated):
            tables = np.flatnonzero(seated == index).tolist()
            player = _ByValue(players[index]) if isinstance(env.unwrapped, SubprocVecEnv) else players[index]
            # SB3's `set_attr` would stop at the outermost wrapper.
            env.env_method("set_wrapper_attr", "opponent", player, indices=tables)
        if len(self.pool) >= self.pool_size:  # losing a random member keeps some old ones and many recent
            del self.pool[generator.integers(len(self.pool))]
        self.pool.append(current)


class _ByValue:
    """Arrives in a subprocess as a copy of the player. PyTorch would share each tensor, at a file descriptor apiece."""

    def __init__(self, player: Player) -> None:
        self._pickled = pickle.dumps(player)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (self._pickled,)


def _as_it_is_now(model: BaseAlgorithm) -> Player:
    twin, policy = copy.copy(model), model.policy
    # The latest action distribution hangs in a gradient's graph, which cannot be copied.
    left_out = getattr(policy, "optimizer", None), getattr(getattr(policy, "action_dist", None), "distribution", None)
    twin.policy = copy.deepcopy(policy, dict.fromkeys(map(id, left_out))).cpu()
    normaliser = model.get_vec_normalize_env()
    return load_player(twin, vec_normalize=None if normaliser is None else _Statistics(normaliser))


class _Statistics(VecNormalize):
    """A copy without an environment. SB3's own cannot be pickled again, on its way to a subprocess."""

    def __init__(self, source: VecNormalize) -> None:
        self.__setstate__(copy.deepcopy(source.__getstate__()))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "venv"}
