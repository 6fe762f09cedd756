"""A policy as a table from information states to probabilities, and its file."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, TypeAlias

import numpy as np

from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError, one_of
from schwimmen_env.rules import RulesLike, as_rules
from schwimmen_env.support.arrays import Bytes, Floats
from schwimmen_env.support.files import FilePath, check_format, read_settings, write_whole

Entry: TypeAlias = Mapping[Any, float] | Iterable[tuple[int, float]] | Sequence[float] | Floats

FORMAT = "schwimmen-policy-table"
VERSION = 1
MAX_TABLE_BYTES = 1 << 30
MISSING = ("raise", "uniform")

_ROUNDING = 1e-4
_ACTIONS: dict[object, int] = {name: action for action in range(NUM_ACTIONS) for name in (action, str(action))}


@dataclass(frozen=True)
class PolicyTable:
    """Probabilities by information state, for the heads-up round under some rules."""

    entries: Mapping[str, Entry] = field(repr=False)
    """For each state `{action: probability}`, such pairs, or twelve probabilities."""
    rules: RulesLike = "mini"
    missing: str = "raise"
    """What a state without an entry gets: `"raise"`, or `"uniform"` play, as in OpenSpiel's sampling solvers."""

    def __post_init__(self) -> None:
        if not isinstance(self.entries, Mapping):
            raise InputError(f"a table maps information states to probabilities, not {type(self.entries).__name__}")
        for state in self.entries:
            if not (isinstance(state, str) and state.startswith(("seat 0 holds ", "seat 1 holds "))):
                raise InputError(f"{state!r:.200} is not an information state, such as 'seat 0 holds 7C 9C AS'")
        object.__setattr__(self, "rules", as_rules(self.rules))
        object.__setattr__(self, "missing", one_of("choice for missing states", self.missing, MISSING))

    def look_up(self, states: list[str], masks: Bytes) -> Floats:
        """The probabilities of some states, if each row is a distribution over the legal actions."""
        rows: Floats = masks / masks.sum(axis=1, keepdims=True)
        for at, state in enumerate(states):
            if state in self.entries:
                rows[at] = self._row(state)
            elif self.missing == "raise":
                raise InputError(f"the table has no entry for {state!r}; missing='uniform' plays such states evenly")
        totals = rows.sum(axis=1, keepdims=True)
        sound = ((rows == 0) | (rows > 0) & (masks != 0)).all(axis=1) & (abs(totals[:, 0] - 1) <= _ROUNDING)
        if not sound.all():
            at = int(np.argmin(sound))
            raise InputError(
                f"the table's entry for {states[at]!r} is no distribution over the legal actions "
                f"{np.flatnonzero(masks[at]).tolist()}: {rows[at].round(4).tolist()}"
            )
        return np.asarray(rows / totals)

    def _row(self, state: str) -> list[float]:
        entry: Any = self.entries[state]
        try:
            given = list(entry.items() if isinstance(entry, Mapping) else entry)
            if len(given) == NUM_ACTIONS and np.isscalar(given[0]):
                given = list(enumerate(given))
            row = [0.0] * NUM_ACTIONS
            for action, probability in given:
                row[_ACTIONS[action]] += probability
        except (TypeError, ValueError, KeyError, OverflowError):
            raise InputError(
                f"the table's entry for {state!r} must map actions from 0 to {NUM_ACTIONS - 1} to probabilities, "
                f"not {entry!r:.200}"
            ) from None
        return row

    def save(self, path: FilePath) -> None:
        """Write JSON that `load` and `schwimmen exploit --exact` read."""
        entries = {
            state: {action: float(share) for action, share in enumerate(self._row(state)) if share}
            for state in self.entries
        }
        head = {"format": FORMAT, "version": VERSION, "rules": asdict(as_rules(self.rules)), "missing": self.missing}
        write_whole(path, json.dumps({**head, "entries": entries}) + "\n")

    @classmethod
    def load(cls, path: FilePath) -> "PolicyTable":
        """Read what `save` wrote."""
        stored = read_settings(path, MAX_TABLE_BYTES)
        if stored.get("format") != FORMAT:
            raise InputError(f"{path} is not a policy table: its format is not {FORMAT!r}")
        check_format(path, stored.get("version"), VERSION)
        if not isinstance(stored.get("rules"), dict) or not isinstance(stored.get("entries"), dict):
            raise InputError(f"{path} must hold the objects 'rules' and 'entries'")
        try:
            return cls(stored["entries"], stored["rules"], stored.get("missing", "raise"))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
