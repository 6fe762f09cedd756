"""The games of a record file, with their results, to be listed and opened in any order."""

import tempfile
import time
import weakref
import zlib
from array import array
from bisect import bisect_left, bisect_right
from typing import Any, Literal, NamedTuple

from schwimmen_agents.reporting.text import printable
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.records import Record
from schwimmen_env.records.reading import checked_record, numbered_lines
from schwimmen_env.render.names import short_names
from schwimmen_env.support.files import FilePath

PAGE = 100
_SECONDS_AT_ONCE = 0.3

Outcome = Literal["won", "lost", "tied", "unfinished", "damaged"]


class GameSummary(NamedTuple):
    """A row in the page's list of games. `players` has each seat's number in `RecordFile.players`."""

    players: tuple[int, ...]
    results: tuple[Outcome, ...]
    """For each seat. A damaged game has no players, and this one result."""
    rounds: int = 0

    def fits(self, player: int | None, result: Outcome | None) -> bool:
        own = [mine for at, mine in enumerate(self.results) if player is None or self.players[at : at + 1] == (player,)]
        return bool(own) and result in (None, *own)


class RecordFile:
    """The file named on the command line, and where the page opens it: without `game`, at the first sound one.

    It is copied once to a temporary file: it may be a pipe, or be replaced while it is shown.
    """

    def __init__(
        self, path: FilePath, game: int | None = None, round: int = 1, move: int = 0, viewer: int | None = None
    ) -> None:
        self.path, self.round, self.move, self.viewer = path, round, move, viewer
        self.players: dict[str, int] = {}
        """The names met so far, numbered."""
        self._summaries: list[GameSummary] = []
        self._distinct: dict[GameSummary, GameSummary] = {}
        self._starts, self._line_numbers = array("q"), array("q")
        self._copy = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as this object
        weakref.finalize(self, self._copy.close)
        self._checksum = 0
        for number, text in numbered_lines(path):
            self._starts.append(self._copy.tell())
            self._line_numbers.append(number)
            self._copy.write(text.encode() + b"\n")
            self._checksum = zlib.crc32(text.encode(), self._checksum)
        if not self._starts:
            raise InputError(f"{path} holds no game")
        self._check_more()
        sound = (number for number in range(1, len(self) + 1) if self._summary(number).players)
        self.game = next(sound, 1) if game is None else game

    def __len__(self) -> int:
        return len(self._starts)

    def opening(self) -> dict[str, Any]:
        """What the page is told of the file."""
        place = {"game": self.game, "round": self.round, "move": self.move}
        return {"path": printable(str(self.path)), "games": len(self), "checksum": self._checksum, "place": place}

    def record(self, number: int) -> Record:
        """One game, counted from 1."""
        index = whole_number("the game", number, 1, len(self)) - 1
        self._copy.seek(self._starts[index])
        try:
            return checked_record(self._copy.readline().decode().strip())
        except InputError as error:
            raise InputError(f"{self.path}, line {self._line_numbers[index]}: {error}") from None

    def listing(self, player: int | None, result: Outcome | None, game: int, page: int | None = None) -> dict[str, Any]:
        """A page of the games that pass the filter, by default the one nearest to `game`, and the next after `game`.

        A long file is checked a little further with each call.
        """
        self._check_more()
        fitting = {summary for summary in self._distinct if summary.fits(player, result)}
        found = [number for number, summary in enumerate(self._summaries, 1) if summary in fitting]
        page = max(min(bisect_left(found, game), len(found) - 1) // PAGE if page is None else page, 0)
        labels = short_names(self.players, limit=32)
        return {
            "games": [{"game": it, **self._summaries[it - 1]._asdict()} for it in found[page * PAGE :][:PAGE]],
            "page": page,
            "next": next(iter(found[bisect_right(found, game) :]), None),
            "found": len(found),
            "checked": len(self._summaries),
            "total": len(self),
            "players": [labels[name] for name in self.players],
        }

    def _check_more(self) -> None:
        deadline = time.monotonic() + _SECONDS_AT_ONCE
        while len(self._summaries) < len(self) and time.monotonic() < deadline:
            summary = self._summary(len(self._summaries) + 1)
            self._summaries.append(self._distinct.setdefault(summary, summary))  # equal ones share their memory

    def _summary(self, number: int) -> GameSummary:
        try:
            record = self.record(number)
        except InputError:
            return GameSummary((), ("damaged",))
        players = tuple(self.players.setdefault(name, len(self.players)) for name in record.players)
        return GameSummary(players, _results(record), len(record.decks))


def _results(record: Record) -> tuple[Outcome, ...]:
    """Each seat's outcome. The returns cannot tell it: under the reward `lives` a match's loser can have the most."""
    *_, (game, _) = record.replay()
    seats = range(len(record.players))
    if not game.is_over:
        return tuple("unfinished" for _ in seats)
    end = game.result()
    losers = end["losers"] if record.options.episode == "round" else [at for at in seats if end["placing"][at] != 1]
    if len(losers) == len(seats):
        return tuple("tied" for _ in seats)
    return tuple("lost" if seat in losers else "won" for seat in seats)
