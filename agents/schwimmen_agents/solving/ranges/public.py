"""The public state of a heads-up round."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_agents.players.loading import PlayerLike, label, load_player
from schwimmen_agents.solving.ranges.history import History
from schwimmen_agents.solving.ranges.showdown import hand_at, strengths, weight_below
from schwimmen_env.actions import KNOCK, PASS, SWAP_ALL
from schwimmen_env.cards import Card, card_ids, card_set, card_text, members
from schwimmen_env.envs.step import observe_rows
from schwimmen_env.errors import InputError, one_of, whole_number
from schwimmen_env.kernel.api import score_hands, try_action
from schwimmen_env.kernel.api import state as s
from schwimmen_env.options import game_options
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.rules import RulesLike
from schwimmen_env.state.game import Game
from schwimmen_env.support.arrays import Bytes, Floats, Ints

_CHOICES = {"keep": PASS, "take": SWAP_ALL}
_TURNS = {"swap": 0, "swap-all": SWAP_ALL, "pass": PASS, "knock": KNOCK}
_HANDS = [hand_at(0), hand_at(1)]
_LOW_CARDS = 0x07070707


class PublicState:
    """All that both seats have seen of a heads-up round: the kind of each move, and the table after it.

    Seat 0 deals. A new one stands before the dealer's choice, and `after` gives the later ones. With a seat's present
    hand it is a perfect-recall information state. A range is an array with a weight for each row of `hands(seat)`.
    """

    def __init__(self, rules: RulesLike = "standard", reward: str = "win") -> None:
        self.options = game_options(2, rules, "round", reward)
        self.moves: tuple[tuple[str, tuple[int, ...]], ...] = ()
        """Each decision's kind, and the table after it."""
        # The game before each decision and now. A hand holds only those of its cards that have been shown by now.
        self._positions = Game(self.options, 0, 0).array[None].copy()
        self._positions[0, [s.TABLE, *_HANDS]] = 0
        self._unseen = card_set(self.options.rules.deck)

    @classmethod
    def of_game(
        cls, deck: Sequence[Card] | str, actions: Iterable[int], rules: RulesLike = "standard", dealer: int = 0
    ) -> "PublicState":
        """The public state after some `actions` of a real round. Its seat 0 is that round's `dealer`."""
        state = cls(rules)
        game = Game(state.options, 0, whole_number("dealer", dealer, 0, 1), [deck])
        for action in actions:
            game.play(action)
            kinds = _TURNS if state.moves else _CHOICES
            kind = next((kind for kind, its in kinds.items() if its == action), "swap")
            state = state.after(kind, members(game.array[s.TABLE]))
        if game.to_move is None:
            state._positions[-1, s.PHASE] = s.EPISODE_OVER
        return state

    def __repr__(self) -> str:
        moves = (" ".join([kind, *map(card_text, table)]) for kind, table in self.moves)
        return f"PublicState({' | '.join(moves)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PublicState) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> object:
        return self.options, self.moves, self.to_move

    @property
    def to_move(self) -> int | None:
        """The seat that decides next, or `None` once the round is over."""
        return int(self._positions[-1, s.MOVER]) if self._positions[-1, s.PHASE] < s.ROUND_OVER else None

    @property
    def table(self) -> tuple[int, ...]:
        """The card ids on the table: none before the dealer's choice."""
        return members(self._positions[-1, s.TABLE])

    def after(self, kind: str, table: Iterable[Card] | None = None) -> "PublicState":
        """The state after a `keep`, `take`, `swap`, `swap-all`, `pass` or `knock` that leaves this `table`.

        The table may be left out where it stays. The round is taken to go on, unless the public cards end it.
        """
        if (mover := self.to_move) is None:
            raise InputError("the round is over")
        kinds = _TURNS if self.moves else _CHOICES
        kind, old = one_of("move", kind, kinds), card_set(self.table)
        new = old if table is None else card_set(card_ids(table))
        positions, field = self._positions.copy(), _HANDS[mover]
        refusal = InputError(f"after {self!r}, no {kind} leaves the table {[card_text(card) for card in members(new)]}")
        swapped = {"swap": 1, "swap-all": 3, "take": 3}.get(kind, 0)
        laid, held = new & ~old if swapped else 0, int(positions[-1, field])
        source = self._unseen | held if swapped else self._unseen
        if new.bit_count() != 3 or laid.bit_count() != swapped or new & ~old & ~source or (held | laid).bit_count() > 3:
            raise refusal
        # A card that shows only now has been in the hand since the dealer's choice.
        positions[int(mover == 0 and positions[-1, s.TOOK_MIDDLE]) :, field] |= laid & ~held
        game = positions[-1].copy()
        if not _play_publicly(game, kind, laid, new):
            raise refusal
        later = copy(self)
        later.moves, later._unseen = (*self.moves, (kind, members(new))), self._unseen & ~new
        later._positions = np.vstack([positions, game])
        return later

    def hand_sets(self, seat: int) -> Ints:
        """`hands`, each as one integer with a bit for each card id."""
        known = int(self._positions[-1, _HANDS[whole_number("seat", seat, 0, 1)]])
        return known | _subsets(self._unseen, 3 - known.bit_count())

    def hands(self, seat: int) -> Ints:
        """`(hands, 3)`: every hand that the public cards allow a seat, as ascending card ids."""
        return np.nonzero(self.hand_sets(seat)[:, None] >> np.arange(32) & 1)[1].reshape(-1, 3)

    def games(self, dealers: Ints, others: Ints) -> Ints:
        """The kernel's state for each pair of `hand_sets`, the dealer's and the other's. Its stock is not dealt."""
        games = np.tile(self._positions[-1], (len(dealers), 1))
        games[:, _HANDS[0]], games[:, _HANDS[1]] = dealers, others
        return games

    def observations(self, seat: int) -> tuple[Bytes, Bytes]:
        """The seat's observation and action mask with each of its `hands`, as one batch for a player."""
        hands = self.hand_sets(seat)
        return observe_rows(self.games(hands, hands), np.arange(len(hands)), np.full(len(hands), seat))

    def reach(self, seat: int, player: PlayerLike) -> Floats:
        """For each hand, the probability that `player` makes all the seat's moves with it; 0 if it has 31.

        A player with a memory is taken through the round with each hand.
        """
        hands, now = self.hand_sets(seat), np.array([len(self.moves)])
        played = zip(self._positions, self.moves, strict=False)
        actions = [_action(game, kind, card_set(table)) for game, (kind, table) in played]
        history = History(self._positions, np.array([*actions, PASS]))
        first = history.first_moves(now, with_blind=True)[0, seat]
        hidden = hands ^ self._positions[-1, _HANDS[seat]]
        weights = history.likelihoods(policy_of(player), np.full(len(hands), first), now.repeat(len(hands)), hidden)[0]
        if self.moves and self.to_move is not None:
            score_hands(hands, scores := np.empty(len(hands)))
            weights[scores >= 31] = 0
        return weights

    def posterior(self, seat: int, player: PlayerLike, holding: Iterable[Card] | None = None) -> Floats:
        """The exact probability of each hand, if `player` plays the seat and the other seat is `holding` these cards.

        Without `holding` it is what a spectator knows, with `player` in both seats.
        """
        player, hands, others = load_player(player), self.hand_sets(seat), self.hand_sets(1 - seat)
        if holding is None:
            other_range = self.reach(1 - seat, player)
        elif not (other_range := 1.0 * (others == card_set(card_ids(holding)))).any():
            raise InputError(f"after {self!r}, seat {1 - seat} cannot hold {holding!r}")
        beside = weight_below(hands, np.ones_like(hands), others, np.zeros_like(others), other_range)
        weights = self.reach(seat, player) * (beside > 1e-12 * other_range.sum()) * beside
        if not weights.any():
            raise InputError(f"player {label(player)!r} never reaches {self!r}, so there is no posterior")
        return np.asarray(weights / weights.sum())

    def showdown_values(self, seat: int, other_range: ArrayLike) -> Floats:
        """For each hand, its reward at a showdown now, summed over the other seat's range: a counterfactual value.

        Pairs of hands that share a card are left out. A win counts 0.5.
        """
        hands, others = self.hand_sets(seat), self.hand_sets(1 - seat)
        weights = np.ascontiguousarray(other_range, np.float64)
        if weights.shape != others.shape:
            raise InputError(f"seat {1 - seat}'s range must have shape {others.shape}, not {weights.shape}")
        own, theirs = (strengths(each, int(self._positions[0, s.TIES])) for each in (hands, others))
        wins, losses = (weight_below(hands, sign * own, others, sign * theirs, weights) for sign in (1, -1))
        return (wins - losses) / 2


