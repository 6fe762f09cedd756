"""`search`: guesses the hidden cards, then plays each action out to the showdown on the kernel."""

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_agents.players.guessing import Guess, guess, policy_of
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.arrays import Bytes, Flags, Floats, Ints
from schwimmen_env.asking import ask, checked_batch, player_name
from schwimmen_env.batch import BatchEnv
from schwimmen_env.errors import InputError
from schwimmen_env.kernel import layout
from schwimmen_env.options import GameOptions, checked_seed
from schwimmen_env.players import Player
from schwimmen_env.step import Showdowns
from schwimmen_env.view import decode

# Heads-up: how many actions each stage keeps, and in how many new worlds it plays them. Larger tables get fewer worlds.
_STAGES = ((NUM_ACTIONS, 24), (4, 96), (2, 360))
_SETS_OF_CARDS = 450
_POSITIONS_AT_ONCE = 32
# Before any playout, an action is taken to be worse by this much for each factor e that it is less likely, ...
_WORTH_PER_LOG_CHANCE = 0.01
# ... give or take this much. So a noisy playout does not overrule a good policy, and a clear one does.
_PRIOR_SPREAD = 0.02
_SMALLEST_CHANCE = 1e-4


class SearchPlayer:
    """A local best response to `model`, who is taken to play every other seat.

    `own` plays its later turns in the playouts, and says which actions are promising; by default that is the model too.
    `doubt` is the share of the others' moves that may be slips rather than the model's choice.
    """

    name = "search"

    def __init__(self, model: Player, own: Player | None = None, doubt: float = 0.05, seed: int | None = None) -> None:
        if not 0 < doubt <= 1:
            raise InputError(f"doubt must be above 0 and at most 1, not {doubt!r}")
        if hasattr(model, "initial_memory"):
            raise InputError(
                f"the search cannot model {player_name(model)!r}, whose play depends on a memory of its own"
            )
        self.model, self.own, self.doubt = model, own or model, doubt
        self._generator = np.random.default_rng(checked_seed(seed))

    def act(self, observations: ArrayLike, action_masks: ArrayLike) -> Ints:
        rows, masks = checked_batch(observations, action_masks)
        by_game: dict[GameOptions, list[int]] = {}
        for index, view in enumerate(map(decode, rows)):
            by_game.setdefault(GameOptions(view.num_players, view.rules, view.episode, view.reward), []).append(index)
        actions = np.empty(len(rows), np.int64)
        for options, indices in by_game.items():
            for start in range(0, len(indices), _POSITIONS_AT_ONCE):
                part = indices[start : start + _POSITIONS_AT_ONCE]
                actions[part] = self._choose(options, rows[part], masks[part])
        return actions

    def _choose(self, options: GameOptions, observations: Bytes, masks: Bytes) -> Ints:
        in_play = 1 + observations[:, layout.COMMON_SIZE + layout.IN_PLAY :: layout.OPPONENT_SIZE].sum(axis=1).max()
        effort = (2 / in_play) ** 1.8
        sets = max(int(_SETS_OF_CARDS * effort), 40)
        guesses = [guess(observation, self.model, self.doubt, sets, self._generator) for observation in observations]
        prior = _WORTH_PER_LOG_CHANCE * np.log(np.maximum(policy_of(self.own, observations, masks), _SMALLEST_CHANCE))
        worth = np.where(masks, prior, -np.inf)
        returns = np.zeros((len(masks), NUM_ACTIONS, 0))
        for most, worlds in _STAGES:
            kept = np.isfinite(worth) & ((-worth).argsort(axis=1, kind="stable").argsort(axis=1) < most)
            played = self._play_out(options, guesses, kept, max(int(worlds * effort), 3))
            returns = np.concatenate([returns, played], axis=2)
            worth = np.where(kept, _posterior(returns, prior, np.where(kept, prior, -np.inf).argmax(axis=1)), -np.inf)
        return np.asarray(worth.argmax(axis=1))

    def _play_out(self, options: GameOptions, guesses: list[Guess], kept: Flags, worlds: int) -> Floats:
        """`(positions, 12, worlds)`: the worth of each kept action. A position's actions share worlds and luck."""
        positions, actions = np.nonzero(kept)
        games = np.stack([each.worlds(worlds, self._generator) for each in guesses])[positions]
        batch = BatchEnv(len(positions) * worlds, options.num_players, options.rules, options.episode, options.reward)
        batch.restore(games.reshape(batch.num_games, -1))
        rows, moves, worth = np.arange(batch.num_games), actions.repeat(worlds), np.empty(batch.num_games)
        while len(rows):
            step = batch.step(moves, rows)
            is_match = options.episode == "match" and options.reward == "win"
            ended = _standing(step.showdowns, options) if is_match else step.rewards[step.round_over, 0]
            worth[rows[step.round_over]] = ended
            running = np.flatnonzero(~step.round_over)
            rows, moves = rows[running], np.empty(len(running), np.int64)
            is_own = (step.seat[running] == 0) & (self.own is not self.model)
            for player, turn in ((self.own, is_own), (self.model, ~is_own)):
                if len(at := running[turn]):
                    moves[turn] = ask(player, step.observation[at], step.action_mask[at], batch.draws(rows[turn]))
        returns = np.zeros((*kept.shape, worlds))
        returns[positions, actions] = worth.reshape(-1, worlds)
        return returns


def _standing(showdowns: Showdowns, options: GameOptions) -> Floats:
    """A rough chance that seat 0 wins the match from here, on the scale of a round's reward."""
    is_in = showdowns.placing <= 1
    strength = (is_in * (showdowns.tokens + options.rules.swimming)) ** 2
    return np.asarray(2 * strength[:, 0] / strength.sum(axis=1))


def _posterior(returns: Floats, prior: Floats, favourite: Ints) -> Floats:
    """How much better each action is than the policy's favourite: the playouts and the prior, each by its precision."""
    rows, worlds = np.arange(len(returns)), returns.shape[2]
    gains = returns - returns[rows, favourite, None]
    # The added term stands for one world with another outcome, which a small sample may have missed.
    noise = (gains.var(axis=2) + 1 / worlds) / worlds
    trust = _PRIOR_SPREAD**2 / (_PRIOR_SPREAD**2 + noise)
    return np.asarray(trust * gains.mean(axis=2) + (1 - trust) * (prior - prior[rows, favourite, None]))
