"""Plays the AEC environment and the naive rules side by side, and fails where they differ."""

import numpy as np
import pytest

import naive_rules as naive
from schwimmen_env import decode, schwimmen_v0
from schwimmen_env.kernel import layout

PHASES = {"dealer": "dealers_choice", "turn": "turn", "knock": "knock_decision"}
IDS = {rank + suit: naive.card_id(rank + suit) for suit in naive.SUITS for rank in naive.RANKS}
TEXTS = list(IDS)


def ids(cards):
    return sorted(IDS[card] for card in cards)


def evenly(random, now):
    return random.choice(now.legal())


def idly(random, now):
    return naive.PASS if random.random() < 0.97 else evenly(random, now)


def without_knocking(random, now):
    return random.choice([action for action in now.legal() if action != naive.KNOCK])


def greedily(random, now):
    return now.greedy(random.choice([None, 15, 31]))


def collecting_ranks(random, now):
    def worth(action):
        hand = naive.after_swap(now.hands[now.seat], now.table, action)[0]
        return -len({card[0] for card in hand}), sum(card[0] == "A" for card in hand)

    return max(range(9), key=worth) if now.phase == "turn" and random.random() < 0.8 else evenly(random, now)


STYLES = [evenly, idly, without_knocking, greedily, collecting_ranks]


def duel(options, random):
    """Yields the environment and the naive match at each decision, and once more at the end."""
    env = schwimmen_v0.env(**options)
    env.reset(seed=random.getrandbits(63))
    decks = iter(lambda: [TEXTS[card] for card in env.snapshot().deck], None)
    match = naive.Match(**options, dealer=env.snapshot().dealer, decks=decks)
    style = random.choice(STYLES)
    while not match.over:
        check_position(env, match)
        yield env, match
        played = match.round
        action = style(random, played)
        env.step(action)
        rewards = match.play(action)
        if played.ending:
            check_showdown(env, match, rewards)
            style = random.choice(STYLES)
        else:
            assert not any(env.rewards.values()) and not any(env.terminations.values())
    assert not env.agents
    yield env, match


def check_position(env, match):
    now, kernel = match.round, env.snapshot()
    seats = range(match.num_players)
    assert env.agent_selection == f"player_{now.seat}"
    assert np.flatnonzero(env.observe(env.agent_selection)["action_mask"]).tolist() == now.legal()
    assert kernel.hands == [ids(now.hands.get(seat, [])) for seat in seats]
    assert (kernel.table, kernel.gone) == (ids(now.table or now.middle), ids(now.gone))
    assert kernel.stock == [IDS[card] for card in now.stock]
    assert now.events or sorted(kernel.deck) == ids(naive.whole_deck(match.rules))
    assert (kernel.phase, kernel.dealer, kernel.knocker) == (PHASES[now.phase], now.dealer, now.knocker)
    assert (kernel.lives, kernel.in_play) == (match.tokens, [seat in match.in_play for seat in seats])


def check_showdown(env, match, rewards):
    ended, seats = match.finished_round, range(match.num_players)
    assert env.rewards == pytest.approx({f"player_{seat}": float(rewards[seat]) for seat in ended.seats}, abs=1e-12)
    expected = {
        "dealer": ended.dealer,
        "knocker": ended.knocker,
        "hands": [ids(ended.hands.get(seat, [])) for seat in seats],
        "table": ids(ended.table),
        "scores": [naive.score(ended.hands[seat]) if seat in ended.seats else None for seat in seats],
        "losers": match.losers,
        "tokens": match.tokens,
        "went_out": [seat for seat in ended.seats if seat not in match.in_play],
        "placing": [place(match, seat) for seat in seats],
    }
    for agent in env.agents:
        assert {key: env.infos[agent][key] for key in expected} == expected
    left = []
    while env.agents and env.terminations[env.agent_selection]:
        left.append(env.agent_selection)
        env.step(None)
    assert left == [f"player_{seat}" for seat in (ended.seats if match.over else expected["went_out"])]


def place(match, seat):
    if match.episode == "round":
        strengths = [naive.strength(hand, match.rules.ties) for hand in match.round.hands.values()]
        return 1 + sum(strength > strengths[seat] for strength in strengths)
    if seat in match.in_play:
        return 1 if match.over else None
    when = next(index for index, leavers in enumerate(match.gone_out) if seat in leavers)
    return 1 + len(match.in_play) + sum(map(len, match.gone_out[when + 1 :]))


def check_view(observation, match, observer):
    """A decoded observation holds what the naive log says that this seat knows."""
    now, view = match.round, decode(observation)
    assert (view.hand, view.table, view.gone) == (ids(now.hands.get(observer, [])), ids(now.table), ids(now.gone))
    assert np.flatnonzero(observation[layout.COMMON["gone"]] == 3).tolist() == ids(now.gone[-3:])
    assert view.phase == ("over" if match.over else PHASES[now.phase])
    assert view.dealer_took_middle == (bool(now.events) and now.events[0].kind == "swap_all")
    assert (view.rules, view.episode, view.reward) == (match.rules, match.episode, match.reward)
    if not match.over:
        assert view.passes == (now.passes if now.knocker is None else 0)
        assert view.circuits == now.turns[now.dealer] - (now.phase == "knock" and now.seat == now.dealer)
        hidden = [
            card for seat in now.seats if seat != observer for card in set(now.hands[seat]) - now.known_cards(seat)
        ]
        assert view.unseen == ids(hidden + now.middle + now.stock)
    for offset, known in enumerate(view.seats):
        assert vars(known) | {"recent": list(map(vars, known.recent))} == remembered(
            match, (observer + offset) % match.num_players
        )


def remembered(match, seat):
    now = match.round
    return {
        "in_play": seat in match.in_play,
        "tokens": match.tokens[seat],
        "is_dealer": seat == now.dealer,
        "knocked": seat == now.knocker,
        "to_move": seat == now.seat and not match.over,
        "holds": ids(now.known_cards(seat)),
        "laid_down": ids(now.laid_down(seat)),
        "left_lying": ids(now.left_lying(seat) - now.laid_down(seat)),
        "recent": [{"kind": kind, "took": ids(took), "laid": ids(laid)} for kind, took, laid in now.recent_turns(seat)],
    }
