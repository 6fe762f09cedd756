"""A typed position, as a game: the moves are taken back to find the deal, and then played by the kernel."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from schwimmen_env.actions import KNOCK, SWAP_ALL, swap
from schwimmen_env.cards import Card, card_text
from schwimmen_env.errors import InputError
from schwimmen_env.options import GameOptions, checked_seed
from schwimmen_env.state.game import Game
from schwimmen_env.state.snapshot import score
from schwimmen_env.state.typed_moves import SWAP_ONE, TypedMove, naming, read_moves, typed_cards
from schwimmen_env.state.words import why_illegal

Cards: TypeAlias = str | Sequence[Card]

_DEALS_TO_TRY = 200


@dataclass(frozen=True)
class Position:
    """A decision in an episode's first round, with the cards that are known. `read_position` makes one."""

    options: GameOptions
    dealer: int
    dealt: tuple[tuple[int, ...], ...]
    """The known cards of each three of the deck: the hands by seat, the middle, then the renewed tables."""
    moves: tuple[TypedMove, ...]

    def game(self, seed: int | None = None) -> Game:
        """A game that rests at this decision. The seed deals the unknown cards, evenly among the deals that fit."""
        return self._reach(checked_seed(seed))[0]

    def history(self, seed: int | None = None) -> tuple[list[int], list[int]]:
        """The deck of `game(seed)`, and the actions that lead from its deal to this decision."""
        game, actions = self._reach(checked_seed(seed))
        return game.snapshot().deck, actions

    def _reach(self, seed: int) -> tuple[Game, list[int]]:
        generator = np.random.default_rng(seed)
        unknown = sorted(set(self.options.rules.deck).difference(*self.dealt))
        for _ in range(_DEALS_TO_TRY):
            rest = generator.permutation(unknown).tolist()
            deck = [card for known in self.dealt for card in (*known, *(rest.pop() for _ in range(3 - len(known))))]
            game = Game(self.options, seed, self.dealer, [deck + rest])
            actions = [_play(game, move) for move in self.moves if game.to_move is not None]
            if game.to_move is not None:
                return game, actions
            # Unknown cards that make 31 would have ended the round, so they are dealt again.
            if not unknown or max(map(score, game.snapshot().hands)) < 31:
                break
        last = self.moves[len(actions) - 1]
        raise InputError(f"the round is over after {last.label}: {_why_over(game, last)}")


def read_position(
    options: GameOptions,
    hand: Cards | None = None,
    table: Cards | None = None,
    moves: str | Sequence[str] | None = None,
    *,
    hands: Sequence[Cards | None] | None = None,
    dealer: int | None = None,
) -> Position:
    """The position with seat 0's `hand` and the `table` as they lie now, after everybody's `moves`.

    Without moves it is the round's first turn, and without a table the dealer's choice. `hands` gives several hands,
    by seat. Seat 0 is to move, unless `dealer` says otherwise. An impossible position raises an InputError.
    """
    if table is None and moves:
        raise InputError("moves need the table as it lies now")
    made, mover = ([], 0) if table is None else read_moves("" if moves is None else moves, options)
    dealer = -mover % options.num_players if dealer is None else options.checked_dealer(dealer)
    cards = _KnownCards(_hands(options, hand, hands), _three("the table", table, options))
    for move in reversed(made):
        with naming(move.label):
            cards.take_back(move, (dealer + move.seat) % options.num_players)
    dealt = tuple(tuple(sorted(three)) for three in (*cards.hands, cards.table, *cards.stock))
    if 3 * len(dealt) > len(options.rules.deck):
        raise InputError("the stock is too small to renew the table that often: the round would be over")
    position = Position(options, dealer, dealt, tuple(made))
    position.game(0)
    return position


def _hands(options: GameOptions, hand: Cards | None, hands: Sequence[Cards | None] | None) -> list[set[int]]:
    if hands is None:
        return [_three("the hand", hand, options), *(set() for _ in range(options.num_players - 1))]
    if hand is not None:
        raise InputError("give either hand or hands, not both")
    if not isinstance(hands, list | tuple | np.ndarray) or len(hands) > options.num_players:
        raise InputError(f"hands must be a list of at most {options.num_players} hands, by seat, not {hands!r}")
    padded = [*hands, *[None] * (options.num_players - len(hands))]
    return [_three(f"the hand of seat {seat}", cards, options) for seat, cards in enumerate(padded)]


