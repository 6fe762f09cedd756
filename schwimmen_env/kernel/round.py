"""One round: the deal, the legal actions, and what each of them does."""

from schwimmen_env.actions import KNOCK, PASS, SWAP_ALL
from schwimmen_env.kernel import marks
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.chance import deck_card
from schwimmen_env.kernel.intrinsics.bits import count, lowest
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.scoring import SCHNAUZ, card_in_slot, half_points
from schwimmen_env.kernel.showdown import showdown
from schwimmen_env.kernel.state import next_seat, seat_at
from schwimmen_env.support.arrays import Ints

_SINGLE_SWAPS = (1 << SWAP_ALL) - 1
_RECENT_BITS = (1 << 4 * s.RECENT_TURNS) - 1


@inlined
def draw_three(game: Ints) -> int:
    """Take three cards from the front of the deck."""
    top = game[s.DRAWN]
    game[s.DRAWN] = top + 3
    return 1 << deck_card(game, top) | 1 << deck_card(game, top + 1) | 1 << deck_card(game, top + 2)


@compiled
def deal(game: Ints) -> None:
    """Begin a round from the deck as it lies."""
    for field in range(s.DEALT_IN, s.DECK):
        game[field] = 0
    game[s.DEALT_IN] = game[s.IN_PLAY]
    game[s.PHASE] = s.DEALERS_CHOICE
    game[s.MOVER] = game[s.DEALER]
    game[s.KNOCKER] = s.NOBODY
    marks.set_marks(game, s.GONE, ~game[s.CARDS], marks.NOT_IN_DECK)
    for seat in range(game[s.NUM_PLAYERS]):
        at = seat_at(seat)
        game[at + s.HAND] = draw_three(game) if game[s.IN_PLAY] >> seat & 1 else 0
        for field in range(s.RECENT, s.SEAT_SIZE):
            game[at + field] = 0
    game[s.TABLE] = draw_three(game)


@inlined
def may_knock(game: Ints) -> bool:
    """Whether the turn under way may hold a knock."""
    return bool((game[s.KNOCKER] == s.NOBODY) & (game[s.FIRST_TURN_KNOCK] + game[s.CIRCUITS] > 0))


@inlined
def legal_actions(game: Ints) -> int:
    """The mover's legal actions, as a set of bits."""
    phase = game[s.PHASE]
    if phase == s.TURN:
        knock = 1 << KNOCK if may_knock(game) & (game[s.KNOCK_AFTER_MOVE] == 0) else 0
        return int(_SINGLE_SWAPS | game[s.MAY_SWAP_ALL] << SWAP_ALL | 1 << PASS | knock)
    if phase == s.DEALERS_CHOICE:
        return 1 << SWAP_ALL | 1 << PASS
    return 1 << PASS | 1 << KNOCK if phase == s.KNOCK_DECISION else 0


