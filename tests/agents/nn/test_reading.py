from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, permutations

import numpy as np
import pytest
import torch

from positions import positions
from schwimmen_agents.nn.inputs import inputs_of
from schwimmen_agents.nn.network import FeatureNetwork
from schwimmen_agents.nn.reading import layout as d
from schwimmen_agents.nn.reading.cache import CAPACITY
from schwimmen_agents.nn.reading.decisions import MAX_DECISIONS, TURN_SIZE, TURNS, recent_decisions
from schwimmen_agents.nn.reading.layout import Flag, Prospect
from schwimmen_agents.nn.reading.ranges import NOISE
from schwimmen_agents.nn.reading.reader import Reader, _Scratch
from schwimmen_agents.nn.weights import NetworkShape
from schwimmen_env import KNOCK, PASS, SWAP_ALL, BatchEnv, Rules, decode, score
from schwimmen_env.cards import card_set, members
from schwimmen_env.features.cards_layout import PLACES_AT
from schwimmen_env.features.layout import OPPONENTS_AT, SCALE, Opponent
from schwimmen_env.features.rows import feature_bytes
from schwimmen_env.features.tactics_layout import TACTICS_SIZE
from schwimmen_env.kernel import state as s

SHAPE = NetworkShape(width=8, tactics=True, cards=True, reading=True)
GAMES = ["standard", "pagat", "french", "mini", Rules(knock="after_move", first_turn_knock=False, max_circuits=4)]


@pytest.fixture(scope="module")
def network():
    """Its opponent model has strong and arbitrary opinions."""
    torch.manual_seed(0)
    network = FeatureNetwork(SHAPE).requires_grad_(False)
    for name in ("stay", "prior", "swap"):
        network.model[name].weight *= 3
    return network


def recalled(observation, other=1):
    turns, decisions = np.zeros((TURNS + 1, TURN_SIZE), np.int64), np.zeros((MAX_DECISIONS, d.DECISION_SIZE), np.int64)
    return decisions[: recent_decisions(observation, other, turns, decisions)]


def rounds_so_far(rules, games=48, steps=40):
    """Each round's (game, observation, mask, action) up to each decision, with many passes and few knocks."""
    batch, generator = BatchEnv(games, 2, rules, "round", seed=1), np.random.default_rng(1)
    step, rounds, odds = batch.reset(), [[] for _ in range(games)], np.array([1] * 9 + [0.4, 7, 0.5])
    for _ in range(steps):
        actions = (step.action_mask * odds / -np.log(generator.random((games, 12)))).argmax(axis=1)
        for past, *now in zip(rounds, batch.save(), step.observation, step.action_mask, actions, strict=True):
            past[:] = [*past, now] if now[0][s.PHASE] != s.DEALERS_CHOICE else []
            if past:
                yield past
        step = batch.step(actions)


@pytest.mark.parametrize("rules", GAMES)
def test_the_decisions_that_an_observation_recalls_are_those_that_were_made(rules):
    found = possible = 0
    for past in rounds_so_far(rules):
        now, decisions = past[-1][0], recalled(past[-1][1])
        turns = [game[s.PHASE] == s.TURN for game, *_ in past[:-1]]
        found, possible = found + sum(turns[len(past) - len(decisions) :]), possible + min(sum(turns), TURNS)
        for decision, (game, observation, mask, action) in zip(decisions, past[-len(decisions) :], strict=True):
            mover, then = game[s.MOVER], recalled(observation)[-1]
            hand, theirs = game[s.seat_at(mover) + s.HAND], game[s.seat_at(1 - mover) + s.HAND]
            assert (decision[d.MOVER], decision[d.TABLE]) == (mover != now[s.MOVER], game[s.TABLE])
            hidden = (
                sum(now[s.seat_at(seat) + s.HAND] for seat in range(2)) & ~decisions[-1, [d.HELD, d.OTHER_HELD]].sum()
            )
            assert (decision[d.HELD], decision[d.OTHER_HELD]) == (hand & ~hidden, theirs & ~hidden)
            assert (decision[d.GONE], decision[d.FLAGS]) == (then[d.GONE], then[d.FLAGS])
            assert not (decision[: d.PLANES] & ~then[: d.PLANES]).any()
            if len(decisions) == len(past) and not game[s.TOOK_MIDDLE]:
                assert (decision[: d.PLANES] == then[: d.PLANES]).all()
            assert legal_moves(decision).tolist() == mask.tolist()
            if game is not now:
                assert action_of(decision, hand) == action
    assert found > 0.8 * possible


