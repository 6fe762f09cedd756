"""Writes what a seat knows. Only `write_state` reads a hidden card.

Rows arrive uncleared, and words are written in ascending order: each may spill zeros into the field after it.
"""

from schwimmen_env.arrays import Bytes, Ints
from schwimmen_env.kernel import layout as o
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.bits import SPREAD, count, load_byte, lowest, store_byte, store_word
from schwimmen_env.kernel.chance import deck_card
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.scoring import in_suit
from schwimmen_env.kernel.state import seat_at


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
    write_marks(out, o.GONE, game, s.GONE)
    write_progress(game, out)
    write_options(game, out)
    write_seat(game, seat, out, o.OWN_SEAT)
    other = seat
    for index in range(game[s.NUM_PLAYERS] - 1):
        other = other + 1 if other + 1 < game[s.NUM_PLAYERS] else 0
        block = o.COMMON_SIZE + o.OPPONENT_SIZE * index
        write_seat(game, other, out, block)
        write_marks(out, block + o.HOLDS, game, seat_at(other) + s.HOLDS)


@inlined
def write_slots(out: Bytes, start: int, cards: int) -> None:
    """Three cards, or none, as rank and suit flags."""
    present = 1 if cards else 0
    for slot in range(3):
        card = lowest(cards) & 31
        store_word(out, start + o.SLOT_SIZE * slot, present << 8 * (card & 7))
        store_word(out, start + o.SLOT_SIZE * slot + o.SLOT_SUIT, present << 8 * (card >> 3))
        cards &= cards - 1


@inlined
def write_marks(out: Bytes, start: int, game: Ints, at: int) -> None:
    """Copy a set of marks."""
    for suit in range(4):
        store_word(out, start + 8 * suit, game[at + suit])


@inlined
def write_progress(game: Ints, out: Bytes) -> None:
    """How far the round has come."""
    for phase in range(s.ROUND_OVER):
        out[o.PHASE + phase] = game[s.PHASE] == phase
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
    out[o.TIES] = game[s.TIES] == s.TIES_BY_RANK
    out[o.TIES + 1] = game[s.TIES] == s.TIES_BY_SUIT
    write_tens_and_units(out, o.MAX_CIRCUITS, game[s.MAX_CIRCUITS])
    out[o.IS_MATCH] = game[s.IS_MATCH]
    out[o.REWARD_LIVES] = game[s.REWARD_LIVES]


@inlined
def write_tens_and_units(out: Bytes, start: int, number: int) -> None:
    """A count up to 100 as two small ones: one large input would swamp a network's first layer."""
    out[start], out[start + 1] = divmod(number & 127, 10)


@inlined
def write_seat(game: Ints, seat: int, out: Bytes, start: int) -> None:
    """What everyone knows of a seat, apart from the cards that it holds."""
    at = seat_at(seat)
    write_twelve_flags(out, start + o.RECENT, game[at + s.RECENT])
    store_byte(out, start + o.IN_PLAY, game[s.IN_PLAY] >> seat & 1)
    store_byte(out, start + o.TOKENS, game[at + s.TOKENS])
    store_byte(out, start + o.DEALER, 1 if game[s.DEALER] == seat else 0)
    store_byte(out, start + o.KNOCKER, 1 if game[s.KNOCKER] == seat else 0)
    store_byte(out, start + o.TO_MOVE, 1 if (game[s.MOVER] == seat) & (game[s.PHASE] < s.ROUND_OVER) else 0)
    write_marks(out, start + o.DECLINED, game, at + s.DECLINED)


@inlined
def write_twelve_flags(out: Bytes, start: int, bits: int) -> None:
    """Twelve bits as flags, in two overlapping words. An action mask is such a row."""
    store_word(out, start, SPREAD[bits & 255])
    store_word(out, start + 4, SPREAD[bits >> 4 & 255])


@compiled
def write_state(game: Ints, out: Bytes) -> None:
    """The whole truth: seat 0's observation, then by card id each hand, the middle, and the position in the stock."""
    observe(game, 0, out)
    players = game[s.NUM_PLAYERS]
    start = o.COMMON_SIZE + o.OPPONENT_SIZE * (players - 1)
    for index in range(players + 1):
        cards = game[seat_at(index) + s.HAND] if index < players else game[s.TABLE]
        for suit in range(4):
            store_word(out, start + 8 * suit, SPREAD[in_suit(cards, suit)])
        start += 32
    for card in range(32):
        out[start + card] = 0
    for position in range(game[s.DRAWN], count(game[s.CARDS])):
        out[start + deck_card(game, position)] = position - game[s.DRAWN] + 1
