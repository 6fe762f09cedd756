"""Everything that a training run is told."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, TypeVar

from schwimmen_agents.nn.network import NetworkShape
from schwimmen_agents.nn.tensor_files import FORMAT_VERSION, check_format
from schwimmen_agents.training.ppo.optimisers import OPTIMISERS
from schwimmen_env.errors import InputError, one_of, whole_number
from schwimmen_env.options import MAX_SEED, GameOptions, game_options
from schwimmen_env.rules import RulesLike
from schwimmen_env.support.files import FilePath, read_settings

DEFAULT_SECONDS = 90.0
MAX_ROLLOUT = 1 << 22

Settings = TypeVar("Settings", "TrainConfig", "Table", NetworkShape)


@dataclass(frozen=True)
class Table:
    """One kind of game in a run that mixes several."""

    players: int = 2
    rules: RulesLike = "standard"
    episode: str = "round"
    reward: str = "win"
    share: float = 1.0
    """Its part of the run's games, relative to the other tables."""
    league: bool = True
    """Whether the league plays here too. If not, all of it is self-play."""
    by_rounds: bool = False
    """In self-play of matches for the win: pay each round at once, by what it did for the chance to win."""

    def __post_init__(self) -> None:
        _spell_out_game(self)
        _check_number("share", self.share, above_zero=True)
        _check_flag("league", self.league)
        _check_flag("by_rounds", self.by_rounds)
        if self.by_rounds and (self.league or (self.episode, self.reward) != ("match", "win")):
            raise InputError('by_rounds needs episode = "match", reward = "win" and league = false')

    @property
    def options(self) -> GameOptions:
        return game_options(self.players, self.rules, self.episode, self.reward)


