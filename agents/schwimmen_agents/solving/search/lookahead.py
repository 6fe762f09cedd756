"""Chooses actions by rollouts in worlds from the posterior, in stages that drop the weaker ones."""

from dataclasses import dataclass

import numpy as np

from schwimmen_agents.players.match_equity import round_worths
from schwimmen_agents.solving.numbering import numbered, row_keys
from schwimmen_agents.solving.ranges.determinization import ALL_HANDS, Ranges
from schwimmen_agents.solving.ranges.history import History
from schwimmen_agents.solving.rollouts import StepMoves, Watcher, roll_out
from schwimmen_env.actions import KNOCK, NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.api import state as s
from schwimmen_env.options import GameOptions
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.support.arrays import Array, Flags, Floats, Ints

_SMALLEST_CHANCE = 1e-4
_CANDIDATES_AT_A_TABLE = 450
# At the next decision, an alternative begins as if so many worlds had shown it to be worse by so much.
_PRIOR_WORLDS, _PRIOR_LOSS = 8, 0.08
_OWN = 1


@dataclass(frozen=True)
class SearchSettings:
    """How hard a search looks, and how far it trusts its model."""

    stages: tuple[tuple[int, int], ...]
    """Heads-up, how many actions each stage keeps, and in how many new worlds it plays them. More seats get fewer."""
    sets_of_cards: int
    """How many sets of hidden cards it weighs, heads-up."""
    noise: float
    """The share of the others' moves that may be random rather than the model's choice."""
    worth_per_log_chance: float
    """Before any rollout, an action is taken to be worse by this much for each factor e that it is less likely, ..."""
    prior_spread: float
    """... give or take this much. So a noisy rollout does not overrule a good policy, and a clear one does."""
    least_chance: float
    """Actions that are less likely than this are not tried."""
    alternatives: int = 0
    """How many other actions it tries at its next decision, where enough worlds meet for a choice."""
    worth_per_decision: float = 0.0
    """What it expects to gain on the rollouts' policy at each of its later decisions."""
    certainty: float = np.inf
    """An action is dropped once it is this many standard errors behind."""

    def __post_init__(self) -> None:
        if not 0 < self.noise <= 1:
            raise InputError(f"noise must be above 0 and at most 1, not {self.noise!r}")


WARY = SearchSettings(((4, 40), (2, 100)), 200, 0.15, 0.06, 0.025, 0.003)
"""For opponents who may play otherwise than the model."""
SURE = SearchSettings(
    ((NUM_ACTIONS, 12), (5, 40), (3, 128), (2, 320)), ALL_HANDS, 1e-9, 0.006, 0.05, 0.0, 1, 0.012, 1.4
)
"""For an attack on the model itself."""


@dataclass(frozen=True)
class Lookahead:
    """`model` plays the other seats. `own` says which actions are promising, and plays the later turns at its best."""

    options: GameOptions
    model: CheckedPlayer
    own: CheckedPlayer
    settings: SearchSettings

    def ranges(self, history: History, rows: Ints) -> Ranges:
        """What the movers at `rows` can know."""
        sets, effort = self.settings.sets_of_cards, self._effort(history.positions[rows])
        sets = sets if effort == 1 else max(int(min(sets, _CANDIDATES_AT_A_TABLE) * effort), 24)
        return Ranges.at(history, rows, self.model, sets, noise=self.settings.noise)

    def choose(self, ranges: Ranges, worth_trying: Flags, chances: Floats) -> Ints:
        """An action for each decision, given `own`'s chances."""
        settings, effort = self.settings, self._effort(ranges.positions)
        prior = settings.worth_per_log_chance * np.log(np.maximum(chances, _SMALLEST_CHANCE))
        worth, actions = np.where(worth_trying, prior, -np.inf), chances.argmax(axis=1)
        stages: list[tuple[Floats, Ints, Floats]] = []
        for number, (most, worlds) in enumerate(settings.stages):
            kept = np.isfinite(worth) & ((-worth).argsort(axis=1, kind="stable").argsort(axis=1) < most)
            kept &= kept.sum(axis=1, keepdims=True) > 1
            if not len(open_ := np.flatnonzero(kept.any(axis=1))):
                break
            stages.append(self._stage(ranges, kept, max(int(worlds * effort), 3), number))
            returns = np.zeros((*kept.shape, sum(stage[0].shape[2] for stage in stages)))
            returns[kept] = _with_next_choice(
                *(np.hstack([part[kept] for part in parts]) for parts in zip(*stages, strict=True))
            )
            worth = np.full(kept.shape, -np.inf)
            worth[open_] = _advantages(returns[open_], np.where(kept, prior, -np.inf)[open_], settings)
            actions[open_] = worth[open_].argmax(axis=1)
        return np.asarray(actions)

    def returns(self, ranges: Ranges, kept: Flags, count: int) -> Floats:
        """`(decisions, actions, count)`: the `kept` actions' returns, in worlds that had no part in `choose`."""
        return self._stage(ranges, kept, count, -1)[0]

    def _effort(self, positions: Ints) -> float:
        return float((2 / np.bitwise_count(positions[:, s.IN_PLAY]).max()) ** 1.3)

    def _stage(self, ranges: Ranges, kept: Flags, count: int, number: int) -> tuple[Floats, Ints, Floats]:
        """By `(decision, action, world)`: the return, what it sees at its next decision, and each alternative's gain.

        A decision's actions share their worlds and random numbers.
        """
        counts, (decisions, actions) = np.where(kept.any(axis=1), count, 0), np.nonzero(kept)
        worlds, memories = ranges.worlds(counts, number)
        rows, actions = ((counts.cumsum() - count)[decisions, None] + np.arange(count)).ravel(), actions.repeat(count)
        plain, plan = self._follow(worlds, memories, rows, actions, 0)
        gains, goes_on = np.zeros((len(rows), self.settings.alternatives)), np.flatnonzero(plan.decisions > 1)
        for rank in range(self.settings.alternatives if len(goes_on) else 0):
            gains[goes_on, rank] = (
                self._follow(worlds, memories, rows[goes_on], actions[goes_on], 1 + rank)[0] - plain[goes_on]
            )
        return _spread(plain, kept), _spread(plan.sights, kept), _spread(gains, kept)

    def _follow(
        self, worlds: Ints, memories: Array | None, rows: Ints, actions: Ints, rank: int
    ) -> tuple[Floats, "_Plan"]:
        games, options, plan = worlds[rows], self.options, _Plan(len(rows), rank)
        seats = games[:, s.MOVER]
        seating = _OWN * (np.arange(options.num_players) == seats[:, None])
        memories = None if memories is None else memories[rows]
        worths, showdowns = roll_out(options, games, actions, [self.model, self.own], seating, memories, [plan])
        if options.episode == "match" and options.reward == "win":
            round_worths(games, showdowns, worths)
        later_gains = self.settings.worth_per_decision * 2 / options.num_players * plan.chances_to_gain
        return worths[np.arange(len(rows)), seats] + later_gains, plan


