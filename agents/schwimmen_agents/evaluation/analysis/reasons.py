"""Why one move is better than another: what happens after each in the same worlds, as a cause and in words."""

import numpy as np

from schwimmen_agents.solving.rollouts import StepMoves, Watcher
from schwimmen_env.actions import KNOCK, SWAP_ALL
from schwimmen_env.cards import NUM_CARDS, card_set
from schwimmen_env.envs.batch import BatchEnv
from schwimmen_env.envs.step import Step
from schwimmen_env.kernel.api import score_hands
from schwimmen_env.kernel.api import state as s
from schwimmen_env.render.moves import card_labels, move_words
from schwimmen_env.state.view import View
from schwimmen_env.support.arrays import Array, Flags, Floats, Ints

_MOVED, _NEXT_TURN, _SHOWDOWN = range(3)
_RANKS = ("sevens", "eights", "nines", "tens", "jacks", "queens", "kings", "aces")
_OPENINGS = {
    "keep": "Keeping a hand of",
    "take the middle": "Taking the middle makes",
    "swap all": "Swapping all three makes",
    "pass": "Passing with",
    "play on": "Playing on with",
    "knock": "Knocking with",
}


def outcome_type(seats: int) -> np.dtype[np.void]:
    """What one rollout showed, with the seats clockwise from the mover's. `table` is from after the move.

    `hands` are from three moments: after the move, at the mover's next turn, and at the showdown. A round that
    everybody loses is `tied`, and counts as `lost` for nobody.
    """
    seen = ("lost", "?", seats), ("tied", "?"), ("table", "i8"), ("hands", "i8", (3, seats))
    return np.dtype([("reward", "f8"), *seen])


class OutcomeWatcher(Watcher):
    """Notes the `outcomes` of rollouts, but for their rewards."""

    def begin(self, batch: BatchEnv, dealers: Ints, seating: Ints) -> None:
        self._batch, self._seats, self._moment = batch, batch.save()[:, s.MOVER], np.full(len(seating), _MOVED)
        self.outcomes = np.zeros(len(seating), outcome_type(seating.shape[1]))

    def after(self, decisions: StepMoves, step: Step) -> None:
        rows, games, found = decisions.games, self._batch.save(decisions.games), self.outcomes
        games[step.round_over], moment = step.showdowns.games, self._moment[rows]
        seats = (self._seats[rows, None] + np.arange(games[0, s.NUM_PLAYERS])) % games[0, s.NUM_PLAYERS]
        hands = np.take_along_axis(games, s.SEATS + s.SEAT_SIZE * seats + s.HAND, axis=1)
        for later in (_MOVED, _NEXT_TURN, _SHOWDOWN):  # a moment that never comes gets the showdown's hands
            found["hands"][rows[moment <= later], later] = hands[moment <= later]
        found["table"][rows[moment == _MOVED]] = games[moment == _MOVED, s.TABLE]
        found["tied"][rows] = games[:, s.LOSERS] == games[:, s.DEALT_IN]
        found["lost"][rows] = games[:, [s.LOSERS]] >> seats & ~found["tied"][rows, None]
        is_own_turn = (games[:, s.MOVER] == seats[:, 0]) & (games[:, s.PHASE] == s.TURN)
        self._moment[rows] = np.maximum(moment, np.where(is_own_turn, _SHOWDOWN, _NEXT_TURN))


