"""Trains heads-up with one setting changed at a time, and judges each result in the arena.

    python benchmarks/levers.py OUT [NAME ...]

A finished run is kept, so the script can be stopped and started again.
"""

import argparse
from pathlib import Path
from typing import Any

from schwimmen_agents import TrainConfig, evaluate, train

BASE = TrainConfig(
    steps=2_500_000, ent_coef=0.03, final_ent_coef=0.003, batch_size=2048, n_epochs=1, averaging=0.0, score_every=1e9
).changed(n_steps=16, pool_every=8, gae_lambda=0.8)
CHANGES: dict[str, dict[str, Any]] = {
    "base": {},
    "another-seed": {"seed": 1},
    **{f"entropy-{bonus}": {"ent_coef": bonus, "final_ent_coef": bonus / 10} for bonus in (0.01, 0.05, 0.1, 0.2)},
    "no-beliefs": {"network": {"beliefs": False}},
    "blind-critic": {"critic_sees_all": False},
    "one-seat": {"every_seat": False},
    "averaged": {"averaging": 0.9},
    "minibatch-512": {"batch_size": 512},
}
GAMES = 300_000
TUNING_SEED = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*", default=list(CHANGES))
    arguments = parser.parse_args()
    for name in dict.fromkeys(["base", *arguments.names]):
        run = arguments.out / name
        if not run.exists():
            train(BASE.changed(**CHANGES[name]), run)
        if name in arguments.names:
            score = evaluate(run, arguments.out / "base", games=GAMES, seed=TUNING_SEED)
            print(f"{name:20} against base: {score.mean:+.4f} ({score.low:+.4f} to {score.high:+.4f})", flush=True)


if __name__ == "__main__":
    main()
