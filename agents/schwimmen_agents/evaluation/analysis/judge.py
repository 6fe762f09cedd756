"""Values moves by rollouts, from the mover's knowledge alone.

A world is one way that the hidden cards could lie, drawn from the mover's posterior over candidate hands.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from schwimmen_agents.evaluation.analysis.reasons import OutcomeWatcher, outcome_type
from schwimmen_agents.evaluation.arena.entrants import enter
from schwimmen_agents.evaluation.arena.seeds import stream_seed
from schwimmen_agents.players import PlayerLike
from schwimmen_agents.solving.caching import CachedPlayer
from schwimmen_agents.solving.ranges.determinization import ALL_HANDS
from schwimmen_agents.solving.ranges.history import History
from schwimmen_agents.solving.search.lookahead import Lookahead
from schwimmen_agents.solving.search.settings import SearchSettings
from schwimmen_agents.stats.intervals import Estimate
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.envs.step import observe_rows
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.kernel.api import state as s
from schwimmen_env.options import GameOptions
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.support.arrays import Array, Bytes, Flags, Floats, Ints

ROLLOUTS = 48
MAX_ROLLOUTS = 1 << 14
NOISE = 0.02
"""The share of an unknown opponent's moves that is taken to be random, so that no move of its is impossible."""

_NO_NOISE = 1e-9
_FRESH = 0x2545F4914F6CDD1D  # turns a game's seed into an unrelated one
_HANDS = 400
_GROUPS = 16


class Costs(NamedTuple):
    """Each decision's best move and the judge's own. `outcomes` is by decision, action and world."""

    best: Ints
    own: Ints
    outcomes: Array


