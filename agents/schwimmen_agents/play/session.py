"""A game under way between players, with or without a person in seat 0."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from schwimmen_agents.players import load_player
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.options import GameOptions
from schwimmen_env.players.checked import CheckedPlayer, SeatedPlayer
from schwimmen_env.records import Record
from schwimmen_env.render.moves import Move, move_between
from schwimmen_env.render.names import seat_names, short_names
from schwimmen_env.render.scene import Scene, scene_of
from schwimmen_env.state.game import Game

PERSON_SEAT = 0


@dataclass(frozen=True)
class Occupant:
    """Who takes a seat. A person has no `player`."""

    name: str
    player: CheckedPlayer | None = None

    @property
    def can_advise(self) -> bool:
        return self.player is not None and self.player.gives_probabilities


PERSON = Occupant("person")


class Session:
    """Advances a game one decision at a time, and keeps its record. With `past`, it continues that record."""

    def __init__(
        self, options: GameOptions, occupants: Sequence[Occupant], seed: int | None = None, past: Record | None = None
    ) -> None:
        self.game = Game(options, seed, dealer=past.dealer if past else None, decks=past.decks if past else None)
        self.occupants = list(occupants)
        self.viewer = PERSON_SEAT if occupants[PERSON_SEAT] is PERSON else None
        self.steps = 0
        """Moves and deals so far. A request names this number, so that one sent twice is not played twice."""
        self._names = seat_names(["You" if occupant is PERSON else occupant.name for occupant in occupants])
        self._decisions: set[tuple[int, int]] = set()
        self._seated = {seat: SeatedPlayer(one.player, 1) for seat, one in enumerate(occupants) if one.player}
        self._dealer = self.game.snapshot().dealer
        self._decks: list[list[int]] = []
        self._actions: list[list[int]] = []  # by round
        self._returns = np.zeros(options.num_players)
        self._begin_round()
        for action in past.actions if past else ():
            if self.waiting_for == "deal":
                self.advance()
            if (seat := self.game.to_move) in self._seated and self._seated[seat].player.has_memory:
                self._ask(seat)
            self._play(action)

    def label(self, coach: Occupant) -> str:
        """The coach's name, shortened so that it still differs from the players' names."""
        return short_names(one.name for one in (coach, *self.occupants))[coach.name]

    @property
    def waiting_for(self) -> str:
        """`person`, `player`, `deal`, or at the end `nothing`."""
        if self.game.to_move is None:
            return "nothing" if self.game.is_over else "deal"
        return "person" if self.game.to_move == self.viewer else "player"

    def play(self, action: int) -> None:
        """Make the person's move. A refused one changes nothing."""
        if self.waiting_for == "player":
            raise InputError("it is not your turn")
        self._play(action)

    def advance(self) -> None:
        """Let a player move, or deal the next round."""
        seat = self.game.to_move
        if seat is None:
            self.game.next_round()
            self.steps += 1
            self._begin_round()
        elif seat == self.viewer:
            raise InputError("it is your turn")
        else:
            self._play(self._ask(seat))

    def play_out(self) -> None:
        """Play to the end. The person, if there is one, must be out of the game."""
        if self.viewer is not None and self.scene.seats[self.viewer].in_play:
            raise InputError("you are still in play")
        while not self.game.is_over:
            self.advance()

    @property
    def finished_rounds(self) -> int:
        return len(self._decks) - (self.game.to_move is not None)

    def record(self, rounds: int | None = None) -> Record:
        """The finished rounds, or the first `rounds` of them. The deck of a running one would show the hidden cards."""
        if not self.finished_rounds:
            raise InputError("no round is finished yet")
        if rounds is not None:
            return self.so_far(whole_number("the round", rounds, 1, self.finished_rounds))
        return replace(self.so_far(self.finished_rounds), returns=self._returns.tolist() if self.game.is_over else None)

    def so_far(self, round: int | None = None, move: int | None = None) -> Record:
        """The game until now, or until `move` moves into `round`. It is for the coach, and must never be shown."""
        *earlier, last = self._actions[:round]
        names = [occupant.name for occupant in self.occupants]
        return Record(self.game.options, names, self._dealer, self._decks[:round], [*chain(*earlier), *last[:move]])

    def decision(self, round: int, move: int) -> Record:
        """`so_far`, where the person was to move. Hints for another seat would show its cards."""
        if (round, move) not in self._decisions:
            raise InputError(f"it is not your turn after move {move} of round {round}")
        return self.so_far(round, move)

    def _ask(self, seat: int) -> int:
        observation, mask = self.game.observe(seat)
        draw = np.array([self.game.draw()])
        return int(self._seated[seat].choose(np.array([0]), observation[None], mask[None], draw).actions[0])

    def _begin_round(self) -> None:
        self._decks.append(self.game.snapshot().deck)
        self._actions.append([])
        self.moves: list[Move] = []
        self.log: list[str] = []
        """This round in sentences."""
        self._look()

    def _play(self, action: int) -> None:
        before = self.game.snapshot()
        self.game.play(action)
        self.steps += 1
        self._actions[-1].append(action)
        self.moves.append(move_between(before, action, self.game.snapshot()))
        if self.game.to_move is None:
            self._returns += self.game.rewards()
        self._look()

    def _look(self) -> None:
        self.scene: Scene = scene_of(self.game.array, self._names, self.viewer, self.moves)
        self.log += self.scene.news
        if self.waiting_for == "person":
            self._decisions.add((self.scene.round, len(self.moves)))


def seat_players(names: Sequence[str], seats: int, with_person: bool, seed: int | None = None) -> list[Occupant]:
    """Load the players and fill the table with them, in order and then again from the first."""
    free = seats - with_person
    if len(names) > free:
        raise InputError(f"{len(names)} players are named, but a table of {seats} has room for {free}")
    loaded = {name: Occupant(name, CheckedPlayer(load_player(name, seed), name)) for name in dict.fromkeys(names)}
    return [PERSON] * with_person + [loaded[names[seat % len(names)]] for seat in range(free)]


def check_players(options: GameOptions, occupants: Sequence[Occupant]) -> None:
    """Ask each player for one move, so that one that does not fit this table fails before the deal."""
    observation, mask = Game(options, seed=0, dealer=0).observe(0)
    for player in dict.fromkeys(occupant.player for occupant in occupants if occupant.player):
        player.choose(observation[None], mask[None], memory=player.initial_memory(1))
