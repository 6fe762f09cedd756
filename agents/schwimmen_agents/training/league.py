"""Who the learner meets: itself, a pool of earlier selves and exploiters, and fixed players."""

import numpy as np

from schwimmen_agents.nn.weights import Weights
from schwimmen_agents.players import load_player
from schwimmen_agents.players.neural import NeuralPlayer
from schwimmen_agents.training.config import Table, TrainConfig
from schwimmen_env.errors import InputError
from schwimmen_env.players import Player

SELF = "<self>"
POOL = "<pool>"
_EXPLOITERS_KEPT = 3


def divided(games: int, shares: list[float]) -> list[int]:
    """The games by shares, and at least one for each."""
    edges = np.round(np.cumsum(shares) / np.sum(shares) * (games - len(shares))).astype(int)
    return list(map(int, np.diff(edges, prepend=0) + 1))


class League:
    """The opponents of a run. Games are divided among them once; the pool's games change opponent at each update."""

    def __init__(self, config: TrainConfig) -> None:
        self._config = config
        names = config.rule_players if config.opponent is None else [config.opponent]
        self.fixed = {name: load_player(name, config.seed) for name in names}
        self.selves: list[Weights] = []
        self.exploiters: list[Weights] = []

    def seating(self) -> list[tuple[Table, str, int]]:
        """For each table and opponent, how many of the run's games they get."""
        wanted = [
            (table, opponent, table.share * share)
            for table in self._config.all_tables
            for opponent, share in self._shares(table).items()
            if share > 1e-9
        ]
        if len(wanted) > self._config.n_envs:
            raise InputError(f"n_envs must be {len(wanted)} or more, one for each table and opponent")
        counts = divided(self._config.n_envs, [share for _, _, share in wanted])
        return [(table, opponent, games) for (table, opponent, _), games in zip(wanted, counts, strict=True)]

    def _shares(self, table: Table) -> dict[str, float]:
        config = self._config
        if config.opponent is not None:
            return {config.opponent: 1.0}
        if not table.league:
            return {SELF: 1.0}
        rest = 1 - config.self_play - config.past_selves
        shares = {SELF: config.self_play, POOL: config.past_selves} | {
            name: rest / len(self.fixed) for name in self.fixed
        }
        return {name: share / sum(shares.values()) for name, share in shares.items()}

    def add_self(self, network: Weights, generator: np.random.Generator) -> None:
        """A full pool loses a random member, so it keeps some old ones and many recent."""
        if len(self.selves) >= self._config.pool_size:
            del self.selves[generator.integers(len(self.selves))]
        self.selves.append(network)

    def add_exploiter(self, network: Weights) -> None:
        """Add an exploiter, in place of the oldest."""
        self.exploiters = [*self.exploiters, network][-_EXPLOITERS_KEPT:]

    def draw(self, generator: np.random.Generator) -> Player:
        """A member of the pool: half of the time an exploiter, if there is one."""
        members = self.exploiters if self.exploiters and generator.random() < 0.5 else self.selves
        return NeuralPlayer(members[generator.integers(len(members))])
