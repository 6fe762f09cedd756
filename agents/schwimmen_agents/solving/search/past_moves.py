"""Works out, from one observation, the positions in which the others made their recent moves.

An observation dates the cards that each seat took and laid in its last three turns. Those turns are taken back as far
as they are certain, and the kernel then plays them forward again.
"""

from dataclasses import dataclass

import numpy as np

from schwimmen_agents.solving.ranges.showdown import hand_at
from schwimmen_env.actions import KNOCK, PASS, SWAP_ALL
from schwimmen_env.cards import card_set, members
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.api import deal_unseen, marks, rebuild, try_action
from schwimmen_env.kernel.api import state as s
from schwimmen_env.state.view import Turn, View, decode
from schwimmen_env.support.arrays import Array, Bytes, Ints

_TRIES = 2000
_ACTIONS = {"swap": None, "swap_all": SWAP_ALL, "pass": PASS, "knock": KNOCK}


@dataclass(frozen=True)
class PublicMove:
    """A move as everyone saw it. `action` is `None` for a single swap, whose id depends on the hidden cards."""

    seat: int
    action: int | None
    laid: int = 0
    took: int = 0

    def action_in(self, game: Ints) -> int:
        """The move's action id with the cards that the mover holds in `game`."""
        hand, table = int(game[hand_at(self.seat)]), int(game[s.TABLE])
        return self.action or 3 * (hand & self.laid - 1).bit_count() + (table & self.took - 1).bit_count()


def recent_history(observation: Bytes, generator: np.random.Generator) -> list[tuple[Ints, int]]:
    """`past_moves` for random hidden cards that fit them, then the present position with a placeholder action."""
    view = decode(observation)
    world = np.empty(s.game_size(view.num_players), np.int64)
    for _ in range(_TRIES):
        rebuild(observation, world)
        deal_unseen(world, int(generator.integers(2**63)))
        if (past := past_moves(view, world)) is not None:
            world[s.DECISIONS] = len(past)
            return [*past, (world, PASS)]
    raise InputError(f"no game leads to this observation: {_TRIES:,} deals of the unseen cards all end it sooner")


def past_moves(view: View, world: Ints) -> list[tuple[Ints, int]] | None:
    """The game before each recent move, and its action, in a `world` that is a determinization of the view.

    `None` if its cards cannot be right, because the round would have ended on the way.
    """
    game = world.copy()
    moves = _take_back(view, game)
    past = []
    for index, move in enumerate(moves):
        past.append((game.copy(), move.action_in(game)))
        if game[s.MOVER] != move.seat or try_action(game, past[-1][1]) < 0:
            return None
        is_last = index == len(moves) - 1
        if game[s.PHASE] == s.KNOCK_DECISION and not (is_last and view.phase == "knock_decision"):
            knocked = view.knocker == move.seat and all(later.seat != move.seat for later in moves[index + 1 :])
            past.append((game.copy(), KNOCK if knocked else PASS))
            try_action(game, past[-1][1])
    return past


