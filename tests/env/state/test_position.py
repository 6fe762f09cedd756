from collections import Counter

import numpy as np
import pytest

from schwimmen_env import KNOCK, PASS, SWAP_ALL, InputError, decode
from schwimmen_env.kernel.soundness import SOUND, find_fault
from schwimmen_env.options import game_options
from schwimmen_env.render.moves import move_between
from schwimmen_env.state.game import Game
from schwimmen_env.state.position import read_position
from scripted_game import text

HAND, TABLE = "AS KS 7H", "QS 9D 8C"


def typed(moves=None, hand=HAND, table=TABLE, rules="standard", seats=2, **more):
    return read_position(game_options(seats, rules, "round"), hand, table, moves, **more)


def view(position, seed=0):
    return decode(position.game(seed).observe(0)[0])


def as_seen(before, action, after):
    """A move in the words of the terminal's log, with the old table where all of it went."""
    move = move_between(before, action, after)
    if len(move.took) == 3:
        return f"swapped all {text(before.table)}"
    return f"passed on {text(before.table)}" if move.renewed_table else move.words


@pytest.mark.parametrize(
    ("rules", "seats"),
    [
        ("standard", 2),
        ("standard", 9),
        ("french", 4),
        ("pagat", 3),
        ("mini", 2),
        ({"knock": "after_move", "first_turn_knock": False, "max_circuits": 4}, 2),
    ],
)
def test_every_decision_of_real_rounds_can_be_typed_and_gives_the_same_observation(rules, seats):
    options, generator, kinds = game_options(seats, rules, "match"), np.random.default_rng(0), set()
    weights = np.array([1] * 9 + [3, 12, 1.5])
    for seed in range(12):
        game, moves = Game(options, seed), []
        while (seat := game.to_move) is not None:
            now = game.snapshot()
            told = [move for move in moves if seed % 2 or move != "did not knock"]
            told += ["knock?"] * (now.phase == "knock_decision")
            position = read_position(options, now.hands[seat], text(now.table) if moves else None, ", ".join(told))
            rebuilt = position.game(seed)
            assert rebuilt.to_move == 0
            assert find_fault(rebuilt.array, options.blank_game()) == SOUND
            assert np.array_equal(np.concatenate(rebuilt.observe(0)), np.concatenate(game.observe(seat))), told
            chances = weights * game.observe(seat)[1]
            game.play(action := generator.choice(12, p=chances / chances.sum()))
            moves.append(as_seen(now, action, game.snapshot()))
        kinds |= {move.split()[0] for move in moves}
    assert kinds >= {"kept", "swapped", "passed", "knocked"}


def test_a_hand_and_a_table_are_the_first_turn_and_a_hand_alone_the_dealers_choice():
    first, choice = view(typed(seats=4)), view(typed(table=None, seats=4))
    assert (text(first.hand), text(first.table), first.phase, first.dealer) == ("KS AS 7H", "8C QS 9D", "turn", 3)
    assert (text(choice.hand), choice.phase, choice.dealer) == ("KS AS 7H", "dealers_choice", 0)


@pytest.mark.parametrize(
    ("hand", "moves"),
    [
        ("a♠, k♠, 7♥", "Keep; 8c for 10h; "),
        ("ASKS7H", ["swap TH 8C"]),
        (["AS", 14, "7h"], "kept the hand\nswapped 8♣️ for 10♥️"),
        (" as/ks/7h ", "8c10h"),
    ],
)
def test_spellings_give_the_same_game(hand, moves):
    assert typed(moves, hand).history(3) == typed("keep, swap 8C TH").history(3)


def test_own_swap_of_all_needs_no_cards_and_history_leads_to_the_game():
    position = typed("take, all, knock")
    deck, actions = position.history(5)
    assert actions == [SWAP_ALL, SWAP_ALL, KNOCK]
    game = Game(position.options, 5, position.dealer, [deck])
    for action in actions:
        game.play(action)
    assert np.array_equal(game.array, position.game(5).array)


