"""Self-play in which every decision teaches the value of all twelve actions.

The policy's logits are pulled towards those values over the entropy bonus, as in Q-based policy gradient (Srinivasan et
al. 2018) with the regularisation of magnetic mirror descent (Sokota et al. 2023). Its fixed point is a quantal response
equilibrium, which nears a Nash equilibrium as the bonus falls.
"""

from collections import deque
from concurrent.futures import ThreadPoolExecutor

import torch
from stable_baselines3.common.utils import get_device
from torch import Tensor, nn

from schwimmen_agents.nn.network import FeatureNetwork, through
from schwimmen_agents.training.config import TrainConfig
from schwimmen_agents.training.learner import BaseLearner, checked_device
from schwimmen_agents.training.optimisers import make_optimiser
from schwimmen_agents.training.qpg.critic import TRUTH_SIZE, Critic
from schwimmen_agents.training.qpg.games import Games
from schwimmen_agents.training.qpg.graphs import Replayed
from schwimmen_agents.training.qpg.traces import Traces
from schwimmen_env.support.threads import usable_cores

_EXPLORING_BONUS = 0.07  # the flatter policy is the one that this entropy bonus would give
_MOST_WEIGHT = 2.0  # of a decision whose action has become likelier since it was played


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
        with torch.autocast(rows.device.type, torch.bfloat16, enabled=self._bfloat16, cache_enabled=False):
            inputs = self.network.inputs(rows[:, :-TRUTH_SIZE])
            log_probabilities = self.network.log_probabilities(rows, through(self.network.trunk, inputs), masks)
            return log_probabilities, self.critic(rows, masks, inputs.detach())


class QpgLearner(BaseLearner):
    """The games form two halves. One is played on while the other's earlier decisions give a gradient step."""

    def __init__(self, config: TrainConfig, updates: int = 0) -> None:
        super().__init__(config, updates)
        device, seeds = get_device(checked_device(config.device)), self._generator().integers(2**32, size=3).tolist()
        self._rate, self._entropy_bonus, self._exploration = (torch.zeros((), device=device) for _ in range(3))
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seeds[0])
            self._policy = _Policy(config, self._rate)
        self.average = self._policy.network.weights()
        self._draws, pool = torch.Generator(device).manual_seed(seeds[0]), ThreadPoolExecutor(usable_cores())
        halves = [Games(config, config.n_envs // 2, seed, pool, device) for seed in seeds[1:]]
        self._players = halves[0].players
        self._lag = 4 + 2 * int(self._players.max())  # long enough for a seat to move twice more
        self._halves = [(games, Traces(self._lag, self._players == 2, config.gae_lambda)) for games in halves]
        self._waiting: deque[tuple[Tensor, ...]] = deque()
        self._act, self._improve = Replayed(self._choose), Replayed(self._gradient_step)

    def warm_up(self) -> None:
        QpgLearner(TrainConfig(algorithm="qpg", n_envs=2, n_steps=9)).update(0)

    def _learn(self, rate: float, entropy_bonus: float, progress: float) -> dict[str, float]:
        self._rate.fill_(rate)
        self._entropy_bonus.fill_(entropy_bonus)
        self._exploration.fill_(self.config.exploration * (1 - progress))  # it distorts what a move tells of a hand
        statistics = []
        for games, traces in self._halves * self.config.n_steps:
            rows, masks, seats, rewards, round_over = games.show()
            draws = torch.rand(masks.shape, generator=self._draws, device=masks.device)
            actions, chances, *judged = self._act(rows, masks, draws)
            games.play(actions.long().cpu().numpy())
            traces.pay(rewards, round_over)
            targets = traces.decide(seats, *judged)
            self._waiting.append((rows, masks, actions, chances))
            if len(self._waiting) > 2 * self._lag:
                statistics.append(self._improve(*self._waiting.popleft(), targets))
        means = torch.stack(statistics).mean(dim=0).tolist() if statistics else []
        return dict(zip(("train/value_loss", "train/entropy"), means, strict=False)) | {"train/learning_rate": rate}

    def _behaviour(self, log_probabilities: Tensor) -> Tensor:
        """Some moves come from a flatter policy. An attacker makes those too, so the answers must be learned."""
        flatter = (log_probabilities * (self._entropy_bonus / _EXPLORING_BONUS).clamp(0.01, 1)).softmax(dim=1)
        return log_probabilities.exp().lerp(flatter, self._exploration)

    @torch.no_grad()
    def _choose(self, rows: Tensor, masks: Tensor, draws: Tensor) -> Tensor:
        """Five rows: the actions, their chances, and the rest of what `Traces.decide` takes."""
        log_probabilities, values = self._policy(rows, masks)
        chances, policy = self._behaviour(log_probabilities), log_probabilities.exp()
        # Diverged weights give NaN everywhere. A legal action then lets the update end, and the run say so.
        ranked = (chances / -draws.clamp(min=1e-20).log()).nan_to_num_(0)
        actions = ranked.masked_fill_(~masks, -1).argmax(dim=1, keepdim=True)
        chance, value, probability = (each.gather(1, actions)[:, 0] for each in (chances, values, policy))
        return torch.stack([actions[:, 0].float(), chance, (policy * values).sum(dim=1), value, probability / chance])

    def _gradient_step(self, rows: Tensor, masks: Tensor, actions: Tensor, chances: Tensor, targets: Tensor) -> Tensor:
        log_probabilities, values = self._policy(rows, masks)
        played = actions.long()[:, None]
        errors = targets[:, None] - values.gather(1, played)
        with torch.no_grad():
            # Less rides on a move at a large table, so its bonus is smaller.
            bonus, weights = self._entropy_bonus * 2 / self._players[:, None], self._behaviour(log_probabilities)
            pulls = weights * (values - bonus * log_probabilities)
            # What the played action really gave takes the critic's bias out.
            ratios = (weights.gather(1, played) / chances[:, None]).clamp(max=_MOST_WEIGHT)
            pulls.scatter_add_(1, played, errors * ratios)
            pulls -= weights * pulls.sum(dim=1, keepdim=True)
            entropy = -(log_probabilities.exp() * log_probabilities).sum(dim=1).mean()
        value_loss = errors.square().mean()
        self._policy.optimizer.zero_grad()
        (value_loss - (pulls * log_probabilities).sum(dim=1).mean()).backward()
        self._policy.optimizer.step()
        return torch.stack([value_loss.detach(), entropy])
