"""A finished game as frames to step through."""

from collections.abc import Sequence
from dataclasses import dataclass

from schwimmen_agents.play.advice import Choice, choices
from schwimmen_agents.play.session import Occupant, Session
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.records import Record, read_records
from schwimmen_env.records.reading import count_games
from schwimmen_env.render.scene import Scene, record_scenes, shown_names
from schwimmen_env.support.arrays import Bytes
from schwimmen_env.support.files import FilePath


@dataclass(frozen=True)
class Frame:
    """A position, and the decision that follows. The latter is left out where it would show hidden cards."""

    scene: Scene
    action: int | None = None
    adviser: str | None = None
    choices: Sequence[Choice] = ()


@dataclass(frozen=True)
class Replay:
    """A record to watch."""

    record: Record
    advisers: Sequence[Occupant | None]
    """Whose probabilities are shown at each seat. A name in a record is only text: no player is loaded by it."""
    viewer: int | None = None

    def frames(self, only_round: int | None = None) -> list[Frame]:
        """The whole game, or one round, counted from 1."""
        seen: list[list[tuple[Bytes, Bytes]]] = [[] for _ in self.advisers]
        frames = []
        for game, _ in self.record.replay():  # an adviser with a memory needs the earlier rounds
            if game.to_move is not None and game.snapshot().round + 1 < (only_round or 1):
                seen[game.to_move].append(game.observe(game.to_move))
        for scene, game, action in record_scenes(self.record, self.viewer, only_round):
            frames.append(Frame(scene))
            seat = scene.to_move
            if seat is not None and action is not None and self.viewer in (None, seat) and (by := self.advisers[seat]):
                seen[seat].append(game.observe(seat))
                frames[-1] = Frame(scene, action, shown_names([by.name])[0], choices(seen[seat], by))
        return frames


def replay_of(session: Session, coach: Occupant | None) -> Replay:
    """A session's finished rounds, with each player's own probabilities, or else the coach's."""
    return Replay(session.record(), [one if one.can_advise else coach for one in session.occupants])


def nth_record(path: FilePath, number: int) -> Record:
    """One game of a file, counted from 1."""
    for record in read_records(path, skip=whole_number("the game", number, 1, 10**9) - 1):
        return record
    raise InputError(f"{path} has no whole game {number:,}: it has {count_games(path):,} lines")
