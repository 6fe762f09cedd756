"""Two attacks on a heads-up player that no training run meets: a deeper search, and a learner with the exact posterior.

    python benchmarks/attacks.py deep|posterior PLAYER [--games N] [--training-games N] [--seed S]

Both start from the player's own policy, so they suit a strong one. The learner is a small network that corrects its
logits. For each action it reads exact chances under the posterior. It learns by policy iteration, from rollouts of
every plausible action, and is scored on other deals.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from schwimmen_agents import load_player
from schwimmen_agents.evaluation.arena.seeds import deal_seeds
from schwimmen_agents.exploitability.attack import Attack
from schwimmen_agents.exploitability.sampler import Sampler
from schwimmen_agents.solving.ranges.determinization import Ranges
from schwimmen_agents.solving.ranges.history import History
from schwimmen_agents.solving.search.lookahead import SURE
from schwimmen_agents.stats.intervals import Estimate, estimate
from schwimmen_env import NUM_ACTIONS
from schwimmen_env.features.beliefs import sure_half_points
from schwimmen_env.features.layout import PER_ACTION, SITUATION, SITUATION_AT
from schwimmen_env.features.rows import features
from schwimmen_env.kernel.api import SCHNAUZ, compiled, exchanged, half_points, seat_at
from schwimmen_env.kernel.api import state as s
from schwimmen_env.options import game_options
from schwimmen_env.players.checked import CheckedPlayer
from schwimmen_env.support.arrays import Array, Bytes, Floats, Ints
from schwimmen_env.support.threads import usable_cores

DEEP = replace(SURE, stages=((NUM_ACTIONS, 16), (5, 64), (3, 200), (2, 500)), alternatives=3)
"""It tries three alternatives at its next decision instead of one, in half as many worlds again."""
ROUND = game_options(2, "standard", "round", "win")
CHANCES, ITERATIONS, WORLDS, PLAUSIBLE, AT_ONCE = 8, 3, 12, 4, 64


@compiled
def add_chances(game: Ints, hands: Ints, posterior: Floats, chances: Floats) -> None:
    """For each action: how the hand that it leaves compares with the other, now and after their best swaps."""
    hand, table = game[seat_at(game[s.MOVER]) + s.HAND], game[s.TABLE] * (game[s.PHASE] == s.TURN)
    for action in range(NUM_ACTIONS):
        moved = exchanged(hand, table, action) if table else 0
        own, own_next = half_points(hand ^ moved), sure_half_points(hand ^ moved, table ^ moved, 1)
        for at in range(len(hands)):
            now, best = half_points(hands[at]), sure_half_points(hands[at], table ^ moved, 1)
            leads = np.sign(own - now), np.sign(own - best), np.sign(own_next - now), np.sign(own_next - best)
            facts = (*leads, int(best >= SCHNAUZ), int(best >= 54), int(best > now), int(now >= 48))
            for index in range(CHANCES):
                chances[action, index] += posterior[at] * facts[index]


def exact_chances(ranges: Ranges) -> Floats:
    """`(decisions, 12, CHANCES)`."""
    chances, ends = np.zeros((len(ranges.positions), NUM_ACTIONS, CHANCES)), ranges.sizes.cumsum().reshape(-1, 2)
    for at, game in enumerate(ranges.positions):
        other = 1 - game[s.MOVER]
        pool = slice(ends[at, other] - ranges.sizes[at, other], ends[at, other])
        hands = game[seat_at(other) + s.HAND] ^ ranges.hidden[at, other] ^ ranges.pools[pool]
        add_chances(game, hands, ranges.weights[pool] / ranges.weights[pool].sum(), chances[at])
    return chances


class Response(nn.Module):
    """Scores each action from a row whose first entry is the player's log-probability. It starts as the player."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.out = nn.Linear(1 + CHANCES + PER_ACTION + SITUATION, 48), nn.Linear(48, 1)
        nn.init.zeros_(self.out.weight)

    def forward(self, inputs: Tensor, tried: Tensor) -> Tensor:
        scores: Tensor = 5 * (inputs[..., 0] + self.out(self.hidden(inputs).relu())[..., 0])
        return scores.masked_fill(~tried, -torch.inf)

    def fit(self, inputs: Tensor, tried: Tensor, values: Tensor) -> None:
        """Raise the value of its choice. It keeps the weights that do best on a tenth of the decisions, held back."""
        optimiser, held = torch.optim.AdamW(self.parameters(), 3e-3, weight_decay=0.1), len(values) // 10
        best, kept = -np.inf, {}
        for _ in range(40):
            with torch.no_grad():
                worth = values[:held].gather(1, self(inputs[:held], tried[:held]).argmax(1, keepdim=True)).mean().item()
            if worth > best:
                best, kept = worth, {name: tensor.clone() for name, tensor in self.state_dict().items()}
            for rows in torch.split(held + torch.randperm(len(values) - held), 256):
                optimiser.zero_grad()
                (-((self(inputs[rows], tried[rows]) / 2).softmax(1) * values[rows]).sum(1).mean()).backward()
                optimiser.step()
        self.load_state_dict(kept)


