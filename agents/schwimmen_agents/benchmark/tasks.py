"""The named tasks. A version never changes: a new opponent or new rules make a new version."""

from dataclasses import dataclass

from schwimmen_env.errors import one_of


@dataclass(frozen=True)
class Task:
    """What an algorithm trains on, and how it is scored."""

    name: str
    version: int
    summary: str
    opponent: str | None
    """The player in every other seat. `None` is self-play, scored by exact exploitability."""
    num_players: int = 2
    episode: str = "round"
    rules: str = "standard"
    deterministic: bool = False
    """Whether a policy is scored by its most probable action, rather than as it samples in training."""

    @property
    def id(self) -> str:
        return f"{self.name}-v{self.version}"

    @property
    def is_exact(self) -> bool:
        return self.opponent is None

    @property
    def metric(self) -> str:
        return "exploitability" if self.is_exact else "return"

    @property
    def sign(self) -> int:
        """1 if a higher score is better, and -1 if a lower one is."""
        return -1 if self.is_exact else 1


TASKS = (
    Task("round-2p", 1, "a heads-up round against greedy", "greedy"),
    Task("round-4p", 1, "a four-seat round against three greedy players", "greedy", num_players=4),
    Task("match-2p", 1, "a heads-up match against greedy", "greedy", episode="match"),
    Task("champion-2p", 1, "a heads-up round against champion:1", "champion:1"),
    Task("mini", 1, "self-play of a heads-up round under the mini rules", None, rules="mini"),
    Task("mini-likeliest", 1, "as mini, scoring the deterministic policy", None, rules="mini", deterministic=True),
)


def find_task(name: str) -> Task:
    """A task by its id, such as `round-2p-v1`. A bare name means its newest version."""
    known = {task.name: task for task in TASKS} | {task.id: task for task in TASKS}
    return known[one_of("task", name, known)]
