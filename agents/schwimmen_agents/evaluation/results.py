"""What evaluations return."""

from dataclasses import asdict, dataclass, field
from typing import Any, TypeAlias

from schwimmen_agents.evaluation.habits import Habits
from schwimmen_agents.players.external.text import AnswerCounts
from schwimmen_agents.stats.intervals import Estimate
from schwimmen_env.options import GameOptions

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """What every result says about how it came about."""

    games: int
    """All scored games, replays included."""
    deals: int = field(repr=False)
    """The independent samples behind each interval."""
    pilot_games: int = field(repr=False)
    """Games played beforehand, to fit the control variate and to choose `games`. They are in no score."""
    options: GameOptions = field(repr=False)
    seed: int = field(repr=False)
    deterministic: bool = field(repr=False)
    baselines: list[str] = field(repr=False)
    """Who played the control variate's rollouts. Empty if that was off."""
    habits: dict[str, Habits] = field(repr=False)
    """By player. Empty unless they were asked for."""
    answers: dict[str, AnswerCounts] = field(default_factory=dict, repr=False)
    """By text player: how many of its answers in the scored games could not be read."""
    illegal: dict[str, float] = field(default_factory=dict, repr=False)
    """By policy without masks: the share of its moves that were illegal, and were played as a pass."""

    def _repr_html_(self: Any) -> str:
        from schwimmen_agents.evaluation.output.text import result_html  # which imports this module

        return result_html(self)

    def _as_dict(self, kind: str, own: dict[str, Any]) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "kind": kind,
            **own,
            **{name: getattr(self, name) for name in ("games", "deals", "pilot_games", "seed", "deterministic")},
            **asdict(self.options),
            "control_variate": bool(self.baselines),
            "baselines": self.baselines,
            "answers": {name: asdict(counts) for name, counts in self.answers.items()},
            "illegal": self.illegal,
            "habits": {name: habits.to_dict() for name, habits in self.habits.items()},
        }


@dataclass(frozen=True)
class Duel(Evaluation, Estimate):
    """The mean return of `player` against a table of `opponent`, with its 95% interval."""

    player: str
    opponent: str
    uncorrected: Estimate = field(repr=False)
    """The score of the same games without the control variate."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        own = {name: getattr(self, name) for name in ("player", "opponent", "mean", "low", "high")}
        return self._as_dict("duel", {**own, "uncorrected": asdict(self.uncorrected)})


@dataclass(frozen=True)
class Tournament(Evaluation):
    """Everyone against everyone."""

    players: list[str]
    scores: dict[tuple[str, str], Estimate]
    """The cross-table: by player and opponent, as in a duel."""
    ratings: dict[str, Estimate]
    """Bradley-Terry ratings in Elo points, best first. `random` has 0."""
    added: str | None = field(default=None, kw_only=True)
    """The name of `random` if it was not entered. Games against it stay out of the others' habits."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        ratings = [{"player": name, **asdict(rating)} for name, rating in self.ratings.items()]
        own = {"players": self.players, "scores": _by_pair(self.scores), "ratings": ratings, "added": self.added}
        return self._as_dict("tournament", own)


@dataclass(frozen=True)
class MixedTable(Evaluation):
    """A different player in each seat."""

    players: list[str]
    scores: dict[str, Estimate]
    """Each player's mean return."""
    shuffle_seats: bool
    differences: dict[tuple[str, str], Estimate] = field(repr=False)
    """One player's return less another's. They share a table, so the interval comes from each deal's difference."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        scores = [{"player": name, **asdict(score)} for name, score in self.scores.items()]
        own = {"players": self.players, "scores": scores, "shuffle_seats": self.shuffle_seats}
        return self._as_dict("mixed_table", own | {"differences": _by_pair(self.differences)})


def _by_pair(scores: dict[tuple[str, str], Estimate]) -> list[dict[str, Any]]:
    return [{"player": one, "opponent": other, **asdict(score)} for (one, other), score in scores.items()]


Result: TypeAlias = Duel | Tournament | MixedTable
