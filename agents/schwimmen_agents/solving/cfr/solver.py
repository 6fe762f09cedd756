"""Discounted CFR (Brown and Sandholm 2019) with alternating updates, and alpha = 1.5, beta = 0 and gamma = 2."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import numpy as np
from filelock import FileLock, Timeout
from pydantic import Field

from schwimmen_agents.interrupts import deferred_interrupt
from schwimmen_agents.reporting.charts import Chart
from schwimmen_agents.reporting.progress import progress_bar
from schwimmen_agents.settings import Count, Number, Positive, validated
from schwimmen_agents.solving.cfr.solution import Progress, Solution
from schwimmen_agents.solving.cfr.sweeps import EVALUATE, RESPOND, UPDATE, Scratch, Sweep, sweep_openings, sweep_up
from schwimmen_agents.solving.cfr.tree import PublicTree, build_tree
from schwimmen_agents.solving.plots import write_plot
from schwimmen_agents.solving.size import require_solvable
from schwimmen_agents.stats.intervals import Estimate
from schwimmen_env.errors import InputError
from schwimmen_env.options import game_options
from schwimmen_env.rules import Rules, RulesLike, rules_name
from schwimmen_env.support.files import FilePath, as_path, check_kind, check_outputs
from schwimmen_env.support.threads import usable_cores

DEFAULT_TARGET = 0.001
_FLOOR = 1e-6  # sums in float32 resolve no smaller exploitability
_SAVE_EVERY = 60.0  # seconds
_MEASURE_EVERY = 1.15  # the exploitability is measured whenever the iterations have grown by this factor


def solve(
    rules: RulesLike = "mini",
    out: FilePath | None = None,
    *,
    exploitability: float | None = None,
    seconds: float | None = None,
    iterations: int | None = None,
    progress: bool = False,
) -> Solution:
    """Approximate an equilibrium of a small heads-up round, on all cores.

    It stops when it reaches `exploitability`, after `seconds`, or after `iterations` more, whichever comes first. With
    none of them it stops at an exploitability of 0.001. The solution is saved to `out` every minute and at the end, and
    a run goes on from a solution that is already there. Ctrl-C or SIGTERM ends the iteration, saves, and raises
    KeyboardInterrupt.
    """
    began, options = time.perf_counter(), game_options(2, rules, "round")
    target = validated(Annotated[Number, Field(ge=_FLOOR)] | None, exploitability, "exploitability")
    seconds = validated(Positive | None, seconds, "seconds")
    iterations = validated(Count | None, iterations, "iterations")
    target = target or (_FLOOR if seconds or iterations else DEFAULT_TARGET)
    require_solvable(options)

    with (
        _claim(out, options.rules) as earlier,
        ThreadPoolExecutor(usable_cores()) as pool,
        progress_bar(progress) as show,
    ):
        show(None, "building the tree")
        solver = _Solver(build_tree(options.rules, pool), options.rules, earlier, pool, began)
        curve, first, saved = solver.solution.curve, solver.iterations, time.perf_counter()
        # Only whole iterations are stored: within one, the strategy is not the one that was measured.
        with deferred_interrupt() as interrupted:
            while not curve or curve[-1].exploitability > target:
                solver.iterate()
                now = time.perf_counter()
                share = max((now - began) / (seconds or np.inf), (solver.iterations - first) / (iterations or np.inf))
                is_last, is_due = share >= 1 or interrupted.is_set(), now > saved + _SAVE_EVERY
                if is_last or is_due or not curve or solver.iterations >= _MEASURE_EVERY * curve[-1].iterations:
                    solver.measure()
                if is_last:
                    break
                if is_due:
                    _store(solver.solution, out)
                    saved = time.perf_counter()
                latest = curve[-1].exploitability  # it falls about with the square of the iterations
                share = max(share, (target / max(latest, target)) ** 0.5)
                show(share, f"iteration {solver.iterations:,}, exploitability {latest:.6f}")
            if solver.iterations > first:
                _store(solver.solution, out)
    if interrupted.is_set():
        raise KeyboardInterrupt
    return solver.solution


def plot_path(out: FilePath) -> Path:
    """Where the convergence plot of a solution goes."""
    return as_path(out).with_name(f"{as_path(out).name}.png")


@contextmanager
def _claim(out: FilePath | None, rules: Rules) -> Iterator[Solution | None]:
    """Keep other runs away from `out`, and give the solution that it already holds, if any."""
    if out is None:
        yield None
        return
    check_outputs([out])
    check_kind(plot_path(out), "PNG picture", rb"\x89PNG")
    file = as_path(out).resolve()
    try:
        lock = FileLock(file.with_name(f".{file.name}.lock")).acquire(blocking=False)
    except Timeout:
        raise InputError(f"{out} is in use by another run of the solver") from None
    with lock:
        earlier = Solution.load(out) if file.exists() and file.stat().st_size else None
        if earlier and earlier.rules != rules:
            raise InputError(f"{out} is a solution for other rules ({rules_name(earlier.rules)}): choose another file")
        yield earlier


class _Solver:
    """A run of CFR. It updates the regrets and the average policy of its `solution` in place."""

    def __init__(self, tree: PublicTree, rules: Rules, earlier: Solution | None, pool: Executor, began: float) -> None:
        self._tree, self._pool, self._scratches = tree, pool, [Scratch.of(tree) for _ in range(usable_cores())]
        regrets, average = np.zeros((2, *tree.states.masks.shape), np.float32)
        self.solution = earlier or Solution(rules, tree.states.keys, regrets, average, [])
        if not np.array_equal(self.solution.keys, tree.states.keys):
            raise InputError(f"the states in {self.solution.name} are not those of its rules")
        self.iterations, spent = earlier.curve[-1][:2] if earlier else (0, 0.0)
        self._began = began - spent

    def iterate(self) -> None:
        """Update each seat's regrets and average policy in turn."""
        for seat in range(2):
            self._sweep(seat, UPDATE)
        self.iterations += 1

    def measure(self) -> None:
        """Add the average policy's value and exact exploitability to the curve."""
        value, gains = self._sweep(0, EVALUATE), self._sweep(0, RESPOND) + self._sweep(1, RESPOND)
        seconds = time.perf_counter() - self._began
        self.solution.curve.append(Progress(self.iterations, seconds, value, max(gains / 2, 0.0)))

    def _sweep(self, seat: int, kind: int) -> float:
        """One pass over the tree for a seat, with the openings spread over the threads. Returns its expected reward."""
        tree, scratches, now = self._tree, self._scratches, self.iterations + 1
        threads = len(scratches)
        discounts = now**1.5 / (now**1.5 + 1), ((now - 1) / now) ** 2
        sweep = Sweep(seat, kind, self.solution.regrets, self.solution.average, *discounts)
        list(self._pool.map(lambda at: sweep_openings(tree, sweep, scratches[at], at, threads), range(threads)))
        shared = tree.states.masks[: tree.state_ends[0]].size
        scratches[0].values[:shared] = sum(scratch.values[:shared] for scratch in scratches)
        sweep_up(tree.states, sweep, scratches[0], np.int64(1), tree.state_ends[0], np.int64(0))  # type: ignore[arg-type]
        return float(scratches[0].values[0]) / (2 * tree.deals)


def _store(solution: Solution, out: FilePath | None) -> None:
    if out is not None:
        solution.save(out)
        curve = [(at.iterations, Estimate(*[math.log10(max(at.exploitability, _FLOOR))] * 3)) for at in solution.curve]
        title = f"Discounted CFR, rules: {rules_name(solution.rules)}"
        chart = Chart(title, "iterations", "log10 of the exploitability", {"": curve}, {}, may_be_log=True)
        write_plot(plot_path(out), chart)
