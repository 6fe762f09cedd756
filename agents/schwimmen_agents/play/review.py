"""What the person's moves in a finished round cost: what the hints said of them, whether or not they were shown."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from schwimmen_agents.play.advice import hints
from schwimmen_agents.play.session import PERSON_SEAT, Occupant
from schwimmen_env.kernel.api import state as s
from schwimmen_env.records import Record
from schwimmen_env.state.view import decode
from schwimmen_env.support.threads import usable_cores

_MOST_MOVES = 5


@dataclass(frozen=True)
class CostlyMove:
    """A move that was clearly worse than the best one, given what the person could know."""

    after: int
    """How many moves the round had seen before it."""
    hand: list[int]
    table: list[int]
    yours: str
    best: str
    cost: float
    reason: str


def costly_moves(record: Record, occupants: Sequence[Occupant], coach: Occupant) -> list[CostlyMove]:
    """The person's costliest moves in the record's last round, in the order of play."""
    decisions = ((game, action) for game, action in record.replay() if action is not None)
    own = [
        (made, int(game.array[s.DECISIONS]), decode(game.observe(PERSON_SEAT)[0]))
        for made, (game, _) in enumerate(decisions)
        if game.to_move == PERSON_SEAT and game.array[s.ROUND] == len(record.decks) - 1
    ]
    positions = [replace(record, actions=record.actions[:made], returns=None) for made, *_ in own]
    with ThreadPoolExecutor(usable_cores()) as pool:
        advice = pool.map(lambda so_far: hints(so_far, occupants, coach), positions)
    found = []
    for (made, after, view), moves in zip(own, advice, strict=True):
        played = next(hint for hint in moves if hint.action == record.actions[made])
        if played.cost:
            words = played.words, moves[0].words
            found.append(CostlyMove(after, view.hand, view.table, *words, played.cost, played.reason))
    return sorted(sorted(found, key=lambda move: -move.cost)[:_MOST_MOVES], key=lambda move: move.after)
