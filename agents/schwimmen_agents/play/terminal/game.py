"""A person plays in the terminal."""

import os
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from textwrap import fill

from schwimmen_agents.play.advice import choices, load_coach
from schwimmen_agents.play.rules_summary import rules_summary
from schwimmen_agents.play.session import PERSON_SEAT, Occupant, Session, try_out
from schwimmen_agents.play.terminal.screen import Screen
from schwimmen_agents.play.terminal.typed import COMMANDS, offer, plain, typed_action
from schwimmen_agents.play.watching import showing_of, watch_in_terminal
from schwimmen_env.errors import InputError
from schwimmen_env.options import GameOptions
from schwimmen_env.records import Record, RecordWriter, read_records
from schwimmen_env.render.scene import shown_names
from schwimmen_env.state.view import decode
from schwimmen_env.support.files import FilePath

_SECONDS_PER_MOVE = 0.6
_HELP = """\
  7d jh       swap a card of yours with one on the table (10♥ a♠ and th as work too)
  all         swap all three
  pass        do nothing
  knock       call the showdown
  keep, take  as dealer: keep your hand, or take the middle unseen
  hint        ask the coach
  rules       read the rules
  quit        leave"""


def sit_in_terminal(
    options: GameOptions, occupants: Sequence[Occupant], coach: str, seed: int | None, record: FilePath | None
) -> None:
    """Play, or without a person watch. The finished rounds are added to `record`, also after Ctrl-C."""
    if record is not None:
        _check_record_file(Path(record))
    try_out(options, occupants)
    session = Session(options, occupants, seed)
    try:
        if session.viewer is None:
            session.play_out()
            watch_in_terminal(showing_of(session, None))
        else:
            _play(session, coach)
    finally:
        if record is not None:
            _add_to_record_file(Path(record), session)


def _check_record_file(path: Path) -> None:
    """Find out before the game, and not after it, that it cannot be saved."""
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is missing or read-only")
    for _ in _earlier_games(path):
        pass


def _earlier_games(path: Path) -> Iterable[Record]:
    return read_records(path) if path.exists() and path.stat().st_size else ()


def _add_to_record_file(path: Path, session: Session) -> None:
    if not session.finished_rounds:
        print(f"No round was finished, so nothing is saved to {path}.", file=sys.stderr)
        return
    with RecordWriter(path) as writer:
        for record in chain(_earlier_games(path), [session.record()]):
            writer.write(record)
    print(f"Saved {session.finished_rounds} round(s) to {path}.", file=sys.stderr)


def _play(session: Session, coach: str) -> None:
    """Until the game ends, the person quits or the input ends."""
    screen = Screen()
    screen.say("Schwimmen. Type help for the moves, or rules for the rules.", "bold")
    screen.tell(session.scene)
    with suppress(EOFError):
        while not session.game.is_over:
            if session.waiting_for == "person":
                screen.show(session.scene)
                session.play(_ask_move(screen, session, coach))
            else:
                _let_follow(screen, session)
                session.advance()
            screen.tell(session.scene)
    if not session.game.is_over:
        screen.say("You left the table.")


def _let_follow(screen: Screen, session: Session) -> None:
    """Give a person at a keyboard the time to read. A pipe is never kept waiting, nor asked for Enter."""
    if not screen.is_interactive:
        return
    if session.waiting_for == "deal":
        if COMMANDS.get(plain(screen.ask("Enter deals the next round, quit leaves >"))) == "quit":
            raise EOFError
    elif session.scene.seats[PERSON_SEAT].in_play:
        time.sleep(_SECONDS_PER_MOVE)


def _ask_move(screen: Screen, session: Session, coach: str) -> int:
    view, legal = decode(session.game.observe(PERSON_SEAT)[0]), session.game.legal_actions()
    screen.say(f"{'Your move' if view.knocker is None else 'Your last turn'}: {offer(view, legal)}.")
    while True:
        line = screen.ask(">")
        command = COMMANDS.get(plain(line))
        if command == "quit":
            raise EOFError
        try:
            if command:
                _answer(screen, session, coach, command)
            elif line.strip():
                return typed_action(line, view, legal)
        except InputError as error:
            screen.say(str(error), "yellow")


def _answer(screen: Screen, session: Session, coach: str, command: str) -> None:
    if command == "hint":
        screen.advise(shown_names([coach])[0], choices(session.game, load_coach(coach)))
    elif command == "help":
        screen.say(_HELP)
    else:
        for heading, paragraph in rules_summary(session.game.options).items():
            screen.say(fill(paragraph, 80, initial_indent=f"  {heading:<10}", subsequent_indent=" " * 12))
