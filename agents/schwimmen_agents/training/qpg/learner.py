"""Q-based policy gradient (Srinivasan et al. 2018), regularised as in magnetic mirror descent (Sokota et al. 2023).

In self-play, a critic learns the value Q of all twelve actions, and the policy is trained towards
`softmax(Q / ent_coef)`. The fixed point is a quantal response equilibrium, which nears a Nash equilibrium as
`ent_coef` falls.
"""

from collections import deque
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from stable_baselines3.common.utils import get_device
from torch import Tensor, nn

from schwimmen_agents.nn.network import FeatureNetwork, through
from schwimmen_agents.training.config import TrainConfig
from schwimmen_agents.training.envs.games import TrainingGames
from schwimmen_agents.training.envs.privileged import QPG_SIZE
from schwimmen_agents.training.league import SELF, divided
from schwimmen_agents.training.learner import BaseLearner, checked_device
from schwimmen_agents.training.optimisers import make_optimiser
from schwimmen_agents.training.qpg.critic import Critic
from schwimmen_agents.training.qpg.retrace import RetraceTargets

_EXPLORING_BONUS = 0.07  # exploration follows the flatter policy that this entropy bonus would give
_MAX_IMPORTANCE_WEIGHT = 2.0
_GAMES_A_SEED = 2048  # as when champion:2 was trained, so that its recipe deals the same cards


