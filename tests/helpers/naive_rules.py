"""A second, naive reading of the rules, in plain Python, to play against the kernel.

It imports nothing from the product and shares no idea with it: cards are texts, hands are lists, rewards are
fractions, and what the seats remember is worked out afresh from a log of public events.
"""

from dataclasses import dataclass, field
from fractions import Fraction

SUITS = "CSHD"
RANKS = "789TJQKA"
POINTS = {"7": 7, "8": 8, "9": 9, "T": 10, "J": 10, "Q": 10, "K": 10, "A": 11}
SWAP_ALL, PASS, KNOCK = 9, 10, 11
SCHNAUZ, FEUER = 31, 32


def card_id(card):
    return 8 * SUITS.index(card[1]) + RANKS.index(card[0])


def in_order(cards):
    return sorted(cards, key=card_id)


def whole_deck(rules):
    return [rank + suit for suit in SUITS[: rules.suits] for rank in RANKS if rank in rules.ranks]


def suit_total(hand, suit):
    return sum(POINTS[card[0]] for card in hand if card[1] == suit)


def is_triple(hand):
    return hand[0][0] == hand[1][0] == hand[2][0]


def score(hand):
    if is_triple(hand):
        return FEUER if hand[0][0] == "A" else 30.5
    return max(suit_total(hand, suit) for suit in SUITS)


def strength(hand, ties):
    """Hands compare as these tuples do."""
    if is_triple(hand):
        return score(hand), [RANKS.index(hand[0][0])]
    if ties == "rank":
        return score(hand), sorted((RANKS.index(card[0]) for card in hand), reverse=True)
    if ties == "suit":
        return score(hand), [max("DHSC".index(suit) for suit in SUITS if suit_total(hand, suit) == score(hand))]
    return score(hand), []


def losers_among(hands, ties):
    if any(score(hand) == FEUER for hand in hands.values()):
        return [seat for seat, hand in hands.items() if score(hand) != FEUER]
    lowest = min(strength(hand, ties) for hand in hands.values())
    return [seat for seat, hand in hands.items() if strength(hand, ties) == lowest]