def _three(name: str, cards: Cards | None, options: GameOptions) -> set[int]:
    if cards is None:
        return set()
    with naming(name):
        ids = typed_cards(cards, options.rules)
    if len(ids) != 3:
        raise InputError(f"{name} must have 3 cards, not {len(ids)}")
    return set(ids)


class _KnownCards:
    """Where the known cards lie, while time runs backwards. A hand's unknown cards are those that never moved."""

    def __init__(self, hands: list[set[int]], table: set[int]) -> None:
        self.hands, self.table = hands, table
        self.stock: list[set[int]] = []
        for card in sorted(table.union(*hands)):
            if len(places := self._places(card)) > 1:
                raise InputError(f"{card_text(card)} cannot be both {places[0]} and {places[1]}")

    def take_back(self, move: TypedMove, seat: int) -> None:
        named = set(move.cards)
        if move.phase == "dealers_choice":
            if move.action == SWAP_ALL:
                self.hands[seat], self.table = self.table, self.hands[seat]
        elif move.action == SWAP_ONE:
            if len(laid := named & self.table) != 1:
                raise InputError(f"one of the two cards must be on the table afterwards, which is {_text(self.table)}")
            self._swap_back(seat, laid, named - laid)
        elif move.action == SWAP_ALL:
            if len(taken := named or set(self.hands[seat])) < 3:
                raise InputError("name the three cards that it took, as in: all QS 9D 8C")
            self._swap_back(seat, set(self.table), taken)
        elif move.renews_table:
            if not named:
                raise InputError("everybody has passed, so name the table that was replaced, as in: pass on QS 9D 8C")
            self._require_unplaced(named, "was replaced with the table")
            self.stock.insert(0, self.table)
            self.table = named
        elif named and named != self.table:
            raise InputError(f"the table is {_text(self.table)} afterwards, and this move does not change it")

    def _swap_back(self, seat: int, laid: set[int], taken: set[int]) -> None:
        hand = self.hands[seat]
        self._require_unplaced(taken - hand, f"went to seat {seat}")
        if len(hand | taken) > 3:
            raise InputError(f"seat {seat} took {_text(taken - hand)}, but holds {_text(hand)} afterwards")
        self.hands[seat], self.table = hand - taken | laid, self.table - laid | taken

    def _require_unplaced(self, cards: set[int], event: str) -> None:
        for card in sorted(cards):
            if places := self._places(card):
                raise InputError(f"{card_text(card)} {event}, but is {places[0]} afterwards")

    def _places(self, card: int) -> list[str]:
        places = {f"in the hand of seat {seat}": hand for seat, hand in enumerate(self.hands)}
        places |= {"on the table": self.table, "in the stock": set().union(*self.stock)}
        return [place for place, cards in places.items() if card in cards]


def _play(game: Game, move: TypedMove) -> int:
    action = move.action
    if action == SWAP_ONE:
        now = game.snapshot()
        laid, taken = sorted(move.cards, key=now.table.__contains__)
        action = swap(now.hands[(now.dealer + move.seat) % len(now.hands)].index(laid), now.table.index(taken))
    if action not in game.legal_actions():
        raise InputError(f"{move.label}: {why_illegal(game.array, action).partition(': ')[2]}")
    game.play(action)
    return action


def _why_over(game: Game, last: TypedMove) -> str:
    now = game.snapshot()
    for seat, hand in enumerate(now.hands):
        if score(hand) >= 31:
            return f"seat {seat} holds {_text(hand)}, which is {score(hand):g}"
    if now.knocker is None:
        return f"each seat has had its {game.options.rules.max_circuits} turns"
    return "these rules give no last turn after a knock" if last.action == KNOCK else "the last turns have been played"


def _text(cards: Iterable[int]) -> str:
    return " ".join(map(card_text, sorted(cards)))
