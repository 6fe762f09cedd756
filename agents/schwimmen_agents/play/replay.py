"""A finished game as frames to step through."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from schwimmen_agents.play.advice import Choice, choices
from schwimmen_agents.play.session import PERSON, Occupant
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.records import Record
from schwimmen_env.records.reading import checked_record, numbered_lines
from schwimmen_env.render.names import short_names
from schwimmen_env.render.scene import Scene, record_scenes
from schwimmen_env.support.arrays import Bytes
from schwimmen_env.support.files import FilePath


@dataclass(frozen=True)
class Frame:
    """A position, and the decision that follows. The latter is left out where it would show hidden cards."""

    scene: Scene
    action: int | None = None
    adviser: str | None = None
    choices: Sequence[Choice] = ()
    is_own: bool = False
    """The mover speaks for itself, with no `choices` if it gives no probabilities. Otherwise a coach does."""


@dataclass(frozen=True)
class Replay:
    """A record to watch."""

    record: Record
    coach: Occupant | None
    viewer: int | None = None
    players: Mapping[str, Occupant] = field(default_factory=dict)
    """Those who speak for themselves, by name. A name in a record is only text: no player is loaded by it."""
    others: Sequence[str] = ()
    """More names from which the labels must tell this game's players."""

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
                    frame = Frame(scene, action, labels[adviser.name], choices(seen[seat], adviser), is_own)
                else:
                    frame = Frame(scene, action, is_own=is_own)
            frames.append(frame)
        return frames


def by_name(occupants: Sequence[Occupant]) -> dict[str, Occupant]:
    """The players at a table, without the person."""
    return {occupant.name: occupant for occupant in occupants if occupant is not PERSON}


def nth_record(path: FilePath, number: int) -> Record:
    """One game of a file, counted from 1. The file is read once, since it may be a pipe."""
    count, wanted = 0, whole_number("the game", number, 1, 10**9)
    for count, (line, text) in enumerate(numbered_lines(path), 1):
        if count == wanted:
            return record_in_line(path, line, text)
    raise InputError(f"{path} has no whole game {number:,}: it has {count:,} lines")


def record_in_line(path: FilePath, line: int, text: str) -> Record:
    """The checked game. A fault names its place."""
    try:
        return checked_record(text)
    except InputError as error:
        raise InputError(f"{path}, line {line}: {error}") from None
