"""One round: the deal, the legal actions, and what each of them does."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from schwimmen_env.actions import KNOCK, NUM_ACTIONS, PASS, SWAP_ALL
from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.kernel import marks
from schwimmen_env.kernel.scoring import SCHNAUZ
from schwimmen_env.kernel.state import KNOCKED, RECENT_TURNS, SWAPPED
from schwimmen_env.pgx.cards import NO_CARDS, card_in_slot, count, flags_of, half_points, union
from schwimmen_env.pgx.chance import first_three
from schwimmen_env.pgx.state import (
    DEALERS_CHOICE,
    KNOCK_DECISION,
    NOBODY,
    SHOWDOWN,
    TURN,
    ZERO,
    Game,
    Match,
    Options,
    next_seat,
    of_seat,
    when,
)


def deal(options: Options, match: Match) -> Game:
    """Three cards for each seat in play, from the lowest seat on, and three for the middle."""

    def draw(stock: Array, gets_cards: Array) -> tuple[Array, Array]:
        cards = jnp.where(gets_cards, first_three(match.chance, match.round, options.cards, stock), NO_CARDS)
        return stock ^ cards, cards

    size = len(match.in_play)
    stock, dealt = jax.lax.scan(draw, options.cards, jnp.append(match.in_play, True))
    return Game(
        match=match,
        stock=stock,
        hands=dealt[:-1],
        table=dealt[-1],
        phase=DEALERS_CHOICE,
        mover=match.dealer,
        circuits=ZERO,
        passes=ZERO,
        knocker=NOBODY,
        took_middle=np.False_,
        recent=jnp.zeros(size, jnp.int32),
        holds=jnp.zeros((size, NUM_CARDS), jnp.int8),
        declined=jnp.zeros((size, NUM_CARDS), jnp.int8),
        gone=jnp.where(flags_of(options.cards), 0, marks.NOT_IN_DECK).astype(jnp.int8),
    )


def may_knock(options: Options, game: Game) -> Array:
    """Whether the turn under way may hold a knock."""
    return (game.knocker == NOBODY) & (options.first_turn_knock | (game.circuits > 0))


def legal_actions(options: Options, game: Game) -> Array:
    """A flag for each action."""
    action, is_turn = np.arange(NUM_ACTIONS), game.phase == TURN
    may_swap_all = (game.phase == DEALERS_CHOICE) | is_turn & options.swap_all
    may_knock_now = (game.phase == KNOCK_DECISION) | is_turn & ~options.knock_after_move & may_knock(options, game)
    swaps = (action < SWAP_ALL) & is_turn | (action == SWAP_ALL) & may_swap_all
    return swaps | (action == PASS) | (action == KNOCK) & may_knock_now


def play(options: Options, game: Game, action: Array) -> Game:
    """Play the mover's action. If that ends the round, the phase is SHOWDOWN and the cards stay as they are."""
    is_choice, is_turn = game.phase == DEALERS_CHOICE, game.phase == TURN
    game = when(is_choice & (action == SWAP_ALL), take_middle(game), game)
    game = when(is_turn, take_turn(options, game, action), game)
    game = when(action == KNOCK, knock(options, game), game)

    is_over = (game.phase == SHOWDOWN) | (half_points(game.hands) >= SCHNAUZ).any()
    may_still_knock = is_turn & options.knock_after_move & may_knock(options, game)
    going_on = when(may_still_knock, game._replace(phase=KNOCK_DECISION), end_turn(options, game))
    going_on = when(is_choice, hand_on(game), going_on)
    return when(is_over, game._replace(phase=SHOWDOWN), going_on)


def take_middle(game: Game) -> Game:
    """The dealer's three cards become the table."""
    hand = of_seat(game.hands, game.mover)
    declined = jnp.where(game.is_mover[:, None] & flags_of(hand), marks.LAID_EARLIER, game.declined)
    return exchange(game, hand | game.table)._replace(took_middle=np.True_, declined=declined)


