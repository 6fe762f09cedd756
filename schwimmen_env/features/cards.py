"""Computes the card features, which have an input for every card, so that a network can learn what the others omit.

Cards are put in a canonical order: the suits, and the four ten-point ranks, are sorted by where their cards lie. Two
positions that differ only by a renaming of those then get the same features. A change needs a new FEATURE_SET.
"""

from schwimmen_env.actions import NUM_ACTIONS, SWAP_ALL
from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.features.cards_layout import (
    CARDS_SIZE,
    NAMES_AT,
    ORDER_AT,
    PER_SWAP,
    PLACES_AT,
    SLOTS_AT,
    SWAPS_AT,
    Plane,
)
from schwimmen_env.features.hands import EVERY_SUIT
from schwimmen_env.features.layout import PER_ACTION, SCALE, Action
from schwimmen_env.features.tactics_layout import TACTICS_PER_ACTION, TACTICS_SIZE, Line
from schwimmen_env.kernel import layout as o
from schwimmen_env.kernel import marks, reading
from schwimmen_env.kernel.intrinsics.bits import count, load_byte, lowest, multiply_add
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.scoring import card_in_slot, in_suit, suit_total
from schwimmen_env.support.arrays import Bytes

_TEN, _HALF = 3, SCALE // 2
_MIXER = 0x9E3779B1
_EVERY_BYTE = 0x01010101


