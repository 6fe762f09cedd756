"""A results folder: the settings that it was made with, and one file for each run."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from schwimmen_agents.benchmark.execution.jobs import FORMAT_VERSION, Job, Result
from schwimmen_env.errors import InputError
from schwimmen_env.support.files import FilePath, read_settings, write_json

_LOCK = ".lock"


@contextmanager
def claimed(out: FilePath, manifest: str, shared: dict[str, Any], by_algorithm: dict[str, Any]) -> Iterator[Path]:
    """Hold a folder for this process. It must be empty, or have been made with the same settings.

    Algorithms that it has not seen may join it.
    """
    folder = Path(out).expanduser()
    file = folder / manifest
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder")
    if not file.exists() and any(not entry.name.startswith(".") for entry in folder.glob("*")):
        raise InputError(f"{folder} holds other files, and no {manifest}. Choose another folder with --out")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder} is in use by another process") from None
    try:
        known = _earlier_algorithms(file, shared, by_algorithm) if file.exists() else {}
        write_json(file, {"format_version": FORMAT_VERSION, "shared": shared, "algorithms": known | by_algorithm})
        yield folder
    finally:
        lock.release()


def _earlier_algorithms(file: Path, shared: dict[str, Any], by_algorithm: dict[str, Any]) -> dict[str, Any]:
    stored = _read(file)
    old_shared, known = stored.get("shared"), stored.get("algorithms")
    if not isinstance(old_shared, dict) or not isinstance(known, dict):
        raise InputError(f"{file} is damaged: it lacks its settings")
    both = by_algorithm.keys() & known.keys()
    old, new = old_shared | {name: known[name] for name in both}, shared | {name: by_algorithm[name] for name in both}
    if changes := list(_differences(old, new)):
        raise InputError(
            f"{file.parent} was made with other settings: {'; '.join(changes[:4])}. Choose another folder with --out"
        )
    return known


def _differences(old: Any, new: Any, name: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            yield from _differences(old.get(key), new.get(key), f"{name}.{key}".lstrip("."))
    elif old != new:
        yield f"{name} was {old!r}, and is {new!r} now"


def _read(file: Path) -> dict[str, Any]:
    stored = read_settings(file)
    if (version := stored.get("format_version")) != FORMAT_VERSION:
        raise InputError(f"{file} has format_version {version!r}; this version of schwimmen reads {FORMAT_VERSION}")
    return stored


def result_path(folder: Path, job: Job) -> Path:
    name = job.algorithm
    if ":" in name:
        # The hash keeps names apart that differ only in what a file system cannot spell, or in letter case.
        name = f"{re.sub(r'[^A-Za-z0-9_]', '-', name)[:80]}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
    return folder / "runs" / job.task.id / (f"{name}.json" if job.is_yardstick else f"{name}-{job.seed}.json")


def store_result(folder: Path, job: Job, result: Result) -> None:
    path = result_path(folder, job)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_json(path, result)


def finished_result(folder: Path, job: Job) -> Result | None:
    """A job's stored result, unless it has none or it failed."""
    path = result_path(folder, job)
    if not path.exists():
        return None
    try:
        stored = _read(path)
        if stored.get("status") == "failed":
            return None
        heading = job.heading()
        if changes := list(_differences({key: stored.get(key) for key in heading}, heading)):
            raise InputError(f"{path} was made with other settings: {changes[0]}")
        if not _is_whole(stored, job):
            raise InputError(f"{path} is damaged: it lacks a score")
    except InputError as error:
        raise InputError(f"{error}. Delete that file to repeat its run") from None
    return stored


def _is_whole(result: Result, job: Job) -> bool:
    try:
        numbers = [result["score"], result["low"], result["high"]]
        if not job.is_yardstick:
            numbers += [
                result[key] for key in ("steps", "seconds", "cpu_seconds", "illegal_rate", "illegal_rate_final")
            ]
            numbers += [result["against_random"][key] for key in ("mean", "low", "high")]
            points = [result["curve"][index] for index in range(len(job.marks))]
            numbers += [point[key] for point in points for key in ("steps", "seconds", "cpu_seconds", "score")]
        return result["status"] == "finished" and all(type(n) in (int, float) and abs(n) < 1e18 for n in numbers)
    except (KeyError, IndexError, TypeError):
        return False
