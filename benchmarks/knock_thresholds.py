"""What the last turn does: the best response to each `greedy:K` at a table of four, and a round's length."""

import numpy as np

from schwimmen_agents import evaluate
from schwimmen_env import BatchEnv, GreedyPlayer, Rules

THRESHOLDS = (15, 17, 19, 20, 21, 24, 27, 29)
PLAYERS = 4
ROUNDS = 20_000


def mean_turns(rules: Rules, threshold: int) -> float:
    """Turns in a round where everybody knocks from `threshold` on."""
    batch, player = BatchEnv(ROUNDS, PLAYERS, rules, episode="round", seed=0), GreedyPlayer(threshold)
    step, running, decisions = batch.reset(), np.ones(ROUNDS, bool), 0
    while running.any():
        decisions += int(running.sum())
        step = batch.step(player.act(step.observation, step.action_mask))
        running &= ~step.done
    return decisions / ROUNDS - 1  # the dealer's choice is no turn


def main() -> None:
    for last_turn in (False, True):
        rules = Rules(last_turn=last_turn)
        for table in THRESHOLDS:
            results = {
                own: evaluate(f"greedy:{own}", f"greedy:{table}", num_players=PLAYERS, rules=rules, games=ROUNDS)
                for own in THRESHOLDS
            }
            own, best = max(results.items(), key=lambda entry: entry[1].mean)
            print(
                f"last_turn={last_turn}, a table of greedy:{table}: {mean_turns(rules, table):.1f} turns; "
                f"best response greedy:{own}, {best.mean:+.3f} ({best.low:+.3f} to {best.high:+.3f})"
            )


if __name__ == "__main__":
    main()
