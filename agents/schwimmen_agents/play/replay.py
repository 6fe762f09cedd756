"""A finished game as frames to step through."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from schwimmen_agents.play.advice import MoveProbability, probabilities
from schwimmen_agents.play.session import PERSON, Occupant
from schwimmen_env.errors import whole_number
from schwimmen_env.records import Record
from schwimmen_env.render.names import short_names
from schwimmen_env.render.scene import Scene, record_scenes
from schwimmen_env.support.arrays import Bytes


@dataclass(frozen=True)
class Frame:
    """A position, and the decision that follows. The latter is left out where it would show hidden cards."""

    scene: Scene
    action: int | None = None
    adviser: str | None = None
    hints: Sequence[MoveProbability] = ()
    is_own: bool = False
    """Whether the `hints` are the mover's own probabilities, and not a coach's. A mover that gives none has none."""


@dataclass(frozen=True)
class Replay:
    """A record to watch, with open cards or as the seat `viewer` saw it."""

    record: Record
    coach: Occupant | None
    viewer: int | None = None
    players: Mapping[str, Occupant] = field(default_factory=dict)
    """The loaded players whose own probabilities are shown, by name. A name in a record never loads a player."""
    others: Sequence[str] = ()
    """The names in the file's other games. A shortened name must differ from those too."""

    def frames(self, only_round: int | None = None) -> list[Frame]:
        """The whole game, or one round, counted from 1."""
        names = self.record.players
        labels = short_names([*names, *self.others, *([self.coach.name] if self.coach else [])])
        seen: list[list[tuple[Bytes, Bytes]]] = [[] for _ in names]
        for game, _ in self.record.replay():  # an adviser with a memory needs the earlier rounds
            if game.to_move is not None and game.snapshot().round + 1 < (only_round or 1):
                seen[game.to_move].append(game.observe(game.to_move))
        frames = []
        labelled = replace(self.record, players=[labels[name] for name in names])
        for scene, game, action in record_scenes(labelled, self.viewer, only_round):
            frame, seat = Frame(scene), scene.to_move
            if seat is not None and action is not None and self.viewer in (None, seat):
                seen[seat].append(game.observe(seat))
                adviser, is_own = self.players.get(names[seat], self.coach), names[seat] in self.players
                if adviser and adviser.can_advise:
                    frame = Frame(scene, action, labels[adviser.name], probabilities(seen[seat], adviser), is_own)
                else:
                    frame = Frame(scene, action, is_own=is_own)
            frames.append(frame)
        return frames


def check_move(frames: Sequence[Frame], move: int) -> int:
    """`move`, if the first round of these frames has so many moves."""
    return whole_number("--after", move, 0, sum(frame.scene.round == frames[0].scene.round for frame in frames) - 1)


def by_name(occupants: Sequence[Occupant]) -> dict[str, Occupant]:
    """The players at a table, without the person."""
    return {occupant.name: occupant for occupant in occupants if occupant is not PERSON}
