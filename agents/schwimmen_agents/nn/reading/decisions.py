"""Works out the latest decisions of a heads-up round from one observation, as everyone at the table saw them.

An observation dates the cards that each seat took and laid in its last three turns. Those turns are taken back as far
as they are certain. Seat 0 is the observer, and seat 1 the other seat in play.
"""

from schwimmen_agents.nn.reading import layout as d
from schwimmen_agents.nn.reading.layout import Flag
from schwimmen_env.kernel import api as k
from schwimmen_env.kernel.api import compiled, count, inlined, marks
from schwimmen_env.kernel.api import layout as o
from schwimmen_env.support.arrays import Bytes, Ints

TURNS = 5
"""How many turns are taken back at most. An observation dates six, and the model is told of the turn before each."""
MAX_DECISIONS = 2 * TURNS + 1

# A row of `turns` has the round after a turn, with _HELD for both seats, and that turn. The latest is first.
_TABLE, _GONE, _PASSES, _HELD, _, _KIND, _LAID, _TAKEN, TURN_SIZE = range(9)
_SWAPPED, _SWAPPED_ALL, _PASSED, _KNOCKED, _NONE = range(5)


@compiled
def recent_decisions(observation: Bytes, other: int, turns: Ints, decisions: Ints) -> int:
    """Fill `decisions`, oldest first and the pending one last, and return their number.

    `other` is the other seat in play, and `turns` a scratch buffer of `(TURNS + 1, TURN_SIZE)`.
    """
    has_moved, is_dealer = int(observation[o.PHASE + 2]), k.seat_field(observation, 0, o.DEALER)
    played = 2 * k.tens_and_units(observation, o.CIRCUITS) + is_dealer + has_moved
    certain = _take_back(observation, other, played, turns)
    # A card that was laid down since may have been known before, but the observation tells that only of some.
    we_laid = k.declined_cards(observation, 0, marks.LAID_EARLIER)
    they_laid = k.declined_cards(observation, other, marks.LAID_EARLIER)
    shown = k.known_cards(observation, 0) | k.known_cards(observation, other)
    for back in range(certain):
        shown, laid = shown & ~turns[back, _TAKEN], turns[back, _LAID]
        we_laid, they_laid = (we_laid & ~laid, they_laid) if back & 1 != has_moved else (we_laid, they_laid & ~laid)
    shown |= we_laid | they_laid | turns[certain, _TAKEN]
    written = 0
    for back in range(certain, 0, -1):
        turn, mover, decision = turns[back], (back + has_moved) & 1, decisions[written]
        _describe(observation, turn, mover, played - back, shown, (we_laid, they_laid), False, decision)
        after, may_knock = turns[back - 1], _may_knock(observation, played - back)
        decision[d.LAID] = after[_LAID]
        slot = count(turn[_TABLE] & after[_TAKEN] - 1)
        decision[d.MOVE] = (slot, d.SWAPS_ALL, d.PASSES, d.KNOCKS)[after[_KIND]]
        shown, written = shown | after[_TAKEN], written + 1
        we_laid, they_laid = we_laid | after[_LAID] * (1 - mover), they_laid | after[_LAID] * mover
        if observation[o.KNOCK_AFTER_MOVE] and may_knock and back > has_moved:
            decision = decisions[written]
            _describe(observation, after, mover, played - back, shown, (we_laid, they_laid), True, decision)
            knocked = back == 1 and k.seat_field(observation, other, o.KNOCKER) > 0
            decision[d.LAID], decision[d.MOVE], written = 0, d.KNOCKS if knocked else d.PASSES, written + 1
    pending = decisions[written]
    _describe(observation, turns[0], 0, played - has_moved, shown, (we_laid, they_laid), has_moved > 0, pending)
    return written + 1


@inlined
def _take_back(observation: Bytes, other: int, played: int, turns: Ints) -> int:
    """Fill `turns`, and return how many of them are certain."""
    now, has_moved = turns[0], int(observation[o.PHASE + 2])
    now[_TABLE], now[_GONE] = k.slot_cards(observation, o.TABLE), marks.marked(observation, o.GONE, marks.NOT_IN_DECK)
    now[_HELD], now[_HELD + 1] = k.known_cards(observation, 0), k.known_cards(observation, other)
    now[_PASSES] = observation[o.PASSES]
    for back in range(TURNS + 1):
        _recall(observation, other * ((back + has_moved + 1) & 1), back >> 1, turns[back])
    replaced = marks.marked(observation, o.GONE, marks.REPLACED_EARLIER)
    for back in range(played):
        after, held = turns[back], _HELD + ((back + has_moved + 1) & 1)
        if not _find_cards(turns, back, after[held]) or back == TURNS:
            return back
        before, moved = turns[back + 1], after[_LAID] | after[_TAKEN]
        passes = _passes_before(turns, back, played, k.seat_field(observation, other, o.KNOCKER))
        before[_TABLE], before[_GONE], before[_PASSES] = after[_TABLE] ^ moved, after[_GONE], passes
        before[_HELD], before[_HELD + 1] = after[_HELD], after[_HELD + 1]
        before[held] ^= moved
        if after[_KIND] == _PASSED and not passes:
            after[_PASSES] = 1  # at its knock decision, even if a knock has reset the count since
        elif after[_KIND] == _PASSED:
            before[_TABLE] = replaced & marks.marked(observation, o.GONE, marks.JUST_REPLACED) or replaced
            before[_GONE], replaced = after[_GONE] ^ before[_TABLE], replaced ^ before[_TABLE]
        if passes < 0 or count(before[_TABLE]) != 3:
            return back
    return played