class _Plan(Watcher):
    """The searcher's later turns: the most probable move, but at the next decision the alternative of some rank."""

    wants_probabilities = True

    def __init__(self, size: int, rank: int) -> None:
        self._rank = rank
        self.decisions, self.sights, self.chances_to_gain = np.zeros((3, size), np.int64)

    def before(self, decisions: StepMoves) -> None:
        own = np.flatnonzero(decisions.movers == _OWN)
        self.decisions[decisions.games[own]] += 1
        own = own[self.decisions[decisions.games[own]] > 1]
        games, rows, chances = decisions.games[own], decisions.rows[own], np.asarray(decisions.probabilities)[own]
        masks, is_next = decisions.step.action_mask[rows], np.flatnonzero(self.decisions[games] == 2)
        self.chances_to_gain[games] += masks[:, KNOCK]
        decisions.actions[own] = chances.argmax(axis=1)
        if not self._rank:
            self.sights[games[is_next]] = row_keys(decisions.step.observation[rows[is_next]])
            return
        # Whether to knock is where the range matters most, and it is quick to try, so it comes first.
        order = np.where(masks[is_next], chances[is_next], -1)
        order[:, KNOCK] = np.where(masks[is_next, KNOCK], 2, -1)
        order[np.arange(len(order)), chances[is_next].argmax(axis=1)] = 3
        ranks = np.minimum(self._rank, masks[is_next].sum(axis=1) - 1)
        decisions.actions[own[is_next]] = (-order).argsort(axis=1)[np.arange(len(order)), ranks]


def _spread(rows: Array, kept: Flags) -> Array:
    """Rows that lie by kept action and then by world, with an axis each for decisions, actions and worlds."""
    rows = rows.reshape(kept.sum(), len(rows) // max(kept.sum(), 1), *rows.shape[1:])
    whole = np.zeros((*kept.shape, *rows.shape[1:]), rows.dtype)
    whole[kept] = rows
    return whole


def _with_next_choice(returns: Floats, sights: Ints, gains: Floats) -> Floats:
    """`(actions, worlds)` returns, with one choice among the alternatives for all worlds that look the same by then."""
    if not gains.size:
        return returns
    nodes = numbered((sights + np.arange(len(sights))[:, None]).ravel())[0]
    sums = np.array([np.bincount(nodes, column) for column in gains.reshape(len(nodes), -1).T]).max(axis=0)
    best = np.maximum(sums - _PRIOR_WORLDS * _PRIOR_LOSS, 0) / (np.bincount(nodes) + _PRIOR_WORLDS)
    return np.asarray(returns + best[nodes].reshape(returns.shape))


def _advantages(returns: Floats, prior: Floats, settings: SearchSettings) -> Floats:
    """How much better each action is than the policy's favourite: the rollouts and the prior, each by its precision.

    An action that is out of the running gets minus infinity.
    """
    rows, favourite = np.arange(len(returns)), prior.argmax(axis=1)
    gains, noise = _compared(returns, favourite)
    trust = settings.prior_spread**2 / (settings.prior_spread**2 + noise)
    worth = trust * gains + (1 - trust) * (prior - prior[rows, favourite, None])
    behind = worth.max(axis=1, keepdims=True) - worth
    return np.where(behind <= settings.certainty * _compared(returns, worth.argmax(axis=1))[1] ** 0.5, worth, -np.inf)


def _compared(returns: Floats, actions: Ints) -> tuple[Floats, Floats]:
    """Each action's mean gain on one of them, and the variance of that mean."""
    gains, worlds = returns - returns[np.arange(len(returns)), actions, None], returns.shape[2]
    # The added term stands for one world with another outcome, which a small sample may have missed.
    return gains.mean(axis=2), (gains.var(axis=2) + 1 / worlds) / worlds
