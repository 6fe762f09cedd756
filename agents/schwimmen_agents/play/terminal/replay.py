"""Steps through a finished game in the terminal."""

from collections.abc import Sequence
from contextlib import suppress

from schwimmen_agents.play.replay import Frame
from schwimmen_agents.play.terminal.screen import COMMANDS, Screen
from schwimmen_env.state.words import plain


def watch_in_terminal(frames: Sequence[Frame], at: int = 0) -> bool:
    """At a keyboard, step back and forth; through a pipe, print it all. Returns False if the person quit."""
    screen = Screen()
    with suppress(EOFError):
        while at < len(frames):
            frame = frames[at]
            screen.tell(frame.scene)
            if not frame.scene.verdict:
                screen.show(frame.scene)
            if frame.adviser:
                screen.show_probabilities(
                    frame.adviser if frame.is_own else f"The coach, {frame.adviser},", frame.hints
                )
            at = _next_frame(screen, frames, at) if screen.is_interactive else at + 1
    return at == len(frames)


def _next_frame(screen: Screen, frames: Sequence[Frame], at: int) -> int:
    made = sum(frame.scene.round == frames[at].scene.round for frame in frames[:at])
    where = f"After move {made}" if made else "At the deal"
    answer = plain(screen.ask(f"{where}.  Enter: on, b: back, s: to the showdown, q: quit >"))
    if COMMANDS.get(answer) == "quit":
        raise EOFError
    if answer in ("s", "showdown"):
        return next((later for later in range(at + 1, len(frames)) if frames[later].scene.verdict), len(frames))
    return max(at - 1, 0) if answer in ("b", "back") else at + 1
