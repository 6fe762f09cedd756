"""Sums a range up, and turns the two seats' ranges into the features that `layout.py` describes."""

import math

import numpy as np

from schwimmen_agents.nn.reading import layout as d
from schwimmen_agents.nn.reading.layout import Prospect
from schwimmen_agents.nn.reading.ranges import Range, alike, row_sum
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.cards import NUM_CARDS
from schwimmen_env.features import beliefs, hands
from schwimmen_env.features.cards_layout import PLACES_AT
from schwimmen_env.features.layout import as_byte
from schwimmen_env.features.tactics_layout import TACTICS_SIZE
from schwimmen_env.kernel import api as k
from schwimmen_env.kernel.api import SCHNAUZ, TRIPLE, compiled, count, inlined, lowest, store_word
from schwimmen_env.support.arrays import Array, Bytes, Floats, Ints

# A seat's marginals: P(it holds a card); P(the card is its only one of that suit); P(it has two of a rank); by suit,
# the sums of the first two; and the log of the probability of its recent moves.
_HOLDS, _SPARE, _PAIRED, _SUIT_HOLDS, _SUIT_SPARE, LOG_EVIDENCE, MARGINALS = 0, 32, 64, 72, 76, 80, 81
_THRESHOLDS = (30, 34, 36, 38, 40, 42, 48, 54, 58, 60)  # in half points


@compiled
def sum_up(listed: Range, rows: int, known: int, is_shown: bool, both: Array, cdf: Array, marginals: Floats) -> None:
    """Fill a `cdf` as in `beliefs.py` and the `marginals`, which must hold zeros. `both` is a scratch buffer.

    Each row's two cards are `known` and its hidden ones. With `is_shown` the third is known too. The hands that would
    have ended the round lose their weight.
    """
    for first in range(NUM_CARDS):
        for card in range(NUM_CARDS):
            both[first, card] = 0  # with its transpose, the weight of the hands that have both cards
    total = triples = suited = 0.0
    for row in range(rows):
        two, weights = known | listed.hidden[row], listed.weights[row]
        a, b = lowest(two) & 31, lowest(two & two - 1) & 31
        thirds = alike(a, b) & ~two
        while thirds:
            c, thirds = lowest(thirds) & 31, thirds & thirds - 1
            if weights[c]:
                score = k.half_points(two | 1 << c)
                weights[c] *= score < SCHNAUZ
                if score == TRIPLE:
                    triples += weights[c]
                    marginals[_PAIRED + (a & 7)] -= 2 * weights[c]
                    continue
                # It is counted here, and so must not count as its three pairs.
                beliefs.add_suited(cdf, a >> 3, (two | 1 << c) >> (a & 24), weights[c])
                for first, second in ((a, b), (a, c), (b, c)):
                    both[first, second] -= weights[c]
                for card in (a, b, c):
                    marginals[_HOLDS + card] += 2 * weights[c]
                suited += weights[c]
        with_a, with_b = both[a], both[b]
        for c in range(NUM_CARDS):
            with_a[c] += weights[c]
        for c in range(NUM_CARDS):
            with_b[c] += weights[c]
        weight = row_sum(weights)
        with_a[b] += weight
        total += np.float64(weight)
    # Each card of a hand is in two of its pairs. It is spare unless one of them is of a suit.
    for a in range(NUM_CARDS):
        for c in range(NUM_CARDS):
            marginals[_SPARE + c] += both[a, c]
    for a in range(NUM_CARDS):
        marginals[_SPARE + a] = (marginals[_SPARE + a] + row_sum(both[a])) / 2
        marginals[_HOLDS + a] = marginals[_HOLDS + a] / 2 + marginals[_SPARE + a]
    for a in range(NUM_CARDS):
        for b in range(a + 1, (a | 7) + 1):
            pair = both[a, b] + both[b, a]
            if pair > 0:
                beliefs.add_suited(cdf, a >> 3, 1 << (a & 7) | 1 << (b & 7), pair)
                marginals[_SPARE + a] -= pair
                marginals[_SPARE + b] -= pair
                suited += pair
        for b in range(a + 8, NUM_CARDS, 8):
            marginals[_PAIRED + (a & 7)] += both[a, b] + both[b, a]
    if not total > 0:  # only in a position that no game reaches
        return
    beliefs.add_mixed(cdf, max(total - suited - triples, 0.0), triples, is_shown)
    beliefs.accumulate(cdf, total)
    for index in range(_SUIT_HOLDS):
        marginals[index] /= total
    for card in range(NUM_CARDS):
        marginals[_SUIT_HOLDS + (card >> 3)] += marginals[_HOLDS + card]
        marginals[_SUIT_SPARE + (card >> 3)] += marginals[_SPARE + card]


