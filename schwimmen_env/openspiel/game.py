"""The game and the state that pyspiel calls."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyspiel

from schwimmen_env.actions import NUM_ACTIONS, SWAP_ALL
from schwimmen_env.cards import NUM_CARDS, Card, card_text
from schwimmen_env.errors import InputError, one_of, whole_number
from schwimmen_env.kernel import state as s
from schwimmen_env.openspiel.history import Node
from schwimmen_env.openspiel.observers import Observer, RecallingObserver, max_decisions
from schwimmen_env.openspiel.resampling import Sampler, resampled_moves
from schwimmen_env.options import MAX_PLAYERS, MIN_PLAYERS, game_options
from schwimmen_env.render.moves import action_text
from schwimmen_env.render.text import cards_text
from schwimmen_env.rules import Rules, RulesLike, as_rules, rules_name
from schwimmen_env.state.snapshot import snapshot_of

NAME = "schwimmen"

_DEFAULTS = asdict(Rules())
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
_GAME_TYPE = pyspiel.GameType(
    short_name=NAME,
    long_name="Schwimmen",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=MAX_PLAYERS,
    min_num_players=MIN_PLAYERS,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification={"players": 2, "rules": "standard", "decks": ""},
)


def load_game(
    num_players: int = 2, rules: RulesLike = "standard", decks: Iterable[Sequence[Card]] | None = None
) -> Any:
    """A `pyspiel.Game` of one round, which player 0 deals. With `decks`, chance picks one of those whole decks."""
    options = game_options(num_players, rules, "round")
    given = options.checked_decks(decks)[:, : len(options.rules.deck)]
    if decks is not None and not len(given):
        raise InputError("decks must hold at least one deck")
    texts = {"rules": _rules_text(options.rules), "decks": ";".join(map(cards_text, given))}
    return pyspiel.load_game(NAME, {"players": options.num_players, **texts})


def _rules_text(rules: Rules) -> str:
    """A game string keeps `,` and `=` for itself."""
    return rules_name(rules).replace(", ", ";").replace("=", ":")


def _read_rules(text: str) -> Rules:
    """A preset, a TOML file, or fields: `suits:3;ranks:789`."""
    if ":" not in text or Path(text).suffix:
        return as_rules(text)
    fields: dict[str, object] = {}
    for part in filter(str.strip, text.split(";")):
        name, _, value = (piece.strip() for piece in part.partition(":"))
        name = one_of("rule", name, _DEFAULTS)
        if name in fields:
            raise InputError(f"the rule {name} is given twice in {text!r}")
        if isinstance(_DEFAULTS[name], bool):
            fields[name] = one_of(f"value of {name}", value, ("true", "false")) == "true"
        else:
            fields[name] = int(value) if isinstance(_DEFAULTS[name], int) and value.isdecimal() else value
    return as_rules(fields)


class SchwimmenGame(pyspiel.Game):  # type: ignore[misc]
    """Its parameters are `players`, `rules` and `decks` (separated by `;`)."""

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        given = dict(params or {})
        options = game_options(given.get("players", 2), _read_rules(given.get("rules", "standard")), "round")
        decks = options.checked_decks([deck for deck in given.get("decks", "").split(";") if deck.strip()])
        seats, cards = options.num_players, len(options.rules.deck)
        facts = pyspiel.GameInfo(
            num_distinct_actions=NUM_ACTIONS,
            max_chance_outcomes=max(NUM_CARDS, len(decks)),
            num_players=seats,
            min_utility=1 / seats - 1,
            max_utility=(seats - 1) / seats,
            utility_sum=0.0,
            max_game_length=max_decisions(options),
        )
        super().__init__(_GAME_TYPE, facts, given)
        self.start = Node(options, tuple(map(tuple, decks[:, :cards].tolist())))

    def __reduce__(self) -> tuple[Any, ...]:
        # pyspiel's own pickling loses the attributes of a Python game.
        return load_game, (self.num_players(), self.start.options.rules, self.start.decks or None)

    def new_initial_state(self) -> "SchwimmenState":
        return SchwimmenState(self)

    def max_chance_nodes_in_history(self) -> int:
        return 1 if self.start.decks else len(self.start.options.rules.deck)

    def make_py_observer(self, iig_obs_type: Any = None, params: Mapping[str, Any] | None = None) -> Observer | None:
        """`None` for any type but all that one seat sees, as OpenSpiel expects of a type that a game lacks."""
        if isinstance(iig_obs_type, Mapping):  # pyspiel passes the parameters alone when it has no type
            iig_obs_type, params = None, iig_obs_type
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if params:
            raise InputError("Schwimmen's observers take no parameters")
        if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return None
        return (RecallingObserver if kind.perfect_recall else Observer)(self.start.options)


class SchwimmenState(pyspiel.State):  # type: ignore[misc]
    """A chance outcome is a card id, or the index of a given deck. Actions have their usual ids."""

    def __init__(self, game: SchwimmenGame) -> None:
        super().__init__(game)
        self.now = game.start

    def current_player(self) -> int:
        seat = self.now.to_move
        return seat if seat is not None else _CHANCE if self.now.is_chance else _TERMINAL

    def is_terminal(self) -> bool:
        return self.now.is_over

    def returns(self) -> list[float]:
        return self.now.returns()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.now.chance_outcomes() if self.now.is_chance else []

    def resample_from_infostate(self, player_id: int, probability_sampler: Sampler) -> "SchwimmenState":
        seat = whole_number("player_id", player_id, 0, self.now.options.num_players - 1)
        return _state_after(self.get_game(), resampled_moves(self.now, self.history(), seat, probability_sampler))

    def __reduce__(self) -> tuple[Any, ...]:
        return _state_after, (self.get_game(), self.history())

    def _legal_actions(self, player: int) -> tuple[int, ...]:
        return self.now.legal_actions()

    def _apply_action(self, action: int) -> None:
        self.now = self.now.after_chance(action) if self.now.is_chance else self.now.after_action(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == _CHANCE:
            return f"deck {action}" if self.now.decks else f"deal {card_text(action)}"
        game = self.now.game
        if game is None or player != self.now.to_move or (action < SWAP_ALL and game[s.PHASE] != s.TURN):
            return f"action {action}"
        now = snapshot_of(game)
        return action_text(action, now.hands[player], [] if game[s.PHASE] == s.DEALERS_CHOICE else now.table)

    def __str__(self) -> str:
        # OpenSpiel's best response tells histories apart by this text.
        actions = self.now.actions if self.now.waiting is None else (*self.now.actions, self.now.waiting)
        return f"cards {cards_text(self.now.cards)} | actions {' '.join(map(str, actions))}"


def _state_after(game: SchwimmenGame, moves: list[int]) -> SchwimmenState:
    state = game.new_initial_state()
    for move in moves:
        state.apply_action(move)
    return state


pyspiel.register_game(_GAME_TYPE, SchwimmenGame)