def _recent_turns(view: View) -> tuple[list[tuple[int, Turn]], int]:
    """The turns that the view remembers, latest first, and how many the round has had."""
    order = [seat for seat, known in enumerate(view.seats) if known.in_play]
    own_turn = int(view.phase == "knock_decision")
    played = view.circuits * len(order) + (-1 - order.index(view.dealer)) % len(order) + own_turn
    seats = [order[(own_turn - 1 - back) % len(order)] for back in range(min(played, s.RECENT_TURNS * len(order)))]
    return [(seat, view.seats[seat].recent[back // len(order)]) for back, seat in enumerate(seats)], played


def _take_back(view: View, game: Ints) -> list[PublicMove]:
    """Turn `game` back, and return the moves that lead from there to the present."""
    if view.phase == "dealers_choice":
        return []
    turns, played = _recent_turns(view)
    players = int(game[s.IN_PLAY]).bit_count()
    moves: list[PublicMove] = []
    laid_since = dict.fromkeys(range(view.num_players), 0)
    for back, (seat, turn) in enumerate(turns):
        after_knock = game[s.KNOCKER] not in (s.NOBODY, seat)
        passes = 0 if after_knock else _passes_before(view, turns, back, played)
        move = _move_of(game, seat, turn, laid_since[seat])
        if passes is None or move is None:
            break
        if turn.kind == "pass" and passes % players == players - 1 and not _take_back_renewal(game):
            break
        _take_back_move(game, move)
        game[s.PASSES] = passes % players
        game[s.CIRCUITS] = (played - back - 1) // players
        laid_since[seat] = laid_since[seat] & ~move.took | move.laid
        moves.insert(0, move)
    if len(moves) == played:
        moves.insert(0, _take_back_dealers_choice(game))
    return moves


def _passes_before(view: View, turns: list[tuple[int, Turn]], back: int, played: int) -> int | None:
    """How many passes in a row came before `turns[back]`, modulo the seats; `None` if the view does not tell."""
    is_pass = [turn.kind == "pass" for _, turn in turns]
    if not all(is_pass[back + 1 :]):
        return is_pass[back + 1 :].index(False)
    if len(turns) == played:
        return played - back - 1
    return view.passes - back - 1 if all(is_pass) and view.knocker is None else None


def _move_of(game: Ints, seat: int, turn: Turn, laid_since: int) -> PublicMove | None:
    """The cards of a turn, given the game just after it; `None` if they are not certain."""
    if turn.kind == "swap_all":
        return PublicMove(seat, SWAP_ALL, laid=int(game[s.TABLE]), took=int(game[hand_at(seat)]))
    if turn.kind != "swap":
        return PublicMove(seat, _ACTIONS[turn.kind])
    laid, took = card_set(turn.laid), card_set(turn.took) or laid_since
    return PublicMove(seat, None, laid, took) if laid.bit_count() == took.bit_count() == 1 else None


def _marks(game: Ints, at: int) -> Array:
    """The byte for each card that the game keeps from field `at` on, as a view."""
    return game[at : at + 4].view(np.uint8)


def _take_back_renewal(game: Ints) -> bool:
    """Put the last replaced table back. Returns False if the observation no longer tells which cards it had."""
    gone = _marks(game, s.GONE)
    replaced = np.flatnonzero(gone == marks.JUST_REPLACED)
    if len(replaced):
        game[s.DRAWN] -= 3
        _marks(game, s.DECK)[game[s.DRAWN] :][:3] = members(game[s.TABLE])
        game[s.TABLE] = card_set(replaced)
        gone[replaced] = 0
    return bool(len(replaced))


def _take_back_move(game: Ints, move: PublicMove) -> None:
    """Undo a turn. Whether the seat had already declined a card before that turn cannot be told, and is lost."""
    at = hand_at(move.seat) - s.HAND
    holds, declined = _marks(game, at + s.HOLDS), _marks(game, at + s.DECLINED)
    holds[list(members(move.took))] = 0
    lying = [card for card in members(game[s.TABLE]) if declined[card] == marks.LEFT_LYING or move.laid >> card & 1]
    declined[lying] = 0
    holds[holds > marks.TAKEN_EARLIER] += 1
    declined[declined > marks.LAID_EARLIER] += 1
    game[at + s.HAND] ^= move.laid | move.took
    game[s.TABLE] ^= move.laid | move.took
    game[at + s.RECENT] >>= 4
    game[s.MOVER], game[s.PHASE] = move.seat, s.TURN
    if game[s.KNOCKER] == move.seat:
        game[s.KNOCKER] = s.NOBODY


def _take_back_dealers_choice(game: Ints) -> PublicMove:
    dealer, took_middle = int(game[s.DEALER]), game[s.TOOK_MIDDLE]
    game[s.SEATS :].reshape(-1, s.SEAT_SIZE)[:, s.RECENT :] = 0
    if took_middle:
        game[hand_at(dealer)], game[s.TABLE] = game[s.TABLE], game[hand_at(dealer)]
    game[s.MOVER], game[s.PHASE], game[s.TOOK_MIDDLE] = dealer, s.DEALERS_CHOICE, 0
    return PublicMove(dealer, SWAP_ALL if took_middle else PASS)
