"""Everything that a training run is told."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PlainValidator

from schwimmen_agents.nn.weights import NetworkShape, Weights, Width
from schwimmen_agents.players.loading import CHAMPION_VERSIONS, load_player
from schwimmen_agents.settings import CheckedSettings, Count, Flag, Listed, NonNegative, Positive, Share, Whole
from schwimmen_env.errors import InputError, one_of, whole_number
from schwimmen_env.options import MAX_SEED, GameOptions, game_options
from schwimmen_env.rules import RulesLike
from schwimmen_env.support.files import FilePath, check_format, read_settings

CONFIG_FORMAT = 2
DEFAULT_SECONDS = 90.0
MAX_ROLLOUT = 1 << 22
SCHEDULES = {"learning_rate": "final_learning_rate", "ent_coef": "final_ent_coef"}
# The defaults with `init`. Those for a new network would undo much of a trained one.
_FINE_TUNING = {"learning_rate": 1e-4, "final_learning_rate": 1e-5, "ent_coef": 0.02, "final_ent_coef": 0.01}
_FINE_TUNING |= {"gae_lambda": 0.8, "n_steps": 16, "pool_every": 8}  # the critic is new, and must be trusted less
# The defaults of PPO for a new network, unless Adam is asked for. With Adam, the lag of `overlap` costs strength.
_WITH_MUON = {"optimiser": "muon", "clip_range": 0.4, "overlap": True}
_WITH_MUON |= {"learning_rate": 7.5e-3, "final_learning_rate": 1.25e-4}
_FORMAT_1_NAMES = {"games": "n_envs", "rollout": "n_steps", "minibatch": "batch_size", "epochs": "n_epochs"}
_FORMAT_1_NAMES |= {"entropy": "ent_coef", "final_entropy": "final_ent_coef"}
_OWN_SETTINGS = {
    "ppo": (
        *("opponent", "self_play", "every_seat", "past_selves", "rule_players", "pool_size", "pool_every"),
        *("exploiter_every", "exploiter_updates", "batch_size", "n_epochs", "gamma", "clip_range", "critic_sees_all"),
        "overlap",
    ),
    "qpg": ("critic_width", "exploration"),
}


def _numbered(player: Any, version: str = CHAMPION_VERSIONS[-1]) -> Any:
    """`champion` with its number, since the bare name passes to each new champion. Anything else stays as it is."""
    if isinstance(player, list):
        return [_numbered(each, version) for each in player]
    return f"champion:{version}" if str(player).strip().lower() == "champion" else player


PlayerName = Annotated[str, AfterValidator(lambda name: _numbered(name))]


@dataclass(frozen=True)
class _Game(CheckedSettings):
    players: Whole = 2
    """Seats at the table, 2 to 9."""
    rules: Annotated[RulesLike, PlainValidator(lambda rules: rules)] = "standard"
    """A preset, a rules file, or a table of rules. The rules themselves are kept, so that a run folder stands alone."""
    episode: str = "round"
    """`round` or `match`."""
    reward: str = "win"
    """In a match: `win` or `lives`."""

    def __new__(cls, *values: Any, **named: Any) -> Self:
        # `__post_init__` cannot tell a default from the same value given on purpose.
        settings = super().__new__(cls)
        vars(settings)["_given"] = {*(field.name for field in fields(cls)[: len(values)]), *named}
        return settings

    def __post_init__(self) -> None:
        super().__post_init__()
        options = self.options
        vars(self).update(rules=options.rules, episode=options.episode, reward=options.reward)

    @property
    def options(self) -> GameOptions:
        """The game that these four settings name."""
        return game_options(self.players, self.rules, self.episode, self.reward)


@dataclass(frozen=True)
class Table(_Game):
    """One kind of game in a run that mixes several."""

    share: Positive = 1.0
    """Its part of the run's games, relative to the other tables."""
    league: Flag = True
    """Whether the league plays here too. If not, all of it is self-play."""
    by_rounds: Flag = False
    """In self-play of matches for the win: pay each round at once, by how it changed the probability of winning."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.by_rounds and (self.league or (self.episode, self.reward) != ("match", "win")):
            raise InputError('by_rounds needs episode = "match", reward = "win" and league = false')


@dataclass(frozen=True)
class TrainConfig(_Game):
    """The settings of `schwimmen train`. A `--config` file has the same names.

    A few defaults follow other settings: the manual's page on training lists them. `changed` works them out anew, while
    `dataclasses.replace` keeps every value.
    """

    tables: Listed[Table] = ()
    """Several kinds of game at once. The first four settings then only say where the run is scored."""

    seconds: Positive | None = None
    """The budget in seconds from the first update; 90 if `steps` is not given either."""
    steps: Count | None = None
    """The budget in the learner's decisions, rounded up to whole rollouts."""
    seed: Annotated[Whole, Field(le=MAX_SEED)] = 0
    """With `steps`, it fixes the weights."""
    init: PlayerName | None = None
    """A trained player whose network to start from. Several defaults are then gentler: see the manual."""
    network: NetworkShape = field(default_factory=NetworkShape)
    """`width`, `depth`, `action_width`, `opponent_width`, `beliefs`, `tactics`, `cards`. Default: that of `init`."""
    grow: Flag = False
    """With `init`: fit its smaller network into `network`. Without this, the two must have the same shape."""

    opponent: PlayerName | None = None
    """One fixed player in all other seats, instead of self-play and the league."""
    self_play: Share = 0.6
    """The share of games against the current policy."""
    every_seat: Flag = True
    """Whether it learns from every seat of those games."""
    past_selves: Share = 0.2
    """The share of games against the pool of earlier selves and exploiters. The rule players get the rest."""
    rule_players: Listed[PlayerName] = ("greedy", "greedy:27")
    """The league's fixed players, by any player name."""
    pool_size: Annotated[Count, Field(le=256)] = 12
    """How many earlier selves the pool holds."""
    pool_every: Count = 32
    """Updates between additions to the pool."""
    exploiter_every: Whole = 0
    """Updates between exploiters, each a copy trained against the policy as it stands; 0 for none."""
    exploiter_updates: Count = 20
    """Updates that each exploiter gets. They take time, but do not count as steps."""

    n_envs: Annotated[Count, Field(le=1 << 18)] = 2048
    """Games played at once."""
    n_steps: Count = 4
    """Decisions from each game for one update."""
    batch_size: Count = 2048
    """Decisions for one gradient step."""
    n_epochs: Annotated[Count, Field(le=1000)] = 1
    """Passes over a rollout."""
    learning_rate: Positive = 3e-3
    """At the start. It falls in a straight line over the budget. With Muon, a new network of `ppo` has 7.5e-3."""
    final_learning_rate: NonNegative = 5e-5
    """At the end. By default it is a sixtieth of `learning_rate`, and with `init` a tenth."""
    ent_coef: NonNegative = 0.05
    """The entropy bonus at the start. It falls in a straight line too."""
    final_ent_coef: NonNegative = 0.005
    """At the end. By default it is a tenth of `ent_coef`, and with `init` half."""
    gamma: Share = 1.0
    """The discount."""
    gae_lambda: Share = 0.6
    """How far an advantage looks ahead."""
    clip_range: Positive = 0.2
    """PPO's clipping. With Muon, a new network has 0.4."""
    critic_sees_all: Flag = True
    """Whether the critic, never the policy, is told the scores of the other hands."""
    optimiser: Annotated[str, AfterValidator(lambda name: one_of("optimiser", name, ("adam", "muon")))] = "adam"
    """`adam`, or `muon` for the weight matrices, which is the default of `ppo` without `init`."""
    averaging: Share = 0.0
    """Checkpoints hold a moving average of the weights that keeps this share at each update; 0 for none."""

    checkpoint_every: Positive = 20.0
    """Seconds between checkpoints."""
    score_every: Positive = 5.0
    """Seconds between the points of the learning curve."""
    device: str = "cpu"
    """PyTorch's device for the learner, or `auto`."""
    bfloat16: Flag = False
    """Whether the learner computes in bfloat16: quicker where the processor has that, and much slower elsewhere."""
    threads: Annotated[Count, Field(le=1024)] = 1
    """PyTorch's threads."""
    score_against: PlayerName = "greedy"
    """The player against whom the curve and the result are scored."""

    algorithm: Annotated[str, AfterValidator(lambda name: one_of("algorithm", name, _OWN_SETTINGS))] = "ppo"
    """`ppo` against a league, or `qpg`: pure self-play that aims at an equilibrium."""
    critic_width: Width = 64
    """For `qpg`: units in each layer of the critic."""
    exploration: Share = 0.3
    """For `qpg`: the share of moves that come from a flatter policy at the start. It falls to 0."""
    overlap: Flag = False
    """For `ppo`: whether a second thread plays during the gradient steps. With Muon, a new network has this on."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._fill_in_defaults()
        if self.seconds is not None and self.steps is not None:
            raise InputError("give the budget as seconds or as steps, not both")
        whole_number("n_envs times n_steps", self.n_envs * self.n_steps, 1, MAX_ROLLOUT)
        if any(table.by_rounds for table in self.tables) and (self.opponent is not None or not self.every_seat):
            raise InputError("a table with by_rounds needs every_seat = true, and no opponent")
        if self.self_play + self.past_selves > 1 + 1e-9:
            raise InputError(f"self_play ({self.self_play}) and past_selves ({self.past_selves}) add up to more than 1")
        if not self.rule_players and self.self_play + self.past_selves == 0:
            raise InputError("nobody to play against: self_play, past_selves and rule_players are all empty")
        for algorithm, names in _OWN_SETTINGS.items():
            for name in names if algorithm != self.algorithm else ():
                default = vars(TrainConfig)[name]
                if getattr(self, name) not in (default, (_FINE_TUNING | _WITH_MUON).get(name, default)):
                    raise InputError(f"{name} is a setting of {algorithm}, and the algorithm is {self.algorithm}")
        if self.algorithm == "qpg":
            vars(self).update(network=replace(self.network, tactics=True, cards=True))
            if self.n_envs % 2 or self.n_envs < 2 * len(self.all_tables):
                raise InputError(f"qpg needs an even n_envs, and two games for each table, not {self.n_envs}")

    def _fill_in_defaults(self) -> None:
        """Set what was not given, and follows other settings."""
        values, defaults = vars(self), vars(TrainConfig) | (_FINE_TUNING if self.init else {})
        wants_adam = "optimiser" in values["_given"] and self.optimiser == "adam"
        if self.algorithm == "ppo" and not self.init and not wants_adam:
            defaults |= _WITH_MUON
        values.update({name: defaults[name] for name in (_FINE_TUNING | _WITH_MUON).keys() - values["_given"]})
        for first, final in SCHEDULES.items():
            if final not in values["_given"]:
                values[final] = float(f"{values[first] * defaults[final] / defaults[first]:.6g}")
        if self.seconds is None and self.steps is None:
            values["seconds"] = DEFAULT_SECONDS
        if self.init and not self.grow and "network" not in values["_given"]:
            with suppress(InputError):  # it may be a run that is yet to be made, and `train` looks again
                values["network"] = trained_weights(self.init).shape

    @property
    def all_tables(self) -> Sequence[Table]:
        """The games that it trains on."""
        return self.tables or [Table(self.players, self.rules, self.episode, self.reward)]

    @classmethod
    def from_file(cls, path: FilePath) -> "TrainConfig":
        """From a TOML or JSON file. A run folder's `config.json` is one."""
        settings = read_settings(path)
        check_format(path, version := settings.pop("format", CONFIG_FORMAT), CONFIG_FORMAT)
        settings = _from_format_1(settings) if version == 1 else settings
        try:
            for key in settings:
                if name := _FORMAT_1_NAMES.get(key.lower().replace("-", "_")):
                    raise InputError(f"the setting {key} is now called {name}")
            config = cls.from_settings(settings)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        # A run's config.json lists its defaults too. They must give way to those of an `init` that is added later.
        if config.init is None and settings.keys() >= {"network", "exploiter_updates", *_FINE_TUNING}:
            for name in ("network", *_FINE_TUNING | _WITH_MUON):
                if (without := config._rebuilt(leave_out=name)) == config:
                    config = without
        return config

    def to_settings(self) -> dict[str, Any]:
        """Every setting, as JSON values."""
        return asdict(self)

    def changed(self, **changes: Any) -> "TrainConfig":
        """A copy with other settings, and the defaults that follow from them. A new budget replaces the old one."""
        if "seconds" in changes or "steps" in changes:
            changes = {"seconds": None, "steps": None, **changes}
        return self._rebuilt(**changes)

    def _rebuilt(self, leave_out: str = "", **changes: Any) -> "TrainConfig":
        given = {name: getattr(self, name) for name in vars(self)["_given"] - {leave_out}}
        return type(self)(**given | changes)


def trained_weights(init: str) -> Weights:
    """The network of the player that a run starts from."""
    if not isinstance(weights := getattr(load_player(init), "weights", None), Weights):
        raise InputError(f"init must be the champion, a run folder or a checkpoint, not {init!r}")
    return weights


def _from_format_1(settings: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had other names for six settings, `champion` without its number, and Adam by default."""
    is_of_first_release = settings.keys() >= _FORMAT_1_NAMES.keys() and "algorithm" not in settings
    version = "1" if is_of_first_release else "2"
    names = {old: new for old, new in _FORMAT_1_NAMES.items() if new not in settings}
    defaults = {"optimiser": "adam", "clip_range": 0.2, "overlap": False}
    return defaults | {names.get(key, key): _numbered(value, version) for key, value in settings.items()}
