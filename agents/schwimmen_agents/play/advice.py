"""The coach: what each move open to the person would cost, and why."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from threading import Lock

import numpy as np

from schwimmen_agents.evaluation.analysis.decisions import history_of, view_at
from schwimmen_agents.evaluation.analysis.judge import Judge, mean_of
from schwimmen_agents.evaluation.analysis.reasons import reason, reason_for_best, score_after, summary
from schwimmen_agents.play.session import PERSON_SEAT, Occupant, seat_players
from schwimmen_agents.players import load_player
from schwimmen_env.actions import NUM_ACTIONS, PASS
from schwimmen_env.envs.step import observe_rows
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.api import state as s
from schwimmen_env.players.checked import CheckedPlayer, SeatedPlayer
from schwimmen_env.records import Record
from schwimmen_env.render.moves import move_words
from schwimmen_env.state.view import decode
from schwimmen_env.support.arrays import Bytes

LEAST_COST = 0.02

_ASKING = Lock()  # a user's player may not bear two threads


@dataclass(frozen=True)
class Hint:
    """A legal move. Its `cost` is 0 for the best one, and for each that cannot be told from the best."""

    action: int
    words: str
    cost: float
    reason: str


@dataclass(frozen=True)
class MoveProbability:
    """A legal move, in words too, and the probability that a player gives it."""

    action: int
    words: str
    probability: float


def load_coach(name: str) -> Occupant:
    """Load the player who gives hints. It must give probabilities."""
    [coach] = seat_players([name], 1, with_person=False, seed=0)
    if not coach.can_advise:
        raise InputError(f"player {name!r} cannot coach: it gives no probabilities")
    return coach


def hints(so_far: Record, occupants: Sequence[Occupant], coach: Occupant) -> list[Hint]:
    """The person's legal moves where a record stops, best first. The same position always gets the same hints."""
    key = replace(so_far, players=(), decks=tuple(map(tuple, so_far.decks)), actions=(*so_far.actions, PASS))
    return list(_hints(key, _judge(so_far, occupants, coach), coach))


@lru_cache(256)  # so that the review need not wait for what the hints have found
def _hints(record: Record, judge: Judge, coach: Occupant) -> list[Hint]:
    """The hints at the record's last decision, whose action does not matter."""
    history, _ = history_of([record], np.zeros(1, np.int64))
    rows = np.flatnonzero(history.positions[:, s.MOVER] == PERSON_SEAT)
    seen = list(zip(*observe_rows(history.positions, rows, history.positions[rows, s.MOVER]), strict=True))
    prior, view = np.zeros(NUM_ACTIONS), view_at(history, rows[-1])
    for move in (moves := probabilities(seen, coach)):
        prior[move.action] = move.probability
    best, outcomes = judge.all_moves(record.options, history, seen[-1][1], prior)
    rewards = outcomes["reward"]

    def cost(worse: int, better: int) -> float:
        gain = mean_of(rewards[better] - rewards[worse])
        return gain.mean if gain.low > 0 and gain.mean >= LEAST_COST else 0.0

    ranked = sorted((move.action for move in moves), key=lambda action: -rewards[action].mean())
    best = next((action for action in ranked if cost(best, action)), best)  # the search can be wrong
    no_worse = (action for action in (best, *ranked) if (rewards[action] >= rewards[best]).all())
    best = max(no_worse, key=lambda action: score_after(outcomes[action]))  # a lost round is still played well
    costs = {action: cost(action, best) for action in (best, *ranked)}
    equal = f"It does about as well as the best move, {move_words(view, best)}."
    reasons = {
        it: reason(view, outcomes, best, it) if costs[it] else f"{summary(view, it, outcomes[it])} {equal}"
        for it in costs
    }
    reasons[best] = reason_for_best(view, outcomes, best, [action for action in ranked if costs[action]])
    return [Hint(it, move_words(view, it), costs[it], reasons[it]) for it in sorted(costs, key=costs.__getitem__)]


def probabilities(seen: Sequence[tuple[Bytes, Bytes]], adviser: Occupant) -> list[MoveProbability]:
    """The legal moves at a seat's latest decision, most probable first.

    `seen` has the observation and mask of each of its decisions. An adviser with a memory is shown them all.
    """
    assert adviser.player is not None
    with _ASKING:
        seated = SeatedPlayer(adviser.player, 1)
        for observation, mask in seen if adviser.player.has_memory else seen[-1:]:
            shares = seated.choose(np.array([0]), observation[None], mask[None]).distribution()[0].tolist()
    view = decode(observation)
    found = [MoveProbability(it, move_words(view, it), shares[it]) for it in np.flatnonzero(mask).tolist()]
    return sorted(found, key=lambda move: -move.probability)


def _judge(record: Record, occupants: Sequence[Occupant], coach: Occupant) -> Judge:
    """The coach plays the person's later turns, and the opponents play themselves if they are all one player.

    The champion stands in for a user's player, which may be slow, and for a coach with a memory.
    """
    own = coach.player if coach.player and coach.player.is_thread_safe and not coach.player.has_memory else None
    first, *others = dict.fromkeys(one.player for one in occupants if one.player)
    is_known = not others and first.gives_probabilities and first.is_thread_safe
    rollouts = 256 + 64 * record.options.num_players  # 384 worlds for two seats, and 192 for nine
    return Judge(own or _champion(), first if is_known else None, rollouts, is_thorough=True)


@cache
def _champion() -> CheckedPlayer:
    return CheckedPlayer(load_player("champion", 0))