@dataclass(frozen=True)
class Judge:
    """A move's value is the mover's expected reward for the round, if `player` then takes over its seat, always with
    its most probable move, and `opponent` plays the others. Without an `opponent`, `player` stands in for them.
    """

    player: CheckedPlayer
    opponent: CheckedPlayer | None = None
    rollouts: int = ROLLOUTS
    is_thorough: bool = False
    """Whether to weigh every possible hand. At a larger table, each group of worlds gets its own candidates instead."""

    def __post_init__(self) -> None:
        whole_number("rollouts", self.rollouts, 16, MAX_ROLLOUTS)
        if self.player.has_memory or not self.player.gives_probabilities:
            raise InputError(f"player {self.player.name!r} cannot judge: that takes probabilities, and no memory")

    @property
    def names(self) -> tuple[str, str | None]:
        """The player's name and the opponent's."""
        return self.player.name, self.opponent.name if self.opponent else None

    @property
    def is_thread_safe(self) -> bool:
        return all(it.is_thread_safe for it in (self.player, self.opponent) if it)

    def thorough(self, times: int) -> "Judge":
        """A thorough judge with `times` the rollouts. `mean_of` gives a valid interval only for such a judge."""
        return replace(self, rollouts=min(times * self.rollouts, MAX_ROLLOUTS), is_thorough=True)

    def costs(self, options: GameOptions, history: History, rows: Ints, searched: Flags | bool = True) -> Costs:
        """What the moves at `rows` cost. Where a row is not `searched`, the judge's own move counts as the best.

        The largest of several noisy values is too high. So one set of worlds chooses, and another gives the gains.
        The worlds follow from the seeds in `history`.
        """
        lookahead, played, each = self._lookahead(options), history.actions[rows], np.arange(len(rows))
        observations, masks = observe_rows(history.positions, rows, history.positions[rows, s.MOVER])
        prior = lookahead.own.choose(observations, masks).distribution()
        own, best = prior.argmax(axis=1), prior.argmax(axis=1)
        prior[each, played] = np.nextafter(prior.max(axis=1), 2)  # the move played wins a tie
        if len(some := each[np.broadcast_to(searched, each.shape)]):
            best[some] = lookahead.choose(lookahead.ranges(history, rows[some]), masks[some] != 0, prior[some])
        moves: Flags = np.asarray(np.eye(NUM_ACTIONS, dtype=bool)[[best, own, played]].any(axis=0))
        outcomes = np.zeros((*moves.shape, self._worlds(options)), outcome_type(options.num_players))
        if len(some := each[moves.sum(axis=1) > 1]):
            outcomes[some] = self._fresh_outcomes(lookahead, history, rows[some], moves[some])
        return Costs(best, own, outcomes)

    def all_moves(self, options: GameOptions, history: History, mask: Bytes, prior: Floats) -> tuple[int, Array]:
        """The best move at the history's last decision, and each legal move's outcomes in fresh worlds.

        `prior` has a player's probabilities there, which decide between moves that do about equally well.
        """
        lookahead, rows, moves = self._lookahead(options), np.array([len(history.actions) - 1]), mask[None] != 0
        [best] = lookahead.choose(lookahead.ranges(history, rows), moves, prior[None])
        return int(best), self._fresh_outcomes(lookahead, history, rows, moves)[0]

    def outcomes(self, options: GameOptions, history: History, rows: Ints, moves: Flags) -> Array:
        """`(rows, actions, worlds)`: what follows each of the `moves`. They share their worlds."""
        return self._fresh_outcomes(self._lookahead(options), history, rows, moves)

    def _fresh_outcomes(self, lookahead: Lookahead, history: History, rows: Ints, moves: Flags) -> Array:
        # Other seeds give other candidate hands too, whose luck would otherwise favour the chosen move twice.
        groups = np.arange(_GROUPS if self.is_thorough and lookahead.options.num_players > 2 else 1)
        positions, size = np.tile(history.positions, (len(groups), 1)), len(history.actions)
        positions[:, s.SEED] ^= _FRESH + groups.repeat(size)
        copies = History(positions, np.tile(history.actions, len(groups)))
        ranges = lookahead.ranges(copies, (rows + size * groups[:, None]).ravel())
        worlds, kept = self._worlds(lookahead.options) // len(groups), np.tile(moves, (len(groups), 1))
        returns = replace(lookahead, watchers=(watcher := OutcomeWatcher(),)).returns(ranges, kept, worlds)
        outcomes = np.zeros(returns.shape, watcher.outcomes.dtype)
        outcomes[kept] = watcher.outcomes.reshape(-1, worlds)
        outcomes["reward"] = returns
        return np.concatenate(np.split(outcomes, len(groups)), axis=2)

    def _worlds(self, options: GameOptions) -> int:
        return _GROUPS * -(-2 * self.rollouts // (_GROUPS * options.num_players))

    def _lookahead(self, options: GameOptions) -> Lookahead:
        """A new one for each call, since its caches serve one thread."""
        size, own = self.rollouts, CachedPlayer(self.player)
        is_own = self.opponent is None or self.opponent is self.player
        stages = ((NUM_ACTIONS, size // 8), (5, size // 4), (3, size // 2), (2, size))
        noise = NOISE if self.opponent is None else _NO_NOISE
        pool_size = ALL_HANDS if self.is_thorough else _HANDS
        settings = SearchSettings(
            stages=stages, pool_size=pool_size, noise=noise, prior_scale=0.01, prior_std=0.06, certainty=2.0
        )
        return Lookahead(options, own if is_own else CachedPlayer(self.opponent or own), own, settings)


def judge_of(judge: PlayerLike, opponent: PlayerLike | None, rollouts: int, seed: int, deterministic: bool) -> Judge:
    """Load the players. An opponent without probabilities gives no posterior, so the judge stands in for it."""
    [player] = enter([judge], seed)
    others = [] if opponent is None else enter([opponent], stream_seed(seed, "opponent"), deterministic)
    return Judge(player, next((it for it in others if it.gives_probabilities), None), rollouts)


def mean_of(worlds: Floats) -> Estimate:
    """A move's mean reward or gain. The worlds of a group share their candidate hands, so a group is one sample."""
    groups = worlds.reshape(_GROUPS, -1).mean(axis=1)
    margin = stdtrit(_GROUPS - 1, 0.975) * groups.std(ddof=1) / _GROUPS**0.5
    # Rounding keeps the error of a sum from looking like a cost above 0.
    return Estimate(*(round(float(groups.mean() + side * margin), 14) + 0.0 for side in (0, -1, 1)))
