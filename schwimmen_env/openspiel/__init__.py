"""Single rounds as an OpenSpiel game. Importing this registers `schwimmen` with `pyspiel`."""

from importlib.util import find_spec

from schwimmen_env.errors import missing_library

if find_spec("pyspiel") is None:
    raise ModuleNotFoundError(missing_library("OpenSpiel", "openspiel"), name="pyspiel")

from schwimmen_env.openspiel.game import load_game
from schwimmen_env.openspiel.policies import PlayerPolicy, information_states

__all__ = ["PlayerPolicy", "information_states", "load_game"]
