"""How large a search is and how far it trusts its model of the others, with the presets for play and for attack."""

import math
from dataclasses import dataclass, replace

from schwimmen_agents.solving.ranges.determinization import ALL_HANDS
from schwimmen_env.actions import NUM_ACTIONS
from schwimmen_env.errors import InputError


@dataclass(frozen=True, kw_only=True)
class SearchSettings:
    """The sizes are for two seats. With more seats the search scales them down."""

    stages: tuple[tuple[int, int], ...]
    """For each stage: how many of the best actions it keeps, and in how many new worlds it rolls them out."""
    pool_size: int
    """How many candidates for an opponent's hidden cards it weighs."""
    noise: float
    """The probability that an opponent's move is random instead of the model's choice."""
    prior_scale: float
    """Before any rollout, an action is valued at `prior_scale * log(p)`, where `p` is its probability in the policy."""
    prior_std: float
    """The standard deviation of that prior. The smaller it is, the more rollouts it takes to overrule the policy."""
    min_probability: float = 0.0
    """The `search` player does not try actions that are less probable than this."""
    alternatives: int = 0
    """How many other actions than the policy's it tries at its next decision in the rollouts."""
    turn_bonus: float = 0.0
    """Added to a rollout's return for each later turn of the searcher, for what searching will gain there."""
    certainty: float = math.inf
    """An action is dropped once it is this many standard errors behind the best."""

    def __post_init__(self) -> None:
        if not 0 < self.noise <= 1:
            raise InputError(f"noise must be above 0 and at most 1, not {self.noise!r}")


PLAY = SearchSettings(
    stages=((4, 40), (2, 100)), pool_size=200, noise=0.15, prior_scale=0.06, prior_std=0.025, min_probability=0.003
)
"""For the `search` player, whose opponents may play otherwise than its model."""

_ATTACK = SearchSettings(
    stages=((NUM_ACTIONS, 12), (5, 40), (3, 128), (2, 320)),
    pool_size=ALL_HANDS,
    noise=1e-9,
    prior_scale=0.006,
    prior_std=0.05,
    alternatives=1,
    turn_bonus=0.012,
    certainty=1.4,
)
ATTACKS = {
    "small": replace(_ATTACK, stages=((NUM_ACTIONS, 6), (3, 24), (2, 48)), prior_scale=0.02, alternatives=0),
    "standard": _ATTACK,
    "deep": replace(_ATTACK, stages=((NUM_ACTIONS, 16), (5, 64), (3, 200), (2, 500)), alternatives=3),
}
"""For `exploit`, whose model is the player itself. The benchmark's tasks are scored by `small`, so it never changes."""