class PosteriorAttack(Attack):
    """Plays the response's best action. Given `lessons`, it adds each decision there, with its actions' values."""

    def __init__(self, player: CheckedPlayer, response: Response, lessons: list[tuple[Array, ...]] | None) -> None:
        super().__init__(player, player, ROUND, replace(SURE, alternatives=0))
        self._response, self._lessons, self._by_advantage = response, lessons, lessons is None

    def _choose(self, history: History, rows: Ints, observations: Bytes, masks: Bytes) -> Ints:
        ranges, seen = self._lookahead.ranges(history, rows), features(observations)
        logs = np.log(np.maximum(self._player.choose(observations, masks).distribution(), 1e-30))
        tried = (masks != 0) & ((-logs).argsort(axis=1).argsort(axis=1) < PLAUSIBLE)
        situation = seen[:, None, SITUATION_AT : SITUATION_AT + SITUATION].repeat(NUM_ACTIONS, axis=1)
        parts = logs[..., None] / 5, exact_chances(ranges), seen[:, :SITUATION_AT].reshape(-1, NUM_ACTIONS, PER_ACTION)
        inputs = np.concatenate([*parts, situation], axis=2, dtype=np.float32)
        if self._lessons is not None:
            self._lessons.append((inputs, tried, self._lookahead.returns(ranges, tried, WORLDS).mean(axis=2)))
        with torch.no_grad():
            return np.asarray(self._response(torch.from_numpy(inputs), torch.from_numpy(tried)).argmax(dim=1))


def posterior(player: CheckedPlayer, games: int, training_games: int, seed: int) -> Estimate:
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    response, lessons = Response(), list[tuple[Array, ...]]()

    def play(purpose: str, games: int, lessons: list[tuple[Array, ...]] | None) -> Floats:
        batches = np.array_split(deal_seeds(seed, purpose, 0, games // 2), max(games // 2 // AT_ONCE, 1))
        with ThreadPoolExecutor(usable_cores()) as pool:
            return np.concatenate(
                list(pool.map(lambda it: PosteriorAttack(player, response, lessons).play(it), batches))
            )

    for iteration in range(ITERATIONS):
        play(f"training {iteration}", training_games // ITERATIONS, lessons)
        response.fit(*(torch.from_numpy(np.concatenate(column)) for column in zip(*lessons, strict=True)))
    scores = play("scoring", games, None)[:, 0]
    return estimate(float(scores.mean()), float(scores.var()), len(scores), (-0.5, 0.5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("attack", choices=["deep", "posterior"])
    parser.add_argument("player")
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--training-games", type=int, default=6000)
    parser.add_argument("--seed", type=int, default=2026)
    given = parser.parse_args()
    player = CheckedPlayer(load_player(given.player, given.seed))
    if given.attack == "deep":
        sampler = Sampler(player, ROUND, given.seed, given.games, None, lambda *_: None)
        found = sampler.search(DEEP, guide=given.player)[0]
    else:
        found = posterior(player, given.games, given.training_games, given.seed)
    print(f"{given.attack} wins {found.mean:+.4f} ({found.low:+.4f} to {found.high:+.4f}) from {given.player}")


if __name__ == "__main__":
    main()
