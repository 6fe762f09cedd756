"""The options that duels, tournaments and mixed tables share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from schwimmen_agents.players import PlayerLike
from schwimmen_agents.settings import CheckedSettings, Count, Positive, Unchecked
from schwimmen_env.errors import InputError
from schwimmen_env.support.files import FilePath

MAX_GAMES = 10**12
MAX_ROLLOUTS = 4096


@dataclass(frozen=True)
class Settings(CheckedSettings):
    """The keyword arguments of `evaluate`, `tournament` and `mixed_table`."""

    precision: Positive | None = None
    """Instead of `games`: play as many as a pilot run says it takes for an interval of plus or minus this."""
    seconds: Positive | None = None
    """Instead of `games`: play as many as a pilot run says will fit in this time, the pilot included."""
    control_variate: bool = False
    """Take the luck of the cards out of the score."""
    baseline: Unchecked[PlayerLike | None] = None
    """The fast player that plays the control variate's rollouts in place of a slow one."""
    rollouts: Annotated[Count, Field(le=MAX_ROLLOUTS)] = 16
    """Pairs of rollouts for each decision in which a player differs from the baseline."""
    deterministic: bool = False
    """Trained players that are given by name take their most probable move."""
    habits: bool = False
    """Count how each player plays."""
    record: Unchecked[FilePath | None] = None
    """A JSON Lines file for the scored games. The games that it holds already stay."""
    batch_size: Annotated[Count, Field(le=1 << 20)] | None = None
    """Games played side by side."""
    progress: Callable[[int, int | None], None] | None = None
    """Called with the games finished and the games to play. The latter is None during a pilot run."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.precision is not None and self.seconds is not None:
            raise InputError("give precision or seconds, not both")
        if self.baseline is not None and not self.control_variate:
            raise InputError("a baseline plays only for the control variate: turn that on too")
