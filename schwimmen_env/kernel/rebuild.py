"""Builds a game from one seat's observation and a guess at the cards that it cannot see."""

from schwimmen_env.kernel import layout as o
from schwimmen_env.kernel import marks
from schwimmen_env.kernel import state as s
from schwimmen_env.kernel.chance import below, set_deck_card
from schwimmen_env.kernel.intrinsics.bits import count, hashed, load_byte, lowest, store_byte
from schwimmen_env.kernel.intrinsics.lanes import copy_lanes
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.reading import block_of, known_cards, num_seats, seats_with, slot_cards, tens_and_units
from schwimmen_env.kernel.state import seat_at
from schwimmen_env.support.arrays import Bytes, Ints


@compiled
def rebuild(observation: Bytes, game: Ints) -> None:
    """Fill in all that the observer knows, with the observer as seat 0. The other hands hold only their known cards."""
    for field in range(len(game)):
        game[field] = 0
    _read_options(observation, game)
    game[s.IN_PLAY] = game[s.DEALT_IN] = seats_with(observation, o.IN_PLAY)
    game[s.DEALER] = lowest(seats_with(observation, o.DEALER))
    game[s.MOVER] = lowest(seats_with(observation, o.TO_MOVE))
    knockers = seats_with(observation, o.KNOCKER)
    game[s.KNOCKER] = lowest(knockers) if knockers else s.NOBODY
    game[s.PHASE] = s.EPISODE_OVER
    for phase in range(s.ROUND_OVER):
        if observation[o.PHASE + phase]:
            game[s.PHASE] = phase
    game[s.TABLE] = slot_cards(observation, o.TABLE)
    game[s.CIRCUITS] = tens_and_units(observation, o.CIRCUITS)
    game[s.PASSES] = observation[o.PASSES]
    game[s.TOOK_MIDDLE] = observation[o.TOOK_MIDDLE]
    copy_lanes(game, 8 * s.GONE, observation, o.GONE)
    for seat in range(game[s.NUM_PLAYERS]):
        _read_seat(observation, game, seat)


@inlined
def _read_options(observation: Bytes, game: Ints) -> None:
    game[s.NUM_PLAYERS] = num_seats(observation)
    game[s.LIVES] = observation[o.LIVES]
    game[s.SWIMMING] = observation[o.SWIMMING]
    game[s.MAY_SWAP_ALL] = observation[o.MAY_SWAP_ALL]
    game[s.KNOCK_AFTER_MOVE] = observation[o.KNOCK_AFTER_MOVE]
    game[s.LAST_TURN] = observation[o.LAST_TURN]
    game[s.FIRST_TURN_KNOCK] = observation[o.FIRST_TURN_KNOCK]
    game[s.TIES] = s.TIES_BY_RANK * observation[o.TIES] + s.TIES_BY_SUIT * observation[o.TIES + 1]
    game[s.MAX_CIRCUITS] = tens_and_units(observation, o.MAX_CIRCUITS)
    replaced = marks.marked(observation, o.GONE, marks.REPLACED_EARLIER)
    game[s.CARDS] = ~marks.marked(observation, o.GONE, marks.NOT_IN_DECK) & 0xFFFFFFFF | replaced
    game[s.IS_MATCH] = observation[o.IS_MATCH]
    game[s.REWARD_LIVES] = observation[o.REWARD_LIVES]


@inlined
def _read_seat(observation: Bytes, game: Ints, seat: int) -> None:
    at, block = seat_at(seat), block_of(seat)
    game[at + s.TOKENS] = observation[block + o.TOKENS]
    for bit in range(4 * s.RECENT_TURNS):
        game[at + s.RECENT] |= load_byte(observation, block + o.RECENT + bit) << bit
    copy_lanes(game, 8 * (at + s.DECLINED), observation, block + o.DECLINED)
    if seat:
        game[at + s.HAND] = known_cards(observation, seat)
        copy_lanes(game, 8 * (at + s.HOLDS), observation, block + o.HOLDS)
        return
    hand = game[at + s.HAND] = slot_cards(observation, o.HAND)
    for slot in range(count(hand)):
        store_byte(game, 8 * (at + s.HOLDS) + lowest(hand), observation[o.SHOWN + slot])
        hand &= hand - 1


@inlined
def unplaced_cards(game: Ints) -> int:
    """The cards of the deck that are in no hand, not on the table and not gone."""
    cards = game[s.CARDS] & ~game[s.TABLE] & ~marks.marked(game, 8 * s.GONE, marks.NOT_IN_DECK)
    for seat in range(game[s.NUM_PLAYERS]):
        cards &= ~game[seat_at(seat) + s.HAND]
    return int(cards)


@inlined
def random_card(cards: int, bits: int) -> int:
    """One of `cards`, as a set of one."""
    for _ in range(below(bits, count(cards))):
        cards &= cards - 1
    return cards & -cards


@compiled
def deal_unseen(game: Ints, seed: int) -> None:
    """Complete the hands and the middle at random from the unplaced cards, and shuffle the rest into the stock."""
    game[s.SEED] = seed
    unplaced = unplaced_cards(game)
    for seat in range(game[s.NUM_PLAYERS] + 1):
        is_middle = seat == game[s.NUM_PLAYERS]
        at = s.TABLE if is_middle else seat_at(seat) + s.HAND
        while (is_middle or game[s.IN_PLAY] >> seat & 1) and count(game[at]) < 3 and unplaced:
            card = random_card(unplaced, hashed(seed, -count(unplaced)))
            game[at] |= card
            unplaced ^= card
    drawn = game[s.CARDS] ^ unplaced
    game[s.DRAWN] = count(drawn)
    for position in range(count(game[s.CARDS])):
        if drawn:
            card = drawn & -drawn
            drawn ^= card
        else:
            card = random_card(unplaced, hashed(seed, -count(unplaced)))
            unplaced ^= card
        set_deck_card(game, position, lowest(card))
