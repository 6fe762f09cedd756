"""The published runs, which a report can show beside a user's own."""

import json
from collections.abc import Sequence
from pathlib import Path

from schwimmen_agents.benchmark.algorithms.registry import PUBLISHED
from schwimmen_agents.benchmark.execution.jobs import Conditions
from schwimmen_agents.benchmark.formats import ResultDict, migrated
from schwimmen_agents.benchmark.results.folder import differences
from schwimmen_agents.benchmark.tasks import BASELINES, Task
from schwimmen_env.errors import InputError

FOLDER = Path(__file__).with_name("published")
"""A file for each task and kind of inputs or network, with a stored result or a duel on each line."""
_KINDS = {"features": "on features", "plain": "on plain inputs", "cards": "with the card network"}


def kind_of(conditions: Conditions) -> str:
    """Which of a task's files has the runs with these inputs and this network."""
    return conditions.inputs if conditions.network == "mlp" else conditions.network


def published_file(task: Task, kind: str) -> Path:
    return FOLDER / f"{task.id}-{kind}.jsonl"


def published_conditions(task: Task, kind: str = "features") -> Conditions:
    """Those of a task's published runs."""
    return Conditions.from_settings(_lines(task, kind)[0]["conditions"])


def published_results(tasks: Sequence[Task], conditions: Conditions) -> list[ResultDict]:
    """Runs, baselines and duels, which is refused unless they were made under just these conditions."""
    for task in tasks:
        if changes := list(differences(published_conditions(task, kind_of(conditions)).stored(), conditions.stored())):
            raise InputError(f"the published runs of {task.id} had other conditions: {'; '.join(changes)}")
    return [
        line | {key: PUBLISHED + line[key] for key in ("algorithm", "other") if line.get(key) not in (None, *BASELINES)}
        for task in tasks
        for line in _lines(task, kind_of(conditions))
    ]


def _lines(task: Task, kind: str) -> list[ResultDict]:
    if not (file := published_file(task, kind)).is_file():
        known = sorted(
            f"{name} {_KINDS[own]}" for name, own in (it.stem.rsplit("-", 1) for it in FOLDER.glob("*.jsonl"))
        )
        raise InputError(f"nothing is published for {task.id} {_KINDS[kind]}, only for {', '.join(known)}")
    lines = map(json.loads, file.read_text().splitlines())
    return [line if "other" in line else migrated(line, file) for line in lines]  # a duel has no format of its own
