"""Samples of what a best response gains in each seat, each as a low and a high estimate.

A policy wins 0 from itself over both seats. So its exploitability is the mean gain of a best response over the
policy's own play, and that gain varies far less from deal to deal than the reward does.
"""

from dataclasses import replace

import numpy as np

from schwimmen_agents.solving.caching import CachedPlayer
from schwimmen_agents.solving.ranges.determinization import ALL_HANDS, Ranges
from schwimmen_agents.solving.ranges.history import History
from schwimmen_agents.solving.rollouts import Logger, batch_of, roll_out
from schwimmen_agents.solving.sampled.lines import Grains, best_values
from schwimmen_env.actions import PASS, SWAP_ALL
from schwimmen_env.envs.step import observe_rows
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.api import state as s
from schwimmen_env.options import GameOptions
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.support.arrays import Array, Floats, Ints

MAX_CIRCUITS = 3

_DEALER = 0
_CHOICES = np.array([PASS, SWAP_ALL])
_OPENINGS = 32  # for each of a dealer's choices where it is close, at effort 1
_CLOSE = 0.08
_ROLLOUTS = 64


def require_short(options: GameOptions) -> None:
    """Refuse a round whose best response is out of reach."""
    if (circuits := options.rules.max_circuits) > MAX_CIRCUITS:
        raise InputError(
            f"the sampled method takes at most {MAX_CIRCUITS} circuits, and these rules have {circuits}: "
            "use --rules short, or --method search for a lower bound"
        )


class Openings:
    """For one thread. More `effort` brings each sample's two estimates closer together."""

    def __init__(self, player: CheckedPlayer, options: GameOptions, effort: float) -> None:
        self._player, self._cached, self._options, self._effort = player, CachedPlayer(player), options, effort
        # The dealer has one turn left that counts, the other seat two, with far more states to choose in.
        coarser, root = 8 ** max(options.rules.max_circuits - 2, 0), effort**0.5
        dealer, other = coarser / root, coarser / effort
        self._grains = (
            Grains(dealer / 1200, dealer / 250, dealer / 30, round(6 * root) + 1),
            Grains(other / 12000, other / 2500, other / 900, round(12 * root) + 1, 1 / (10 * root)),
        )

    def gains(self, seat: int, seeds: Ints) -> Floats:
        """`(seeds, 2)`, for a responder in this seat. Seat 0 deals."""
        batch = batch_of(self._options, len(seeds))
        batch.reset(seeds=seeds, dealers=np.full(len(seeds), _DEALER))
        if seat == _DEALER:
            return self._dealers_gains(batch.save())
        return self._gains_at_first_turn(batch.save(), None, seat, 12 * _ROLLOUTS)

    def _dealers_gains(self, deals: Ints) -> Floats:
        """A maximum over samples is too high, and a choice that is made without the sample that scores it too low.

        Both errors are small unless the choice is close, so a pilot decides how many openings a hand gets.
        """
        hands = Ranges.at(History(deals, np.zeros(len(deals), np.int64)), np.arange(len(deals)), None, 1)
        most = max(round(_OPENINGS * self._effort), 2)
        pilot = max(most // 8, 2)
        own, gains = self._after_choices(hands, np.full(len(deals), pilot), 0)
        gaps = ((own + gains.mean(axis=2) * pilot / (pilot + 2)) @ [1, -1]).reshape(len(deals), pilot)
        close = _CLOSE + gaps.std(axis=1, ddof=1) / pilot**0.5
        counts = np.clip(most * (close / (abs(gaps.mean(axis=1)) + 1e-9)) ** 2, pilot, most).astype(np.int64)
        own, gains = self._after_choices(hands, counts, 2)
        questions = observe_rows(deals, np.arange(len(deals)), np.full(len(deals), _DEALER))
        policies = self._player.choose(*questions, memory=self._player.initial_memory(len(deals))).distribution()
        found = []
        for policy, end, count in zip(policies[:, _CHOICES], counts.cumsum(), counts, strict=True):
            plain = own[end - count : end]
            low, high = (plain + gains[end - count : end, :, side] for side in range(2))
            chosen = (high.sum(axis=0) - high).argmax(axis=1)
            found.append([low[np.arange(count), chosen].mean(), high.mean(axis=0).max()] - plain.mean(axis=0) @ policy)
        return np.array(found)

    def _after_choices(self, hands: Ranges, counts: Ints, number: int) -> tuple[Floats, Floats]:
        """For `counts` openings of each hand, and both choices: the policy's own value, and the gains on that."""
        worlds = self._dealt_again(hands, counts * _ROLLOUTS, number).repeat(2, axis=0)
        own = self._self_play(worlds, np.resize(_CHOICES, len(worlds)), None)[:, _DEALER]
        openings = self._dealt_again(hands, counts, number + 1).repeat(2, axis=0)
        openings[1::2, s.SEED] ^= 1
        gains = self._gains_at_first_turn(openings, np.resize(_CHOICES, len(openings)), _DEALER, _ROLLOUTS)
        return own.reshape(-1, _ROLLOUTS, 2).mean(axis=1), gains.reshape(-1, 2, 2)

    def _dealt_again(self, hands: Ranges, counts: Ints, number: int) -> Ints:
        """With weights of 0 nobody picks from a pool, so all but the dealer's hand is dealt independently."""
        return replace(hands, weights=0 * hands.weights).worlds(counts, number)[0]

    def _gains_at_first_turn(self, deals: Ints, choices: Ints | None, seat: int, rollouts: int) -> Floats:
        """`(deals, 2)`. Nothing is gained where the round ends before the seat has a turn."""
        logger, gains, seating = Logger(), np.zeros((len(deals), 2)), np.zeros((len(deals), 2), np.int64)
        roll_out(self._options, deals, choices, [self._cached], seating, watchers=[logger])
        history, owners = logger.history(np.arange(len(deals)))
        turns = np.flatnonzero((history.positions[:, s.PHASE] == s.TURN) & (history.positions[:, s.MOVER] == seat))
        games, firsts = np.unique(owners[turns], return_index=True)
        if len(games):
            ranges = Ranges.at(history, turns[firsts], self._cached, ALL_HANDS)
            worlds, memories = ranges.worlds(np.full(len(games), rollouts))
            own = self._self_play(worlds, None, memories)[:, seat].reshape(-1, rollouts).mean(axis=1)
            gains[games] = best_values(ranges, self._player, self._grains[seat])[0] - own[:, None]
        return gains

    def _self_play(self, worlds: Ints, actions: Ints | None, memories: Array | None) -> Floats:
        return roll_out(self._options, worlds, actions, [self._cached], np.zeros((len(worlds), 2), np.int64), memories)[
            0
        ]
