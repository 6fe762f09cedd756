"""One recorded game, and its replay under the rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from schwimmen_env.errors import InputError
from schwimmen_env.options import GameOptions
from schwimmen_env.state.game import Game
from schwimmen_env.state.words import why_illegal

_ROUNDING = 1e-6


@dataclass(frozen=True)
class Record:
    """All that it takes to play one episode again. It may stop before the episode's end."""

    options: GameOptions
    players: Sequence[str]
    """A name for each seat."""
    dealer: int
    """The first dealer."""
    decks: Sequence[Sequence[int]]
    """The whole deck of each round, as card ids in the order of the deal."""
    actions: Sequence[int]
    """Every decision of the episode, in order."""
    returns: Sequence[float] | None = None
    """Each seat's total reward. Where it is given, a replay must reach the episode's end with this result."""

    def replay(self) -> Iterator[tuple[Game, int | None]]:
        """Each position with the action taken in it, or `None` at a showdown and where the record stops.

        It is the same Game each time, moved on. A breach of the rules raises when the replay gets to it.
        """
        if not len(self.decks):
            raise InputError("decks is empty: each round needs one")
        game = Game(self.options, seed=0, dealer=self.dealer, decks=self.decks)
        rounds, returns = 1, [0.0] * self.options.num_players
        for number, action in enumerate(self.actions, 1):
            if game.is_over:
                raise InputError(f"the episode is over after move {number - 1}, but {len(self.actions)} are recorded")
            if game.to_move is None:
                if rounds == len(self.decks):
                    raise InputError(f"move {number} begins round {rounds + 1}, which has no deck")
                game.next_round()
                rounds += 1
            if action not in game.legal_actions():
                raise InputError(f"move {number} (round {rounds}): {why_illegal(game.array, action)}")
            yield game, int(action)
            game.play(action)
            if game.to_move is None:
                returns = [total + reward for total, reward in zip(returns, game.rewards(), strict=True)]
                yield game, None
        if game.to_move is not None:
            yield game, None
        if rounds < len(self.decks):
            raise InputError(f"there are {len(self.decks)} decks, but the moves stop in round {rounds}")
        self._compare_result(game, returns)

    def check(self) -> None:
        """Raise InputError if the game breaks the rules, or does not end as `returns` says."""
        for _ in self.replay():
            pass

    def _compare_result(self, game: Game, returns: list[float]) -> None:
        if self.returns is None:
            return
        if not game.is_over:
            raise InputError("returns are given, but the moves stop before the episode's end")
        if not all(abs(given - found) < _ROUNDING for given, found in zip(self.returns, returns, strict=True)):
            raise InputError(f"the moves give the returns {returns}, not {list(self.returns)}")
