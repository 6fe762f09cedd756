"""MaskablePPO against the league, one update at a time."""

from concurrent.futures import ThreadPoolExecutor
from copy import copy, deepcopy
from functools import partial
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


class _Actor(MaskablePPO):
    def train(self) -> None:
        """It only plays, so that its `learn` collects a rollout."""


class Learner(BaseLearner):
    """The policy, its optimiser and its league. A copy of the policy, the actor, plays the rollouts."""

    _policy: NetworkPolicy

    def __init__(self, config: TrainConfig, updates: int = 0) -> None:
        super().__init__(config, updates)
        self.league = League(config)
        seed = int(self._generator().integers(2**32))
        self._games = TrainingGames(config, self.league.seating(), seed)
        for name, player in self.league.fixed.items():
            self._games.seat_opponent(name, player)
        env = LeagueEnv(self._games)
        self._actor = _Actor(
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
        self._actor.set_logger(Logger(None, []))
        self._model, self._thread = copy(self._actor), ThreadPoolExecutor(1)
        self._actor.policy = deepcopy(self._model.policy)
        self._policy = cast(NetworkPolicy, self._model.policy)
        self.average = self._policy.network.weights()

    def _learn(self, rate: float, entropy_bonus: float, progress: float) -> dict[str, float]:
        config = self.config
        if config.opponent is None:
            self._seat_league(progress)
        actor, model, seed = self._actor, self._model, int(self._generator().integers(2**32))
        set_random_seed(seed)  # whoever used the global generators meanwhile
        actor.policy.load_state_dict(self._policy.state_dict())
        play = partial(actor.learn, config.n_envs * config.n_steps, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
        if not (config.overlap and actor.num_timesteps):  # else the last update has played this rollout
            play()
        model.rollout_buffer = cast(SeatBuffer, actor.rollout_buffer).handed_over(seed)
        model.lr_schedule, model.ent_coef = ConstantSchedule(rate), entropy_bonus
        playing = self._thread.submit(play) if config.overlap else None
        if len(model.rollout_buffer.returns):  # a first rollout that is shorter than the table may complete no decision
            MaskablePPO.train(model)
        if playing:
            playing.result()
        return model.logger.name_to_value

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
