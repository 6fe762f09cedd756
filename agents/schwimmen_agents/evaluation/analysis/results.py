"""What an analysis returns."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from schwimmen_agents.evaluation.results import FORMAT_VERSION
from schwimmen_agents.players.external.text import AnswerCounts
from schwimmen_agents.stats.intervals import Estimate, estimate
from schwimmen_env.options import GameOptions
from schwimmen_env.support.arrays import Array, Floats

KINDS = {
    "dealers_choice": "dealer's choice",
    "swap": "swap or pass",
    "knock_too_early": "knock too early",
    "knock_too_late": "knock too late",
    "last_turn": "last turn",
}
"""Each kind of decision, by its key, in words."""

CAUSES = {
    "weaker_hand": "makes a weaker hand",
    "card_given": "lays down a card that an opponent needs",
    "card_left": "leaves a card that an opponent needs",
    "new_table": "gives an opponent a new table",
    "hand_improves_less": "makes a hand that improves less",
    "opponent_improves": "lets an opponent improve later",
    "opponent_spared": "spares an opponent",
    "other": "is worse in another way",
}
"""Each way in which a move is worse than another, by its key, in words."""


@dataclass(frozen=True)
class Mistake:
    """A decision, and what it cost. Games, rounds and moves count from 1, so its position is that after `move - 1`."""

    cost: float
    low: float
    high: float
    kind: str
    player: str
    game: int
    round: int
    move: int
    seat: int
    hand: list[str]
    table: list[str]
    """Empty at the dealer's choice."""
    action: int
    played: str
    """As it is typed: `swap JH 9D`."""
    best_action: int
    best: str
    log: list[str]
    """The round so far, in sentences."""
    replay: str | None
    """The command that shows it, if the games are in a file."""
    cause: str
    reason: str
    """Two sentences on why the best move is better."""
    played_label: str
    """`played` as it is shown: `J♥ for 9♦`."""
    best_label: str


@dataclass(frozen=True)
class Analysis:
    """What `analyze` found. `loss` is the mean sum of a seat's costs in a round, in units of the round's reward.

    `low` and `high` are the ends of its 95% interval.
    """

    loss: float
    low: float
    high: float
    kinds: dict[str, Estimate] = field(repr=False)
    """The loss by kind of decision, largest first."""
    players: dict[str, Estimate] = field(repr=False)
    """The loss of each player that was analysed, largest first."""
    worst: list[Mistake] = field(repr=False)
    behind_judge: Estimate = field(repr=False)
    """The loss against the judge's own moves: how much more the judge would win in these seats."""
    judge_kinds: dict[str, Estimate] = field(repr=False)
    """`behind_judge` by kind of decision, largest first. It leaves out what the judge gets wrong too."""
    games: int
    rounds: int
    """A round counts once for each seat that was analysed."""
    decisions: Array = field(repr=False, compare=False)
    """A row for each decision: `game`, `round`, `move`, `seat`, `action`, `best_action`, `kind`, `cause`, `cost`.

    `judge_action`, `judge_kind`, `judge_cause` and `judge_cost` are against the judge's own move.
    One cost is noisy, and may be negative. Their sums are not inflated by that noise.
    """
    judge: str = field(repr=False)
    opponent: str | None = field(repr=False)
    """Who played the other seats in the rollouts. `None` if the judge stood in for them."""
    played_against: str | None = field(repr=False)
    """The opponent in the player's games. `None` for records."""
    options: list[GameOptions] = field(repr=False)
    rollouts: int = field(repr=False)
    seed: int = field(repr=False)
    answers: dict[str, AnswerCounts] = field(repr=False)
    """By text player: how many of its answers could not be read."""
    causes: dict[str, Estimate] = field(repr=False)
    """`kinds["swap"]` by cause, largest first."""
    judge_causes: dict[str, Estimate] = field(repr=False)
    """`judge_kinds["swap"]` by cause, largest first."""
    is_judge: bool = field(repr=False)
    """Whether the judge itself was analysed, so that `behind_judge` tells only what sampling its moves costs."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

        def listed(key: str, losses: dict[str, Estimate]) -> list[dict[str, Any]]:
            return [{key: name, "loss": it.mean, "low": it.low, "high": it.high} for name, it in losses.items()]

        return {"version": FORMAT_VERSION, "kind": "analysis", **vars(self)} | {
            "kinds": listed("kind", self.kinds),
            "behind_judge": asdict(self.behind_judge),
            "judge_kinds": listed("kind", self.judge_kinds),
            "causes": listed("cause", self.causes),
            "judge_causes": listed("cause", self.judge_causes),
            "players": listed("player", self.players),
            "worst": list(map(asdict, self.worst)),
            "decisions": len(self.decisions),
            "options": list(map(asdict, self.options)),
            "answers": {name: asdict(counts) for name, counts in self.answers.items()},
        }

    def _repr_html_(self) -> str:
        from schwimmen_agents.evaluation.analysis.report import analysis_html  # which imports this module

        return analysis_html(self)


def loss_per_round(costs: Array, rounds: Floats) -> Estimate:
    """The loss, from each deal's sum of costs and number of rounds. It is a ratio, hence the variance of residuals."""
    costs, rounds = costs[rounds > 0], rounds[rounds > 0]
    mean = float(costs.sum() / rounds.sum())
    variance = float(np.var(costs - mean * rounds) / rounds.mean() ** 2)
    # The bounded interval allows for a costly mistake that these games lack, and the normal one for costs below 0.
    bounded = estimate(mean, variance, len(costs), (0, max(1, 2 * mean)))
    margin = 1.96 * (variance / max(len(costs) - 1, 1)) ** 0.5
    return Estimate(mean, min(bounded.low, mean - margin), max(bounded.high, mean + margin))
