"""The value of each move in one typed position."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from schwimmen_agents.evaluation.analysis.decisions import history_of
from schwimmen_agents.evaluation.analysis.judge import judge_of, mean_of
from schwimmen_agents.evaluation.analysis.reasons import reason_for_best
from schwimmen_agents.evaluation.arena.entrants import Players, enter
from schwimmen_agents.evaluation.arena.seeds import stream_seed
from schwimmen_agents.evaluation.results import FORMAT_VERSION
from schwimmen_agents.players import PlayerLike
from schwimmen_agents.players.trained_on import warn_of_another_game
from schwimmen_env.actions import PASS
from schwimmen_env.cards import card_text
from schwimmen_env.envs.step import observe_rows
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.api import state as s
from schwimmen_env.options import GameOptions, checked_seed, game_options
from schwimmen_env.players.checked import SeatedPlayer
from schwimmen_env.records import Record
from schwimmen_env.render.moves import action_text, move_words
from schwimmen_env.rules import RulesLike
from schwimmen_env.state.position import Cards, read_position
from schwimmen_env.state.view import decode

ROLLOUTS = 4096


@dataclass(frozen=True)
class MoveValue:
    """A legal move, and the round's expected reward after it, with its 95% interval."""

    action: int
    words: str
    """As it is typed: `swap JH 9D`."""
    value: float
    low: float
    high: float
    probabilities: dict[str, float]
    """Each player's probability of this move. A player that gives no probabilities has 1 for the move it makes."""
    label: str
    """`words` as it is shown: `J♥ for 9♦`."""


@dataclass(frozen=True)
class PositionAnalysis:
    """The legal moves, best first."""

    hand: list[str]
    table: list[str]
    moves: list[MoveValue]
    judge: str = field(repr=False)
    opponent: str | None = field(repr=False)
    options: GameOptions = field(repr=False)
    rollouts: int = field(repr=False)
    seed: int = field(repr=False)
    reason: str
    """Two sentences on why the first move is the best."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"version": FORMAT_VERSION, "kind": "position", **asdict(self)}

    def _repr_html_(self) -> str:
        from schwimmen_agents.evaluation.analysis.report import analysis_html  # which imports this module

        return analysis_html(self)


def analyze_position(
    hand: Cards,
    table: Cards | None = None,
    moves: str | Sequence[str] | None = None,
    players: Players = ("champion",),
    num_players: int = 2,
    rules: RulesLike = "standard",
    seed: int | None = 0,
    *,
    opponent: PlayerLike | None = None,
    judge: PlayerLike = "champion",
    rollouts: int = ROLLOUTS,
    deterministic: bool = False,
) -> PositionAnalysis:
    """Each move's value, as `analyze` judges it, and the probability that each of the `players` gives it.

    `hand` and `table` are the cards as they lie now, after everybody's `moves`: `"keep, swap 7C AH, knock"`. Without
    moves it is the round's first turn, and without a table the dealer's choice.
    """
    options, seed = game_options(num_players, rules, "round"), checked_seed(seed)
    if hand is None:
        raise InputError("a position needs a hand")
    position = read_position(options, hand, table, moves)
    judged_by = judge_of(judge, opponent, rollouts, seed, deterministic).thorough(1)
    deck, actions = position.history(seed)
    record = Record(options, [""] * options.num_players, position.dealer, [deck], [*actions, PASS])
    history, _ = history_of([record], np.array([stream_seed(seed, "judging")]))
    own = np.flatnonzero(history.positions[:, s.MOVER] == 0)
    observations, masks = observe_rows(history.positions, own, 0 * own)
    policies = {}
    for player in enter(players, seed, deterministic):
        warn_of_another_game(player.name, player.player, options)
        seated = SeatedPlayer(player, 1)
        for at in range(0 if player.has_memory else len(own) - 1, len(own)):
            policies[player.name] = seated.choose(np.array([0]), observations[[at]], masks[[at]]).distribution()[0]
    view, [outcomes] = decode(observations[-1]), judged_by.outcomes(options, history, own[-1:], masks[-1:] != 0)
    found = []
    for action in np.flatnonzero(masks[-1]).tolist():
        value = mean_of(outcomes["reward"][action])
        shares = {name: float(policy[action]) for name, policy in policies.items()}
        words = action_text(action, view.hand, view.table)
        found.append(MoveValue(action, words, value.mean, value.low, value.high, shares, move_words(view, action)))
    found.sort(key=lambda move: -move.value)
    cards = list(map(card_text, view.hand)), list(map(card_text, view.table))
    worse = [move.action for move in found if move.high < found[0].low]
    why = reason_for_best(view, outcomes, found[0].action, worse)
    return PositionAnalysis(*cards, found, *judged_by.names, options, rollouts, seed, why)