def legal_moves(decision):
    swap, swap_all, knock = (
        decision[d.FLAGS] >> flag & 1 for flag in (Flag.MAY_SWAP, Flag.MAY_SWAP_ALL, Flag.MAY_KNOCK)
    )
    return np.array([swap] * 9 + [swap_all, 1, knock])


def action_of(decision, hand):
    if decision[d.MOVE] < 3:
        return 3 * int(hand & decision[d.LAID] - 1).bit_count() + decision[d.MOVE]
    return {d.SWAPS_ALL: SWAP_ALL, d.PASSES: PASS, d.KNOCKS: KNOCK}[decision[d.MOVE]]


def as_bits(decision, hands):
    words = np.array([[*decision[: d.HELD], hand] for hand in hands])
    return torch.tensor(words[..., None] >> np.arange(32) & 1).bool()


def log_prior(terms, cards):
    total = terms[d.EXTRA, list(cards)].sum() * (len({c >> 3 for c in cards}) == 1 or len({c & 7 for c in cards}) == 1)
    for a, b in permutations(cards, 2):
        total += terms[d.ANY_PAIR, a] + terms[d.RANK_PAIR, a] * (a & 7 == b & 7)
        total += terms[d.SUITED_PAIR + d.RANK_CLASSES[b & 7], a] * (a >> 3 == b >> 3)
    return total


def posterior(network, observation, seat):
    """Bayes' rule in plain steps, with the model in PyTorch."""
    decisions, view = recalled(observation), decode(observation)
    now, first = decisions[-1], decisions[0]
    taken = now[d.TABLE] | now[d.GONE] | now[d.HELD] | now[d.OTHER_HELD] | card_set(view.hand) * seat
    known = int(now[d.HELD + seat])
    hidden = [card_set(cards) for cards in combinations(members(~int(taken) & 2**32 - 1), 3 - known.bit_count())]
    is_other = seat ^ first[d.MOVER]
    prior = network.model.prior_terms(network.model(as_bits(first, [0])))[0, is_other].double().numpy()
    weights = np.exp([log_prior(prior, members(int(first[d.HELD + is_other]) | cards)) for cards in hidden])
    for decision in decisions[:-1][decisions[:-1, d.MOVER] == seat]:
        hands, mask = [int(decision[d.HELD]) | cards for cards in hidden], legal_moves(decision)
        suits = network.model(as_bits(decision, [0])).expand(len(hands), -1, -1)
        logits = network.model.move_logits(suits, as_bits(decision, hands)).double()
        policy = logits.masked_fill(torch.tensor(mask == 0), -np.inf).softmax(1).numpy()
        weights *= (1 - NOISE) * policy[
            range(len(hands)), [action_of(decision, it) for it in hands]
        ] + NOISE / mask.sum()
    hands = {
        known | cards: weight
        for cards, weight in zip(hidden, weights, strict=True)
        if score(members(known | cards)) < 31
    }
    total = sum(hands.values())
    return {hand: weight / total for hand, weight in hands.items()}


def samples(rules):
    """A few observations for each number of hidden cards, with as many moves behind them as can be."""
    by_hidden = {}
    for past in rounds_so_far(rules, games=24, steps=16):
        decisions = recalled(past[-1][1])
        by_hidden.setdefault(int(decisions[-1, d.OTHER_HELD]).bit_count(), []).append((len(decisions), past[-1][1]))
    return [seen for found in by_hidden.values() for _, seen in sorted(found, key=lambda it: -it[0])[:2]]


