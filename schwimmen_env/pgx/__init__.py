"""The game in JAX, as a Pgx environment."""

from importlib.util import find_spec

from schwimmen_env.errors import missing_library

if find_spec("pgx") is None:
    raise ModuleNotFoundError(missing_library("Pgx", "jax"), name="pgx")

from schwimmen_env.pgx.env import Schwimmen, State

__all__ = ["Schwimmen", "State"]
