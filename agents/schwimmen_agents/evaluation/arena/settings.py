"""The options that duels, tournaments and mixed tables share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

from schwimmen_agents.players import PlayerLike
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.support.files import FilePath

MAX_GAMES = 10**12
MAX_BATCH_SIZE = 1 << 20
MAX_ROLLOUTS = 4096


@dataclass(frozen=True)
class Settings:
    """The keyword arguments of `evaluate`, `tournament` and `mixed_table`."""

    precision: float | None = None
    """Instead of `games`: play as many as a pilot run says it takes for an interval of plus or minus this."""
    seconds: float | None = None
    """Instead of `games`: play as many as a pilot run says will fit in this time, the pilot included."""
    control_variate: bool = False
    """Take the luck of the cards out of the score."""
    baseline: PlayerLike | None = None
    """The fast player that plays the control variate's rollouts in place of a slow one."""
    rollouts: int = 16
    """Pairs of rollouts for each decision in which a player differs from the baseline."""
    deterministic: bool = False
    """Trained players that are given by name take their most probable move."""
    habits: bool = False
    """Count how each player plays."""
    record: FilePath | None = None
    """A JSON Lines file for the scored games. They replace an earlier evaluation's there, and its other games stay."""
    batch_size: int | None = None
    """Games played side by side."""
    progress: Callable[[int, int | None], None] | None = None
    """Called with the games finished and the games to play. The latter is None during a pilot run."""

    def __post_init__(self) -> None:
        for name in ("precision", "seconds"):
            value = getattr(self, name)
            is_number = isinstance(value, Real) and not isinstance(value, bool)
            if value is not None and not (is_number and math.isfinite(value) and value > 0):
                raise InputError(f"{name} must be a number above 0, not {value!r}")
        if self.precision is not None and self.seconds is not None:
            raise InputError("give precision or seconds, not both")
        if self.baseline is not None and not self.control_variate:
            raise InputError("a baseline plays only for the control variate: turn that on too")
        whole_number("rollouts", self.rollouts, 1, MAX_ROLLOUTS)
        if self.batch_size is not None:
            whole_number("batch_size", self.batch_size, 1, MAX_BATCH_SIZE)
