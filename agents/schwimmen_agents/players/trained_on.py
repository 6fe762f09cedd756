"""Which game a player learned, as far as its files tell, and the flags that ask for that game."""

import shlex
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from schwimmen_env.errors import InputError
from schwimmen_env.options import GameOptions, game_options
from schwimmen_env.rules import PRESETS, rules_name
from schwimmen_env.support.files import FilePath, read_settings

GameFlags: TypeAlias = Mapping[str, int | str]
"""What is known of a game, by flag: some of `players`, `episode`, `reward` and `rules`."""


class OtherGameWarning(UserWarning):
    """A player is scored on another game than it learned."""


def game_of(options: GameOptions) -> GameFlags:
    """The flags that tell this game from others. A single round has no `reward`."""
    game: GameFlags = {"players": options.num_players, "episode": options.episode, "rules": rules_name(options.rules)}
    return {**game, "reward": options.reward} if options.episode == "match" else game


def games_of_run(path: Path) -> list[GameFlags]:
    """The tables of a run folder, or of the run that a checkpoint lies in. Empty where there is no such run."""
    try:
        config = read_settings((path if path.is_dir() else path.absolute().parent.parent) / "config.json")
        tables = config["tables"] or [config]
        return [game_of(game_options(*(it[key] for key in ("players", "rules", "episode", "reward")))) for it in tables]
    except (InputError, KeyError, TypeError):
        return []


def flags_for(game: GameFlags, rules_file: FilePath | None = None) -> str:
    """As in `--players 4 --episode match`, for a shell. `rules_file` holds the rules if they are no preset."""
    flags = {flag: shlex.quote(str(value)) for flag, value in game.items() if value not in ("standard", "win")}
    if game.get("rules", "standard") not in PRESETS:
        flags["rules"] = shlex.quote(str(rules_file)) if rules_file else f"<a file with {game['rules']}>"
    return " ".join(f"--{flag} {value}" for flag, value in flags.items())


def warn_of_another_game(name: str, player: Any, options: GameOptions) -> None:
    """Warn if the player learned another game. That may be meant, but more often a default was overlooked."""
    learned: Sequence[GameFlags] = getattr(player, "trained_on", ())
    now = game_of(options)
    if getattr(player, "num_players", None) not in (None, options.num_players):
        return  # it cannot play at all, and says so itself
    if learned and not any(game.items() <= now.items() for game in learned):
        message = (
            f"player {name!r} learned another game than this one ({flags_for(now)}). "
            f"Its own is {flags_for(learned[0]) or 'the standard one'}"
        )
        warnings.warn(message, OtherGameWarning, stacklevel=2)
