"""A batch from seat 0's view: the opponents move inside, and rewards are carried to its next decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.envs.batch import BatchEnv, checked_integers
from schwimmen_env.envs.spaces import ONLY_PASS
from schwimmen_env.envs.step import Showdowns, Step
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.single import try_action
from schwimmen_env.players import Player
from schwimmen_env.players.checked import CheckedPlayer, SeatedPlayer
from schwimmen_env.players.opponents import as_opponent
from schwimmen_env.render import checked_render_mode
from schwimmen_env.support.arrays import Array, Bytes, Flags, Floats, Ints

_NO_MOVE = -1


@dataclass(frozen=True)
class SeatStep:
    """Seat 0's next decision in each game, and what happened since its last."""

    observation: Array
    action_mask: Bytes
    reward: Floats
    terminated: Flags
    """Its episode ended. The observation is from the next one."""
    illegal: Flags
    """Its action was illegal and played as a pass."""
    round_over: Flags
    """A round of the episode that it acted in has ended."""
    showdowns: Showdowns
    """The latest such round, for each true entry of `round_over`."""

    def final_observations(self) -> Array:
        """Its last observation of each episode that ended, for each true entry of `terminated`."""
        return self.showdowns.observe(0)[self.terminated[self.round_over]]


class SeatBatch:
    """Seat 0 of every game in `batch`, against `opponent` in all other seats, which sees plain observations.

    An episode can be over before seat 0 has had a decision. Dropping it would bias the mean return, so its last move
    is taken back and postponed: seat 0 is shown the showdown, with a mask that allows only PASS, and the next step
    plays that move in place of seat 0's action.
    """

    def __init__(self, batch: BatchEnv, opponent: Any = "greedy") -> None:
        self.batch = batch
        self.opponent = opponent
        self.drops_episodes = False
        """Drop those episodes instead. For the trainer and the benchmark's `-v1` tasks, which log no returns."""
        self._all = np.arange(batch.num_games)
        self._begun = np.ones(batch.num_games, bool)
        self._carried = np.zeros(batch.num_games)
        self._postponed = np.full(batch.num_games, _NO_MOVE)
        self._showdowns = np.zeros((batch.num_games, len(batch.options.blank_game())), np.int64)
        self._others_to_move = False

    @property
    def opponent(self) -> Player:
        """Who plays the other seats. If it has a memory, each of them has its own, fresh in each episode."""
        player: Player = self._others[0].player.player
        return player

    @opponent.setter
    def opponent(self, opponent: Any) -> None:
        self._others, self._chosen = [self._seated(opponent)], np.zeros(self.batch.num_games, np.int64)

    @property
    def opponents(self) -> tuple[Player, ...]:
        """Each game's opponent, for a batch in which they differ. `opponent` is then the first game's."""
        return tuple(self._others[index].player.player for index in self._chosen)

    @opponents.setter
    def opponents(self, opponents: Sequence[Any]) -> None:
        if len(opponents) != self.batch.num_games:
            raise InputError(f"expected an opponent for each of the {self.batch.num_games} games, not {len(opponents)}")
        keys = [opponent if isinstance(opponent, str) else id(opponent) for opponent in opponents]
        distinct = dict(zip(keys, opponents, strict=True))
        indices = {key: index for index, key in enumerate(distinct)}
        self._others, self._chosen = list(map(self._seated, distinct.values())), np.array([indices[k] for k in keys])

    def _seated(self, opponent: Any) -> SeatedPlayer:
        return SeatedPlayer(CheckedPlayer(as_opponent(opponent)), self.batch.num_games * (self.batch.num_players - 1))

    def reset(self, seed: int | None = None, games: Ints | None = None, **deals: Any) -> SeatStep:
        """Begin an episode in every game, or in each of `games`. Takes what `BatchEnv.reset` takes."""
        if games is not None:
            self._require_seat_zero()
        step = self.batch.reset(seed, games=games, **deals)
        games = self._all if games is None else np.asarray(games)
        self._carried[games], self._begun[games], self._postponed[games] = 0, True, _NO_MOVE
        return self._play_on(step, games, acted=False)

    def step(self, actions: ArrayLike, games: Ints | None = None) -> SeatStep:
        """Play seat 0's action in each game, or in each of `games`, then the others' until it is to move again."""
        self._require_seat_zero()
        rows = self._all if games is None else games
        if ((postponed := self._postponed[rows]) != _NO_MOVE).any():
            given = checked_integers("actions", actions, len(rows), NUM_ACTIONS - 1)
            actions = np.where(postponed == _NO_MOVE, given, postponed)
        step = self.batch.step_plainly(actions, games)
        self._postponed[rows] = _NO_MOVE
        return self._play_on(step, rows, acted=True)

    def games(self) -> Ints:
        """The kernel's array of each game, as far as seat 0 has been shown it."""
        games = self.batch.save()
        for game in np.flatnonzero(self._postponed != _NO_MOVE):
            try_action(games[game], self._postponed[game])
        return games

    def _require_seat_zero(self) -> None:
        if self._others_to_move:
            raise InputError("the last call broke off during the opponents' moves: call reset() for all games")

    def _play_on(self, step: Step, games: Ints, acted: bool) -> SeatStep:
        """Move the opponents, from `step` on, until seat 0 is to move in each of `games`."""
        self._others_to_move = True
        size = len(games)
        observations, masks, illegal = step.plain_observation, step.action_mask, step.illegal
        reward = self._carried[games]
        self._carried[games] = 0
        terminated, round_over = np.zeros(size, bool), np.zeros(size, bool)
        rows = self._all[:size]  # for each row of `step`, its index in `games`
        while True:
            if len(step.showdowns):
                at = np.flatnonzero(step.round_over)
                shown, gains, ended = rows[at], step.rewards[at, 0], step.terminated[at, 0]
                # After its episode has ended, what follows belongs to one in which it has not acted yet.
                own = ~terminated[shown] & acted
                reward[shown[own]] += gains[own]
                is_early = ~own & ~ended
                self._carried[games[shown[is_early]]] += gains[is_early]
                round_over[shown[own]] = True
                self._showdowns[shown[own]] = step.showdowns.games[own]
                terminated[shown[own & ended]] = True
                self._begun[games[shown[ended]]] = True
                restarted = ended & (own | self.drops_episodes)
                self._carried[games[shown[restarted]]] = 0
                left = restarted & ~step.done[at]
                self._leave_matches(step, at[left], games[shown[left]])
            arrived = step.seat == 0
            if step.plain_observation is not observations:
                observations[rows[arrived]] = step.plain_observation[arrived]
                masks[rows[arrived]] = step.action_mask[arrived]
            if arrived.all():
                self._others_to_move = False
                kind = self.batch.observation_kind
                showdowns = Showdowns(self._showdowns[:size][round_over], kind)
                observed = kind.convert(observations, self.batch.threads)
                return SeatStep(observed, masks, reward, terminated, illegal, round_over, showdowns)
            waiting = np.flatnonzero(~arrived)
            rows = rows[waiting]
            asked = step.plain_observation[waiting], step.action_mask[waiting], step.seat[waiting]
            step = self._move(self._ask_opponents(*asked, games[rows]), games[rows], ~terminated[rows] & acted)

    def _move(self, actions: Ints, games: Ints, has_acted: Flags) -> Step:
        """Play the opponents' actions, but postpone those that end an episode in which seat 0 has not acted."""
        if self.drops_episodes or has_acted.all():
            return self.batch.step_plainly(actions, games)
        before = self.batch.save(games)
        step = self.batch.step_plainly(actions, games)
        if (late := step.terminated[:, 0] & ~has_acted).any():
            self.batch.restore(before[late], games[late])
            self._postponed[games[late]] = actions[late]
            step.plain_observation[late] = Showdowns(step.showdowns.games[late[step.round_over]]).observe(0)
            step.action_mask[late], step.seat[late] = ONLY_PASS, 0
        return step

    def _ask_opponents(self, observations: Bytes, masks: Bytes, seats: Ints, games: Ints) -> Ints:
        if len(self._others) == 1:
            return self._ask(self._others[0], observations, masks, seats, games)
        actions, chosen = np.empty(len(games), np.int64), self._chosen[games]
        for index in np.unique(chosen):
            at = chosen == index
            actions[at] = self._ask(self._others[index], observations[at], masks[at], seats[at], games[at])
        return actions

    def _ask(self, opponent: SeatedPlayer, observations: Bytes, masks: Bytes, seats: Ints, games: Ints) -> Ints:
        others = self.batch.num_players - 1
        if opponent.player.has_memory:
            begun = games[self._begun[games]]
            opponent.forget((others * begun[:, None] + np.arange(others)).ravel())
            self._begun[begun] = False
        draws = None if opponent.player.is_deterministic else self.batch.draws(games)
        return opponent.choose(others * games + seats - 1, observations, masks, draws).actions

    def _leave_matches(self, step: Step, at: Ints, games: Ints) -> None:
        """Start anew where seat 0 is out and the others would play on."""
        if len(at):
            fresh = self.batch.reset(games=games)
            step.plain_observation[at] = fresh.plain_observation
            step.action_mask[at], step.seat[at] = fresh.action_mask, fresh.seat


class ManySeats:
    """What Gymnasium's and SB3's vector environments share."""

    def _sit_down(self, seat_batch: SeatBatch, render_mode: str | None) -> None:
        self.seat_batch = seat_batch
        self.options, self.observation_kind = seat_batch.batch.options, seat_batch.batch.observation_kind
        self.render_mode = checked_render_mode(render_mode)

    @property
    def opponent(self) -> Player:
        """Who plays the other seats. It may be replaced at any time, by a player or a player's name."""
        return self.seat_batch.opponent

    @opponent.setter
    def opponent(self, opponent: Any) -> None:
        self.seat_batch.opponent = opponent