@inlined
def exchanged(hand: int, table: int, action: int) -> int:
    """The cards that change places on a turn. Hand and table after it are each `^` this."""
    if action < SWAP_ALL:
        return card_in_slot(hand, (action & 15) // 3) | card_in_slot(table, (action & 15) % 3)
    return hand | table if action == SWAP_ALL else 0


@inlined
def play(game: Ints, action: int) -> None:
    """Play a legal action for the mover. If it ends the round, the showdown is held and the cards stay as they are."""
    game[s.DECISIONS] += 1
    if game[s.PHASE] == s.TURN:
        goes_on = take_turn(game, action)
    elif game[s.PHASE] == s.DEALERS_CHOICE:
        goes_on = dealers_choice(game, action)
    else:
        goes_on = knock(game) if action == KNOCK else end_turn(game)
    if not goes_on:
        showdown(game)


# Each of the following returns whether the round goes on.


@inlined
def dealers_choice(game: Ints, action: int) -> bool:
    """Keep the hand or take the middle. The other three cards become the table."""
    at = seat_at(game[s.DEALER])
    if action == SWAP_ALL:
        game[at + s.HAND], game[s.TABLE] = game[s.TABLE], game[at + s.HAND]
        game[s.TOOK_MIDDLE] = 1
        marks.set_marks(game, at + s.DECLINED, game[s.TABLE], marks.LAID_EARLIER)
    seats = game[s.IN_PLAY]
    while seats:
        if half_points(game[seat_at(lowest(seats)) + s.HAND]) >= SCHNAUZ:
            return False
        seats &= seats - 1
    game[s.PHASE] = s.TURN
    game[s.MOVER] = next_seat(game, game[s.DEALER])
    return True


@inlined
def take_turn(game: Ints, action: int) -> bool:
    """Swap, pass or knock."""
    at = seat_at(game[s.MOVER])
    hand, table = game[at + s.HAND], game[s.TABLE]
    moved = exchanged(hand, table, action)
    game[at + s.HAND], game[s.TABLE] = hand ^ moved, table ^ moved
    remember_turn(game, action, hand & moved, table & moved)
    if action == KNOCK:
        return knock(game)
    if action == PASS:
        if not count_pass(game):
            return False
    else:
        game[s.PASSES] = 0
        if half_points(hand ^ moved) >= SCHNAUZ:
            return False
    if game[s.KNOCK_AFTER_MOVE] and may_knock(game):
        game[s.PHASE] = s.KNOCK_DECISION
        return True
    return end_turn(game)


@inlined
def count_pass(game: Ints) -> bool:
    """When everybody has passed in a row, the table is renewed."""
    if game[s.KNOCKER] != s.NOBODY:
        return True
    game[s.PASSES] += 1
    if game[s.PASSES] < count(game[s.IN_PLAY]):
        return True
    game[s.PASSES] = 0
    return renew_table(game)


@inlined
def renew_table(game: Ints) -> bool:
    """Replace the table from the stock, if that holds three cards."""
    if count(game[s.CARDS]) - game[s.DRAWN] < 3:
        return False
    marks.age_marks(game, s.GONE, marks.REPLACED_EARLIER)
    marks.set_marks(game, s.GONE, game[s.TABLE], marks.JUST_REPLACED)
    game[s.TABLE] = draw_three(game)
    return True


@inlined
def knock(game: Ints) -> bool:
    """Call for the showdown."""
    game[s.KNOCKER] = game[s.MOVER]
    game[s.PASSES] = 0
    game[seat_at(game[s.MOVER]) + s.RECENT] |= s.KNOCKED
    return end_turn(game) if game[s.LAST_TURN] else False


@inlined
def end_turn(game: Ints) -> bool:
    """Hand the turn on, unless the last turns or the circuits are used up."""
    game[s.CIRCUITS] += game[s.MOVER] == game[s.DEALER]
    game[s.MOVER] = next_seat(game, game[s.MOVER])
    game[s.PHASE] = s.TURN
    if game[s.KNOCKER] != s.NOBODY:
        return bool(game[s.MOVER] != game[s.KNOCKER])
    return bool(game[s.CIRCUITS] < game[s.MAX_CIRCUITS])


@inlined
def remember_turn(game: Ints, action: int, laid: int, taken: int) -> None:
    """Note what everyone saw the mover do."""
    at = seat_at(game[s.MOVER])
    kind = s.SWAPPED << max(action - SWAP_ALL + 1, 0)  # the kinds are in the order of the action ids
    game[at + s.RECENT] = (game[at + s.RECENT] << 4 | kind) & _RECENT_BITS
    marks.age_marks(game, at + s.HOLDS, marks.TAKEN_EARLIER)
    marks.set_marks(game, at + s.HOLDS, laid, 0)
    marks.set_marks(game, at + s.HOLDS, taken, marks.JUST_TAKEN)
    marks.age_marks(game, at + s.DECLINED, marks.LAID_EARLIER)
    marks.set_marks(game, at + s.DECLINED, laid, marks.JUST_LAID)
    marks.mark_left_lying(game, at + s.DECLINED, game[s.TABLE])