@inlined
def _find_cards(turns: Ints, back: int, held: int) -> bool:
    """Complete the cards of a turn that left its seat with `held`. Returns False if they are not certain."""
    turn, since = turns[back], 0
    if turn[_KIND] == _SWAPPED_ALL:
        turn[_LAID], turn[_TAKEN] = turn[_TABLE], held
    if turn[_KIND] != _SWAPPED:
        return bool(turn[_KIND] != _NONE)
    for later in range(back & 1, back, 2):  # a card's date is lost only if the seat has laid it down since
        since |= turns[later, _LAID]
    laid, taken = turn[_LAID] or since & turn[_TABLE], turn[_TAKEN] or since & held
    if count(laid) != 1 or count(taken) != 1:
        return False
    turn[_LAID], turn[_TAKEN] = laid, taken
    return True


@inlined
def _recall(observation: Bytes, seat: int, age: int, turn: Ints) -> None:
    """Write a seat's turn, `age` turns before its last. A card that has moved again since may be missing."""
    turn[_KIND] = _NONE
    for kind in range(_KNOCKED, -1, -1):  # a knock after a move has both flags, and counts as the move
        turn[_KIND] = kind if k.seat_field(observation, seat, o.RECENT + 4 * age + kind) else turn[_KIND]
    laid, taken = marks.JUST_LAID - age, marks.JUST_TAKEN - age
    turn[_LAID] = k.declined_cards(observation, seat, laid) & ~k.declined_cards(observation, seat, laid + 1)
    if seat:
        holds = k.block_of(seat) + o.HOLDS
        turn[_TAKEN] = marks.marked(observation, holds, taken) & ~marks.marked(observation, holds, taken + 1)
        return
    hand, turn[_TAKEN] = k.slot_cards(observation, o.HAND), 0
    for slot in range(3):
        turn[_TAKEN] |= k.card_in_slot(hand, slot) * (observation[o.SHOWN + slot] == taken)


@inlined
def _passes_before(turns: Ints, back: int, played: int, is_knocked: int) -> int:
    """How many passes counted towards a new table before a turn, 0 or 1; -1 if the observation does not tell."""
    if turns[back, _KIND] == _PASSED and (back or not is_knocked):
        return int(1 - turns[back, _PASSES])
    for earlier in range(back + 1, TURNS + 1):
        if turns[earlier, _KIND] != _PASSED:
            return (earlier - back - 1) & 1
    return (TURNS - back) & 1 if played == TURNS + 1 else -1


@inlined
def _may_knock(observation: Bytes, turn: int) -> bool:
    return bool(observation[o.FIRST_TURN_KNOCK] or turn > 1)


@compiled
def _describe(
    observation: Bytes, last: Ints, mover: int, turn: int, shown: int, laid: tuple[int, int], moved: bool, out: Ints
) -> None:
    """Write a decision of turn number `turn`, which follows `last`. With `moved` it is the knock decision of `last`."""
    out[d.MOVER], out[d.TABLE], out[d.GONE] = mover, last[_TABLE], last[_GONE]
    out[d.HELD], out[d.OTHER_HELD] = last[_HELD + mover], last[_HELD + 1 - mover]
    out[d.MOVER_SHOWS], out[d.OTHER_SHOWS] = out[d.HELD] & shown, out[d.OTHER_HELD] & shown
    out[d.MOVER_LAID], out[d.OTHER_LAID] = laid[mover], laid[1 - mover]
    out[d.JUST_LAID], out[d.JUST_TAKEN] = last[_LAID], last[_TAKEN]
    circuits, is_dealer = turn >> 1, turn & 1
    is_pending = turn == 2 * k.tens_and_units(observation, o.CIRCUITS) + k.seat_field(observation, 0, o.DEALER)
    after_knock = is_pending and k.seats_with(observation, o.KNOCKER) > 0
    may_knock = _may_knock(observation, turn) and not after_knock and moved == observation[o.KNOCK_AFTER_MOVE]
    left = k.tens_and_units(observation, o.MAX_CIRCUITS) - circuits
    absent = count(last[_GONE]) - count(last[_GONE] & marks.marked(observation, o.GONE, marks.REPLACED_EARLIER))
    flags = (
        (Flag.MAY_SWAP.value, int(not moved)),
        (Flag.MAY_SWAP_ALL.value, int(not moved and observation[o.MAY_SWAP_ALL] > 0)),
        (Flag.MAY_KNOCK.value, int(may_knock)),
        (Flag.AFTER_KNOCK.value, int(after_knock)),
        (Flag.PASS_RENEWS.value, int(last[_PASSES] and not after_knock)),
        (Flag.IS_DEALER.value, is_dealer),
        (Flag.TOOK_MIDDLE + is_dealer, int(observation[o.TOOK_MIDDLE] > 0)),
        (Flag.LAST_MOVE + last[_KIND], int(last[_KIND] <= _PASSED)),
        (Flag.CIRCUITS + min(circuits, 7), 1),
        (Flag.CIRCUITS_LEFT + (left - 1 & 3), int(left <= 4)),
        (Flag.STOCK_IS_OUT.value, int(count(last[_GONE]) > 20)),
        (Flag.SMALL_DECK.value, int(absent > 0)),
        (Flag.KNOCK_AFTER_MOVE.value, int(observation[o.KNOCK_AFTER_MOVE] > 0)),
        (Flag.LAST_TURN.value, int(observation[o.LAST_TURN] > 0)),
        (Flag.TIES.value, int(observation[o.TIES] > 0)),
        (Flag.TIES + 1, int(observation[o.TIES + 1] > 0)),
    )
    out[d.FLAGS] = 0
    for bit, is_set in flags:
        out[d.FLAGS] |= is_set << bit