class _Policy(nn.Module):
    def __init__(self, config: TrainConfig, rate: Tensor) -> None:
        super().__init__()
        self.network, self.critic = FeatureNetwork(config.network), Critic(config.network, config.critic_width)
        for layer in (*self.network.trunk, *self.critic.trunk):
            nn.init.kaiming_normal_(layer.get_parameter("weight"))  # PyTorch's default fades in a deep network
        self.to(rate.device)
        self.optimizer = make_optimiser(config.optimiser, self.parameters(), rate, config.bfloat16)
        self._bfloat16 = config.bfloat16

    def forward(self, rows: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Each action's log-probability and value."""
        with torch.autocast(rows.device.type, torch.bfloat16, enabled=self._bfloat16):
            inputs = self.network.inputs(rows[:, :-QPG_SIZE])
            log_probabilities = self.network.log_probabilities(rows, through(self.network.trunk, inputs), masks)
            return log_probabilities, self.critic(rows, masks, inputs.detach())


class QpgLearner(BaseLearner):
    """Two halves of the games take turns. A thread steps a half while its earlier decisions are learned from."""

    def __init__(self, config: TrainConfig, updates: int = 0) -> None:
        super().__init__(config, updates)
        device, seeds = get_device(checked_device(config.device)), self._generator().integers(2**32, size=3).tolist()
        self._rate, self._entropy_bonus, self._exploration = (torch.zeros((), device=device) for _ in range(3))
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seeds[0])
            self._policy = _Policy(config, self._rate)
        self.average = self._policy.network.weights()
        self._draws, self._thread = torch.Generator(device).manual_seed(seeds[0]), ThreadPoolExecutor(1)
        tables = config.all_tables
        counts = divided(config.n_envs // 2, [table.share for table in tables])
        seating = [
            (table, SELF, min(count - start, _GAMES_A_SEED))
            for table, count in zip(tables, counts, strict=True)
            for start in range(0, count, _GAMES_A_SEED)
        ]
        self._players = torch.tensor(np.repeat([table.players for table in tables], counts), device=device)
        self._lag = 4 + 2 * int(self._players.max())  # a decision waits for its target until its seat has moved twice
        self._halves = [
            (TrainingGames(config, seating, seed), RetraceTargets(self._lag, self._players == 2, config.gae_lambda))
            for seed in seeds[1:]
        ]
        self._pending = deque(self._thread.submit(games.step, None) for games, _ in self._halves)
        self._waiting: deque[tuple[Tensor, Tensor, Tensor, Tensor]] = deque()

    def _learn(self, rate: float, entropy_bonus: float, progress: float) -> dict[str, float]:
        self._rate.fill_(rate)
        self._entropy_bonus.fill_(entropy_bonus)
        self._exploration.fill_(self.config.exploration * (1 - progress))  # it distorts what a move tells of a hand
        statistics = []
        for games, retrace in self._halves * self.config.n_steps:
            arrays = self._pending.popleft().result()
            rows, masks, seats, rewards, _, round_over = (
                torch.as_tensor(it, device=self._rate.device) for it in arrays
            )
            actions, behaviour, *estimates = self._choose(rows, masks)
            self._pending.append(self._thread.submit(games.step, actions[:, 0].cpu().numpy()))
            retrace.pay(rewards.float(), round_over)
            targets = retrace.decide(seats, *estimates)
            self._waiting.append((rows, masks, actions, behaviour))
            if len(self._waiting) > 2 * self._lag:
                statistics.append(self._gradient_step(*self._waiting.popleft(), targets))
        means = torch.stack(statistics).mean(dim=0).tolist() if statistics else []
        return dict(zip(("train/value_loss", "train/entropy"), means, strict=False)) | {"train/learning_rate": rate}

    def _behaviour(self, log_probabilities: Tensor) -> Tensor:
        """The policy mixed with a flatter one, so that the answers to an attacker's odd moves are learned too."""
        flatter = (log_probabilities * (self._entropy_bonus / _EXPLORING_BONUS).clamp(0.01, 1)).softmax(dim=1)
        return log_probabilities.exp().lerp(flatter, self._exploration)

    @torch.no_grad()
    def _choose(self, rows: Tensor, masks: Tensor) -> tuple[Tensor, ...]:
        """The actions `(B, 1)`, their behaviour probabilities, and the estimates that `RetraceTargets.decide` takes."""
        log_probabilities, values = self._policy(rows, masks)
        behaviour, policy = self._behaviour(log_probabilities), log_probabilities.exp()
        draws = torch.rand(masks.shape, generator=self._draws, device=masks.device)
        # Diverged weights give NaN everywhere. A legal action then lets the update end, and the run say so.
        ranked = (behaviour / -draws.clamp(min=1e-20).log()).nan_to_num_(0)
        actions = ranked.masked_fill_(~masks, -1).argmax(dim=1, keepdim=True)
        sampled, value, probability = (each.gather(1, actions)[:, 0] for each in (behaviour, values, policy))
        return actions, sampled, (policy * values).sum(dim=1), value, probability / sampled

    def _gradient_step(self, rows: Tensor, masks: Tensor, actions: Tensor, sampled: Tensor, targets: Tensor) -> Tensor:
        """Learn from actions that had the behaviour probabilities `sampled`. Returns the value loss and the entropy."""
        log_probabilities, values = self._policy(rows, masks)
        errors = targets[:, None] - values.gather(1, actions)
        with torch.no_grad():
            # Less rides on a move at a large table, so its bonus is smaller.
            bonus, weights = self._entropy_bonus * 2 / self._players[:, None], self._behaviour(log_probabilities)
            grad_logits = weights * (values - bonus * log_probabilities)
            # The played action's error, weighted by importance, corrects the critic's bias.
            ratios = (weights.gather(1, actions) / sampled[:, None]).clamp(max=_MAX_IMPORTANCE_WEIGHT)
            grad_logits.scatter_add_(1, actions, errors * ratios)
            grad_logits -= weights * grad_logits.sum(dim=1, keepdim=True)
            entropy = -(log_probabilities.exp() * log_probabilities).sum(dim=1).mean()
        value_loss = errors.square().mean()
        self._policy.optimizer.zero_grad()
        (value_loss - (grad_logits * log_probabilities).sum(dim=1).mean()).backward()
        self._policy.optimizer.step()
        return torch.stack([value_loss.detach(), entropy])
