"""Everything that a training run is told."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PlainValidator

from schwimmen_agents.nn.checkpoints import FORMAT_VERSION, check_format
from schwimmen_agents.nn.weights import NetworkShape, Width
from schwimmen_agents.settings import CheckedSettings, Count, Flag, Listed, NonNegative, Positive, Share, Whole
from schwimmen_env.errors import InputError, one_of, whole_number
from schwimmen_env.options import MAX_SEED, GameOptions, game_options
from schwimmen_env.rules import RulesLike
from schwimmen_env.support.files import FilePath, read_settings
from schwimmen_env.support.released import renamed

DEFAULT_SECONDS = 90.0
MAX_ROLLOUT = 1 << 22
_STORED_AS = {"n_envs": "games", "n_steps": "rollout", "batch_size": "minibatch", "n_epochs": "epochs"}
_STORED_AS |= {"ent_coef": "entropy", "final_ent_coef": "final_entropy"}
_OWN_SETTINGS = {
    "ppo": (
        *("opponent", "self_play", "every_seat", "past_selves", "rule_players", "pool_size", "pool_every"),
        *("exploiter_every", "exploiter_updates", "batch_size", "n_epochs", "gamma", "clip_range", "critic_sees_all"),
    ),
    "qpg": ("critic_width", "exploration"),
}


class _Default(float):
    """A value that nobody chose, and that therefore follows `init`."""


class _DefaultCount(int):
    """The same for a whole number."""


_DEFAULTS: dict[str, tuple[Any, Any]] = {  # for a new network, and for a trained one, which those would set back
    "learning_rate": (_Default(3e-3), _Default(1e-4)),
    "final_learning_rate": (_Default(5e-5), _Default(1e-5)),
    "ent_coef": (_Default(0.05), _Default(0.02)),
    "final_ent_coef": (_Default(0.005), _Default(0.01)),
    "gae_lambda": (_Default(0.6), _Default(0.8)),  # its critic is new, and must be trusted less
    "n_steps": (_DefaultCount(4), _DefaultCount(16)),
    "pool_every": (_DefaultCount(32), _DefaultCount(8)),
}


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
    """In self-play of matches for the win: pay each round at once, by what it did for the chance to win."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.by_rounds and (self.league or (self.episode, self.reward) != ("match", "win")):
            raise InputError('by_rounds needs episode = "match", reward = "win" and league = false')


