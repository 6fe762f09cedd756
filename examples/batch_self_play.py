"""PPO self-play on `BatchEnv` in plain PyTorch. One network plays every seat, and learns from all of them.

    python examples/batch_self_play.py --steps 1000000 --out self_play.onnx
    schwimmen eval self_play.onnx greedy

Saving needs the extra `onnx`. docs/training-methods.md has what this reaches.
"""

import argparse
import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from schwimmen_agents import evaluate
from schwimmen_agents.training import Decisions, SeatRollout
from schwimmen_env import NUM_ACTIONS, BatchEnv
from schwimmen_env.support.files import as_path, check_outputs

GAMES, ROLLOUT, MINIBATCH, EPOCHS = 256, 16, 512, 2
LEARNING_RATE, CLIP, ENTROPY = 4e-3, 0.2, 0.01


class Agent(nn.Module):
    """Logits for the actions, and as a last output the value for the seat to move."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, NUM_ACTIONS + 1))

    def forward(self, observation: Tensor, action_mask: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.layers(observation)
        return outputs[:, :-1].masked_fill(action_mask == 0, -1e9), outputs[:, -1]


def learn(agent: Agent, optimiser: torch.optim.Optimizer, decisions: Decisions) -> None:
    """PPO's update."""
    observations, masks, actions, old_log_probs = map(torch.from_numpy, decisions.data)
    advantages, returns = torch.from_numpy(decisions.advantages), torch.from_numpy(decisions.returns)
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(actions)).chunk(GAMES * ROLLOUT // MINIBATCH):
            logits, values = agent(observations[rows], masks[rows])
            policy: Any = Categorical(logits=logits, validate_args=False)
            ratio = (policy.log_prob(actions[rows]) - old_log_probs[rows]).exp()
            gain = torch.min(ratio * advantages[rows], ratio.clamp(1 - CLIP, 1 + CLIP) * advantages[rows])
            loss = (values - returns[rows]).square() - gain - ENTROPY * policy.entropy()
            optimiser.zero_grad()
            loss.mean().backward()
            optimiser.step()


def train(batch: BatchEnv, steps: int) -> Agent:
    agent, rollout, step = Agent(batch.observation_size), SeatRollout(gamma=1.0, gae_lambda=0.7), batch.reset()
    optimiser = torch.optim.Adam(agent.parameters())
    for done in range(0, steps, GAMES * ROLLOUT):
        with torch.no_grad():
            for _ in range(ROLLOUT):
                logits, values = agent(torch.from_numpy(step.observation), torch.from_numpy(step.action_mask))
                policy: Any = Categorical(logits=logits, validate_args=False)
                actions = policy.sample()
                data = step.observation, step.action_mask, actions, policy.log_prob(actions)
                seats, step = step.seat, batch.step(actions)
                rollout.add(seats, values, step.rewards, step.terminated, *data)
            _, values = agent(torch.from_numpy(step.observation), torch.from_numpy(step.action_mask))
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - done / steps)
        learn(agent, optimiser, rollout.finish(step.seat, values))
    return agent


def save(agent: Agent, inputs: int, path: str) -> None:
    """As a player for every command."""
    names = ["observation", "action_mask", "logits", "value"]
    example, axes = (torch.zeros(2, inputs), torch.ones(2, NUM_ACTIONS)), {name: {0: "B"} for name in names}
    with warnings.catch_warnings(action="ignore"):  # PyTorch advertises its newer exporter, which needs onnxscript
        torch.onnx.export(
            agent, example, path, input_names=names[:2], output_names=names[2:], dynamic_axes=axes, dynamo=False
        )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="PPO self-play on BatchEnv in plain PyTorch.")
    parser.add_argument("--steps", type=int, default=1_000_000, help="decisions of all seats")
    parser.add_argument("--players", type=int, default=2)
    parser.add_argument("--games", type=int, default=100_000, help="for the score")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=as_path, default="self_play.onnx")
    given = parser.parse_args(arguments)
    check_outputs([given.out])
    torch.set_num_threads(1)  # so small a network gains nothing from more
    torch.manual_seed(given.seed)
    batch = BatchEnv(GAMES, given.players, episode="round", seed=given.seed, observation="features")
    save(train(batch, given.steps), batch.observation_size, str(given.out))
    duel = evaluate(given.out, "greedy", num_players=given.players, games=given.games)
    print(f"against greedy: {duel.mean:+.3f} a round (95% interval {duel.low:+.3f} to {duel.high:+.3f})")


if __name__ == "__main__":
    main()
