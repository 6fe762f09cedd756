"""A person plays in the terminal."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from textwrap import fill

from schwimmen_agents.play.advice import hints
from schwimmen_agents.play.replay import Replay, by_name
from schwimmen_agents.play.review import costly_moves
from schwimmen_agents.play.session import PERSON_SEAT, Occupant, Session, check_players
from schwimmen_agents.play.terminal.replay import watch_in_terminal
from schwimmen_agents.play.terminal.screen import COMMANDS, Screen
from schwimmen_env.errors import InputError
from schwimmen_env.options import GameOptions
from schwimmen_env.records.writing import SharedRecords
from schwimmen_env.render.rules_summary import rules_summary
from schwimmen_env.render.typed import offer, typed_action
from schwimmen_env.state.view import decode
from schwimmen_env.state.words import plain
from schwimmen_env.support.files import FilePath

_SECONDS_PER_MOVE = 0.6
_HELP = """\
  7d jh       swap a card of yours with one on the table (10♥ a♠ and th as work too)
  all         swap all three
  pass        do nothing
  knock       call the showdown
  keep, take  as dealer: keep your hand, or take the middle unseen
  hint        ask the coach for the best move, and why
  rules       read the rules
  quit        leave
After a showdown the coach names your costly moves. A cost of 0.10 is about one more lost round in ten."""


def play_in_terminal(
    options: GameOptions,
    occupants: Sequence[Occupant],
    coach: Occupant,
    seed: int | None,
    record: FilePath | None,
    review: bool,
) -> None:
    """Play, or without a person watch. Each round is saved to `record` before its showdown is shown."""
    file = None if record is None else SharedRecords(record)
    check_players(options, occupants)
    session = Session(options, occupants, seed)

    def save() -> None:
        if file and session.scene.verdict:
            file.save(session.record())

    if session.viewer is None:
        session.play_out()
        save()
        watch_in_terminal(Replay(session.record(), None, players=by_name(occupants)).frames())
    else:
        _play(session, coach, save, review)
    if file:
        print(f"Saved {session.finished_rounds} round(s) to {record}.", file=sys.stderr)


def _play(session: Session, coach: Occupant, save: Callable[[], None], review: bool) -> None:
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
                _wait_for_reader(screen, session)
                session.advance()
            save()
            screen.tell(session.scene)
            if review and session.scene.verdict:
                screen.review(costly_moves(session.record(), session.occupants, coach))
    if not session.game.is_over:
        screen.say("You left the table.")


def _wait_for_reader(screen: Screen, session: Session) -> None:
    """Give a person at a keyboard the time to read. A pipe is never kept waiting, nor asked for Enter."""
    if not screen.is_interactive:
        return
    if session.waiting_for == "deal":
        if COMMANDS.get(plain(screen.ask("Enter deals the next round, quit leaves >"))) == "quit":
            raise EOFError
    elif session.scene.seats[PERSON_SEAT].in_play:
        time.sleep(_SECONDS_PER_MOVE)


def _ask_move(screen: Screen, session: Session, coach: Occupant) -> int:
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
                return typed_action(line, view, legal, COMMANDS)
        except InputError as error:
            screen.say(str(error), "yellow")


def _answer(screen: Screen, session: Session, coach: Occupant, command: str) -> None:
    if command == "hint":
        screen.advise(hints(session.so_far(), session.occupants, coach))
    elif command == "help":
        screen.say(_HELP)
    else:
        for heading, paragraph in rules_summary(session.game.options).items():
            screen.say(fill(paragraph, 80, initial_indent=f"  {heading:<10}", subsequent_indent=" " * 12))
