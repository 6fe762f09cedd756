"""Hands written as in a rule book, played on the AEC environment."""

from dataclasses import replace

import numpy as np

from schwimmen_env import KNOCK, PASS, PRESETS, SWAP_ALL, Rules, card_id, card_text, decode, schwimmen_v0, swap

WORDS = {"keep": PASS, "take": SWAP_ALL, "swap all": SWAP_ALL, "pass": PASS, "knock": KNOCK}


def text(cards):
    return " ".join(map(card_text, cards))


def stacked(hands, table, stock="", rules=PRESETS["standard"]):
    """A deck that deals these hands and this middle. The stock starts as given, and goes on by card id."""
    top = [card_id(card) for card in " ".join([*hands, table, stock]).split()]
    return top + [card for card in rules.deck if card not in top]


def deal(hands, table, dealer, stock="", rules="standard", episode="round", reward="win", then=(), **changes):
    """A game with this first deal. `then` has the decks of later rounds, and `changes` are fields of Rules."""
    rules = replace(rules if isinstance(rules, Rules) else PRESETS[rules], **changes)
    env = schwimmen_v0.env(num_players=len(hands), rules=rules, episode=episode, reward=reward)
    env.reset(seed=0, options={"dealer": dealer, "decks": [stacked(hands, table, stock, rules), *then]})
    return ScriptedGame(env)


LOW_HANDS = ["7C 7S 8H", "7H 7D 8C"]
FAIR_HANDS = ["TC JS QH", "TS JH QD", "TH JD QC", "TD JC QS", "KC KS 9H", "KH KD 9C", "AC AS 9D", "AH AD 9S"]


def deck_lost_by(losers, in_play):
    """A deck with which these seats lose if nobody swaps: up to two of them, or everybody."""
    low, fair = iter(LOW_HANDS), iter(FAIR_HANDS)
    everybody = list(losers) == list(in_play)
    hands = [next(low if seat in losers and not everybody else fair) for seat in in_play]
    return stacked(hands, "")


def match_lost_by(*rounds, num_players, dealer=0, reward="win", **changes):
    """A match in which each round is a pair: the seats in play, and those of them that will lose."""
    env = schwimmen_v0.env(num_players=num_players, rules=Rules(**changes), reward=reward)
    env.reset(seed=0, options={"dealer": dealer, "decks": [deck_lost_by(losers, seats) for seats, losers in rounds]})
    return ScriptedGame(env)


class ScriptedGame:
    def __init__(self, env):
        self.env = env
        self.returns = [0.0] * env.max_num_agents
        self.movers = []

    def play(self, *moves):
        for move in moves:
            assert not self.over, f"the episode was over before {move!r}"
            self.movers.append(self.to_move)
            self.env.step(self.action(move))
            for agent, reward in self.env.rewards.items():
                self.returns[self.env.possible_agents.index(agent)] += reward
            while self.env.agents and self.env.terminations[self.env.agent_selection]:
                self.env.step(None)
        return self

    def play_rounds(self, count=1):
        """The dealer keeps, the next seat knocks, and the others pass."""
        for _ in range(count):
            self.play("keep", "knock", *["pass"] * (sum(self.now.in_play) - 1))
        return self

    def action(self, move):
        if not isinstance(move, str) or move in WORDS:
            return WORDS.get(move, move)
        _, given, taken = move.split()
        return swap(self.now.hands[self.to_move].index(card_id(given)), self.now.table.index(card_id(taken)))

    def hand(self, seat):
        return text(self.now.hands[seat])

    def observation(self, seat):
        return self.env.observe(f"player_{seat}")["observation"].tolist()

    def view(self, seat):
        return decode(self.observation(seat))

    @property
    def now(self):
        return self.env.snapshot()

    @property
    def table(self):
        return text(self.now.table)

    @property
    def to_move(self):
        return self.now.to_move

    @property
    def legal(self):
        return np.flatnonzero(self.env.last()[0]["action_mask"]).tolist()

    @property
    def over(self):
        return not self.env.agents

    @property
    def result(self):
        return self.env.result

    @property
    def losers(self):
        return self.result["losers"]
