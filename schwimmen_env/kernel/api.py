"""All of the kernel that compiled code outside `schwimmen_env` may use. None of it checks its arguments."""

# Every import here is for others to use.
# ruff: noqa: F401
# mypy: implicit-reexport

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
