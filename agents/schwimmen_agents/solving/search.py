"""`search`: guesses the hidden cards, then plays each action out to the showdown on the kernel."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_agents.players.match_equity import round_worths
from schwimmen_agents.solving.determinization import Guess, guess, policy_of
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.api import layout
from schwimmen_env.options import GameOptions, checked_seed
from schwimmen_env.players import Player
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.players.protocol import checked_batch, has_memory, player_name
from schwimmen_env.state.view import decode
from schwimmen_env.support.arrays import Bytes, Flags, Floats, Ints

_POSITIONS_AT_ONCE = 32
_SMALLEST_CHANCE = 1e-4


@dataclass(frozen=True)
class Manner:
    """How hard a search looks, and how far it trusts its model."""

    stages: tuple[tuple[int, int], ...]
    """Heads-up, how many actions each stage keeps, and in how many new worlds it plays them. More seats get fewer."""
    sets_of_cards: int
    """How many sets of hidden cards it weighs, heads-up."""
    doubt: float
    """The share of the others' moves that may be slips rather than the model's choice."""
    worth_per_log_chance: float
    """Before any playout, an action is taken to be worse by this much for each factor e that it is less likely, ..."""
    prior_spread: float
    """... give or take this much. So a noisy playout does not overrule a good policy, and a clear one does."""
    least_chance: float
    """Actions that are less likely than this are not tried."""

    def __post_init__(self) -> None:
        if not 0 < self.doubt <= 1:
            raise InputError(f"doubt must be above 0 and at most 1, not {self.doubt!r}")


WARY = Manner(((4, 40), (2, 100)), 200, 0.15, 0.06, 0.025, 0.003)
"""For opponents who may play otherwise than the model."""
SURE = Manner(((NUM_ACTIONS, 24), (4, 72), (2, 200)), 450, 1e-3, 0.006, 0.04, 0.0)
"""For an attack on the model itself. Only a rough memory of old moves can mislead it."""


class SearchPlayer:
    """A local best response to `model`, who is taken to play every other seat.

    `own` plays its later turns in the playouts, and says which actions are promising; by default that is the model too.
    """

    name = "search"

    def __init__(
        self, model: Player, own: Player | None = None, manner: Manner = WARY, seed: int | None = None
    ) -> None:
        if has_memory(model):
            raise InputError(
                f"the search cannot model {player_name(model)!r}, whose play depends on a memory of its own"
            )
        self.model, self.own, self.manner = model, own or model, manner
        self._generator = np.random.default_rng(checked_seed(seed))

    def act(self, observations: ArrayLike, action_masks: ArrayLike) -> Ints:
        rows, masks = checked_batch(observations, action_masks)
        chances = policy_of(self.own, rows, masks)
        worth_trying = (masks != 0) & (chances >= self.manner.least_chance)
        by_game: dict[GameOptions, list[int]] = {}
        for index in np.flatnonzero(worth_trying.sum(axis=1) > 1).tolist():
            view = decode(rows[index])
            by_game.setdefault(GameOptions(view.num_players, view.rules, view.episode, view.reward), []).append(index)
        prior = self.manner.worth_per_log_chance * np.log(np.maximum(chances, _SMALLEST_CHANCE))
        actions: Ints = chances.argmax(axis=1)
        for options, indices in by_game.items():
            for start in range(0, len(indices), _POSITIONS_AT_ONCE):
                part = indices[start : start + _POSITIONS_AT_ONCE]
                actions[part] = self._choose(options, rows[part], worth_trying[part], prior[part])
        return actions

    def _choose(self, options: GameOptions, observations: Bytes, worth_trying: Flags, prior: Floats) -> Ints:
        manner = self.manner
        in_play = 1 + observations[:, layout.COMMON_SIZE + layout.IN_PLAY :: layout.OPPONENT_SIZE].sum(axis=1).max()
        effort = (2 / in_play) ** 1.3
        sets = max(int(manner.sets_of_cards * effort), 24)
        guesses = [guess(observation, self.model, manner.doubt, sets, self._generator) for observation in observations]
        worth = np.where(worth_trying, prior, -np.inf)
        returns = np.zeros((len(prior), NUM_ACTIONS, 0))
        for most, worlds in manner.stages:
            kept = np.isfinite(worth) & ((-worth).argsort(axis=1, kind="stable").argsort(axis=1) < most)
            played = self._play_out(options, guesses, kept, max(int(worlds * effort), 3))
            returns = np.concatenate([returns, played], axis=2)
            worth = np.where(kept, _posterior(returns, np.where(kept, prior, -np.inf), manner.prior_spread), -np.inf)
        return np.asarray(worth.argmax(axis=1))

    def _play_out(self, options: GameOptions, guesses: list[Guess], kept: Flags, worlds: int) -> Floats:
        """`(positions, 12, worlds)`: the worth of each kept action. A position's actions share worlds and luck."""
        positions, actions = np.nonzero(kept)
        games = np.stack([each.worlds(worlds, self._generator) for each in guesses])[positions]
        batch = BatchEnv(len(positions) * worlds, options.num_players, options.rules, options.episode, options.reward)
        batch.restore(games := games.reshape(batch.num_games, -1))
        rows, moves, worth = np.arange(batch.num_games), actions.repeat(worlds), np.empty(batch.num_games)
        while len(rows):
            step = batch.step(moves, rows)
            ended, worths = rows[step.round_over], step.rewards[step.round_over]
            if options.episode == "match" and options.reward == "win":
                round_worths(games[ended], step.showdowns.games, worths)
            worth[ended] = worths[:, 0]
            running = np.flatnonzero(~step.round_over)
            rows, moves = rows[running], np.empty(len(running), np.int64)
            is_own = (step.seat[running] == 0) & (self.own is not self.model)
            for player, turn in ((self.own, is_own), (self.model, ~is_own)):
                if len(at := running[turn]):
                    moves[turn] = (
                        CheckedPlayer(player)
                        .choose(step.observation[at], step.action_mask[at], batch.draws(rows[turn]))
                        .actions
                    )
        returns = np.zeros((*kept.shape, worlds))
        returns[positions, actions] = worth.reshape(-1, worlds)
        return returns


def _posterior(returns: Floats, prior: Floats, spread: float) -> Floats:
    """How much better each action is than the policy's favourite: the playouts and the prior, each by its precision."""
    rows, worlds, favourite = np.arange(len(returns)), returns.shape[2], prior.argmax(axis=1)
    gains = returns - returns[rows, favourite, None]
    # The added term stands for one world with another outcome, which a small sample may have missed.
    noise = (gains.var(axis=2) + 1 / worlds) / worlds
    trust = spread**2 / (spread**2 + noise)
    return np.asarray(trust * gains.mean(axis=2) + (1 - trust) * (prior - prior[rows, favourite, None]))