@compiled
def write_cards(observation: Bytes, seat: int, row: Bytes) -> None:
    """Fill a row's card features, after its other features. `seat` is the next seat in play."""
    out = row[TACTICS_SIZE : TACTICS_SIZE + CARDS_SIZE]
    out[:] = 0
    hand, table = reading.slot_cards(observation, o.HAND), reading.slot_cards(observation, o.TABLE)
    holds, known = reading.block_of(seat) + o.HOLDS, reading.known_cards(observation, seat)
    away = ~(reading.unseen_cards(observation) | hand | table | known) & 0xFFFFFFFF
    declined = reading.declined_cards(observation, seat, marks.LEFT_LYING)
    laid = reading.declined_cards(observation, seat, marks.LAID_EARLIER)
    we_laid = reading.declined_cards(observation, 0, marks.LAID_EARLIER)
    layers = (
        (Plane.HAND.value, hand, SCALE),
        (Plane.TABLE.value, table, SCALE),
        (Plane.THEY_HOLD.value, known, SCALE),
        (Plane.WE_SHOWED.value, _shown(observation, hand, marks.TAKEN_EARLIER), SCALE),
        (Plane.OUT_OF_REACH.value, away, SCALE),
        (Plane.THEY_LEFT.value, declined & ~laid, SCALE),
        (Plane.THEY_LAID.value, laid, _HALF),
        (Plane.THEY_LAID.value, reading.declined_cards(observation, seat, marks.JUST_LAID - 1), _HALF),
        (Plane.THEY_JUST_LAID.value, reading.declined_cards(observation, seat, marks.JUST_LAID), SCALE),
        (Plane.THEY_TOOK_LATELY.value, marks.marked(observation, holds, marks.JUST_TAKEN - 2), _HALF // 2),
        (Plane.THEY_TOOK_LATELY.value, marks.marked(observation, holds, marks.JUST_TAKEN - 1), _HALF // 2),
        (Plane.THEY_TOOK_LATELY.value, marks.marked(observation, holds, marks.JUST_TAKEN), _HALF),
        (Plane.WE_LEFT.value, reading.declined_cards(observation, 0, marks.LEFT_LYING) & ~we_laid, SCALE),
        (Plane.WE_LAID.value, we_laid, _HALF),
        (Plane.WE_LAID.value, reading.declined_cards(observation, 0, marks.JUST_LAID), _HALF),
        (Plane.WE_TOOK_LATELY.value, _shown(observation, hand, marks.JUST_TAKEN - 1), _HALF),
        (Plane.WE_TOOK_LATELY.value, _shown(observation, hand, marks.JUST_TAKEN), _HALF),
    )
    # A hash of all that the planes say about each suit breaks ties in their order.
    clubs = spades = hearts = diamonds = 0
    for _, cards, _ in layers:
        clubs = multiply_add(clubs, _MIXER, in_suit(cards, 0))
        spades = multiply_add(spades, _MIXER, in_suit(cards, 1))
        hearts = multiply_add(hearts, _MIXER, in_suit(cards, 2))
        diamonds = multiply_add(diamonds, _MIXER, in_suit(cards, 3))
    by_suit, sets = load_byte(observation, o.TIES + 1), (hand, known, table, away, declined)
    suits, likes = _order(
        _suit_key(sets, 0, by_suit, clubs),
        _suit_key(sets, 1, by_suit, spades),
        _suit_key(sets, 2, by_suit, hearts),
        _suit_key(sets, 3, by_suit, diamonds),
    )
    tens = _order(*_rank_keys(sets))[0]
    # A byte for each rank: the ace comes first, and the seven last.
    ranks = 0x050607 | (tens + _EVERY_BYTE) << 8 * _TEN
    for card in range(NUM_CARDS):
        out[PLACES_AT + card] = 8 * _byte(suits, card >> 3) + _byte(ranks, card & 7)
    for plane, cards, value in layers:
        while cards:
            out[NUM_CARDS * plane + load_byte(out, PLACES_AT + (lowest(cards) & 31))] += value
            cards &= cards - 1
    for index in range(4):
        out[ORDER_AT + _byte(tens, index)] = (2 * index - 3) * (_HALF // 2)
        out[ORDER_AT + 4 + _byte(suits, index)] = (3 - 2 * index) * _HALF * by_suit
    _write_swaps(hand, table, likes, row, out)


@inlined
def _shown(observation: Bytes, hand: int, mark: int) -> int:
    """The cards of the hand that the observer took from the table, as recently as `mark` or more so."""
    cards = 0
    for slot in range(3):
        cards |= card_in_slot(hand, slot) * (observation[o.SHOWN + slot] >= mark)
    return cards


@inlined
def _byte(word: int, index: int) -> int:
    return word >> 8 * index & 255


@inlined
def _suit_key(sets: tuple[int, int, int, int, int], suit: int, by_suit: int, everything: int) -> int:
    """A suit's sort key: its points in each of `sets`, then its hash `everything`, or its rank if that breaks ties."""
    key = 0
    for cards in sets:
        key = 64 * key + min(suit_total(cards, suit), 63)
    return key << 32 | (3 - suit if by_suit else (everything ^ everything >> 32) & 0xFFFFFFFF)


@inlined
def _rank_keys(sets: tuple[int, int, int, int, int]) -> tuple[int, int, int, int]:
    """The sort keys of the ten-point ranks: how many cards of each are in each of `sets`."""
    tens = jacks = queens = kings = 0
    for cards in sets:
        tens, jacks = 8 * tens + count(cards >> 3 & EVERY_SUIT), 8 * jacks + count(cards >> 4 & EVERY_SUIT)
        queens, kings = 8 * queens + count(cards >> 5 & EVERY_SUIT), 8 * kings + count(cards >> 6 & EVERY_SUIT)
    return tens, jacks, queens, kings


@inlined
def _order(first: int, second: int, third: int, fourth: int) -> tuple[int, int]:
    """Sort four keys, highest first. Returns two words with a byte per key: its place, and that of its first equal."""
    keys, places, likes = (first, second, third, fourth), 0, 0
    for own in range(4):
        for other in range(4):
            likes += (keys[other] > keys[own]) << 8 * own
            places += ((keys[other] == keys[own]) & (other < own)) << 8 * own
    return places + likes, likes


@inlined
def canonical_slots(row: Bytes, cards: int, likes: int) -> int:
    """A word with a byte for each slot of three `cards`: the slot that it has in the canonical order.

    `likes` is -1, or the second word from `_order`, with which cards of interchangeable suits share a slot.
    """
    places = slots = 0
    for slot in range(3):
        card = lowest(card_in_slot(cards, slot)) & 31
        place = load_byte(row, TACTICS_SIZE + PLACES_AT + card)
        places |= (place if likes < 0 else 8 * _byte(likes, card >> 3) + (place & 7)) << 8 * slot
    for slot in range(3):
        for other in range(3):
            slots += (_byte(places, other) < _byte(places, slot)) << 8 * slot
    return slots


@inlined
def canonical_action(action: int, hand_slots: int, table_slots: int) -> int:
    """An action's id in the canonical order, given the `canonical_slots` of the hand and the table."""
    return 3 * _byte(hand_slots, action // 3) + _byte(table_slots, action % 3) if action < SWAP_ALL else action


@inlined
def _write_swaps(hand: int, table: int, likes: int, row: Bytes, out: Bytes) -> None:
    """Write the parts at NAMES_AT, SLOTS_AT and SWAPS_AT."""
    slots = canonical_slots(row, hand, -1), canonical_slots(row, table, -1)
    shared = canonical_slots(row, hand, likes), canonical_slots(row, table, likes)
    for action in range(NUM_ACTIONS):
        out[NAMES_AT + action] = canonical_action(action, *shared)
    for index in range(6 if table else 3):
        card = lowest(card_in_slot(table if index > 2 else hand, index % 3)) & 31
        slot = index - index % 3 + _byte(slots[index // 3], index % 3)
        out[SLOTS_AT + 4 * slot + (load_byte(out, PLACES_AT + card) >> 3)] = SCALE
    for action in range(SWAP_ALL + 1 if table else 0):
        own, line = TACTICS_SIZE + CARDS_SIZE + PER_ACTION * action, TACTICS_PER_ACTION * action
        sources = (
            own + Action.SCORE,
            own + Action.BEST_NEXT_SWAP,
            own + Action.MEAN_GAIN_FROM_A_CARD,
            own + Action.NEXT_REACHES_31,
            own + Action.NEXT_REACHES_29,
            own + Action.NEXT_ENDS_LOWER,
            line + Line.THEIR_KNOCK_FAILS,
            line + Line.AHEAD_AFTER_BOTH_SWAP,
        )
        to = SWAPS_AT + PER_SWAP * canonical_action(action, *slots)
        for index in range(PER_SWAP):
            out[to + index] = row[sources[index]]
