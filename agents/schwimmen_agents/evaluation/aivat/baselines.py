"""Who plays the rollouts."""

from collections.abc import Sequence
from dataclasses import dataclass

from schwimmen_agents.evaluation.arena.entrants import Entrant
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.api import NOBODY
from schwimmen_env.players import GreedyPlayer


@dataclass(frozen=True)
class Baselines:
    """At most one entrant is fast, and plays for itself. The baseline plays for all the others."""

    baseline: Entrant
    fast: Entrant | None
    fast_index: int

    @property
    def are_alike(self) -> bool:
        return self.fast is None or self.fast.is_same_as(self.baseline)


def seat_baseline(baseline: Entrant, entrants: Sequence[Entrant], lineup: Sequence[int]) -> Baselines:
    """The fast entrant is the quickest one that is cheap to ask, or else the baseline if that sits at the table."""
    if baseline.has_memory:
        raise InputError(f"player {baseline.name!r} has a memory, so it cannot take over in the middle of a game")
    askable = [at for at in reversed(lineup) if entrants[at].gives_probabilities and not entrants[at].has_memory]
    cheap = [at for at in askable if entrants[at].is_cheap]
    cheap.sort(key=lambda at: (not isinstance(entrants[at].player, GreedyPlayer), not entrants[at].is_deterministic))
    fast = [*cheap, *(at for at in askable if entrants[at].is_same_as(baseline))]
    return Baselines(baseline, entrants[fast[0]], fast[0]) if fast else Baselines(baseline, None, NOBODY)
