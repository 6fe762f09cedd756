"""MaskablePPO against the league, one update at a time."""

from typing import cast

from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule, set_random_seed

from schwimmen_agents.nn.weights import Weights
from schwimmen_agents.players.neural import NeuralPlayer
from schwimmen_agents.training.config import TrainConfig
from schwimmen_agents.training.envs.games import TrainingGames
from schwimmen_agents.training.league import POOL, SELF, League
from schwimmen_agents.training.learner import BaseLearner, checked_device
from schwimmen_agents.training.ppo.buffer import SeatBuffer
from schwimmen_agents.training.ppo.env import LeagueEnv
from schwimmen_agents.training.ppo.policy import NetworkPolicy


class _Algorithm(MaskablePPO):
    def train(self) -> None:
        if len(self.rollout_buffer.returns):  # a first rollout that is shorter than the table may complete no decision
            super().train()


class Learner(BaseLearner):
    """The policy, its optimiser and its league."""

    _policy: NetworkPolicy

    def __init__(self, config: TrainConfig, updates: int = 0) -> None:
        super().__init__(config, updates)
        self.league = League(config)
        seed = int(self._generator().integers(2**32))
        self._games = TrainingGames(config, self.league.seating(), seed)
        for name, player in self.league.fixed.items():
            self._games.seat_opponent(name, player)
        env = LeagueEnv(self._games)
        self._model = _Algorithm(
            NetworkPolicy,
            env,
            n_steps=config.n_steps,
            batch_size=config.batch_size,
            n_epochs=config.n_epochs,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            normalize_advantage=False,  # the buffer does that, for each table and opponent
            rollout_buffer_class=SeatBuffer,
            rollout_buffer_kwargs={"env": env},
            policy_kwargs={"config": config},
            seed=seed,
            device=checked_device(config.device),
        )
        self._model.set_logger(Logger(None, []))
        self._policy = cast(NetworkPolicy, self._model.policy)
        self.average = self._policy.network.weights()

    def _learn(self, rate: float, entropy_bonus: float, progress: float) -> dict[str, float]:
        config = self.config
        if config.opponent is None:
            self._seat_league(progress)
        set_random_seed(int(self._generator().integers(2**32)))  # whoever used the global generators meanwhile
        self._model.lr_schedule, self._model.ent_coef = ConstantSchedule(rate), entropy_bonus
        self._model.learn(config.n_envs * config.n_steps, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
        return self._model.logger.name_to_value

    def _seat_league(self, progress: float) -> None:
        config, generator = self.config, self._generator()
        current = self._policy.network.weights()
        if self.updates % config.pool_every == 0 or not self.league.selves:
            self.league.add_self(current, generator)
        if config.exploiter_every and self.updates and self.updates % config.exploiter_every == 0:
            self.league.add_exploiter(self._train_exploiter(current, progress))
        self._games.seat_opponent(SELF, NeuralPlayer(current))
        self._games.seat_opponent(POOL, self.league.draw(generator))

    def _train_exploiter(self, target: Weights, progress: float) -> Weights:
        """A copy of this learner that plays only `target`, in the game where the run is scored."""
        config = self.config.changed(opponent="random", tables=(), ent_coef=self.config.final_ent_coef)
        exploiter = Learner(config, self.updates + 1)
        exploiter._games.seat_opponent("random", NeuralPlayer(target))
        exploiter.restore(self.state())
        for _ in range(config.exploiter_updates):
            exploiter.update(progress)
        return exploiter._policy.network.weights()

    def _pools(self) -> dict[str, list[Weights]]:
        return {"selves": self.league.selves, "exploiters": self.league.exploiters}
