"""Writes what a seat knows. Only `write_state` reads a hidden card.

Rows arrive uncleared. Fields are written in ascending order, since a wide write may spill into those after it.
"""

import numpy as np

from schwimmen_env.kernel import layout as o
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.chance import deck_card
from schwimmen_env.kernel.intrinsics.bits import SPREAD, count, load_byte, lowest, store_word
from schwimmen_env.kernel.intrinsics.lanes import copy_lanes, fill_lanes
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.state import seat_at
from schwimmen_env.support.arrays import Bytes, Ints

# Each card's slot, padded to one set of lanes. `lowest` of no cards is 64, which finds an empty slot.
_SLOTS = np.zeros((65, 32), np.int8)
for _card in range(32):
    _SLOTS[_card, [_card % 8, o.SLOT_SUIT + _card // 8]] = 1
_TENS_AND_UNITS = np.array([number // 10 | number % 10 << 8 for number in range(128)], np.int16)


@inlined
def observe(game: Ints, seat: int, out: Bytes) -> None:
    """Write a seat's observation."""
    at = seat_at(seat)
    hand = game[at + s.HAND]
    write_slots(out, o.HAND, hand)
    write_slots(out, o.TABLE, 0 if game[s.PHASE] == s.DEALERS_CHOICE else game[s.TABLE])
    for slot in range(3):
        # A seat that is out has no cards, and no marks either.
        out[o.SHOWN + slot] = load_byte(game, 8 * (at + s.HOLDS) + (lowest(hand) & 31))
        hand &= hand - 1
    copy_lanes(out, o.GONE, game, 8 * s.GONE)
    write_progress(game, out)
    write_options(game, out)
    write_seat(game, seat, out, o.OWN_SEAT)
    other, players = seat, game[s.NUM_PLAYERS]
    for index in range(players - 1):
        other = (other + 1) * (other + 1 < players)
        block = o.COMMON_SIZE + o.OPPONENT_SIZE * index
        write_seat(game, other, out, block)
        copy_lanes(out, block + o.HOLDS, game, 8 * (seat_at(other) + s.HOLDS))


@inlined
def write_slots(out: Bytes, start: int, cards: int) -> None:
    """Three cards, or none, as rank and suit flags."""
    for slot in range(3):
        copy_lanes(out, start + o.SLOT_SIZE * slot, _SLOTS, 32 * lowest(cards))
        cards &= cards - 1


@inlined
def write_progress(game: Ints, out: Bytes) -> None:
    """How far the round has come."""
    store_word(out, o.PHASE, 1 << 8 * game[s.PHASE])
    out[o.PASSES] = game[s.PASSES]
    write_tens_and_units(out, o.CIRCUITS, game[s.CIRCUITS])
    out[o.TOOK_MIDDLE] = game[s.TOOK_MIDDLE]


@inlined
def write_options(game: Ints, out: Bytes) -> None:
    """The rules, episode and reward in force."""
    out[o.LIVES] = game[s.LIVES]
    out[o.SWIMMING] = game[s.SWIMMING]
    out[o.MAY_SWAP_ALL] = game[s.MAY_SWAP_ALL]
    out[o.KNOCK_AFTER_MOVE] = game[s.KNOCK_AFTER_MOVE]
    out[o.LAST_TURN] = game[s.LAST_TURN]
    out[o.FIRST_TURN_KNOCK] = game[s.FIRST_TURN_KNOCK]
    store_word(out, o.TIES, SPREAD[game[s.TIES] & 3])
    write_tens_and_units(out, o.MAX_CIRCUITS, game[s.MAX_CIRCUITS])
    out[o.IS_MATCH] = game[s.IS_MATCH]
    out[o.REWARD_LIVES] = game[s.REWARD_LIVES]


@inlined
def write_tens_and_units(out: Bytes, start: int, number: int) -> None:
    """A count up to 100 as two small ones: one large input would swamp a network's first layer."""
    store_word(out, start, _TENS_AND_UNITS[number & 127])


@inlined
def write_seat(game: Ints, seat: int, out: Bytes, start: int) -> None:
    """What everyone knows of a seat, apart from the cards that it holds."""
    at = seat_at(seat)
    write_twelve_flags(out, start + o.RECENT, game[at + s.RECENT])
    to_move = (game[s.MOVER] == seat) & (game[s.PHASE] < s.ROUND_OVER)
    status = game[s.IN_PLAY] >> seat & 1 | game[at + s.TOKENS] << 8 * (o.TOKENS - o.IN_PLAY)
    status |= int(game[s.DEALER] == seat) << 8 * (o.DEALER - o.IN_PLAY)
    status |= int(game[s.KNOCKER] == seat) << 8 * (o.KNOCKER - o.IN_PLAY)
    store_word(out, start + o.IN_PLAY, status | int(to_move) << 8 * (o.TO_MOVE - o.IN_PLAY))
    copy_lanes(out, start + o.DECLINED, game, 8 * (at + s.DECLINED))


@inlined
def write_twelve_flags(out: Bytes, start: int, bits: int) -> None:
    """Twelve bits as flags, in two overlapping words. An action mask is such a row."""
    store_word(out, start, SPREAD[bits & 255])
    store_word(out, start + 4, SPREAD[bits >> 4 & 255])


@compiled
def write_state(game: Ints, out: Bytes) -> None:
    """The full state: seat 0's observation, then by card id each hand, the middle, and the position in the stock."""
    observe(game, 0, out)
    players = game[s.NUM_PLAYERS]
    start = o.COMMON_SIZE + o.OPPONENT_SIZE * (players - 1)
    for index in range(players + 1):
        cards = game[seat_at(index) + s.HAND] if index < players else game[s.TABLE]
        fill_lanes(out, start, ~cards, 0)
        fill_lanes(out, start, cards, 1)
        start += 32
    fill_lanes(out, start, -1, 0)
    for position in range(game[s.DRAWN], count(game[s.CARDS])):
        out[start + deck_card(game, position)] = position - game[s.DRAWN] + 1
