"""What a person can type in the terminal: a move, or one of its commands."""

from functools import partial

from schwimmen_env.render import typed
from schwimmen_env.render.typed import offer
from schwimmen_env.state.words import plain

__all__ = ["COMMANDS", "offer", "plain", "typed_action"]

COMMANDS = {"hint": "hint", "help": "help", "h": "help", "?": "help", "rules": "rules"}
COMMANDS |= dict.fromkeys(("quit", "q", "exit"), "quit")

typed_action = partial(typed.typed_action, commands=COMMANDS)