def cause_of(view: View, worse: Array, better: Array) -> tuple[str, int]:
    """The key in `CAUSES` for the difference between two moves' outcomes, and the card in it, or -1."""
    scores, better_scores = _scores(worse["hands"]), _scores(better["hands"])
    weaker, _, ends_weaker = (better_scores - scores)[:, :, 0].mean(axis=0)
    # An opponent has taken a card that the better move keeps from it, and gains more points than the mover gave up.
    taken = worse["hands"][:, _NEXT_TURN, 1:] & (worse["table"] & ~better["table"])[:, None]
    is_help = (scores - better_scores)[:, _NEXT_TURN, 1:] > max(weaker, 0)
    helped = np.bitwise_or.reduce(taken * is_help, axis=1) * (better_scores[:, _MOVED, 0] < 31)
    gains = better["reward"] - worse["reward"]
    gains *= (sign := np.sign(gains.sum()))  # luck in either direction must get the same cause, to cancel in a sum
    if _seats_in_play(view) > 2 and abs(worse["lost"][:, 0].mean() - better["lost"][:, 0].mean()) < gains.mean() / 3:
        return "opponent_spared", -1
    if gains[helped > 0].sum() > gains.sum() / 2:
        if view.table and not worse["table"][0] & card_set(view.hand + view.table):
            return "new_table", -1
        card = max(view.hand + view.table, key=lambda card: gains @ (helped >> card & 1))
        if gains @ (helped >> card & 1) > 0:
            return "card_given" if card in view.hand else "card_left", card
    ends_weaker, stronger = sign * ends_weaker, sign * (_lowest_other(worse) - _lowest_other(better))
    if weaker > max(ends_weaker, stronger, 0) / 2 or better_scores[:, _MOVED, 0].min() >= 31 > scores[0, _MOVED, 0]:
        return "weaker_hand", -1
    worse, better = (worse, better) if sign > 0 else (better, worse)
    if stronger >= max(ends_weaker, 0.5):
        return "opponent_improves", _usual_card(_improved(worse)[:, 1:], better["hands"][:, _SHOWDOWN, 1:])
    card = _usual_card(_improved(better)[:, :1], worse["hands"][:, _SHOWDOWN, :1])
    return "hand_improves_less" if ends_weaker >= 0.5 or card >= 0 else "other", card


def reason(view: View, outcomes: Array, better: int, worse: int) -> str:
    """Two sentences on why one action beats another. `outcomes` is by action and world."""
    good, bad = outcomes[better], outcomes[worse]
    cause, card = cause_of(view, bad, good)
    someone, weakest = ("an opponent", "the weakest opponent") if _seats_in_play(view) > 2 else ("the opponent",) * 2
    why = plan = ""
    if cause in ("card_given", "card_left"):
        use = _use_of(card, bad["hands"][:, _NEXT_TURN, 1:])
        why = f"{'lays down' if card in view.hand else 'leaves'} {card_labels([card])} ({someone} takes it {use})"
    elif cause == "new_table":
        before, after = _scores(bad["hands"][:, :_SHOWDOWN, 1:]).transpose(1, 0, 2)
        why = f"brings a new table, from which {someone} improves {_often((after > before).any(axis=1))}"
    elif cause == "hand_improves_less":
        ends = [_scores(it["hands"][:, _SHOWDOWN, 0]).mean() for it in (bad, good)]
        why = f"ends the round with {ends[0]:.1f} on average instead of {ends[1]:.1f}" * bool(ends[0] + 0.1 < ends[1])
        if card >= 0:
            plan = f"later gets {card_labels([card])} ({_use_of(card, good['hands'][:, _SHOWDOWN, :1])})"
    elif cause == "opponent_improves" and card >= 0:
        hands = bad["hands"][:, _SHOWDOWN, 1:] * (_improved(bad)[:, 1:] >> card & 1)
        why = f"lets {someone} get {card_labels([card])} ({_use_of(card, hands)})"
    elif cause == "opponent_improves":
        why = f"lets {weakest} end with {_lowest_other(bad):.1f} on average instead of {_lowest_other(good):.1f}"
    elif cause == "opponent_spared":
        shares = [it["lost"][:, 1:].mean(axis=0) for it in (bad, good)]
        seat = int(np.argmax(shares[1] - shares[0]))
        place = sum(it.in_play for it in view.opponents[: seat + 1])
        who = "the next player" if place == 1 else f"the player {place} turns later"
        why = f"spares {who} (who loses {shares[0][seat]:.0%} of the time instead of {shares[1][seat]:.0%})"
    elif cause == "other" or worse == KNOCK:
        why = f"finds {weakest} with {_lowest_other(bad):.1f} on average"
    with_ties = abs(good["tied"].mean() - bad["tied"].mean()) >= 0.03
    only = "only " * (score_after(bad) < score_after(good))
    return f"{summary(view, better, good, with_ties, plan)} {summary(view, worse, bad, with_ties, why, only)}"


