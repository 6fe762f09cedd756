"""Duels between the kept players of one task and seed. A duel is stored under its players' hashes, and played once."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path

from schwimmen_agents.benchmark.execution.jobs import HeadToHead, Job
from schwimmen_agents.benchmark.formats import FORMAT_VERSION, ResultDict
from schwimmen_agents.benchmark.results.folder import stored_duels
from schwimmen_agents.nn.checkpoints import MAX_FILE_BYTES
from schwimmen_env.support.files import read_bytes, write_json


class Meeting:
    """The runs of one task and seed, once all have ended."""

    def __init__(self, folder: Path, jobs: Sequence[Job], results: Sequence[ResultDict]) -> None:
        self._first = first = jobs[0]
        self._file = folder / "head-to-head" / first.task.id / f"{first.seed}.json"
        self._duels = stored_duels(self._file)
        self._failure: ResultDict | None = None
        self._files = {
            job.algorithm: file
            for job, result in zip(jobs, results, strict=True)
            if result.get("player") and (file := job.file("players", Path(result["player"]).suffix)).is_file()
        }
        self._names = {
            algorithm: hashlib.sha256(read_bytes(file, MAX_FILE_BYTES)).hexdigest()[:16] + file.suffix
            for algorithm, file in self._files.items()
        }

    def job(self) -> HeadToHead | None:
        """What is left to play."""
        pairs = dict.fromkeys(self._played_as(a, b) for a, b in permutations(self._names.values(), 2))
        if not (missing := [(a, b) for a, b in pairs if f"{a} {b}" not in self._duels]):
            return None
        players = {name: read_bytes(self._files[algorithm], MAX_FILE_BYTES) for algorithm, name in self._names.items()}
        return HeadToHead(self._first.task, self._first.seed, self._first.conditions, players, missing)

    def store(self, result: ResultDict) -> None:
        if result["status"] == "failed":
            self._failure = result
            return
        self._duels |= result["duels"]
        self._file.parent.mkdir(parents=True, exist_ok=True)
        write_json(self._file, {"format_version": FORMAT_VERSION, "duels": self._duels})

    def rows(self) -> Iterator[ResultDict]:
        """What `algorithm` won from `other`, for each ordered pair."""
        task, seed = self._first.task, self._first.seed
        for (algorithm, a), (other, b) in permutations(self._names.items(), 2):
            if won := self._duels.get(" ".join(pair := self._played_as(a, b))):
                figures = won if pair == (a, b) else {"mean": -won["mean"], "low": -won["high"], "high": -won["low"]}
                which = {"algorithm": algorithm, "other": other, "task": task.name, "task_version": task.version}
                yield which | {"seed": seed, "status": "finished", **figures}
        if self._failure:
            yield self._failure

    def _played_as(self, first: str, second: str) -> tuple[str, str]:
        """Heads-up, what one wins the other loses, so one order is enough."""
        return (second, first) if self._first.task.num_players == 2 and second < first else (first, second)
