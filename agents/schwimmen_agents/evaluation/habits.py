"""How a player plays."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from schwimmen_agents.stats.intervals import Estimate


@dataclass(frozen=True)
class Rate:
    """How often something happened, of how many chances."""

    count: int
    chances: int

    @property
    def share(self) -> float | None:
        return self.count / self.chances if self.chances else None


def pooled(rates: Iterable[Rate]) -> Rate:
    """Several rates as one."""
    parts = list(rates)
    return Rate(sum(rate.count for rate in parts), sum(rate.chances for rate in parts))


@dataclass(frozen=True)
class Habits:
    """One player's counts, over all the seats that it held. A key is missing where there was no chance."""

    knocks: dict[tuple[int, float], Rate]
    """By its own turn, from 1, and its score: knocks, of the decisions at which it could knock."""
    lost_knocks: dict[float, Rate]
    """By its score: rounds that it lost, of those in which it knocked."""
    keeps: dict[float, Rate]
    """By its score as dealer: hands kept, of hands dealt."""
    missed_31s: Rate
    """Turns on which it let a swap to 31 or to three aces go, of those that offered one."""
    round_lengths: dict[int, int]
    """Its rounds, by the turns that all seats took together."""
    endings: dict[str, int]
    """Its rounds, by what ended them: `thirty_one`, else a `knock`, else the `limit` of the stock or the circuits."""
    by_seat: list[Estimate]
    """Its mean return as the first dealer, then in each seat clockwise from there."""
    lost_after_missed_31s: Rate = Rate(0, 0)
    """Those of the `missed_31s` that came in a round that it then lost. The others cost it nothing."""

    @property
    def mean_round_length(self) -> float:
        return sum(turns * rounds for turns, rounds in self.round_lengths.items()) / sum(self.round_lengths.values())

    def to_dict(self) -> dict[str, Any]:
        """Plain values, fit for JSON."""
        return {
            "knocks": [{"turn": turn, "score": score, **asdict(rate)} for (turn, score), rate in self.knocks.items()],
            "lost_knocks": [{"score": score, **asdict(rate)} for score, rate in self.lost_knocks.items()],
            "keeps": [{"score": score, **asdict(rate)} for score, rate in self.keeps.items()],
            "missed_31s": asdict(self.missed_31s),
            "lost_after_missed_31s": asdict(self.lost_after_missed_31s),
            "round_lengths": [{"turns": turns, "rounds": rounds} for turns, rounds in self.round_lengths.items()],
            "endings": self.endings,
            "by_seat": [asdict(score) for score in self.by_seat],
        }