@compiled
def write_reading(observations: Bytes, pending: Ints, cdfs: Array, marginals: Floats, rows: Bytes) -> None:
    """Fill the features of the ranges into rows that have their card features. A row without ranges gets zeros.

    `cdfs` and `marginals` are by seat and row, with the observer as seat 0.
    """
    for at in range(len(rows)):
        out, decision = rows[at, d.READING_AT :], pending[at]
        out[: d.READING_SIZE] = 0
        if not decision[d.TABLE]:
            continue
        ours, theirs, places = marginals[0, at], marginals[1, at], rows[at, TACTICS_SIZE + PLACES_AT :]
        unseen = k.unseen_cards(observations[at])
        for action in range(NUM_ACTIONS):
            prospect = out[d.PER_PROSPECT * action :]
            _write_prospect(decision, action, unseen, cdfs[0, at], cdfs[1, at], ours, theirs, prospect)
        for card in range(NUM_CARDS):
            for plane, probability in enumerate((theirs[_HOLDS + card], theirs[_SPARE + card], ours[_HOLDS + card])):
                out[d.RANGES_AT + NUM_CARDS * plane + int(places[card])] = as_byte(2 * probability)
        for seat in range(2):
            cdf, own = cdfs[seat, at], out[d.SEATS_AT + d.PER_SEAT * (1 - seat) :]
            for suit in range(4):
                own[places[8 * suit] >> 3] = as_byte(2 * beliefs.prob_of_suit(cdf, suit))
            for index, half_points in enumerate(_THRESHOLDS):
                own[4 + index] = as_byte(2 * beliefs.prob_to_reach(cdf, 0, 0, half_points) - 1)
            own[14], own[15] = as_byte(-marginals[seat, at, LOG_EVIDENCE] / 5), as_byte(1.0)
        for word in range(d.HELD + 1):
            store_word(out, d.PENDING_AT + 8 * word, decision[word])


@inlined
def _write_prospect(
    decision: Ints, action: int, unseen: int, our_cdf: Array, their_cdf: Array, ours: Floats, theirs: Floats, out: Bytes
) -> None:
    hand, hidden = decision[d.HELD], decision[d.HELD] & ~decision[d.MOVER_SHOWS]
    moved = k.exchanged(hand, decision[d.TABLE], action)
    kept, left, laid = hand ^ moved, decision[d.TABLE] ^ moved, hand & moved
    score, pair, suits = k.half_points(kept), hands.paired_rank(kept), hands.drawing_suits(kept)
    outs = pair
    for rank in range(8 if hands.top_two(kept) > 11 else 0):
        outs |= (suits & hands.EVERY_SUIT << rank) * (2 * (hands.top_two(kept) + hands.best_card(1 << rank, 0)) > score)
    outs &= ~kept
    held_outs, stock = _sum(theirs[_HOLDS:], outs & unseen), count(unseen) - 3 + count(decision[d.OTHER_SHOWS])
    values = (
        (Prospect.THEIR_TRIPLE.value, 2.5 * _root(_sum(theirs[_PAIRED:], k.ranks_of(left)))),
        (Prospect.THEIR_SPARE_IS_AN_OUT.value, 2 * _sum(theirs[_SPARE:], outs)),
        (Prospect.THEY_HOLD_OUTS.value, _sum(theirs[_HOLDS:], outs)),
        (Prospect.OUTS_IN_STOCK.value, 6 * (count(outs & unseen) - held_outs) / max(stock, 1)),
        (Prospect.THEY_HOLD_LAID_SUIT.value, _sum(theirs[_SUIT_HOLDS:], _suits_of(laid)) * 0.8),
        (Prospect.WE_BLOCK_A_TRIPLE.value, 2 * _sum(theirs[_PAIRED:], k.ranks_of(kept))),
        (Prospect.THEY_REACH_27.value, 2 * beliefs.prob_to_reach(their_cdf, left, 0, 54)),
        (Prospect.THEY_PAIR_A_SPARE.value, _sum(theirs[_SUIT_SPARE:], _suits_of(left))),
        (Prospect.LOOKS_LOWER.value, 2 * beliefs.prob_below(our_cdf, 0, 0, score) - 1),
        (Prospect.LOOKS_LIKE_ITS_SUIT.value, 2 * _prob_of_suits(our_cdf, suits)),
        (Prospect.LOOKS_LIKE_24.value, 2 * beliefs.prob_to_reach(our_cdf, left, 0, hands.THREE_SUITED)),
        (Prospect.LOOKS_LIKE_31.value, 2.5 * _root(beliefs.prob_to_reach(our_cdf, left, 0, SCHNAUZ))),
        (Prospect.LOOKS_LIKE_ITS_PAIR.value, 2 * _sum(ours[_PAIRED:], pair & 255)),
        (Prospect.HIDDEN_CARDS_GUESSED.value, 2 * _sum(ours[_HOLDS:], kept & hidden)),
        (Prospect.LAID_CARDS_GUESSED.value, 2 * _sum(ours[_HOLDS:], laid & hidden)),
        (Prospect.LOOKS_LIKE_LAID_SUIT.value, 2 * _prob_of_suits(our_cdf, laid)),
    )
    for feature, value in values:
        out[feature] = as_byte(value)


@inlined
def _root(probability: float) -> float:
    """It spreads out small probabilities, which a byte would round away."""
    return math.sqrt(max(probability, 0.0))


@inlined
def _sum(values: Floats, indices: int) -> float:
    total = 0.0
    while indices:
        total, indices = total + values[lowest(indices) & 31], indices & indices - 1
    return total


@inlined
def _suits_of(cards: int) -> int:
    return (cards & 255 > 0) | (cards >> 8 & 255 > 0) << 1 | (cards >> 16 & 255 > 0) << 2 | (cards >> 24 > 0) << 3


@inlined
def _prob_of_suits(cdf: Array, cards: int) -> float:
    total = 0.0
    for suit in range(4):
        total += beliefs.prob_of_suit(cdf, suit) * (cards >> 8 * suit & 255 > 0)
    return total
