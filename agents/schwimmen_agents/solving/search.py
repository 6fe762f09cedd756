"""`search`: draws the hidden cards from their posterior, then rolls each action out to the showdown on the kernel."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_agents.players.match_equity import round_worths
from schwimmen_agents.solving.determinization import Posterior
from schwimmen_agents.solving.past_moves import recent_history
from schwimmen_agents.solving.rollouts import roll_out
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.api import layout
from schwimmen_env.kernel.api import state as s
from schwimmen_env.options import GameOptions, checked_seed
from schwimmen_env.players import Player
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.players.protocol import checked_batch, has_memory, player_name
from schwimmen_env.state.view import decode
from schwimmen_env.support.arrays import Bytes, Flags, Floats, Ints
from schwimmen_env.support.released import renamed

_POSITIONS_AT_ONCE = 32
_SMALLEST_CHANCE = 1e-4


@renamed(doubt="noise")
@dataclass(frozen=True)
class SearchSettings:
    """How hard a search looks, and how far it trusts its model."""

    stages: tuple[tuple[int, int], ...]
    """Heads-up, how many actions each stage keeps, and in how many new worlds it plays them. More seats get fewer."""
    sets_of_cards: int
    """How many sets of hidden cards it weighs, heads-up."""
    noise: float
    """The share of the others' moves that may be random rather than the model's choice."""
    worth_per_log_chance: float
    """Before any rollout, an action is taken to be worse by this much for each factor e that it is less likely, ..."""
    prior_spread: float
    """... give or take this much. So a noisy rollout does not overrule a good policy, and a clear one does."""
    least_chance: float
    """Actions that are less likely than this are not tried."""

    def __post_init__(self) -> None:
        if not 0 < self.noise <= 1:
            raise InputError(f"noise must be above 0 and at most 1, not {self.noise!r}")


WARY = SearchSettings(((4, 40), (2, 100)), 200, 0.15, 0.06, 0.025, 0.003)
"""For opponents who may play otherwise than the model."""
SURE = SearchSettings(((NUM_ACTIONS, 24), (4, 72), (2, 200)), 450, 1e-3, 0.006, 0.04, 0.0)
"""For an attack on the model itself. Only a rough memory of old moves can mislead it."""


@renamed(manner="settings")
class SearchPlayer:
    """A local best response to `model`, who is taken to play every other seat.

    `own` plays its later turns in the rollouts, and says which actions are promising; by default that is the model too.
    """

    name = "search"

    def __init__(
        self, model: Player, own: Player | None = None, settings: SearchSettings = WARY, seed: int | None = None
    ) -> None:
        if has_memory(model):
            raise InputError(
                f"the search cannot model {player_name(model)!r}, whose play depends on a memory of its own"
            )
        self.model, self.own, self.settings = model, own or model, settings
        self._generator = np.random.default_rng(checked_seed(seed))

    def act(self, observations: ArrayLike, action_masks: ArrayLike) -> Ints:
        rows, masks = checked_batch(observations, action_masks)
        chances = CheckedPlayer(self.own).choose(rows, masks).distribution()
        worth_trying = (masks != 0) & (chances >= self.settings.least_chance)
        by_game: dict[GameOptions, list[int]] = {}
        for index in np.flatnonzero(worth_trying.sum(axis=1) > 1).tolist():
            view = decode(rows[index])
            by_game.setdefault(GameOptions(view.num_players, view.rules, view.episode, view.reward), []).append(index)
        prior = self.settings.worth_per_log_chance * np.log(np.maximum(chances, _SMALLEST_CHANCE))
        actions: Ints = chances.argmax(axis=1)
        for options, indices in by_game.items():
            for start in range(0, len(indices), _POSITIONS_AT_ONCE):
                part = indices[start : start + _POSITIONS_AT_ONCE]
                actions[part] = self._choose(options, rows[part], worth_trying[part], prior[part])
        return actions

    def _choose(self, options: GameOptions, observations: Bytes, worth_trying: Flags, prior: Floats) -> Ints:
        settings = self.settings
        in_play = 1 + observations[:, layout.COMMON_SIZE + layout.IN_PLAY :: layout.OPPONENT_SIZE].sum(axis=1).max()
        effort = (2 / in_play) ** 1.3
        sizes = [max(int(worlds * effort), 3) for _, worlds in settings.stages]
        worlds = self.worlds(observations, sum(sizes), max(int(settings.sets_of_cards * effort), 24))
        worth = np.where(worth_trying, prior, -np.inf)
        returns = np.zeros((len(prior), NUM_ACTIONS, 0))
        for (most, _), part in zip(settings.stages, np.split(worlds, np.cumsum(sizes), axis=1), strict=False):
            kept = np.isfinite(worth) & ((-worth).argsort(axis=1, kind="stable").argsort(axis=1) < most)
            returns = np.concatenate([returns, self._roll_out(options, part, kept)], axis=2)
            worth = np.where(kept, _advantages(returns, np.where(kept, prior, -np.inf), settings.prior_spread), -np.inf)
        return np.asarray(worth.argmax(axis=1))

    def worlds(self, observations: Bytes, count: int, pool_size: int) -> Ints:
        """`(observations, count, game)`: determinizations, each from a pool of so many hands for each opponent."""
        histories = [recent_history(observation, self._generator) for observation in observations]
        positions, actions = (np.array(column) for column in zip(*itertools.chain(*histories), strict=True))
        posterior = Posterior(positions, actions, CheckedPlayer(self.model), self.settings.noise)
        rows = np.cumsum([len(history) for history in histories]) - 1
        everyone = np.ones((len(rows), positions[0, s.NUM_PLAYERS]), bool)
        worlds = posterior.worlds(rows, np.full_like(rows, count), np.full_like(rows, pool_size), everyone, False)
        return worlds.reshape(len(rows), count, -1)

    def _roll_out(self, options: GameOptions, worlds: Ints, kept: Flags) -> Floats:
        """`(positions, 12, worlds)`: the worth of each kept action. A position's actions share their random numbers."""
        positions, actions = np.nonzero(kept)
        games, count = worlds[positions].reshape(-1, worlds.shape[2]), worlds.shape[1]
        seating = np.zeros((len(games), options.num_players), np.int64)
        seating[:, 0] = self.own is not self.model
        players = [CheckedPlayer(self.model), CheckedPlayer(self.own)]
        worths, showdowns = roll_out(options, games, actions.repeat(count), players, seating)
        if options.episode == "match" and options.reward == "win":
            round_worths(games, showdowns, worths)
        returns = np.zeros((*kept.shape, count))
        returns[positions, actions] = worths[:, 0].reshape(-1, count)
        return returns


def _advantages(returns: Floats, prior: Floats, spread: float) -> Floats:
    """How much better each action is than the policy's favourite: the rollouts and the prior, each by its precision."""
    rows, worlds, favourite = np.arange(len(returns)), returns.shape[2], prior.argmax(axis=1)
    gains = returns - returns[rows, favourite, None]
    # The added term stands for one world with another outcome, which a small sample may have missed.
    noise = (gains.var(axis=2) + 1 / worlds) / worlds
    trust = spread**2 / (spread**2 + noise)
    return np.asarray(trust * gains.mean(axis=2) + (1 - trust) * (prior - prior[rows, favourite, None]))
