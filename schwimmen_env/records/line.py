"""The stored form of a record: one JSON object that stands on its own."""

import json
from functools import lru_cache
from typing import Any

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.cards import NUM_CARDS, card_ids, card_text
from schwimmen_env.errors import InputError, one_of, whole_number
from schwimmen_env.options import MAX_PLAYERS, MIN_PLAYERS, game_options
from schwimmen_env.records.record import Record
from schwimmen_env.rules import PRESETS, Rules, as_rules
from schwimmen_env.support.files import check_format

FORMAT = 1
ENV = "schwimmen-v0"

_REQUIRED = ("format", "env", "players", "rules", "episode", "dealer", "decks", "actions")
_KEYS = (*_REQUIRED, "reward", "returns", "source")
_TEXTS = [card_text(card) for card in range(NUM_CARDS)]
_IDS = {text: card for card, text in enumerate(_TEXTS)}
_MAX_RETURN = 10**6


def record_line(record: Record) -> str:
    """A record as one line of ASCII, with its line end."""
    fields = {
        "format": FORMAT,
        "env": ENV,
        "players": list(record.players),
        "rules": vars(record.options.rules),
        "episode": record.options.episode,
        "reward": record.options.reward,
        "dealer": int(record.dealer),
        "decks": [" ".join([_TEXTS[card] for card in deck]) for deck in record.decks],
        "actions": list(map(int, record.actions)),
        "returns": None if record.returns is None else list(map(float, record.returns)),
    }
    return json.dumps(fields, separators=(",", ":"), allow_nan=False) + "\n"


def parse_record(given: object) -> Record:
    """A record from the JSON value of a line. Its play is not checked here."""
    fields = _fields(given)
    players = _players(fields["players"])
    options = game_options(len(players), _rules(fields["rules"]), fields["episode"], fields.get("reward", "win"))
    return Record(
        options,
        players,
        whole_number("dealer", fields["dealer"], 0, len(players) - 1),
        tuple(_deck(deck, number) for number, deck in enumerate(_list("decks", fields["decks"]), 1)),
        _actions(_list("actions", fields["actions"])),
        _returns(fields.get("returns"), len(players)),
    )


def _fields(given: object) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError("this is not a Schwimmen record: each line must be a JSON object")
    # A later format may have other keys, so its number is looked at first.
    check_format("the record", {key.strip().lower(): value for key, value in given.items()}.get("format", 1), FORMAT)
    fields = {key if key in _KEYS else one_of("key", key, _KEYS): value for key, value in given.items()}
    if len(fields) != len(given):
        raise InputError(f"a key is given twice among {', '.join(map(repr, given))}")
    if missing := [key for key in _REQUIRED if key not in fields]:
        raise InputError(f"the record lacks {', '.join(missing)}")
    one_of("env", fields["env"], [ENV])
    return fields


def _list(name: str, value: object) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"{name} must be a list, not {value!r}")
    return value


def _players(value: object) -> tuple[str, ...]:
    names = _list("players", value)
    if not MIN_PLAYERS <= len(names) <= MAX_PLAYERS or not all(isinstance(name, str) for name in names):
        raise InputError(f"players must be {MIN_PLAYERS} to {MAX_PLAYERS} names, one for each seat, not {names!r}")
    return tuple(names)


def _rules(value: object) -> Rules:
    if isinstance(value, dict):
        return _rules_from_json(json.dumps(value))
    # Not `as_rules`, which would open a file that the record names.
    return PRESETS[one_of("rules preset", value, PRESETS)]


@lru_cache(maxsize=16)
def _rules_from_json(text: str) -> Rules:
    return as_rules(json.loads(text))


def _deck(value: object, number: int) -> tuple[int, ...]:
    try:
        if isinstance(value, str) and _IDS.keys() >= set(texts := value.split()):
            return tuple(map(_IDS.__getitem__, texts))
        return tuple(card_ids(value if isinstance(value, str) else _list("a deck", value)))
    except InputError as error:
        raise InputError(f"the deck of round {number}: {error}") from None


def _actions(values: list[Any]) -> tuple[int, ...]:
    for number, value in enumerate(values, 1):
        if type(value) is not int or not 0 <= value < NUM_ACTIONS:
            raise InputError(f"move {number} must be an action from 0 to {NUM_ACTIONS - 1}, not {value!r}")
    return tuple(values)


def _returns(value: object, num_players: int) -> tuple[float, ...] | None:
    if value is None:
        return None
    returns = _list("returns", value)
    if len(returns) != num_players or not all(type(one) in (int, float) and abs(one) < _MAX_RETURN for one in returns):
        raise InputError(f"returns must be {num_players} numbers, one for each seat, not {returns!r}")
    return tuple(map(float, returns))
