"""The `search` player: it infers the hidden cards from the recent moves in its observation, and looks ahead."""

import itertools

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_agents.solving.ranges.history import History
from schwimmen_agents.solving.search.lookahead import Lookahead
from schwimmen_agents.solving.search.past_moves import recent_history
from schwimmen_agents.solving.search.settings import PLAY, SearchSettings
from schwimmen_env.errors import InputError
from schwimmen_env.options import GameOptions, checked_seed
from schwimmen_env.players import Player
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.players.protocol import checked_batch, has_memory, player_name
from schwimmen_env.state.view import decode
from schwimmen_env.support.arrays import Bytes, Ints

_POSITIONS_AT_ONCE = 32


class SearchPlayer:
    """A local best response to `model`, who is taken to play every other seat.

    `own` ranks the actions to try, and plays the searcher's later turns in the rollouts. By default it is the model.
    """

    name = "search"

    def __init__(
        self, model: Player, own: Player | None = None, settings: SearchSettings = PLAY, seed: int | None = None
    ) -> None:
        if has_memory(model):
            raise InputError(
                f"the search cannot model {player_name(model)!r}, whose play depends on a memory of its own"
            )
        self.model, self.own, self.settings = model, own or model, settings
        self._generator = np.random.default_rng(checked_seed(seed))

    def act(self, observations: ArrayLike, action_masks: ArrayLike) -> Ints:
        rows, masks = checked_batch(observations, action_masks)
        probabilities = CheckedPlayer(self.own).choose(rows, masks).distribution()
        candidates = (masks != 0) & (probabilities >= self.settings.min_probability)
        by_game: dict[GameOptions, list[int]] = {}
        for index in np.flatnonzero(candidates.sum(axis=1) > 1).tolist():
            view = decode(rows[index])
            by_game.setdefault(GameOptions(view.num_players, view.rules, view.episode, view.reward), []).append(index)
        actions: Ints = probabilities.argmax(axis=1)
        for options, indices in by_game.items():
            lookahead = Lookahead(options, CheckedPlayer(self.model), CheckedPlayer(self.own), self.settings)
            for start in range(0, len(indices), _POSITIONS_AT_ONCE):
                part = indices[start : start + _POSITIONS_AT_ONCE]
                ranges = lookahead.ranges(*self.history(rows[part]))
                actions[part] = lookahead.choose(ranges, candidates[part], probabilities[part])
        return actions

    def history(self, observations: Bytes) -> tuple[History, Ints]:
        """The recent moves that the observations tell of, and the row of each one's own decision."""
        histories = [recent_history(observation, self._generator) for observation in observations]
        positions, actions = (np.array(column) for column in zip(*itertools.chain(*histories), strict=True))
        return History(positions, actions), np.cumsum([len(history) for history in histories]) - 1
