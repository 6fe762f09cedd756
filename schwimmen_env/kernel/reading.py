"""Reads an observation from compiled code, for players that must be fast. Seat 0 is the observer."""

from schwimmen_env.kernel import layout as o
from schwimmen_env.kernel import marks
from schwimmen_env.kernel.intrinsics.bits import load_byte, load_word, lowest
from schwimmen_env.kernel.jit import inlined
from schwimmen_env.support.arrays import Bytes


@inlined
def num_seats(observation: Bytes) -> int:
    """The size of the table, seats that are out included."""
    return (len(observation) - o.COMMON_SIZE) // o.OPPONENT_SIZE + 1


@inlined
def block_of(seat: int) -> int:
    """Where a seat's fields begin."""
    return o.COMMON_SIZE + o.OPPONENT_SIZE * (seat - 1) if seat else o.OWN_SEAT


@inlined
def seat_field(observation: Bytes, seat: int, field: int) -> int:
    """One byte of a seat's block, such as `layout.TOKENS`."""
    return load_byte(observation, block_of(seat) + field)


@inlined
def seats_with(observation: Bytes, field: int) -> int:
    """The set of seats that have a flag, such as `layout.IN_PLAY`."""
    seats = 0
    for seat in range(num_seats(observation)):
        seats |= (seat_field(observation, seat, field) & 1) << seat
    return seats


@inlined
def slot_cards(observation: Bytes, start: int) -> int:
    """The set of cards in the slots at `layout.HAND` or `layout.TABLE`."""
    cards = 0
    for slot in range(3):
        ranks = load_word(observation, start + o.SLOT_SIZE * slot)
        suits = load_word(observation, start + o.SLOT_SIZE * slot + o.SLOT_SUIT)
        if ranks:
            cards |= 1 << (lowest(suits) & 24 | lowest(ranks) >> 3)
    return cards


@inlined
def known_cards(observation: Bytes, seat: int) -> int:
    """The cards that everyone knows a seat to hold."""
    if seat:
        return marks.marked(observation, block_of(seat) + o.HOLDS, marks.TAKEN_EARLIER)
    hand, known = slot_cards(observation, o.HAND), 0
    for slot in range(3):
        if observation[o.SHOWN + slot]:
            known |= hand & -hand
        hand &= hand - 1
    return known


@inlined
def declined_cards(observation: Bytes, seat: int, mark: int) -> int:
    """The cards that a seat has declined with `mark` or more."""
    return marks.marked(observation, block_of(seat) + o.DECLINED, mark)


@inlined
def unseen_cards(observation: Bytes) -> int:
    """The cards of the deck that the observer has never seen."""
    seen = slot_cards(observation, o.HAND) | slot_cards(observation, o.TABLE)
    seen |= marks.marked(observation, o.GONE, marks.NOT_IN_DECK)
    for seat in range(1, num_seats(observation)):
        seen |= known_cards(observation, seat)
    return ~seen & 0xFFFFFFFF


@inlined
def tens_and_units(observation: Bytes, start: int) -> int:
    """The count at `layout.CIRCUITS` or `layout.MAX_CIRCUITS`."""
    return 10 * load_byte(observation, start) + load_byte(observation, start + 1)
