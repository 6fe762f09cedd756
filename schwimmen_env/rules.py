"""The options of the game, and the named presets."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from schwimmen_env.cards import RANKS, SUITS
from schwimmen_env.errors import InputError, one_of, unknown, whole_number
from schwimmen_env.support.files import FilePath, read_settings

KNOCKS = ("instead", "after_move")
TIES = ("shared", "rank", "suit")
MAX_LIVES = 9
MAX_CIRCUITS = 100


@dataclass(frozen=True)
class Rules:
    """House rules. The defaults are the `standard` preset."""

    lives: int = 3
    """Tokens that each player starts a match with, 1 to 9."""
    swimming: bool = True
    """Whether a player without tokens plays on until the next loss."""
    swap_all: bool = True
    """Whether a turn may swap all three cards. The dealer's choice is always there."""
    knock: str = "instead"
    """`"instead"` of a move, or `"after_move"` as a decision of its own."""
    last_turn: bool = True
    """Whether the others get one more turn after a knock."""
    first_turn_knock: bool = True
    """Whether a player may knock in their first turn of a round."""
    ties: str = "shared"
    """Equal scores are `"shared"`, or compared by `"rank"` or by `"suit"`."""
    max_circuits: int = 20
    """Turns for each seat, 1 to 100, after which a round without a knock ends."""
    suits: int = 4
    """The deck has this many of the suits C S H D, from the front."""
    ranks: str = RANKS
    """The ranks in the deck."""

    def __post_init__(self) -> None:
        checked: dict[str, object] = {
            "lives": whole_number("lives", self.lives, 1, MAX_LIVES),
            "knock": one_of("knock rule", self.knock, KNOCKS),
            "ties": one_of("ties rule", self.ties, TIES),
            "max_circuits": whole_number("max_circuits", self.max_circuits, 1, MAX_CIRCUITS),
            "suits": whole_number("suits", self.suits, 1, len(SUITS)),
            "ranks": _ordered_ranks(self.ranks),
        }
        for name in ("swimming", "swap_all", "last_turn", "first_turn_knock"):
            value = getattr(self, name)
            if not isinstance(value, bool | np.bool_):
                raise InputError(f"{name} must be true or false, not {value!r}")
            checked[name] = bool(value)
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def deck(self) -> tuple[int, ...]:
        """The ids of the cards in the deck, ascending."""
        return tuple(8 * suit + RANKS.index(rank) for suit in range(self.suits) for rank in self.ranks)


def _ordered_ranks(ranks: object) -> str:
    given = "".join(ranks.replace(",", " ").split()).upper().replace("10", "T") if isinstance(ranks, str) else ""
    ordered = "".join(rank for rank in RANKS if rank in given)
    if not given or len(ordered) != len(given):
        raise InputError(f"ranks must be some of {RANKS!r}, each once, not {ranks!r}")
    return ordered


PRESETS = {
    "standard": Rules(),
    "french": Rules(swap_all=False, last_turn=False),
    "pagat": Rules(knock="after_move", ties="suit"),
    "mini": Rules(suits=2, ranks="79TJA", max_circuits=2),
    "short": Rules(max_circuits=2),
    "tiny": Rules(suits=3, ranks="9TA", max_circuits=1),
}

RulesLike: TypeAlias = Rules | Mapping[str, Any] | FilePath


def as_rules(rules: RulesLike) -> Rules:
    """Rules from a preset's name, a mapping of fields, or a TOML file of fields."""
    if isinstance(rules, Rules):
        return rules
    if isinstance(rules, Mapping):
        known = [field.name for field in fields(Rules)]
        given = {one_of("rule", name, known): value for name, value in rules.items()}
        if len(given) != len(rules):
            raise InputError(f"a rule is given twice among {', '.join(rules)}")
        return Rules(**given)
    if isinstance(rules, str) and rules.strip().lower() in PRESETS:
        return PRESETS[rules.strip().lower()]
    if isinstance(rules, os.PathLike) or (isinstance(rules, str) and (Path(rules).suffix or _is_file(rules))):
        settings = read_settings(rules)
        try:
            return as_rules(settings)
        except InputError as error:
            raise InputError(f"{rules}: {error}") from None
    raise unknown("rules preset", rules, PRESETS)


def _is_file(name: str) -> bool:
    return os.path.isfile(os.path.expanduser(name))  # noqa: PTH111, PTH113 - Path raises on a name that is too long


def rules_name(rules: Rules) -> str:
    """The preset's name, or else the fields that differ from the defaults."""
    for name, preset in PRESETS.items():
        if preset == rules:
            return name
    changed = (field.name for field in fields(Rules) if getattr(rules, field.name) != field.default)
    return ", ".join(f"{name}={getattr(rules, name)}" for name in changed)