def take_turn(options: Options, game: Game, action: Array) -> Game:
    """Swap or pass. A knock in place of a move leaves the cards as they are."""
    hand = of_seat(game.hands, game.mover)
    piles = jnp.stack([hand, game.table])
    one_of_each = card_in_slot(piles, jnp.stack([action // 3, action % 3]))
    moved = union(jnp.where(action < SWAP_ALL, one_of_each, jnp.where(action == SWAP_ALL, piles, NO_CARDS)))
    game = remember_turn(exchange(game, moved), action, laid=hand & moved, taken=game.table & moved)
    game = game._replace(passes=jnp.where((action == PASS) & (game.knocker == NOBODY), game.passes + 1, 0))
    return when(game.passes == game.match.in_play.sum(), renew_table(options, game), game)


def exchange(game: Game, cards: Array) -> Game:
    """Move each of `cards` from the mover's hand to the table, or the other way."""
    hands = jnp.where(game.is_mover, game.hands ^ cards, game.hands)
    return game._replace(hands=hands, table=game.table ^ cards)


def renew_table(options: Options, game: Game) -> Game:
    """Everybody has passed: the stock replaces the table, or the round ends if it holds fewer than three cards."""
    game = game._replace(passes=ZERO)
    gone = jnp.where(flags_of(game.table), marks.JUST_REPLACED, aged(game.gone, marks.REPLACED_EARLIER))
    table = first_three(game.match.chance, game.match.round, options.cards, game.stock)
    renewed = game._replace(table=table, stock=game.stock ^ table, gone=gone)
    return when(count(game.stock) >= 3, renewed, game._replace(phase=SHOWDOWN))


def knock(options: Options, game: Game) -> Game:
    """Call for the showdown, which follows the others' last turns if the rules have those."""
    recent = jnp.where(game.is_mover, game.recent | KNOCKED, game.recent)
    phase = jnp.where(options.last_turn, game.phase, SHOWDOWN)
    return game._replace(knocker=game.mover, passes=ZERO, recent=recent, phase=phase)


def end_turn(options: Options, game: Game) -> Game:
    """The round ends when the last turns or the circuits are used up."""
    game = hand_on(game._replace(circuits=game.circuits + (game.mover == game.match.dealer)))
    is_over = jnp.where(game.knocker == NOBODY, game.circuits >= options.max_circuits, game.mover == game.knocker)
    return when(is_over, game._replace(phase=SHOWDOWN), game)


def hand_on(game: Game) -> Game:
    """It is the next seat's turn."""
    return game._replace(phase=TURN, mover=next_seat(game.match.in_play, game.mover))


def remember_turn(game: Game, action: Array, laid: Array, taken: Array) -> Game:
    """Note what everyone saw the mover do."""
    kind = SWAPPED << jnp.maximum(action - SWAP_ALL + 1, 0)  # the kinds' bits are in the order of the action ids
    recent = (game.recent << 4 | kind) & (1 << 4 * RECENT_TURNS) - 1
    holds = jnp.where(flags_of(laid), 0, aged(game.holds, marks.TAKEN_EARLIER))
    holds = jnp.where(flags_of(taken), marks.JUST_TAKEN, holds)
    declined = jnp.where(flags_of(laid), marks.JUST_LAID, aged(game.declined, marks.LAID_EARLIER))
    declined = jnp.where(flags_of(game.table) & (declined == 0), marks.LEFT_LYING, declined)
    is_mover = game.is_mover
    return game._replace(
        recent=jnp.where(is_mover, recent, game.recent),
        holds=jnp.where(is_mover[:, None], holds, game.holds),
        declined=jnp.where(is_mover[:, None], declined, game.declined),
    )


def aged(old: Array, floor: int) -> Array:
    """Each mark above `floor`, lowered by one."""
    return jnp.where(old > floor, old - 1, old)