def policy_of(player: PlayerLike | CheckedPlayer) -> CheckedPlayer:
    """Load a player, and refuse it unless it gives probabilities."""
    checked = player if isinstance(player, CheckedPlayer) else CheckedPlayer(load_player(player, 0), label(player))
    if not checked.gives_probabilities:
        raise InputError(
            f"an exact range or best response needs probabilities, and player {checked.name!r} has only an act method"
        )
    return checked


@lru_cache(maxsize=256)
def _subsets(cards: int, size: int) -> Ints:
    """Every set of `size` of the `cards`, each with a bit for each card id."""
    return np.array([sum(chosen) for chosen in combinations([1 << card for card in members(cards)], size)], np.int64)


def _action(game: Ints, kind: str, table: int) -> int:
    """The id of a move that leaves `table`, with the cards that the mover has in `game`."""
    hand, old = int(game[_HANDS[game[s.MOVER]]]), int(game[s.TABLE])
    if kind != "swap":
        return (_CHOICES | _TURNS)[kind]
    return 3 * (hand & (table & ~old) - 1).bit_count() + (old & (old & ~table) - 1).bit_count()


def _play_publicly(game: Ints, kind: str, laid: int, table: int) -> bool:
    """Let the kernel play a move, with low cards for the hidden ones, which never make 31. False if it cannot."""
    spare = _LOW_CARDS & ~int(game[s.TABLE] | game[_HANDS[0]] | game[_HANDS[1]] | table)
    fillers, drawn = card_set(members(spare)[:3]), game[s.DRAWN]
    for field in _HANDS:
        game[field] |= card_set(members(spare)[: 3 - int(game[field]).bit_count()])
    if game[s.PHASE] == s.DEALERS_CHOICE:
        game[s.TABLE] = fillers if laid else table
    is_legal = try_action(game, _action(game, kind, table)) >= s.NOBODY
    game[_HANDS] &= ~fillers
    if game[s.DRAWN] == drawn:
        return is_legal and bool(game[s.TABLE] == table)
    game[s.TABLE] = table
    return not (game[s.GONE : s.DECK].view(np.uint8)[list(members(table))]).any()