def reason_for_best(view: View, outcomes: Array, best: int, worse: list[int]) -> str:
    """Why `best` beats the most tempting of the `worse` actions: the first of those that make the highest score."""
    if not worse:
        return f"{summary(view, best, outcomes[best])} No other move does clearly better or worse."
    return reason(view, outcomes, best, max(worse, key=lambda action: score_after(outcomes[action])))


def summary(view: View, action: int, outcomes: Array, with_ties: bool = False, why: str = "", only: str = "") -> str:
    """A sentence on what an action makes, and how often the round is then lost. `why` goes between the two."""
    words, score = move_words(view, action), score_after(outcomes)
    points = f"{score:.1f} on average" if words == "take the middle" else f"{score:g}"
    lost, tied = outcomes["lost"][:, 0], outcomes["tied"]
    result = f"loses {_often(lost)}"
    if tied.mean() >= (0.005 if with_ties else 0.25):
        result = f"{result} (ties: {tied.mean():.0%})" if lost.any() else f"ties {_often(tied)}"
    joint = " " if action > SWAP_ALL else " and " if not why else ", "
    opening = _OPENINGS.get(words, f"Swapping {words} makes")
    return f"{opening} {only}{points}{joint}{why and f'{why}, and '}{result}."


def score_after(outcomes: Array) -> float:
    """The score that a move makes: its mean, for the middle taken unseen."""
    return float(_scores(outcomes["hands"][:, _MOVED, 0]).mean())


def _improved(outcomes: Array) -> Ints:
    """`(worlds, seats)`: the cards at the showdown that came after the move."""
    return np.asarray(outcomes["hands"][:, _SHOWDOWN] & ~outcomes["hands"][:, _MOVED])


def _usual_card(gained: Ints, otherwise: Ints) -> int:
    """The card that is most often `gained` and not held `otherwise`, or -1 if none is in a quarter of the worlds."""
    shares = (np.bitwise_or.reduce(gained & ~otherwise, axis=1)[:, None] >> np.arange(NUM_CARDS) & 1).mean(axis=0)
    return int(shares.argmax()) if shares.max() >= 0.25 else -1


def _use_of(card: int, hands: Ints) -> str:
    """How often one of each world's `hands` has a card, and what it makes with it."""
    scores, three = _scores(hands * (hands >> card & 1)).max(axis=1), f"three {_RANKS[card % 8]}"
    values, counts = np.unique(scores[scores > 0], return_counts=True)
    if len(values) > 1 and not (values[counts.argmax()] > 30 and 2 * counts.max() > counts.sum()):
        return f"{_often(scores > 0)}, for {scores[scores > 0].mean():.1f} on average"
    usual = values[counts.argmax()]
    return f"{_often(scores == usual)}, for {three if usual in (30.5, 32) else format(usual, 'g')}"


def _seats_in_play(view: View) -> int:
    return sum(seat.in_play for seat in view.seats)


def _often(happens: Flags) -> str:
    return f"{happens.mean():.0%} of the time"


def _lowest_other(outcomes: Array) -> float:
    """The mean score of the weakest opponent at the showdown."""
    scores = _scores(outcomes["hands"][:, _SHOWDOWN, 1:])
    return float(scores.min(axis=1, where=scores > 0, initial=32).mean())


def _scores(hands: Ints) -> Floats:
    scores = np.empty(hands.size)
    score_hands(hands.flatten(), scores)
    return scores.reshape(hands.shape)
