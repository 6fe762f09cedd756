"""Heads-up self-play: the other seat is played by the learner's policy as it stands, with a memory if it has one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_agents.benchmark.policy_player import PolicyPlayer, RecurrentPolicyPlayer
from schwimmen_agents.training.vec_env import SchwimmenVecEnv
from schwimmen_env.arrays import Floats
from schwimmen_env.batch import BatchEnv
from schwimmen_env.players import SamplingPlayer
from schwimmen_env.step import Step


class SelfPlayEnv(SchwimmenVecEnv):
    """Has its opponent once `mirror` is called: an algorithm needs its environment before it has a policy."""

    def __init__(self, num_envs: int, rules: str, episode: str, features: bool, seed: int) -> None:
        super().__init__(num_envs, 2, rules, episode, opponent="random", features=features, seed=seed)
        self._watched = _WatchedBatch(num_envs, rules, episode, seed)
        self._seat.batch = self._watched

    def mirror(self, player: PolicyPlayer) -> None:
        recurrent = isinstance(player, RecurrentPolicyPlayer)
        self.opponent = _Remembering(player, self._watched) if recurrent else player  # type: ignore[arg-type]


class _WatchedBatch(BatchEnv):
    """An opponent is not told which games it is asked about, nor which have begun anew. This notes both."""

    def __init__(self, num_games: int, rules: str, episode: str, seed: int) -> None:
        super().__init__(num_games, 2, rules, episode, illegal="pass", seed=seed, threads=1)
        self.asked = np.arange(0)
        self.begun = np.ones(num_games, bool)

    def draws(self, games: ArrayLike | None = None) -> Floats:
        self.asked = self._rows(games)  # the draws for a decision are taken just before it is asked for
        return super().draws(games)

    def reset(self, seed: int | None = None, **options: Any) -> Step:
        step = super().reset(seed, **options)
        self.begun[self._rows(options.get("games"))] = True
        return step

    def step(self, actions: ArrayLike, games: ArrayLike | None = None) -> Step:
        step = super().step(actions, games)
        self.begun[self._rows(games)[step.done]] = True
        return step


class _Remembering(SamplingPlayer):
    """Carries a recurrent player's memory of each game of one batch."""

    def __init__(self, player: RecurrentPolicyPlayer, batch: _WatchedBatch) -> None:
        super().__init__(0)
        self.name = player.name
        self._player, self._batch = player, batch
        self._memory = player.initial_memory(batch.num_games).copy()

    def probabilities(self, observations: ArrayLike, action_masks: ArrayLike) -> Floats:
        games, begun = self._batch.asked, self._batch.begun
        self._memory[begun] = self._player.initial_memory(int(begun.sum()))
        begun[:] = False
        asked = np.asarray(observations), np.asarray(action_masks), self._memory[games]
        probabilities, self._memory[games] = self._player.probabilities_with_memory(*asked)
        return probabilities