@dataclass(frozen=True)
class TrainConfig:
    """The settings of `schwimmen train`. A `--config` file has the same names."""

    players: int = 2
    """Seats at the table, 2 to 9."""
    rules: RulesLike = "standard"
    """A preset, a rules file, or a table of rules."""
    episode: str = "round"
    """`round` or `match`."""
    reward: str = "win"
    """In a match: `win` or `lives`."""
    tables: Sequence[Table] = ()
    """Several kinds of game at once. The four settings above then only say where the run is scored."""

    seconds: float | None = None
    """The budget in seconds from the first update; 90 if `steps` is not given either."""
    steps: int | None = None
    """The budget in the learner's decisions, rounded up to whole rollouts."""
    seed: int = 0
    """With `steps`, it fixes the weights."""
    init: str | None = None
    """A trained player whose network to start from."""
    network: NetworkShape = field(default_factory=NetworkShape)
    """`width`, `depth`, `action_width`, `opponent_width`, `beliefs`, `tactics`. With `init`, that network's."""
    grow: bool = False
    """With `init`: keep `network`, and fit the smaller network of `init` into it."""

    opponent: str | None = None
    """One fixed player in all other seats, instead of self-play and the league."""
    self_play: float = 0.6
    """The share of games against the current policy."""
    every_seat: bool = True
    """Whether it learns from every seat of those games."""
    past_selves: float = 0.2
    """The share of games against the pool of earlier selves and exploiters. The rule players get the rest."""
    rule_players: Sequence[str] = ("greedy", "greedy:27")
    """The league's fixed players, by any player name."""
    pool_size: int = 12
    """How many earlier selves the pool holds."""
    pool_every: int = 8
    """Updates between additions to the pool."""
    exploiter_every: int = 0
    """Updates between exploiters, each a copy trained against the frozen policy; 0 for none."""
    exploiter_updates: int = 20
    """Updates that each exploiter gets. They take time, but do not count as steps."""

    games: int = 2048
    """Games played at once."""
    rollout: int = 16
    """Decisions from each game for one update."""
    minibatch: int = 2048
    """Decisions for one gradient step."""
    epochs: int = 1
    """Passes over a rollout."""
    learning_rate: float = 3e-3
    """At the start. It falls in a straight line over the budget."""
    final_learning_rate: float = 5e-5
    """At the end."""
    entropy: float = 0.05
    """The entropy bonus at the start. It falls in a straight line too."""
    final_entropy: float = 0.005
    """At the end."""
    gamma: float = 1.0
    """The discount."""
    gae_lambda: float = 0.8
    """How far an advantage looks ahead."""
    clip_range: float = 0.2
    """PPO's clipping."""
    critic_sees_all: bool = True
    """Whether the critic, never the policy, is told the scores of the other hands."""
    optimiser: str = "adam"
    """`adam`, or `muon` for the weight matrices. Muon is slow on processors without bfloat16."""
    averaging: float = 0.0
    """Checkpoints hold a moving average of the weights that keeps this share at each update; 0 for none."""

    checkpoint_every: float = 20.0
    """Seconds between checkpoints."""
    score_every: float = 5.0
    """Seconds between the points of the learning curve."""
    device: str = "cpu"
    """PyTorch's device for the learner, or `auto`."""
    bfloat16: bool = False
    """Whether the learner computes in bfloat16: quicker where the processor has that, and much slower elsewhere."""
    threads: int = 1
    """PyTorch's threads."""

    def __post_init__(self) -> None:
        if self.seconds is not None and self.steps is not None:
            raise InputError("give the budget as seconds or as steps, not both")
        if self.seconds is None and self.steps is None:
            object.__setattr__(self, "seconds", DEFAULT_SECONDS)
        _spell_out_game(self)
        if isinstance(self.steps, float) and self.steps.is_integer():  # as in `steps = 1e6`
            object.__setattr__(self, "steps", int(self.steps))
        object.__setattr__(self, "tables", tuple(_built(Table, table) for table in _listed("tables", self.tables)))
        object.__setattr__(self, "network", _built(NetworkShape, self.network))
        object.__setattr__(self, "rule_players", tuple(_listed("rule_players", self.rule_players)))
        self._check_values()

    def _check_values(self) -> None:
        for name, low, high in (
            ("seed", 0, MAX_SEED),
            ("games", 1, MAX_ROLLOUT),
            ("rollout", 1, MAX_ROLLOUT),
            ("minibatch", 2, MAX_ROLLOUT),
            ("epochs", 1, 1000),
            ("pool_size", 1, 256),
            ("pool_every", 1, None),
            ("exploiter_every", 0, None),
            ("exploiter_updates", 1, None),
            ("threads", 1, 1024),
            *([] if self.steps is None else [("steps", 1, None)]),
        ):
            object.__setattr__(self, name, whole_number(name, getattr(self, name), low, high))
        whole_number("games times rollout", self.games * self.rollout, 2, MAX_ROLLOUT)
        if self.games * self.rollout % self.minibatch == 1:
            raise InputError("minibatch leaves a last one of a single decision, whose advantage cannot be normalised")
        for name in ("learning_rate", "clip_range", "checkpoint_every", "score_every"):
            _check_number(name, getattr(self, name), above_zero=True)
        if self.seconds is not None:
            _check_number("seconds", self.seconds, above_zero=True)
        for name in ("final_learning_rate", "entropy", "final_entropy"):
            _check_number(name, getattr(self, name))
        for name in ("self_play", "past_selves", "gamma", "gae_lambda", "averaging"):
            _check_number(name, getattr(self, name), high=1)
        for name in ("every_seat", "critic_sees_all", "grow", "bfloat16"):
            _check_flag(name, getattr(self, name))
        for name in ("init", "opponent"):
            if getattr(self, name) is not None:
                _check_text(name, getattr(self, name))
        _check_text("device", self.device)
        object.__setattr__(self, "optimiser", one_of("optimiser", self.optimiser, OPTIMISERS))
        if any(table.by_rounds for table in self.tables) and (self.opponent is not None or not self.every_seat):
            raise InputError("a table with by_rounds needs every_seat = true, and no opponent")
        for player in self.rule_players:
            _check_text("each of rule_players", player)
        if self.self_play + self.past_selves > 1 + 1e-9:
            raise InputError(f"self_play ({self.self_play}) and past_selves ({self.past_selves}) add up to more than 1")
        if not self.rule_players and self.self_play + self.past_selves == 0:
            raise InputError("nobody to play against: self_play, past_selves and rule_players are all empty")

    @property
    def options(self) -> GameOptions:
        """The game in which the run is scored."""
        return game_options(self.players, self.rules, self.episode, self.reward)

    @property
    def all_tables(self) -> Sequence[Table]:
        """The games that it trains on."""
        return self.tables or [Table(self.players, self.rules, self.episode, self.reward)]

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "TrainConfig":
        """From a mapping such as `to_settings` gives. An unknown key is refused."""
        return _built(cls, settings)

    @classmethod
    def from_file(cls, path: FilePath) -> "TrainConfig":
        """From a TOML or JSON file. A run folder's `config.json` is one."""
        settings = read_settings(path)
        check_format(path, settings.pop("format", FORMAT_VERSION))
        try:
            return cls.from_settings(settings)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def to_settings(self) -> dict[str, Any]:
        """Every setting, as JSON values."""
        return asdict(self)

    def changed(self, **changes: Any) -> "TrainConfig":
        """A copy with other settings. A new budget replaces the old one, of either kind."""
        if "seconds" in changes or "steps" in changes:
            changes = {"seconds": None, "steps": None, **changes}
        return replace(self, **changes)


def _spell_out_game(settings: Table | TrainConfig) -> None:
    """Store the rules themselves rather than a name or a file, so that a run folder stands alone."""
    options = settings.options
    object.__setattr__(settings, "players", options.num_players)
    for name in ("rules", "episode", "reward"):
        object.__setattr__(settings, name, getattr(options, name))


def _built(kind: type[Settings], given: object) -> Settings:
    if isinstance(given, kind):
        return given
    known = [setting.name for setting in fields(kind)]
    if not isinstance(given, Mapping):
        raise InputError(f"expected a table with some of {', '.join(known)}, not {given!r}")
    settings = {one_of("setting", str(name).replace("-", "_"), known): value for name, value in given.items()}
    if len(settings) != len(given):
        raise InputError(f"a setting is given twice among {', '.join(given)}")
    return kind(**settings)


def _listed(name: str, value: object) -> Sequence[Any]:
    if not isinstance(value, list | tuple):
        raise InputError(f"{name} must be a list, not {value!r}")
    return value


def _check_number(name: str, value: object, above_zero: bool = False, high: float = math.inf) -> None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300
    if not (is_number and 0 <= value <= high and (value or not above_zero)):  # type: ignore[operator]
        span = "above 0" if above_zero else "of 0 or more" if high == math.inf else f"from 0 to {high}"
        raise InputError(f"{name} must be a number {span}, not {value!r}")


def _check_flag(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {value!r}")


def _check_text(name: str, value: object) -> None:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {value!r}")
