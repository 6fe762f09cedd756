"""A batch as seat 0 lives it: the opponents move inside, and rewards are carried to its next decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.envs.step import Showdowns, Step
from schwimmen_env.errors import InputError
from schwimmen_env.features.kinds import ObservationKind
from schwimmen_env.players import Player
from schwimmen_env.players.checked import CheckedPlayer, SeatedPlayer
from schwimmen_env.players.opponents import as_opponent
from schwimmen_env.players.protocol import player_name
from schwimmen_env.render import checked_render_mode
from schwimmen_env.support.arrays import Array, Bytes, Flags, Floats, Ints

MAX_REDEALS = 1000


@dataclass(frozen=True)
class SeatStep:
    """Seat 0's next decision in each game, and what happened since its last."""

    observation: Array
    action_mask: Bytes
    reward: Floats
    terminated: Flags
    """Its episode ended. The observation is from the next one, unless the batch does not restart."""
    illegal: Flags
    """Its action was illegal and played as a pass."""
    redeals: Ints
    """New episodes that were thrown away because they ended before its first decision."""
    round_over: Flags
    """A round of the episode that it acted in has ended."""
    showdowns: Showdowns
    """The latest such round, for each true entry of `round_over`."""

    def final_observations(self) -> Array:
        """Its last observation of each episode that ended, for each true entry of `terminated`."""
        return self.showdowns.observe(0)[self.terminated[self.round_over]]


class SeatBatch:
    """Seat 0 of every game in `batch`, against `opponent` in all other seats, which sees plain observations.

    Throwing away episodes without a decision biases the mean return: score players with the arena, not with this.
    """

    def __init__(self, batch: BatchEnv, opponent: Any = "greedy", restart: bool = True) -> None:
        self.batch = batch
        self._begun = np.ones(batch.num_games, bool)
        self.opponent = opponent
        self._restart = restart
        self._all = np.arange(batch.num_games)
        self._carried = np.zeros(batch.num_games)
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

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_opponent" in state:  # pickled by the first release
            self.opponent = vars(self).pop("_opponent")
            if (memory := vars(self).pop("_memory")) is not None:
                self._others[0]._memory = memory.reshape(-1, *memory.shape[2:])

    def _seated(self, opponent: Any) -> SeatedPlayer:
        return SeatedPlayer(CheckedPlayer(as_opponent(opponent)), self.batch.num_games * (self.batch.num_players - 1))

    def reset(self, seed: int | None = None, games: Ints | None = None, **deals: Any) -> SeatStep:
        """Begin an episode in every game, or in each of `games`. Takes what `BatchEnv.reset` takes."""
        if games is not None:
            self._require_seat_zero()
        step = self.batch.reset(seed, games=games, **deals)
        games = self._all if games is None else np.asarray(games)
        self._carried[games], self._begun[games] = 0, True
        return self._play_on(step, games, acted=False)

    def step(self, actions: ArrayLike, games: Ints | None = None) -> SeatStep:
        """Play seat 0's action in each game, or in each of `games`, then the others' until it is to move again."""
        self._require_seat_zero()
        step = self.batch.step_plainly(actions, games)
        return self._play_on(step, self._all if games is None else games, acted=True)

    def _require_seat_zero(self) -> None:
        if self._others_to_move:
            raise InputError("the last call broke off during the opponents' moves: call reset() for all games")

    def _play_on(self, step: Step, games: Ints, acted: bool) -> SeatStep:
        """`rows` counts within `games`: it has the row of the answer for each row of `step`."""
        self._others_to_move = True
        size = len(games)
        observations, masks, illegal = step.plain_observation, step.action_mask, step.illegal
        reward = self._carried[games]
        self._carried[games] = 0
        terminated, round_over, redeals = np.zeros(size, bool), np.zeros(size, bool), np.zeros(size, np.int64)
        rows = self._all[:size]
        while True:
            if len(step.showdowns):
                at = np.flatnonzero(step.round_over)
                shown, gains, ended = rows[at], step.rewards[at, 0], step.terminated[at, 0]
                # After its episode has ended, what follows belongs to one in which it has not acted yet.
                own = ~terminated[shown] & acted
                reward[shown[own]] += gains[own]
                self._carried[games[shown[~own]]] += gains[~own]
                self._carried[games[shown[ended]]] = 0
                self._begun[games[shown[ended]]] = True
                round_over[shown[own]] = True
                self._showdowns[shown[own]] = step.showdowns.games[own]
                terminated[shown[own & ended]] = True
                redeals[shown[~own & ended]] += 1
                if redeals.max() > MAX_REDEALS:
                    raise too_many_redeals(self.opponent)
                left = ended & ~step.done[at] & (self._restart | ~own)
                self._leave_matches(step, at[left], games[shown[left]])
            arrived = (step.seat == 0) | (terminated[rows] & (not self._restart))
            if step.plain_observation is not observations:
                observations[rows[arrived]] = step.plain_observation[arrived]
                masks[rows[arrived]] = step.action_mask[arrived]
            if arrived.all():
                self._others_to_move = False
                kind = self.batch.observation_kind
                showdowns = Showdowns(self._showdowns[:size][round_over], kind)
                observed = kind.convert(observations, self.batch.threads)
                return SeatStep(observed, masks, reward, terminated, illegal, redeals, round_over, showdowns)
            waiting = np.flatnonzero(~arrived)
            rows = rows[waiting]
            asked = step.plain_observation[waiting], step.action_mask[waiting], step.seat[waiting]
            step = self.batch.step_plainly(self._ask_opponents(*asked, games[rows]), games[rows])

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


class SeatZero:
    """What the two Gymnasium environments share."""

    def _sit_down(self, seat: SeatBatch, render_mode: str | None) -> None:
        self._seat = seat
        self.options = seat.batch.options
        self.render_mode = checked_render_mode(render_mode)

    @property
    def observation_kind(self) -> ObservationKind:
        return self._seat.batch.observation_kind

    @property
    def opponent(self) -> Player:
        """Who plays the other seats. It may be replaced at any time, by a player or a player's name."""
        return self._seat.opponent

    @opponent.setter
    def opponent(self, opponent: Any) -> None:
        self._seat.opponent = opponent


def too_many_redeals(opponent: Player) -> InputError:
    """The error for an opponent that never lets seat 0 decide."""
    return InputError(f"seat 0 had no decision in {MAX_REDEALS} episodes in a row against {player_name(opponent)!r}")