def test_hidden_cards_are_even_among_those_that_would_not_have_ended_the_round():
    position = typed("swap 7C AH, pass, swap 8C KH", hand="AS KS 7H", table="7C 8C 9D")
    hands = [set(text(position.game(seed).snapshot().hands[1]).split()) for seed in range(630)]
    assert all(hand > {"AH", "KH"} for hand in hands)
    third = Counter(card for hand in hands for card in hand - {"AH", "KH"})
    assert len(third) == 32 - 8 - 3
    assert not third.keys() & {"TH", "JH", "QH"}
    assert 12 < min(third.values()) <= max(third.values()) < 52


def test_hands_go_by_seat_and_a_dealer_moves_the_turn():
    now = typed(hand=None, hands=[HAND, None, "7C 7D 9H"], seats=4, dealer=1).game(0).snapshot()
    assert (text(now.hands[0]), text(now.hands[2]), now.dealer, now.to_move) == ("KS AS 7H", "7C 9H 7D", 1, 2)


def test_a_knock_after_the_move_is_asked_for_or_passed_over():
    assert typed("swap 8C AS, knock?", rules="pagat").game(0).legal_actions() == (PASS, KNOCK)
    assert view(typed("swap 8C TH", rules="pagat")).phase == "turn"
    assert view(typed("swap 8C TH, knock", rules="pagat")).knocker == 1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"hand": "AS KS"}, "the hand must have 3 cards, not 2"),
        ({"hand": "AS KS 6H"}, "the hand: '6H' is not a card"),
        ({"hand": "AS AS 7H"}, "AS is repeated"),
        ({"hand": 5}, "expected a list of cards"),
        ({"table": "AS 9D 8C"}, "AS cannot be both in the hand of seat 0 and on the table"),
        ({"rules": "mini"}, "the hand: these rules have no KS 7H"),
        ({"hand": "AS KS JS"}, "over after the deal: seat 0 holds JS KS AS, which is 31"),
        ({"hands": [HAND]}, "either hand or hands"),
        ({"hand": None, "hands": HAND}, "hands must be a list of at most 2"),
        ({"table": None, "moves": "pass"}, "moves need the table"),
        ({"moves": [9, 10]}, "moves must be text"),
        ({"moves": "pass, fold"}, r"move 2 \(fold\): this is no move here"),
        ({"moves": "pass, keep"}, r"move 2 \(keep\): this is no move here"),
        ({"moves": "swap 7C 7D"}, "one of the two cards must be on the table afterwards, which is 8C QS 9D"),
        ({"moves": "swap 8C AS"}, "AS went to seat 1, but is in the hand of seat 0 afterwards"),
        ({"moves": "swap 8C 7D, pass"}, "seat 0 took 7D, but holds KS AS 7H afterwards"),
        ({"moves": "all"}, "name the three cards that it took"),
        ({"moves": "all 7C 7D"}, "the three cards that it took, not 2"),
        ({"moves": "pass, pass"}, "name the table that was replaced"),
        ({"moves": "pass, pass on 7C 7D AS"}, "AS was replaced with the table, but is in the hand"),
        ({"moves": "pass on 7C 7D 7S"}, "this move does not change it"),
        ({"moves": "knock, pass"}, r"over after move 2 \(pass\): the last turns have been played"),
        ({"moves": "knock, knock", "seats": 3}, "move 2 .* has knocked already"),
        ({"moves": "knock", "rules": "french"}, "no last turn after a knock"),
        ({"moves": "all 7C 7D 9H", "rules": "french"}, "do not allow swapping all three"),
        ({"moves": "knock", "rules": "pagat"}, "you knock after your move"),
        ({"moves": "pass, knock?"}, "must follow a move after which a knock is allowed"),
        ({"moves": "all AH KH QH"}, "seat 1 holds QH KH AH, which is 31"),
        ({"moves": "swap 8C AS, pass", "rules": {"max_circuits": 1}}, "each seat has had its 1 turns"),
        ({"moves": "pass, " * 8 + "pass on 7C 7D 7S", "seats": 9}, "the stock is too small"),
        ({"moves": "pass," * 10_000}, "no round has as many as 10,000 moves"),
    ],
)
def test_an_impossible_position_names_the_cause(given, message):
    with pytest.raises(InputError, match=message):
        typed(**given)
