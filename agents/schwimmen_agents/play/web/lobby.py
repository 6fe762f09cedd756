"""The games that one server holds, and all that the page is told about them."""

import secrets
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Generic, TypeVar

from schwimmen_agents.play.replay import Replay, by_name, check_move
from schwimmen_agents.play.session import PERSON, Occupant, Session, check_players
from schwimmen_agents.play.web.record_file import RecordFile
from schwimmen_env.actions import KNOCK, PASS, SWAP_ALL
from schwimmen_env.errors import InputError, unknown
from schwimmen_env.options import GameOptions, checked_seed, game_options
from schwimmen_env.records import Record
from schwimmen_env.records.line import record_line
from schwimmen_env.render.names import short_names
from schwimmen_env.render.rules_summary import rules_in_brief, rules_summary
from schwimmen_env.rules import PRESETS, rules_name

MAX_GAMES = 64

Item = TypeVar("Item")


class GoneError(InputError):
    """The server does not hold what a request names."""


class StaleError(InputError):
    """A request was made for a position that has passed."""


class Store(Generic[Item]):
    """Up to MAX_GAMES items under keys that nobody can guess. The least recently used one is dropped."""

    def __init__(self) -> None:
        self._items: OrderedDict[str, Item] = OrderedDict()

    def add(self, item: Item, key: str | None = None) -> str:
        key = key or secrets.token_hex(12)
        self._items[key] = item
        if len(self._items) > MAX_GAMES:
            self._items.popitem(last=False)
        return key

    def __contains__(self, key: str) -> bool:
        return key in self._items

    def __getitem__(self, key: str) -> Item:
        if key not in self._items:
            raise GoneError("the server no longer has this game")
        self._items.move_to_end(key)
        return self._items[key]


class Lobby:
    """Starts games from what the command line named. A request only ever picks among those names."""

    def __init__(
        self,
        options: GameOptions,
        occupants: Sequence[Occupant],
        coach: Occupant,
        seed: int | None = None,
        file: RecordFile | None = None,
    ) -> None:
        self.games: Store[Session] = Store()
        self.replays: Store[Replay] = Store()
        self._options, self._occupants, self.coach, self._file = options, occupants, coach, file
        self._seed = checked_seed(seed)
        self._players = by_name(occupants)
        self._rules = {rules_name(options.rules): options.rules} | PRESETS
        # What the command line got wrong should show there, and not on the page.
        check_players(options, [*occupants, coach])
        if file:
            check_move(self.replays[self.show_record(file.game)].frames(file.round), file.move)

    def setup(self) -> dict[str, Any]:
        """What the page may ask for, and what it opens with."""
        file, labels = self._file, short_names([*self._players, self.coach.name], limit=32)
        return {
            "opens_with": "record" if file else "play" if PERSON in self._occupants else "watch",
            "players": list(self._players),
            "labels": [labels[name] for name in self._players],
            "seated": [occupant.name for occupant in self._occupants if occupant is not PERSON],
            "rules": list(self._rules),
            "briefs": list(map(rules_in_brief, self._rules.values())),
            "most_seats": [len(rules.deck) // 3 - 1 for rules in self._rules.values()],
            "file": file.opening() if file else None,
        }

    def state(self, key: str) -> dict[str, Any]:
        """What the page draws of a game. It is made of the person's scene, so no card leaks."""
        session = self.games[key]
        options, rules = session.game.options, session.game.options.rules
        return {
            "step": session.steps,
            "move": len(session.moves),
            "waiting_for": session.waiting_for,
            "scene": asdict(session.scene),
            "log": session.log,
            "legal": session.game.legal_actions() if session.waiting_for == "person" else [],
            "rules": rules_summary(options),
            "turn_actions": [SWAP_ALL] * rules.swap_all + [PASS] + [KNOCK] * (rules.knock == "instead"),
            "coach": session.label(self.coach),
            "table": {"players": [one.name for one in session.occupants[1:]], "rules": rules_name(rules)},
            "record": record_line(session.record()) if session.finished_rounds else None,
        }

    def at_step(self, key: str, step: int) -> Session:
        """A game, if it still stands where the page saw it."""
        session = self.games[key]
        if step != session.steps:
            raise StaleError(f"this move is for step {step}, but the game is at step {session.steps}")
        return session

    @property
    def file(self) -> RecordFile:
        if self._file is None:
            raise GoneError("the server was started without a record file")
        return self._file

    def start_game(self, opponents: Sequence[str], rules: str | None, key: str | None = None) -> str:
        return self.games.add(self._new_session([PERSON, *self._named(opponents)], rules), key)

    def restore_game(self, key: str, record: Record) -> None:
        """Go on from the finished rounds that a page has kept."""
        self.games.add(self._session(record.options, [PERSON, *self._named(record.players[1:])], record), key)

    def show(self, record: Record, key: str | None = None) -> str:
        return self.replays.add(Replay(record, self.coach, players=self._players), key)

    def show_players(self, players: Sequence[str], rules: str | None) -> str:
        session = self._new_session(self._named(players), rules)
        session.play_out()
        return self.show(session.record())

    def show_record(self, number: int) -> str:
        file = self.file
        return self.replays.add(Replay(file.record(number), self.coach, file.viewer, others=list(file.players)))

    def _named(self, names: Sequence[str]) -> list[Occupant]:
        for name in names:
            if name not in self._players:
                raise InputError(f"the server was started without the player {name!r}")
        return [self._players[name] for name in names]

    def _new_session(self, occupants: list[Occupant], rules: str | None) -> Session:
        if rules is not None and rules not in self._rules:
            raise unknown("rules", rules, self._rules)
        chosen = self._options.rules if rules is None else self._rules[rules]
        return self._session(
            game_options(len(occupants), chosen, self._options.episode, self._options.reward), occupants
        )

    def _session(self, options: GameOptions, occupants: list[Occupant], past: Record | None = None) -> Session:
        check_players(options, [*occupants, self.coach])
        session = Session(options, occupants, self._seed, past)
        self._seed = session.game.next_seed()
        return session
