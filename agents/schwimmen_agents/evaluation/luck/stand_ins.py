"""Who plays the rollouts."""

from collections.abc import Sequence
from dataclasses import dataclass

from schwimmen_agents.evaluation.entrants import Entrant
from schwimmen_env.errors import InputError
from schwimmen_env.players import GreedyPlayer, RandomPlayer

NOBODY = -1


@dataclass(frozen=True)
class StandIns:
    """At most one entrant is fast, and plays for itself. One player stands in for all the others."""

    stand_in: Entrant
    fast: Entrant | None
    fast_index: int

    @property
    def are_alike(self) -> bool:
        return self.fast is None or self.fast is self.stand_in


def choose_stand_ins(entrants: Sequence[Entrant], lineup: Sequence[int], wanted: Entrant | None) -> StandIns:
    """The fast entrant is the `wanted` stand-in if that sits at the table, or else the quickest of our own players."""
    if wanted is not None and wanted.has_memory:
        raise InputError(f"player {wanted.name!r} has a memory, so it cannot stand in from the middle of a game")
    askable = [
        index for index in reversed(lineup) if entrants[index].gives_probabilities and not entrants[index].has_memory
    ]
    for index in askable:
        if wanted is not None and entrants[index].is_same_as(wanted):
            return StandIns(entrants[index], entrants[index], index)
    ours = [
        index
        for package in ("schwimmen_env.", "schwimmen_agents.")
        for index in askable
        if type(entrants[index].player).__module__.startswith(package)
    ]
    fast = entrants[ours[0]] if ours else None
    if wanted is None:
        wanted = Entrant("greedy", GreedyPlayer()) if fast is None or isinstance(fast.player, RandomPlayer) else fast
    return StandIns(wanted, fast, ours[0] if ours else NOBODY)
