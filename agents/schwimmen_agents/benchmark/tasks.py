"""The named tasks. A version never changes: a new opponent or new rules make a new version."""

from dataclasses import dataclass, field

from schwimmen_env.errors import one_of
from schwimmen_env.options import GameOptions, game_options


@dataclass(frozen=True)
class Task:
    """What an algorithm trains on, and how it is scored."""

    name: str
    version: int
    summary: str
    opponent: str | None
    """The player in every other seat. `None` is self-play, scored by exploitability."""
    num_players: int = 2
    episode: str = "round"
    rules: str = "standard"
    deterministic: bool = False
    """Whether a policy is scored by its most probable action, rather than as it samples in training."""
    method: str = field(default="exact", kw_only=True)
    """How self-play is scored: `exact`, `sampled` or `search`."""
    curve_method: str | None = field(default=None, kw_only=True)
    """A quicker one for the points before the last."""
    needs_every_seat: bool = field(default=False, kw_only=True)
    """Whether it is closed to algorithms that play one seat."""

    @property
    def id(self) -> str:
        return f"{self.name}-v{self.version}"

    @property
    def options(self) -> GameOptions:
        return game_options(self.num_players, self.rules, self.episode)

    @property
    def is_self_play(self) -> bool:
        return self.opponent is None

    @property
    def metric(self) -> str:
        return "exploitability" + "_lower_bound" * (self.method == "search") if self.is_self_play else "return"

    @property
    def sign(self) -> int:
        """1 if a higher score is better, and -1 if a lower one is."""
        return -1 if self.is_self_play else 1

    @property
    def baselines(self) -> tuple[str, ...]:
        """Players that are scored beside the algorithms, without training."""
        return BASELINES if self.needs_every_seat else BASELINES[:2]


BASELINES = ("random", "greedy", "champion:1")
TASKS = (
    Task("round-2p", 1, "a heads-up round against greedy", "greedy"),
    Task("round-4p", 1, "a four-seat round against three greedy players", "greedy", num_players=4),
    Task("match-2p", 1, "a heads-up match against greedy", "greedy", episode="match"),
    Task("champion-2p", 1, "a heads-up round against champion:1", "champion:1"),
    Task("mini", 1, "self-play of a heads-up round under the mini rules", None, rules="mini", curve_method="sampled"),
    Task("mini-likeliest", 1, "as mini, scoring the deterministic policy", None, rules="mini", deterministic=True),
    Task("tiny", 1, "self-play of a round with nine cards", None, rules="tiny", needs_every_seat=True),
    Task(
        "short", 1, "self-play of a round of two circuits", None, rules="short", method="sampled", needs_every_seat=True
    ),
    Task("selfplay-2p", 1, "self-play of the standard round", None, method="search", needs_every_seat=True),
)


def find_task(name: str) -> Task:
    """A task by its id, such as `round-2p-v1`. A bare name means its newest version."""
    known = {task.name: task for task in TASKS} | {task.id: task for task in TASKS}
    return known[one_of("task", name, known)]