@pytest.mark.parametrize("rules", ["standard", "pagat"])
def test_a_range_is_the_prior_times_the_probability_of_each_move(network, rules):
    reader = Reader(network.weights().opponent_model)
    for observation in samples(rules):
        assert reader.their_range(observation) == pytest.approx(posterior(network, observation, 1), rel=0.01, abs=1e-9)


def test_the_features_are_expectations_over_both_ranges(network):
    observations = np.array(samples("standard"))
    for observation, row in zip(observations, inputs_of(network.weights())(observations), strict=True):
        ours, theirs = posterior(network, observation, 0), posterior(network, observation, 1)
        view, places, features = decode(observation), row[TACTICS_SIZE + PLACES_AT :][:32], row[d.READING_AT :] / SCALE

        def mean(hands, fact):
            return sum(probability * np.asarray(fact(members(hand)), float) for hand, probability in hands.items())

        def holds(cards):
            return np.isin(range(32), cards)

        def spare(cards):
            return holds([card for card in cards if sum(card >> 3 == other >> 3 for other in cards) == 1])

        def pairs_the_table(cards, table=view.table):
            return any(sum(card & 7 == other & 7 for card in cards) > 1 for other in table)

        planes = features[d.RANGES_AT : d.SEATS_AT].reshape(3, 32)[:, places] / 2
        assert planes == pytest.approx(
            np.array([mean(theirs, holds), mean(theirs, spare), mean(ours, holds)]), abs=0.01
        )
        prospect, own = features[d.PER_PROSPECT * PASS :], max(score(view.hand), 14)
        lower = mean(ours, lambda cards, own=own: (np.sign(own - max(score(cards), 14)) + 1) / 2)
        assert (prospect[Prospect.LOOKS_LOWER] + 1) / 2 == pytest.approx(lower, abs=0.01)
        assert (prospect[Prospect.THEIR_TRIPLE] / 2.5) ** 2 == pytest.approx(mean(theirs, pairs_the_table), abs=0.02)
        has_24 = row[SHAPE.tactics_size + OPPONENTS_AT + Opponent.HAS_24] / SCALE / 2
        assert has_24 == pytest.approx(mean(theirs, lambda cards: score(cards) >= 24), abs=0.01)


def test_features_do_not_depend_on_what_was_read_before_or_by_which_model(network):
    observations = np.array([past[-1][1] for past in rounds_so_far("pagat", games=24, steps=30)])
    own = network.weights().opponent_model
    reader, other = Reader(own), Reader({name: -array for name, array in own.items()})
    with ThreadPoolExecutor(1) as new_thread:
        expected = new_thread.submit(reader.feature_bytes, observations[::-1].copy()).result()[::-1]
    assert (other.feature_bytes(observations) != expected).any()
    counts = _Scratch.of_this_thread().cache.counts
    counts[:] = (counts[1] // CAPACITY + 2) * CAPACITY - 100  # so that the ring wraps around
    assert (reader.feature_bytes(observations) == expected).all()
    computed = counts[1]
    assert (reader.feature_bytes(observations) == expected).all()
    assert counts[1] - computed < len(observations) / 4


def test_the_fixed_beliefs_hold_unless_two_seats_are_in_play_and_the_dealer_has_chosen(network):
    observations, _ = positions(3, Rules(lives=1, swimming=False), steps=40)
    rows, fixed = inputs_of(network.weights())(observations), feature_bytes(observations, True, None, True, True)
    views = list(map(decode, observations))
    reads = np.array([sum(seat.in_play for seat in it.seats) == 2 and it.phase != "dealers_choice" for it in views])
    own = np.s_[d.READING_AT : d.READING_AT + d.READING_SIZE]
    assert 0.1 < reads.mean() < 0.9
    assert (rows[:, own].any(axis=1) == reads).all()
    assert (np.delete(rows, own, axis=1) == fixed)[~reads].all()