def exchange(hand, table, action):
    """The cards that a swap gives and takes."""
    if action == SWAP_ALL:
        return list(hand), list(table)
    return [in_order(hand)[action // 3]], [in_order(table)[action % 3]]


def after_swap(hand, table, action):
    given, taken = exchange(hand, table, action)
    return (
        in_order([card for card in hand if card not in given] + taken),
        in_order([card for card in table if card not in taken] + given),
    )


@dataclass
class Event:
    """What everybody saw of one decision."""

    seat: int
    phase: str
    kind: str
    table_before: list
    given: list = field(default_factory=list)
    taken: list = field(default_factory=list)


class Round:
    def __init__(self, rules, seats, dealer, deck):
        self.rules, self.seats, self.dealer = rules, seats, dealer
        self.hands = {seat: in_order(deck[3 * k : 3 * k + 3]) for k, seat in enumerate(seats)}
        self.middle = in_order(deck[3 * len(seats) : 3 * len(seats) + 3])
        self.stock = list(deck[3 * len(seats) + 3 :])
        self.table, self.gone, self.events = [], [], []
        self.turns = dict.fromkeys(seats, 0)
        self.passes = 0
        self.knocker = None
        self.last_turns_due = []
        self.seat, self.phase = dealer, "dealer"
        self.ending = None

    def may_knock(self):
        turns_before = self.turns[self.seat] - (self.phase == "knock")
        return self.knocker is None and (self.rules.first_turn_knock or turns_before > 0)

    def legal(self):
        if self.phase == "dealer":
            return [SWAP_ALL, PASS]
        if self.phase == "knock":
            return [PASS, KNOCK]
        swaps = list(range(9)) + [SWAP_ALL] * self.rules.swap_all
        return [*swaps, PASS] + [KNOCK] * (self.rules.knock == "instead" and self.may_knock())

    def play(self, action):
        assert self.ending is None and action in self.legal()
        kind = {SWAP_ALL: "swap_all", PASS: "pass", KNOCK: "knock"}.get(action, "swap")
        self.events.append(Event(self.seat, self.phase, kind, list(self.table)))
        if self.phase == "dealer":
            self.choose(action)
        elif self.phase == "turn":
            self.take_turn(action)
        elif action == KNOCK:
            self.knock()
        else:
            self.hand_over()

    def choose(self, action):
        if action == SWAP_ALL:
            self.events[-1].given = list(self.hands[self.dealer])
            self.hands[self.dealer], self.middle = self.middle, self.hands[self.dealer]
        self.table, self.middle = self.middle, []
        if not self.ends_on_a_top_hand():
            self.hand_over()

    def take_turn(self, action):
        self.turns[self.seat] += 1
        if action == KNOCK:
            self.knock()
            return
        if action == PASS:
            self.count_pass()
        else:
            self.swap(action)
        if self.ending:
            return
        self.phase = "knock"
        if not (self.rules.knock == "after_move" and self.may_knock()):
            self.hand_over()

    def swap(self, action):
        self.events[-1].given, self.events[-1].taken = exchange(self.hands[self.seat], self.table, action)
        self.hands[self.seat], self.table = after_swap(self.hands[self.seat], self.table, action)
        self.passes = 0
        self.ends_on_a_top_hand()

    def count_pass(self):
        if self.knocker is not None:
            return
        self.passes += 1
        if self.passes < len(self.seats):
            return
        if len(self.stock) < 3:
            self.ending = "stock"
            return
        self.gone += self.table
        self.table, self.stock = in_order(self.stock[:3]), self.stock[3:]
        self.passes = 0

    def knock(self):
        self.knocker = self.seat
        self.last_turns_due = self.others(self.seat) if self.rules.last_turn else []
        self.hand_over()

    def ends_on_a_top_hand(self):
        best = max(score(hand) for hand in self.hands.values())
        self.ending = {SCHNAUZ: "schnauz", FEUER: "feuer"}.get(best)
        return self.ending is not None

    def hand_over(self):
        self.phase = "turn"
        if self.knocker is not None and self.last_turns_due:
            self.seat = self.last_turns_due.pop(0)
        elif self.knocker is not None:
            self.ending = "knock"
        elif all(turns >= self.rules.max_circuits for turns in self.turns.values()):
            self.ending = "circuits"
        else:
            self.seat = self.others(self.seat)[0]

    def others(self, seat):
        """The other seats in play, clockwise."""
        return [other for other in self.seats if other > seat] + [other for other in self.seats if other < seat]

    def events_of(self, seat):
        return [event for event in self.events if event.seat == seat]

    def known_cards(self, seat):
        """The cards that everybody saw this seat take, and has not seen it give back."""
        known = set()
        for event in self.events_of(seat):
            known = (known - set(event.given)) | set(event.taken)
        return known

    def laid_down(self, seat):
        return {card for event in self.events_of(seat) for card in event.given}

    def left_lying(self, seat):
        """The cards that this seat could have taken in a turn, and did not."""
        turns = [event for event in self.events_of(seat) if event.phase == "turn"]
        return {card for event in turns for card in event.table_before if card not in event.taken}

    def recent_turns(self, seat):
        """Its last three turns, latest first: the kind, and the cards taken and laid in it and in no later one."""
        turns = [event for event in reversed(self.events_of(seat)) if event.phase == "turn"][:3]
        recent, laid_since = [], set()
        for turn in turns:
            recent.append((turn.kind, set(turn.taken) - laid_since, set(turn.given) - laid_since))
            laid_since |= set(turn.given)
        return recent

    def greedy(self, threshold=None):
        """What `greedy:threshold` plays now."""
        if threshold is None:
            threshold = 23 if len(self.seats) == 2 else 26
        hand = self.hands[self.seat]
        if self.phase == "dealer":
            return PASS if score(hand) >= 18 else SWAP_ALL
        if self.phase == "knock":
            return KNOCK if score(hand) >= threshold else PASS
        reached = {swap: score(after_swap(hand, self.table, swap)[0]) for swap in self.legal() if swap <= SWAP_ALL}
        best = min(swap for swap in reached if reached[swap] == max(reached.values()))
        if KNOCK in self.legal() and score(hand) >= threshold and reached[best] < SCHNAUZ:
            return KNOCK
        return best if reached[best] > score(hand) else PASS


class Match:
    """An episode. `rules` is anything with the options as attributes; `decks` yields one deck a round."""

    def __init__(self, num_players, rules, episode, reward, dealer, decks):
        self.num_players, self.rules, self.episode, self.reward = num_players, rules, episode, reward
        self.decks = iter(decks)
        self.tokens = [rules.lives] * num_players
        self.in_play = list(range(num_players))
        self.over = self.nobody_paid = False
        self.finished_round, self.losers, self.gone_out = None, [], []
        self.round = Round(rules, list(self.in_play), dealer, next(self.decks))

    def play(self, action):
        """Play one action, and return every seat's reward."""
        assert not self.over
        self.round.play(action)
        return self.settle() if self.round.ending else [Fraction(0)] * self.num_players

    def settle(self):
        finished = self.finished_round = self.round
        self.losers = losers_among(finished.hands, self.rules.ties)
        going_out = self.pay()
        self.over = self.episode == "round" or len(self.in_play) == 1
        if not self.over:
            dealer = next(seat for seat in finished.others(finished.dealer) if seat in self.in_play)
            self.round = Round(self.rules, list(self.in_play), dealer, next(self.decks))
        rewards = [Fraction(0)] * self.num_players
        if self.episode == "round" or self.reward == "lives":
            for seat in finished.seats:
                rewards[seat] = Fraction(len(self.losers), len(finished.seats)) - (seat in self.losers)
            return rewards
        for seat in going_out:
            rewards[seat] = Fraction(-1, self.num_players - 1)
        if self.over:
            rewards[self.in_play[0]] = Fraction(1)
        return rewards

    def pay(self):
        fatal_at = 0 if self.rules.swimming else 1
        going_out = [seat for seat in self.losers if self.tokens[seat] == fatal_at]
        self.nobody_paid = going_out == self.in_play
        if self.nobody_paid:
            return []
        for seat in self.losers:
            self.tokens[seat] = max(self.tokens[seat] - 1, 0)
        self.in_play = [seat for seat in self.in_play if seat not in going_out]
        self.gone_out += [going_out] if going_out else []
        return going_out
