from itertools import combinations

import numpy as np

from schwimmen_env.features import hands, packed
from schwimmen_env.kernel.scoring import in_suit, suit_total

SETS = [sum(1 << card for card in cards) for size in range(4) for cards in combinations(range(32), size)]


def test_arithmetic_gives_what_the_tables_do_for_every_set_of_up_to_three_cards():
    for cards, other in zip(SETS, np.random.default_rng(0).permutation(SETS).tolist(), strict=True):
        by_suit = packed.totals(cards), packed.best_cards(cards), packed.best_twos(cards)
        for suit in range(4):
            expected = [table(cards, suit) for table in (suit_total, hands.best_card, hands.best_two)]
            assert [in_suit(each, suit) for each in by_suit] == expected
        assert packed.half_points(cards) == hands.half_points_of_any(cards)
        assert packed.half_points_with(cards, other & ~cards) == hands.half_points_with(cards, other & ~cards)
