"""One game, step by step, with checked input: the AEC environment and a replay are built on it."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.cards import Card, members
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.kernel import chance, episode, layout, showdown, single
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.observe import write_state
from schwimmen_env.kernel.round import legal_actions
from schwimmen_env.options import GameOptions, checked_action, checked_seed
from schwimmen_env.state.result import result_of
from schwimmen_env.state.snapshot import Snapshot, snapshot_of
from schwimmen_env.state.words import why_illegal
from schwimmen_env.support.arrays import Bytes


class Game:
    """A started episode. It rests at each showdown until `next_round` is called."""

    def __init__(
        self,
        options: GameOptions,
        seed: int | None = None,
        dealer: int | None = None,
        decks: Iterable[Sequence[Card]] | None = None,
    ) -> None:
        self.options = options
        self.array = options.blank_game()
        self._decks = options.checked_decks(decks)
        episode.start(self.array, checked_seed(seed), options.checked_dealer(dealer), self._decks, len(self._decks))

    @property
    def to_move(self) -> int | None:
        """The seat with the pending decision, or `None` at a showdown."""
        return int(self.array[s.MOVER]) if self.array[s.PHASE] < s.ROUND_OVER else None

    @property
    def is_over(self) -> bool:
        """Whether the episode has ended."""
        return bool(self.array[s.PHASE] == s.EPISODE_OVER)

    def legal_actions(self) -> tuple[int, ...]:
        """The mover's legal actions, ascending."""
        return members(legal_actions(self.array))

    def play(self, action: int) -> None:
        """Play the mover's action. An illegal one raises and changes nothing."""
        action = checked_action(action)
        if self.to_move is None:
            raise InputError(f"no action can be played: the {'episode' if self.is_over else 'round'} is over")
        if single.try_action(self.array, action) == single.REFUSED:
            raise InputError(why_illegal(self.array, action))

    def next_round(self) -> None:
        """Deal the next round of a match."""
        if self.array[s.PHASE] != s.ROUND_OVER:
            raise InputError(f"no next round: {'the episode is over' if self.is_over else 'this one is running'}")
        episode.next_round(self.array, self._decks)

    def observe(self, seat: int) -> tuple[Bytes, Bytes]:
        """A seat's observation and action mask."""
        seat = whole_number("seat", seat, 0, self.options.num_players - 1)
        observation = np.empty(layout.observation_size(self.options.num_players), np.int8)
        mask = np.empty(NUM_ACTIONS, np.int8)
        single.observe_with_mask(self.array, seat, observation, mask)
        return observation, mask

    def draw(self) -> float:
        """The game's own uniform number for sampling the pending decision."""
        return float(chance.decision_draw(self.array))

    def next_seed(self) -> int:
        """The seed of the episode that follows this one."""
        return int(chance.next_episode_seed(self.array))

    def state(self) -> Bytes:
        """The whole game as flat int8."""
        state = np.empty(layout.state_size(self.options.num_players), np.int8)
        write_state(self.array, state)
        return state

    def snapshot(self) -> Snapshot:
        """The whole game as Python values."""
        return snapshot_of(self.array)

    def result(self) -> dict[str, Any]:
        """How the round ended: hands, scores, losers, tokens, placing."""
        self._require_showdown()
        return result_of(self.array)

    def rewards(self) -> list[float]:
        """What this showdown pays each seat."""
        self._require_showdown()
        return [showdown.reward(self.array, seat) for seat in range(self.options.num_players)]

    def finished_seats(self) -> tuple[int, ...]:
        """The seats whose episode ends with this showdown."""
        self._require_showdown()
        return members(showdown.finished_seats(self.array))

    def _require_showdown(self) -> None:
        if self.to_move is not None:
            raise InputError("the round is still running")
