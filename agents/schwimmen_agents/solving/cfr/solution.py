"""The result of CFR as a player, and its file."""

import json
import zipfile
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from schwimmen_agents.solving.numbering import row_keys
from schwimmen_agents.solving.ranges.showdown import is_last_turn, strongest_move
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError
from schwimmen_env.kernel.api import compiled, hashed, layout, rebuild
from schwimmen_env.kernel.api import state as s
from schwimmen_env.options import game_options
from schwimmen_env.players.protocol import checked_batch
from schwimmen_env.rules import Rules, as_rules, rules_name
from schwimmen_env.support.arrays import Array, Bytes, Flags, Floats, Ints
from schwimmen_env.support.files import FilePath, as_path, check_format, replacing

FORMAT, VERSION = "schwimmen-solution", 1


class Progress(NamedTuple):
    """A point of the convergence plot."""

    iterations: int
    seconds: float
    value: float
    exploitability: float


@dataclass(eq=False)
class Solution:
    """The average policy of a run of CFR, as a player with perfect recall. It also holds what resuming needs."""

    rules: Rules
    keys: Ints = field(repr=False)
    regrets: Array = field(repr=False)
    average: Array = field(repr=False)
    curve: list[Progress] = field(repr=False)
    name: str = "solution"
    is_thread_safe = is_cheap = True

    @property
    def value(self) -> float:
        """The dealer's reward when it plays itself. The game's value is within twice the exploitability of that."""
        return self.curve[-1].value

    @property
    def exploitability(self) -> float:
        """What an exact best response wins from it, averaged over who deals."""
        return self.curve[-1].exploitability

    def initial_memory(self, count: int) -> Ints:
        """A seat's memory is a hash of its observations so far."""
        return np.zeros(count, np.int64)

    def probabilities_with_memory(self, observations: Bytes, action_masks: Bytes, memory: Ints) -> tuple[Floats, Ints]:
        """The solved policy, and on a last turn the strongest move."""
        rows, _ = checked_batch(observations, action_masks)
        moves, is_last = np.empty(len(rows), np.int64), np.empty(len(rows), bool)
        blank = game_options(2, self.rules, "round").blank_game()
        if rows.shape[1] != layout.observation_size(2) or not _read(rows, blank, blank.copy(), moves, is_last):
            raise InputError(f"it plays only single heads-up rounds under its own rules ({rules_name(self.rules)})")
        probabilities, keys, asked = np.eye(NUM_ACTIONS)[moves], state_keys(memory, rows), np.flatnonzero(~is_last)
        order, in_order = self._index
        states = order[in_order[:-1].searchsorted(keys[asked])]
        known = self.keys[states] == keys[asked]  # a range may ask about a hand that no deal leads to
        weights = self.average[states[known]].astype(np.float64)
        probabilities[asked[known]] = weights / weights.sum(axis=1, keepdims=True)
        return probabilities, keys

    def act(self, observations: Bytes, action_masks: Bytes) -> Ints:
        """Raises InputError, since a solution cannot play without its memory."""
        raise InputError("a solution recalls the whole round: ask it through probabilities_with_memory")

    @cached_property
    def _index(self) -> tuple[Ints, Ints]:
        order = self.keys.argsort()
        return order, self.keys[order]

    def save(self, path: FilePath) -> None:
        """Write it as a NumPy archive, whatever the file's suffix."""
        head = json.dumps({"version": VERSION, "rules": asdict(self.rules), "curve": self.curve})
        with replacing(path) as stream:
            np.savez(stream, keys=self.keys, regrets=self.regrets, average=self.average, **{FORMAT: head})  # type: ignore[arg-type]

    @classmethod
    def load(cls, path: FilePath) -> "Solution":
        """Read what `save` wrote."""
        if not is_solution(path):
            raise InputError(f"{path} is not a file that `schwimmen solve` wrote")
        try:
            with np.load(as_path(path)) as stored:
                head = json.loads(str(stored[FORMAT]))
                check_format("it", head["version"], VERSION)
                regrets, average = (np.ascontiguousarray(stored[name], np.float32) for name in ("regrets", "average"))
                keys, curve = stored["keys"], [Progress(*at) for at in head["curve"]]
            if {regrets.shape, average.shape} != {(len(keys), NUM_ACTIONS)} or not curve:
                raise ValueError("its arrays do not fit together")
            return cls(as_rules(dict(head["rules"])), keys, regrets, average, curve, str(path))
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"cannot read the solution {path}: {error}") from None


def is_solution(path: FilePath) -> bool:
    """Whether `schwimmen solve` wrote this file."""
    try:
        with zipfile.ZipFile(as_path(path)) as archive:
            return f"{FORMAT}.npy" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def state_keys(before: Ints, observations: Bytes) -> Ints:
    """The key of each information state: a hash of the key `before` it and the seat's new observation."""
    if observations[:, layout.REWARD_LIVES].any():  # a round pays the same either way
        observations = observations.copy()
        observations[:, layout.REWARD_LIVES] = 0
    keys = row_keys(observations)
    _chain(np.ascontiguousarray(before), keys)
    return keys


@compiled
def _chain(before: Ints, keys: Ints) -> None:
    for at in range(len(keys)):
        keys[at] = hashed(before[at], keys[at])


@compiled
def _read(observations: Bytes, blank: Ints, game: Ints, moves: Ints, is_last: Flags) -> bool:
    """Fill in each row's strongest move, and whether it is a last turn. False if its options are not `blank`'s."""
    for at in range(len(observations)):
        rebuild(observations[at], game)
        for option in range(s.NUM_OPTIONS):
            if game[option] != blank[option] and option != s.REWARD_LIVES:
                return False
        moves[at], is_last[at] = strongest_move(game), is_last_turn(game)
    return True
