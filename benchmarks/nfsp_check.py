"""Our NFSP beside OpenSpiel's on `tiny`: the same games, inputs, layers, steps and gradient steps.

python benchmarks/nfsp_check.py [--steps N] [--seeds N]
"""

import argparse
import contextlib
import time
from typing import Any

import numpy as np
import torch
from open_spiel.python.pytorch import nfsp
from open_spiel.python.rl_environment import StepType, TimeStep

from schwimmen_agents.benchmark.execution.metered_env import BudgetSpent, Meter, SelfPlayEnv
from schwimmen_agents.benchmark.self_play import log_policy
from schwimmen_agents.benchmark.self_play.nfsp import NFSP
from schwimmen_agents.players.external.models import policy_player
from schwimmen_agents.solving.exact import best_response
from schwimmen_env import NUM_ACTIONS, BatchEnv, Step
from schwimmen_env.features.kinds import FEATURES
from schwimmen_env.features.layout import SITUATION_AT, Situation
from schwimmen_env.support.arrays import Array, Bytes

# OpenSpiel's learn_every, the batch, and the learning rate. The second has OpenSpiel's default pace and batch.
PACES = ((512, 512, 3e-3), (64, 128, 1e-3))


def games(count: int, seed: int) -> BatchEnv:
    return BatchEnv(count, 2, "tiny", "round", seed=seed, threads=1, observation="features")


def ours(steps: int, seed: int, every: int, batch_size: int, rate: float) -> tuple[Any, float]:
    """The algorithm, and its seconds."""
    torch.manual_seed(seed)
    env = SelfPlayEnv(games(256, seed), meter := Meter(steps))
    rates: dict[str, Any] = dict.fromkeys(("rl_learning_rate", "sl_learning_rate"), rate)
    algorithm = NFSP(env, seed, learn_every=every, batch_size=batch_size, **rates)
    with contextlib.suppress(BudgetSpent):
        algorithm.learn(steps)
    return algorithm, meter.reading()["cpu_seconds"]


class OpenSpiels:
    """An agent for the dealer and one for the other seat, as in its examples. `seconds` leaves out the game's time."""

    def __init__(self, steps: int, seed: int, every: int, batch_size: int, rate: float) -> None:
        batch, self.seconds = games(1, seed), 0.0
        settings = {"batch_size": batch_size, "rl_learning_rate": rate, "sl_learning_rate": rate, "seed": seed}
        settings |= {"learn_every": every, "update_target_network_every": NFSP.target_update_interval // 4}
        settings |= {"epsilon_start": NFSP.epsilon, "epsilon_end": 0, "epsilon_decay_duration": steps // 2}
        shared = batch.observation_size, NUM_ACTIONS, [NFSP.width] * NFSP.depth, NFSP.reservoir_capacity // 2
        more = {"optimizer_str": "adam", "replay_buffer_capacity": NFSP.replay_capacity // 2}
        self.agents = [nfsp.NFSP(seat, *shared, NFSP.anticipatory, **settings, **more) for seat in range(2)]
        step = batch.reset()
        dealer = int(step.seat[0])
        for _ in range(steps):
            step = batch.step([self._tell(int(step.seat[0] != dealer), step, StepType.MID, np.zeros(2)).action])
            if step.done[0]:
                for seat in range(2):
                    self._tell(seat, step, StepType.LAST, np.roll(step.rewards[0], dealer))
                dealer = int(step.seat[0])

    def _tell(self, seat: int, step: Step, kind: Any, rewards: Array) -> Any:
        legal = np.flatnonzero(step.action_mask[0]).tolist()
        seen = {"info_state": [step.observation[0]] * 2, "legal_actions": [legal] * 2, "current_player": seat}
        began = time.process_time()
        answer = self.agents[seat].step(TimeStep(seen, rewards.tolist(), [1.0, 1.0], kind))
        self.seconds += time.process_time() - began
        return answer

    @torch.no_grad()
    def probabilities(self, inputs: Array, action_masks: Bytes) -> Array:
        situation = inputs[:, SITUATION_AT:]
        deals = (situation[:, Situation.DEALERS_CHOICE] != 0) | (situation[:, Situation.DEALER_KEPT] != 0)
        dealers, others = (agent._avg_network(torch.from_numpy(inputs)) for agent in self.agents)
        return log_policy(torch.where(torch.from_numpy(deals)[:, None], dealers, others), action_masks).exp().numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=262_144)
    parser.add_argument("--seeds", type=int, default=1)
    given = parser.parse_args()
    torch.set_num_threads(1)
    ours(4096, 0, *PACES[0])  # loads the compiled code
    for seed in range(given.seeds):
        for pace in PACES:
            theirs = OpenSpiels(given.steps, seed, *pace)
            # Each of its agents counts its own decisions and the ends of episodes.
            updates = sum(agent.step_counter for agent in theirs.agents) // pace[0]
            own = ours(given.steps, seed, given.steps // updates, *pace[1:])
            for name, algorithm, seconds in (("ours", *own), ("OpenSpiel's", theirs, theirs.seconds)):
                found = best_response(policy_player(algorithm, name, FEATURES.name), "tiny").value
                print(f"seed {seed}, {updates:,} gradient steps, {name}: {found:.3f} in {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
