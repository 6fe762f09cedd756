import json
import signal
import sys
from dataclasses import replace

import numpy as np
import pytest

from schwimmen_agents import evaluate
from schwimmen_agents.cli import main
from schwimmen_agents.solving.cfr import Solution, solve, solver
from schwimmen_agents.solving.exact import best_response
from schwimmen_env import PRESETS, InputError

TINY = PRESETS["tiny"]


@pytest.mark.parametrize(
    "rules",
    [
        TINY,
        replace(PRESETS["mini"], max_circuits=1, last_turn=False, ties="rank"),
        replace(TINY, knock="after_move", ties="suit", swap_all=False),
    ],
)
def test_the_exact_best_response_confirms_the_exploitability_and_the_value(rules):
    solution = solve(rules)
    found = best_response(solution, rules, reward="lives")
    assert solution.exploitability == pytest.approx(found.value, abs=2e-6)
    assert solution.exploitability <= 0.001 < 0.05 < solution.curve[0].exploitability
    assert -found.as_non_dealer - 1e-6 <= solution.value <= found.as_dealer + 1e-6


def test_the_same_command_goes_on_as_if_it_had_not_stopped(tmp_path, capsys):
    out = tmp_path / "tiny.json"
    for _ in range(2):
        assert main(["solve", "--rules", "tiny", "--iterations", "4", "--out", str(out), "--json"]) == 0
    printed, whole = json.loads(capsys.readouterr().out.splitlines()[-1]), solve("tiny", iterations=8)
    assert (printed["iterations"], printed["value"]) == (8, whole.value)
    assert np.array_equal(Solution.load(out).average, whole.average)
    assert (tmp_path / "tiny.json.png").read_bytes().startswith(b"\x89PNG")
    assert best_response(out, "tiny").value == pytest.approx(printed["exploitability"], abs=2e-6)
    with pytest.raises(InputError, match="for other rules"):
        solve("mini", out)
    with pytest.raises(InputError, match=r"under its own rules \(tiny\)"):
        evaluate(whole, "greedy", rules="mini", games=2)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--rules", "short"], "a round has more than 1e+12 histories"),
        (["--rules", "tiny", "--seconds", "0"], "seconds must be"),
        (["--rules", "tiny", "--exploitability", "1e-9"], "exploitability must be"),
        (["--rules", "tiny"], "not a file that `schwimmen solve` wrote"),
    ],
)
def test_a_mistake_gets_one_line_and_costs_no_file(flags, cause, tmp_path, capsys):
    (notes := tmp_path / "notes.txt").write_text("mine")
    assert main(["solve", "--out", str(notes), *flags]) == 2
    assert cause in (printed := capsys.readouterr().err) and printed.count("\n") == 1
    assert notes.read_text() == "mine"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("signals", [1, 2])
def test_a_signal_within_an_iteration_stores_a_strategy_with_its_true_figure(number, signals, tmp_path, monkeypatch):
    out, sweep_up, sweeps = tmp_path / "tiny", solver.sweep_up, []
    monkeypatch.setattr(solver, "write_plot", lambda *_: None)
    solve("tiny", out, iterations=1)

    def interrupt(states, sweep, *rest):
        sweep_up(states, sweep, *rest)
        sweeps.append(sweep.kind)
        for _ in range(signals * (sweep.kind == solver.UPDATE and sweeps.count(solver.UPDATE) == 3)):
            signal.raise_signal(number)

    monkeypatch.setattr(solver, "sweep_up", interrupt)
    with pytest.raises(KeyboardInterrupt):
        solve("tiny", out)
    stored = Solution.load(out)
    assert stored.curve[-1].iterations == (3 if signals == 1 else 1)
    assert stored.exploitability == pytest.approx(best_response(stored, "tiny").value, abs=2e-6)


def test_a_second_run_on_the_same_file_is_refused(tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(out := tmp_path / "tiny")
    monkeypatch.setattr(solver, "build_tree", lambda *_: solve("tiny", tmp_path / "link"))
    with pytest.raises(InputError, match="in use by another run"):
        solve("tiny", out)


def test_the_plot_replaces_no_file_of_another_kind(tmp_path):
    (notes := tmp_path / "tiny.png").write_text("mine")
    with pytest.raises(InputError, match="no PNG picture"):
        solve("tiny", tmp_path / "tiny")
    assert notes.read_text() == "mine"


def test_without_matplotlib_there_is_a_solution_and_no_plot(tmp_path, monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "schwimmen_agents.reporting.plots", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert main(["solve", "--rules", "tiny", "--iterations", "1", "--out", str(tmp_path / "tiny"), "--json"]) == 0
    printed = capsys.readouterr()
    assert "matplotlib is not installed" in printed.err and json.loads(printed.out)["plot"] is None
    assert Solution.load(tmp_path / "tiny").curve[-1].iterations == 1
