"""Discounted CFR (Brown and Sandholm 2019, with their 1.5, 0 and 2), with alternating updates."""

import time
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np

from schwimmen_agents.reporting.progress import progress_bar
from schwimmen_agents.solving.cfr.solution import Progress, Solution
from schwimmen_agents.solving.cfr.sweeps import EVALUATE, RESPOND, UPDATE, Room, Sweep, sweep_openings, sweep_up
from schwimmen_agents.solving.cfr.tree import Tree, build_tree
from schwimmen_agents.solving.size import require_solvable
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.options import game_options
from schwimmen_env.rules import Rules, RulesLike, rules_name
from schwimmen_env.support.files import FilePath, as_path, check_outputs, write_whole
from schwimmen_env.support.threads import usable_cores

DEFAULT_TARGET = 0.001
_FLOOR = 1e-6  # of sums in float32
_SAVE_EVERY = 60.0
_MEASURE_EVERY = 1.15


def solve(
    rules: RulesLike = "mini",
    out: FilePath | None = None,
    *,
    exploitability: float | None = None,
    seconds: float | None = None,
    iterations: int | None = None,
    progress: bool = False,
) -> Solution:
    """An equilibrium of a small heads-up round, on all cores.

    It stops at the first of `exploitability`, `seconds` and more `iterations`; with none of them, at 0.001. `out` gets
    the solution every minute and at the end, with a convergence plot beside it. If it holds one, the run goes on.
    """
    began, options = time.perf_counter(), game_options(2, rules, "round")
    for name, limit in (("exploitability", exploitability), ("seconds", seconds)):
        if limit is not None and not (isinstance(limit, int | float) and 0 < limit < np.inf):
            raise InputError(f"{name} must be a number above 0, not {limit!r}")
    if exploitability is not None and exploitability < _FLOOR:
        raise InputError(f"the solver's numbers resolve no exploitability below {_FLOOR:g}")
    most = np.inf if iterations is None else whole_number("iterations", iterations, 1)
    target = exploitability or (_FLOOR if seconds or iterations else DEFAULT_TARGET)
    require_solvable(options)
    earlier = None if out is None else _earlier(out, options.rules)

    with ThreadPoolExecutor(usable_cores()) as pool, progress_bar(progress) as show:
        show(None, "building the tree")
        run = _Run(build_tree(options.rules, pool), options.rules, earlier, pool, began)
        curve, first, saved = run.solution.curve, run.iterations, time.perf_counter()
        try:
            while not curve or curve[-1].exploitability > target:
                run.iterate()
                share = max((time.perf_counter() - began) / (seconds or np.inf), (run.iterations - first) / most)
                is_due = out is not None and time.perf_counter() > saved + _SAVE_EVERY
                if share >= 1 or is_due or not curve or run.iterations >= _MEASURE_EVERY * curve[-1].iterations:
                    run.measure()
                if share >= 1:
                    break
                if is_due and out is not None:
                    _store(run.solution, out)
                    saved = time.perf_counter()
                now = curve[-1].exploitability  # it falls about with the square of the iterations
                show(
                    max(share, (target / max(now, target)) ** 0.5),
                    f"iteration {run.iterations:,}, exploitability {now:.6f}",
                )
        finally:  # an interrupted run is kept too
            if out is not None and run.iterations > first:
                run.measure()
                _store(run.solution, out)
    return run.solution


def plot_path(out: FilePath) -> Path:
    """Where the convergence plot of a solution goes."""
    return as_path(out).with_name(f"{as_path(out).name}.png")


def _earlier(out: FilePath, rules: Rules) -> Solution | None:
    check_outputs([out])
    check_outputs([plot_path(out)])
    if not as_path(out).exists() or not as_path(out).stat().st_size:
        return None
    if (earlier := Solution.load(out)).rules != rules:
        raise InputError(f"{out} holds a solution for other rules ({rules_name(earlier.rules)}): choose another file")
    return earlier


class _Run:
    def __init__(self, tree: Tree, rules: Rules, earlier: Solution | None, pool: Executor, began: float) -> None:
        self._tree, self._pool, self._rooms = tree, pool, [Room.of(tree) for _ in range(usable_cores())]
        regrets, average = np.zeros((2, *tree.states.masks.shape), np.float32)
        self.solution = earlier or Solution(rules, tree.states.keys, regrets, average, [])
        if not np.array_equal(self.solution.keys, tree.states.keys):
            raise InputError(f"the states in {self.solution.name} are not those of its rules")
        self.iterations, spent = earlier.curve[-1][:2] if earlier else (0, 0.0)
        self._began = began - spent

    def iterate(self) -> None:
        for seat in range(2):
            self._sweep(seat, UPDATE)
        self.iterations += 1

    def measure(self) -> None:
        curve = self.solution.curve
        if not curve or curve[-1].iterations < self.iterations:
            value, gains = self._sweep(0, EVALUATE), self._sweep(0, RESPOND) + self._sweep(1, RESPOND)
            curve.append(Progress(self.iterations, time.perf_counter() - self._began, value, max(gains / 2, 0.0)))

    def _sweep(self, seat: int, kind: int) -> float:
        """The seat's expected reward."""
        tree, rooms, now = self._tree, self._rooms, self.iterations + 1
        discounts = now**1.5 / (now**1.5 + 1), ((now - 1) / now) ** 2
        sweep = Sweep(seat, kind, self.solution.regrets, self.solution.average, *discounts)
        parts = [self._pool.submit(sweep_openings, tree, sweep, room, at, len(rooms)) for at, room in enumerate(rooms)]
        try:
            for part in parts:
                part.result()
        finally:
            wait(parts)  # after an interrupt, the next pass must not share their rooms
        shared = tree.states.masks[: tree.state_ends[0]].size
        rooms[0].values[:shared] = sum(room.values[:shared] for room in rooms)
        sweep_up(tree.states, sweep, rooms[0], np.int64(1), tree.state_ends[0], np.int64(0))  # type: ignore[arg-type]
        return float(rooms[0].values[0]) / (2 * tree.deals)


def _store(solution: Solution, out: FilePath) -> None:
    solution.save(out)
    write_whole(plot_path(out), _picture(solution.curve, f"Discounted CFR, rules: {rules_name(solution.rules)}"))


def _picture(curve: Sequence[Progress], title: str) -> bytes:
    from matplotlib.figure import Figure

    from schwimmen_agents.reporting.plots import picture

    def draw(figure: Figure) -> None:
        figure.set_layout_engine("constrained")
        axes = figure.subplots()
        axes.loglog([at.iterations for at in curve], [max(at.exploitability, _FLOOR) for at in curve], marker=".")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
        axes.set_title(title, loc="left", fontweight="bold", wrap=True)
        axes.set(xlabel=f"iterations ({curve[-1].seconds:,.0f} s in all)", ylabel="exploitability (exact)")
        axes.grid(alpha=0.25)

    return picture(draw, 6, 3.8)
