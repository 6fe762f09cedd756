"""Shows a game with all cards open."""

import warnings
from typing import Any

import numpy as np

from schwimmen_env.errors import one_of
from schwimmen_env.render.text import game_text
from schwimmen_env.support.arrays import Array, Ints

RENDER_MODES = ["human", "ansi", "rgb_array"]
RENDER_FPS = 1


def checked_render_mode(render_mode: str | None) -> str | None:
    """One of RENDER_MODES, or `None`."""
    return None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)


def render(game: Ints, render_mode: str | None) -> Any:
    """What an environment's `render()` does with its kernel game."""
    if render_mode is None:
        warnings.warn("render() shows nothing without a render_mode", stacklevel=3)
    elif render_mode == "ansi":
        return game_text(game)
    elif render_mode == "rgb_array":
        return _pixels(game)
    else:
        print(game_text(game), end="\n\n")
    return None


def _pixels(game: Ints) -> Array:
    # Imported here, so that those who never draw do not wait for Pillow.
    from schwimmen_env.render.picture import picture
    from schwimmen_env.render.scene import open_scene

    return np.array(picture(open_scene(game)))