@renamed(**{old: new for new, old in _STORED_AS.items()})
@dataclass(frozen=True)
class TrainConfig(_Game):
    """The settings of `schwimmen train`. A `--config` file has the same names."""

    tables: Listed[Table] = ()
    """Several kinds of game at once. The first four settings then only say where the run is scored."""

    seconds: Positive | None = None
    """The budget in seconds from the first update; 90 if `steps` is not given either."""
    steps: Count | None = None
    """The budget in the learner's decisions, rounded up to whole rollouts."""
    seed: Annotated[Whole, Field(le=MAX_SEED)] = 0
    """With `steps`, it fixes the weights."""
    init: str | None = None
    """A trained player whose network to start from. Several defaults are then gentler: see the manual."""
    network: NetworkShape = field(default_factory=NetworkShape)
    """`width`, `depth`, `action_width`, `opponent_width`, `beliefs`, `tactics`, `cards`. With `init`, that one's."""
    grow: Flag = False
    """With `init`: keep `network`, and fit the smaller network of `init` into it."""

    opponent: str | None = None
    """One fixed player in all other seats, instead of self-play and the league."""
    self_play: Share = 0.6
    """The share of games against the current policy."""
    every_seat: Flag = True
    """Whether it learns from every seat of those games."""
    past_selves: Share = 0.2
    """The share of games against the pool of earlier selves and exploiters. The rule players get the rest."""
    rule_players: Listed[str] = ("greedy", "greedy:27")
    """The league's fixed players, by any player name."""
    pool_size: Annotated[Count, Field(le=256)] = 12
    """How many earlier selves the pool holds."""
    pool_every: Count = _DEFAULTS["pool_every"][0]
    """Updates between additions to the pool."""
    exploiter_every: Whole = 0
    """Updates between exploiters, each a copy trained against the policy as it stands; 0 for none."""
    exploiter_updates: Count = 20
    """Updates that each exploiter gets. They take time, but do not count as steps."""

    n_envs: Annotated[Count, Field(le=1 << 18)] = 2048
    """Games played at once."""
    n_steps: Count = _DEFAULTS["n_steps"][0]
    """Decisions from each game for one update."""
    batch_size: Count = 2048
    """Decisions for one gradient step."""
    n_epochs: Annotated[Count, Field(le=1000)] = 1
    """Passes over a rollout."""
    learning_rate: Positive = _DEFAULTS["learning_rate"][0]
    """At the start. It falls in a straight line over the budget."""
    final_learning_rate: NonNegative = _DEFAULTS["final_learning_rate"][0]
    """At the end."""
    ent_coef: NonNegative = _DEFAULTS["ent_coef"][0]
    """The entropy bonus at the start. It falls in a straight line too."""
    final_ent_coef: NonNegative = _DEFAULTS["final_ent_coef"][0]
    """At the end."""
    gamma: Share = 1.0
    """The discount."""
    gae_lambda: Share = _DEFAULTS["gae_lambda"][0]
    """How far an advantage looks ahead."""
    clip_range: Positive = 0.2
    """PPO's clipping."""
    critic_sees_all: Flag = True
    """Whether the critic, never the policy, is told the scores of the other hands."""
    optimiser: Annotated[str, AfterValidator(lambda name: one_of("optimiser", name, ("adam", "muon")))] = "adam"
    """`adam`, or `muon` for the weight matrices."""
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
    score_against: str = "greedy"
    """The player against whom the curve and the result are scored."""

    algorithm: Annotated[str, AfterValidator(lambda name: one_of("algorithm", name, _OWN_SETTINGS))] = "ppo"
    """`ppo` against a league, or `qpg`: pure self-play that aims at an equilibrium."""
    critic_width: Width = 64
    """For `qpg`: units in each layer of the critic."""
    exploration: Share = 0.3
    """For `qpg`: the share of moves that come from a flatter policy at the start. It falls to 0."""

    def __post_init__(self) -> None:
        given = vars(self)
        unset = [name for name, two in _DEFAULTS.items() if type(given[name]) is type(two[0]) and given[name] in two]
        super().__post_init__()
        vars(self).update({name: _DEFAULTS[name][self.init is not None] for name in unset})
        if self.seconds is not None and self.steps is not None:
            raise InputError("give the budget as seconds or as steps, not both")
        if self.seconds is None and self.steps is None:
            vars(self).update(seconds=DEFAULT_SECONDS)
        whole_number("n_envs times n_steps", self.n_envs * self.n_steps, 1, MAX_ROLLOUT)
        if any(table.by_rounds for table in self.tables) and (self.opponent is not None or not self.every_seat):
            raise InputError("a table with by_rounds needs every_seat = true, and no opponent")
        if self.self_play + self.past_selves > 1 + 1e-9:
            raise InputError(f"self_play ({self.self_play}) and past_selves ({self.past_selves}) add up to more than 1")
        if not self.rule_players and self.self_play + self.past_selves == 0:
            raise InputError("nobody to play against: self_play, past_selves and rule_players are all empty")
        for algorithm, names in _OWN_SETTINGS.items():
            for name in names if algorithm != self.algorithm else ():
                if getattr(self, name) not in _DEFAULTS.get(name, [vars(TrainConfig)[name]]):
                    raise InputError(f"{name} is a setting of {algorithm}, and the algorithm is {self.algorithm}")
        if self.algorithm == "qpg":
            vars(self).update(network=replace(self.network, tactics=True, cards=True))
            if self.n_envs % 2 or self.n_envs < 2 * len(self.all_tables):
                raise InputError(f"qpg needs an even n_envs, and two games for each table, not {self.n_envs}")

    @property
    def all_tables(self) -> Sequence[Table]:
        """The games that it trains on."""
        return self.tables or [Table(self.players, self.rules, self.episode, self.reward)]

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
        """Every setting, as JSON values, under the names that format 1 of `config.json` has for them."""
        settings = asdict(self) | {name: getattr(self, name) + 0 for name in _DEFAULTS}  # as plain numbers
        return {_STORED_AS.get(name, name): value for name, value in settings.items()}

    def changed(self, **changes: Any) -> "TrainConfig":
        """A copy with other settings. A new budget replaces the old one, of either kind."""
        if "seconds" in changes or "steps" in changes:
            changes = {"seconds": None, "steps": None, **changes}
        return replace(self, **changes)
