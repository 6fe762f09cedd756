"""The games that one server holds, and all that the page is told about them."""

import secrets
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Generic, TypeVar

from schwimmen_agents.play.advice import Difference, choices, difference
from schwimmen_agents.play.replay import Replay, nth_record, replay_of
from schwimmen_agents.play.rules_summary import rules_summary
from schwimmen_agents.play.session import PERSON, Occupant, Session, check_players
from schwimmen_env.errors import InputError, unknown
from schwimmen_env.options import GameOptions, checked_seed, game_options
from schwimmen_env.records.reading import count_games
from schwimmen_env.render.scene import shown_names
from schwimmen_env.rules import PRESETS, rules_name
from schwimmen_env.support.files import FilePath

MAX_GAMES = 64

Item = TypeVar("Item")


class GoneError(InputError):
    """The server does not hold what a request names."""


class StaleError(InputError):
    """A request was made for a position that has passed."""


class Store(Generic[Item]):
    """Up to MAX_GAMES things under keys that nobody can guess. The one longest untouched makes room."""

    def __init__(self) -> None:
        self._items: OrderedDict[str, Item] = OrderedDict()

    def add(self, item: Item) -> str:
        key = secrets.token_hex(12)
        self._items[key] = item
        if len(self._items) > MAX_GAMES:
            self._items.popitem(last=False)
        return key

    def __getitem__(self, key: str) -> Item:
        if key not in self._items:
            raise GoneError("the server no longer has this game")
        self._items.move_to_end(key)
        return self._items[key]


@dataclass
class CoachedGame:
    """A person's game, with this round's departures from the coach's advice."""

    session: Session
    coach: Occupant
    differences: list[Difference] = field(default_factory=list)

    def at_step(self, step: int) -> "CoachedGame":
        """This game, if it still stands where the page saw it."""
        if step != self.session.steps:
            raise StaleError(f"this move is for step {step}, but the game is at step {self.session.steps}")
        return self

    def play(self, action: int) -> None:
        is_open = self.session.waiting_for == "person" and action in self.session.game.legal_actions()
        departure = difference(self.session.seen, self.coach, action) if is_open else None
        self.session.play(action)
        self.differences += [departure] if departure else []

    def advance(self, to_the_end: bool) -> None:
        round_before = self.session.scene.round
        if to_the_end:
            self.session.play_out()
        else:
            self.session.advance()
        if self.session.scene.round != round_before:
            self.differences = []

    def state(self) -> dict[str, Any]:
        """Made of the person's scene and observation alone."""
        session = self.session
        advice = choices(session.seen, self.coach) if session.waiting_for == "person" else []
        return {
            "step": session.steps,
            "waiting_for": session.waiting_for,
            "scene": asdict(session.scene),
            "log": session.log,
            "choices": list(map(asdict, advice)),
            "differences": list(map(asdict, self.differences)) if session.scene.verdict else [],
            "finished_rounds": session.finished_rounds,
            "rules": rules_summary(session.game.options),
        }


@dataclass(frozen=True)
class RecordFile:
    """The file named on the command line, and where the page opens it."""

    path: FilePath
    game: int = 1
    round: int = 1
    viewer: int | None = None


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
        self.games: Store[CoachedGame] = Store()
        self.replays: Store[Replay] = Store()
        self._options, self._occupants, self._coach, self._file = options, occupants, coach, file
        self._seed = checked_seed(seed)
        self._players = {occupant.name: occupant for occupant in occupants if occupant is not PERSON}
        self._rules = {rules_name(options.rules): options.rules} | PRESETS
        self._games_in_file = count_games(file.path) if file else 0
        # What the command line got wrong should show there, and not on the page.
        check_players(options, [*occupants, coach])
        if file:
            self.replays[self.show_record(file.game)].frames(file.round)

    def setup(self) -> dict[str, Any]:
        """What the page may ask for, and what it opens with."""
        file = self._file
        return {
            "opens_with": "record" if file else "play" if PERSON in self._occupants else "watch",
            "players": list(self._players),
            "seated": [occupant.name for occupant in self._occupants if occupant is not PERSON],
            "rules": list(self._rules),
            "coach": shown_names([self._coach.name])[0],
            "file": {"games": self._games_in_file, "game": file.game, "round": file.round} if file else None,
        }

    def start_game(self, opponents: Sequence[str], rules: str | None) -> str:
        return self.games.add(CoachedGame(self._session([PERSON, *self._named(opponents)], rules), self._coach))

    def show_players(self, players: Sequence[str], rules: str | None) -> str:
        session = self._session(self._named(players), rules)
        session.play_out()
        return self.replays.add(replay_of(session, self._coach))

    def show_game(self, key: str) -> str:
        session = self.games[key].session
        if not session.game.is_over:
            raise InputError("a game can be watched with open cards once it is over")
        return self.replays.add(replay_of(session, self._coach))

    def show_record(self, number: int) -> str:
        if self._file is None:
            raise GoneError("the server was started without a record file")
        record = nth_record(self._file.path, number)
        return self.replays.add(Replay(record, [self._coach] * record.options.num_players, self._file.viewer))

    def _named(self, names: Sequence[str]) -> list[Occupant]:
        for name in names:
            if name not in self._players:
                raise unknown("player", name, self._players)
        return [self._players[name] for name in names]

    def _session(self, occupants: list[Occupant], rules: str | None) -> Session:
        if rules is not None and rules not in self._rules:
            raise unknown("rules", rules, self._rules)
        chosen = self._options.rules if rules is None else self._rules[rules]
        options = game_options(len(occupants), chosen, self._options.episode, self._options.reward)
        check_players(options, [*occupants, self._coach])
        session = Session(options, occupants, self._seed)
        self._seed = session.game.next_seed()
        return session
