"""All of the kernel that compiled code outside `schwimmen_env` may use. None of it checks its arguments."""

from schwimmen_env.kernel import layout, marks, state
from schwimmen_env.kernel.chance import decision_draw, deck_card, shuffle, unit
from schwimmen_env.kernel.episode import start
from schwimmen_env.kernel.intrinsics.bits import count, hashed, load_word, lowest
from schwimmen_env.kernel.intrinsics.lowering import compiled_form
from schwimmen_env.kernel.jit import compiled, inlined
from schwimmen_env.kernel.layout import observation_size
from schwimmen_env.kernel.many import score_hands
from schwimmen_env.kernel.reading import known_cards, num_seats, seats_with, slot_cards, tens_and_units, unseen_cards
from schwimmen_env.kernel.rebuild import deal_unseen, random_card, rebuild, unplaced_cards
from schwimmen_env.kernel.round import deal, exchanged, legal_actions, play
from schwimmen_env.kernel.scoring import ACE, FEUER, SCHNAUZ, TRIPLE, card_in_slot, half_points, ranks_of, strength
from schwimmen_env.kernel.showdown import reward
from schwimmen_env.kernel.single import observe_with_mask, try_action
from schwimmen_env.kernel.state import NOBODY, next_seat, seat_at

__all__ = [
    "ACE",
    "FEUER",
    "NOBODY",
    "SCHNAUZ",
    "TRIPLE",
    "card_in_slot",
    "compiled",
    "compiled_form",
    "count",
    "deal",
    "deal_unseen",
    "decision_draw",
    "deck_card",
    "exchanged",
    "half_points",
    "hashed",
    "inlined",
    "known_cards",
    "layout",
    "legal_actions",
    "load_word",
    "lowest",
    "marks",
    "next_seat",
    "num_seats",
    "observation_size",
    "observe_with_mask",
    "play",
    "random_card",
    "ranks_of",
    "rebuild",
    "reward",
    "score_hands",
    "seat_at",
    "seats_with",
    "shuffle",
    "slot_cards",
    "start",
    "state",
    "strength",
    "tens_and_units",
    "try_action",
    "unit",
    "unplaced_cards",
    "unseen_cards",
]
