"""Makes the published results: it tunes, runs the benchmarks, and writes the package's data and the manual's pictures.

python benchmarks/published.py results/to-publish [PART ...]

It takes hours, and the same command goes on where it stopped. It prints the tables of docs/results.md.
"""

import argparse
import json
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path

from schwimmen_agents.benchmark import Benchmark, Conditions, bench, tune
from schwimmen_agents.benchmark.algorithms.built_in import SB3, SELF_PLAY
from schwimmen_agents.benchmark.algorithms.registry import full_settings
from schwimmen_agents.benchmark.results.published import kind_of, published_file
from schwimmen_agents.benchmark.results.report import curve_charts, profile_chart
from schwimmen_agents.benchmark.results.tables import head_to_head_table, task_table
from schwimmen_agents.benchmark.tasks import find_task
from schwimmen_agents.reporting.page import ReportTable
from schwimmen_agents.reporting.plots import curves_picture

ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Part:
    """One benchmark. With `trials`, its algorithms are first tuned on its first task, under `tuning`."""

    algorithms: tuple[str, ...]
    tasks: tuple[str, ...]
    conditions: Conditions
    trials: int = 0
    tuning: Conditions | None = None
    seeds: int = 10
    settings: dict[str, dict[str, float]] = field(default_factory=dict)
    """By algorithm, in place of a tuning."""


ONE_SEAT, EVERY_SEAT = Conditions(2**20, 256), Conditions(5_000_000, 256, points=3, games=30_000)
BRIEF = Conditions(2**18, 256, games=20_000)
CARDS = replace(ONE_SEAT, inputs="plain", network="cards")
CARD_PPO = {"learning_rate": 8e-3, "ent_coef": 0.03, "gamma": 1.0, "gae_lambda": 0.5, "n_steps": 8, "n_epochs": 2}
PARTS = {
    "round-2p": Part(tuple(SB3), ("round-2p",), ONE_SEAT, 12, BRIEF),
    "plain": Part(
        ("maskable_ppo",), ("round-2p",), replace(ONE_SEAT, inputs="plain"), 12, replace(BRIEF, inputs="plain")
    ),
    "cards": Part(("maskable_ppo",), ("round-2p",), CARDS, settings={"maskable_ppo": CARD_PPO}),
    "cards-4p": Part(("maskable_ppo",), ("round-4p",), CARDS, seeds=3, settings={"maskable_ppo": CARD_PPO}),
    "self-play": Part(
        tuple(SELF_PLAY), ("short", "selfplay-2p"), EVERY_SEAT, 8, Conditions(5 * 2**18, 256, games=30_000)
    ),
    "tiny": Part(tuple(SELF_PLAY), ("tiny",), EVERY_SEAT, seeds=1),
}


def run(name: str, part: Part, out: Path) -> Benchmark:
    settings = {algorithm: full_settings(algorithm, part.settings) for algorithm in part.algorithms}
    if part.trials:
        tuning = tune(out / f"tune-{name}", part.algorithms, part.tasks[0], part.trials, part.tuning, progress=print)
        shutil.copy(tuning.out / "trials.json", ROOT / f"benchmarks/results/trials-{name}.json")
        settings = tuning.settings
    return bench(
        out / name, part.algorithms, part.tasks, part.seeds, part.conditions, settings=settings, progress=print
    )


def publish(name: str, part: Part, found: Benchmark) -> None:
    if found.failures:
        raise SystemExit(f"{len(found.failures)} runs failed: see {found.out / 'report.html'}")
    for task in map(find_task, part.tasks):
        results = [it for it in (*found.baselines, *found.runs, *found.duels) if it["task"] == task.name]
        lines = (json.dumps({key: value for key, value in it.items() if key != "player"}) + "\n" for it in results)
        published_file(task, kind_of(part.conditions)).write_text("".join(lines))
        figures = found.summary["tasks"][task.id]
        print(markdown(task_table(task.id, figures)), markdown(head_to_head_table(task.id, figures)), sep="\n")
        if name in ("round-2p", "self-play"):
            picture = curves_picture([curve_charts(found.summary, task.id)[:1]])  # by steps only
            (ROOT / f"docs/images/benchmark-{task.name}.png").write_bytes(picture)
    if name == "self-play":
        (ROOT / "docs/images/benchmark-profiles.png").write_bytes(curves_picture([[profile_chart(found.summary)]]))


def markdown(table: ReportTable) -> str:
    """The table without the CPU seconds, which depend on the processor, and the number of runs, which is the same."""
    rows = [table.header, ["---"] * len(table.header), *table.rows]
    kept = [at for at, heading in enumerate(table.header) if heading not in ("CPU s", "Runs")]
    return "".join(f"| {' | '.join(str(row[at]) for at in kept)} |\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)} (default: all)")
    given = parser.parse_args()
    if unknown := set(given.parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)!r}")
    for name in given.parts or PARTS:
        publish(name, PARTS[name], run(name, PARTS[name], given.out))


if __name__ == "__main__":
    main()
