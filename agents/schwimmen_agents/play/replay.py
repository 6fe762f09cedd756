"""A finished game as frames to step through, and the terminal's way of doing so."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from schwimmen_agents.play.advice import Choice, choices, gives_probabilities
from schwimmen_agents.play.session import Occupant, Session
from schwimmen_agents.play.terminal.screen import Screen
from schwimmen_agents.play.terminal.typed import COMMANDS, plain
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.records import Record, read_records
from schwimmen_env.records.reading import count_games
from schwimmen_env.render.scene import Scene, record_scenes, shown_names
from schwimmen_env.support.files import FilePath


@dataclass(frozen=True)
class Frame:
    """A position, and the decision that follows. The latter is left out where it would show hidden cards."""

    scene: Scene
    action: int | None = None
    adviser: str | None = None
    choices: Sequence[Choice] = ()


@dataclass(frozen=True)
class Showing:
    """A record to watch."""

    record: Record
    advisers: Sequence[Occupant | None]
    """Whose probabilities are shown at each seat. A name in a record is only text: no player is loaded by it."""
    viewer: int | None = None

    def frames(self, round_number: int) -> list[Frame]:
        """One round, counted from 1."""
        whole_number("the round", round_number, 1, len(self.record.decks))
        positions = record_scenes(self.record, self.viewer, round_number)
        frames = []
        for scene, game, action in takewhile(lambda position: position[0].round == round_number, positions):
            adviser = None if scene.to_move is None else self.advisers[scene.to_move]
            if adviser and action is not None and self.viewer in (None, scene.to_move):
                frames.append(Frame(scene, action, shown_names([adviser.name])[0], choices(game, adviser)))
            else:
                frames.append(Frame(scene))
        return frames


def showing_of(session: Session, coach: Occupant | None) -> Showing:
    """A session's finished rounds, with each player's own probabilities, or else the coach's."""
    return Showing(session.record(), [one if gives_probabilities(one) else coach for one in session.occupants])


def nth_record(path: FilePath, number: int) -> Record:
    """One game of a file, counted from 1."""
    for record in read_records(path, skip=whole_number("the game", number, 1, 10**9) - 1):
        return record
    raise InputError(f"{path} has no whole game {number:,}: it has {count_games(path):,} lines")


def watch_in_terminal(showing: Showing, only_round: int | None = None) -> bool:
    """At a keyboard, step back and forth; through a pipe, print it all. Returns whether the person stayed."""
    screen = Screen()
    rounds = range(1, len(showing.record.decks) + 1) if only_round is None else [only_round]
    frames = [frame for number in rounds for frame in showing.frames(number)]
    at = 0
    with suppress(EOFError):
        while at < len(frames):
            frame = frames[at]
            screen.tell(frame.scene)
            if not frame.scene.verdict:
                screen.show(frame.scene)
            if frame.adviser:
                screen.advise(frame.adviser, frame.choices)
            at = _next_frame(screen, frames, at) if screen.is_interactive else at + 1
    return at == len(frames)


def _next_frame(screen: Screen, frames: Sequence[Frame], at: int) -> int:
    answer = plain(screen.ask(f"{at + 1}/{len(frames)}  Enter: on, b: back, s: to the showdown, q: quit >"))
    if COMMANDS.get(answer) == "quit":
        raise EOFError
    if answer in ("s", "showdown"):
        return next((later for later in range(at + 1, len(frames)) if frames[later].scene.verdict), len(frames))
    return max(at - 1, 0) if answer in ("b", "back") else at + 1
